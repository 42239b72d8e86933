//! Writing 32-bit heights as a tiled, Deflate-compressed GeoTIFF.

use std::io::{self, Seek, SeekFrom, Write};

use libdeflater::{CompressionLvl, Compressor};
use rayon::prelude::*;

use super::directory::tag;
use super::keys::Keys;
use super::predictor;
use crate::dem::{Dem, Georef};

const TILE: usize = 256;
/// Tiles that are compressed before any is written, which bounds the memory used.
const BATCH: usize = 256;

/// A tag's number, type, count of values and bytes.
type Entry = (u16, u16, usize, Vec<u8>);

fn shorts(tag: u16, values: &[u16]) -> Entry {
    (tag, 3, values.len(), values.iter().flat_map(|value| value.to_le_bytes()).collect())
}

fn longs(tag: u16, values: &[u64], width: usize) -> Entry {
    let bytes = values.iter().flat_map(|value| value.to_le_bytes().into_iter().take(width)).collect();
    (tag, if width == 8 { 16 } else { 4 }, values.len(), bytes)
}

fn doubles(tag: u16, values: &[f64]) -> Entry {
    (tag, 12, values.len(), values.iter().flat_map(|value| value.to_le_bytes()).collect())
}

fn text(tag: u16, text: &str) -> Entry {
    (tag, 2, text.len() + 1, [text.as_bytes(), &[0]].concat())
}

pub(crate) fn write(dem: &Dem, out: &mut (impl Write + Seek)) -> io::Result<()> {
    write_up_to(dem, out, u32::MAX.into())
}

/// Writes BigTIFF if the file would pass `classic_limit` bytes.
fn write_up_to(dem: &Dem, out: &mut (impl Write + Seek), classic_limit: u64) -> io::Result<()> {
    let tile = [dem.columns(), dem.rows()].map(|side| side.next_multiple_of(16).min(TILE));
    let across = dem.columns().div_ceil(tile[0]);
    let count = across * dem.rows().div_ceil(tile[1]);
    // Room for either header; which one is known only when the tiles have been written.
    out.write_all(&[0; 16])?;
    let (mut offsets, mut lengths, mut end) = (Vec::new(), Vec::new(), 16u64);
    for first in (0..count).step_by(BATCH) {
        let start = || (Compressor::new(CompressionLvl::new(1).unwrap_or_default()), vec![0; 4 * tile[0] * tile[1]]);
        let compress = |(compressor, bytes): &mut (Compressor, Vec<u8>), index: usize| {
            let (column, top) = (index % across * tile[0], index / across * tile[1]);
            for (row, line) in (top..).zip(bytes.chunks_mut(4 * tile[0])) {
                let heights = if row < dem.rows() { &dem.row(row)[column..] } else { &[] };
                predictor::byte_planes(&heights[..heights.len().min(tile[0])], line);
            }
            let mut packed = vec![0; compressor.zlib_compress_bound(bytes.len())];
            let length = compressor.zlib_compress(bytes, &mut packed).map_err(io::Error::other)?;
            packed.truncate(length);
            Ok(packed)
        };
        let tiles = (first..count.min(first + BATCH)).into_par_iter().map_init(start, compress);
        for packed in tiles.collect::<io::Result<Vec<_>>>()? {
            out.write_all(&packed)?;
            offsets.push(end);
            lengths.push(packed.len() as u64);
            end += packed.len() as u64;
        }
    }
    let width = if end + 8 * count as u64 + (1 << 17) > classic_limit { 8 } else { 4 };
    let sides = [
        (tag::COLUMNS, dem.columns()),
        (tag::ROWS, dem.rows()),
        (tag::TILE_COLUMNS, tile[0]),
        (tag::TILE_ROWS, tile[1]),
    ];
    let coding = [(tag::BITS, 32), (tag::COMPRESSION, 8), (tag::PREDICTOR, 3), (tag::SAMPLE_FORMAT, 3)];
    let grey = [(tag::PHOTOMETRIC, 1), (tag::BANDS, 1), (tag::PLANAR, 1)];
    let mut entries = georeference(&dem.grid().georef);
    entries.extend(sides.map(|(tag, side)| longs(tag, &[side as u64], 4)));
    entries.extend(coding.into_iter().chain(grey).map(|(tag, value)| shorts(tag, &[value])));
    entries.extend([longs(tag::TILE_OFFSETS, &offsets, width), longs(tag::TILE_BYTES, &lengths, 4)]);
    entries.push(text(tag::GDAL_NO_DATA, "nan"));
    entries.retain(|entry| entry.2 > 0);
    entries.sort_unstable();

    let offset = |value: u64| value.to_le_bytes()[..width].to_vec();
    let mut values = vec![0; end as usize % 2];
    let mut directory = offset(entries.len() as u64)[..if width == 8 { 8 } else { 2 }].to_vec();
    for (tag, kind, count, mut bytes) in entries {
        if bytes.len() > width {
            bytes.resize(bytes.len().next_multiple_of(2), 0);
            let at = offset(end + values.len() as u64);
            values.append(&mut bytes);
            bytes = at;
        }
        bytes.resize(width, 0);
        directory.extend([&tag.to_le_bytes()[..], &kind.to_le_bytes(), &offset(count as u64), &bytes].concat());
    }
    out.write_all(&[&values[..], &directory, &offset(0)].concat())?;
    out.seek(SeekFrom::Start(0))?;
    out.write_all(if width == 8 { b"II+\0\x08\0\0\0" } else { b"II*\0" })?;
    out.write_all(&offset(end + values.len() as u64))
}

fn georeference(georef: &Georef) -> Vec<Entry> {
    let mut entries = match georef.transform() {
        Some([x, dx, 0.0, y, 0.0, dy]) if dx > 0.0 && dy < 0.0 => {
            vec![doubles(tag::PIXEL_SCALE, &[dx, -dy, 0.0]), doubles(tag::TIE_POINTS, &[0.0, 0.0, 0.0, x, y, 0.0])]
        }
        Some([x, a, b, y, c, d]) => {
            let matrix = [[a, b, 0.0, x], [c, d, 0.0, y], [0.0; 4], [0.0, 0.0, 0.0, 1.0]];
            vec![doubles(tag::TRANSFORMATION, matrix.as_flattened())]
        }
        None => Vec::new(),
    };
    let keys = Keys::of(georef.crs());
    if keys.entries.len() > 1 {
        let header = [1, 1, 0, keys.entries.len() as u16];
        entries.push(shorts(tag::GEO_KEYS, &[&header, keys.entries.as_flattened()].concat()));
        entries.push(doubles(tag::GEO_DOUBLES, &keys.doubles));
        entries.extend((!keys.text.is_empty()).then(|| text(tag::GEO_TEXT, &keys.text)));
    }
    entries
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_past_the_classic_limit_is_bigtiff() {
        let dem = Dem::from_fn(300, 20, |column, row| (column * row) as f32 / 7.0).unwrap();
        let mut file = tempfile::NamedTempFile::new().unwrap();
        write_up_to(&dem, file.as_file_mut(), 1000).unwrap();
        assert_eq!(&std::fs::read(&file).unwrap()[..4], b"II+\0");
        assert_eq!(Dem::open(&file).unwrap().heights(), dem.heights());
    }
}
