//! JPEG 2000, as a JP2 file or a bare codestream, placed by a GeoJP2 or GMLJP2 box.
//!
//! OpenJPEG decodes, because decoders round lossy images differently and GDAL's is the one that users compare with.
//! Each tile is handed to it as a codestream of its own, so that a window reads no other. An image in one tile is
//! decoded in strips, which threads share.

use jpeg2k::{DecodeArea, DecodeParameters, Image};

use super::label::{self, Label};
use crate::dem::georef::crs::Kind;
use crate::dem::memory::ensure_whole_fits;
use crate::dem::read::blocks::{Blocks, Piece};
use crate::dem::read::input::{Input, decode};
use crate::dem::read::sample::{Number, Sample};
use crate::dem::read::{Raster, choose_band};
use crate::dem::{Crs, Georef, ensure_memory};
use crate::error::ensure;
use crate::{Error, Result};

pub(super) const FORMAT: &str = "JPEG 2000";
const SIGNATURE: &[u8] = b"\0\0\0\x0cjP  \r\n\x87\n";
/// The markers that start a codestream and its SIZ segment.
const CODESTREAM: &[u8] = b"\xff\x4f\xff\x51";
const GEO_JP2: &[u8] = b"\xb1\x4b\xf8\xbd\x08\x3d\x4b\x43\xa5\xae\x8c\xd7\xd5\xa6\xce\x03";
const START_OF_TILE: u64 = 0xff90;
/// What the decoder needs for each sample that it decodes, rounded up.
const WORKING_BYTES: u64 = 16;
const SAMPLES_PER_LISTED_BYTE: u64 = 4;
/// Each strip of a tile parses all of the tile's packets, and decodes a margin beyond its own rows.
const MOST_STRIPS: usize = 16;
const LEAST_STRIP_ROWS: usize = 768;
const MAX_BOXES: usize = 4096;

pub(super) fn recognises(head: &[u8]) -> bool {
    head.starts_with(SIGNATURE) || head.starts_with(CODESTREAM)
}

fn number(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

pub(super) fn open(input: Input, band: Option<usize>) -> Result<Raster> {
    let (mut stream, mut geo_jp2, mut gml) = (input.head(4)?.eq(CODESTREAM).then_some(0..input.len), None, None);
    let mut at = if stream.is_some() { input.len } else { 0 };
    for _ in 0..MAX_BOXES {
        if input.len - at < 8 {
            break;
        }
        let header = input.read(at, 8)?;
        let (skip, length) = match number(&header[..4]) {
            0 => (8, input.len - at),
            1 => (16, number(&input.read(at + 8, 8)?)),
            length => (8, length),
        };
        ensure!(length >= skip, "a JP2 box is damaged");
        input.require(at, length)?;
        let content = || input.read(at + skip, (length - skip).min(label::MAX_BYTES));
        match &header[4..] {
            b"jp2c" => stream = stream.or(Some(at + skip..at + length)),
            b"uuid" if geo_jp2.is_none() && length - skip > 16 && input.read(at + skip, 16)? == GEO_JP2 => {
                geo_jp2 = Some(super::geotiff::embedded_georef(content()?.split_off(16))?);
            }
            b"xml " if gml.is_none() => gml = from_gml(&decode(&content()?)),
            _ => {}
        }
        // An association box holds other boxes, so step into it.
        at += if &header[4..] == b"asoc" { skip } else { length };
    }
    let tiles = Tiles::new(input, stream.ok_or(Error::invalid("the file is cut short: it has no codestream"))?, band)?;
    let stored = Sample::new(tiles.number, u64::from(tiles.bits.next_power_of_two().max(8)), false)?;
    let mut raster = Raster::new(FORMAT, tiles.size, stored, tiles);
    raster.georef = geo_jp2.filter(|georef| georef.transform().is_some()).or(gml).unwrap_or_default();
    Ok(raster)
}

fn from_gml(text: &str) -> Option<Georef> {
    let label = Label::from_xml(text.trim_end_matches('\0')).ok()?;
    let grid = label.find("RectifiedGrid")?;
    let system = grid.text("srsName").or(label.text("srsName")).unwrap_or("");
    let code = system.rsplit([':', '/']).next()?.parse().ok().filter(|_| system.contains("EPSG"));
    let crs = code.map(Crs::from_epsg).unwrap_or_default();
    // A code in a URN brings the EPSG's axis order with it, which is latitude first.
    let swap = crs.kind == Kind::Geographic && !system.starts_with("EPSG:");
    let pair = |label: &Label| {
        let mut numbers = label.value().split([' ', ',']).filter_map(|number| number.parse::<f64>().ok());
        let (first, second) = (numbers.next()?, numbers.next()?);
        Some(if swap { [second, first] } else { [first, second] })
    };
    let origin = pair(grid.find("pos").or(grid.find("coordinates"))?)?;
    let mut steps = grid.all("offsetVector").filter_map(pair);
    let (across, down) = (steps.next()?, steps.next()?);
    Some(Georef::new([origin[0], across[0], down[0], origin[1], across[1], down[1]], crs).ok()?.shifted(-0.5, -0.5))
}

/// One band of a codestream.
struct Tiles {
    input: Input,
    size: [usize; 2],
    tile: [usize; 2],
    /// Where the image starts on the codestream's reference grid.
    start: [usize; 2],
    /// The main header, less the segments that index the whole stream.
    header: Vec<u8>,
    /// The offset and length of each part of each tile.
    parts: Vec<Vec<[u64; 2]>>,
    bands: usize,
    band: usize,
    number: Number,
    bits: u8,
}

impl Tiles {
    fn new(input: Input, stream: std::ops::Range<u64>, band: Option<usize>) -> Result<Self> {
        let (mut header, mut at, mut separable) = (input.read(stream.start, 2)?, stream.start + 2, true);
        loop {
            let segment = input.read(at, 4)?;
            let (marker, length) = (number(&segment[..2]), number(&segment[2..]) + 2);
            match marker {
                START_OF_TILE => break,
                // TLM, PLM and comments.
                0xff55 | 0xff57 | 0xff64 => {}
                _ => header.extend(input.read(at, length)?),
            }
            ensure!(marker >> 8 == 0xff && length >= 4, "the JPEG 2000 header is damaged");
            // PPM holds every tile's packet headers in one list.
            separable &= marker != 0xff60;
            at += length;
        }
        ensure!(header.starts_with(CODESTREAM) && header.len() >= 45, "the JPEG 2000 header is damaged");
        let [end, start, tile, origin] =
            [8, 16, 24, 32].map(|i| [i, i + 4].map(|i| number(&header[i..i + 4]) as usize));
        let size = [0, 1].map(|axis| end[axis].saturating_sub(start[axis]));
        ensure!(!size.contains(&0) && !tile.contains(&0), "the image or its tiles have no samples");
        let bands = number(&header[40..42]) as usize;
        let band = choose_band(band, bands, |_| None)?;
        let Some(&[depth, 1, 1]) = header.get(42 + 3 * band..45 + 3 * band) else {
            return Err(Error::invalid("subsampled JPEG 2000 bands are not supported"));
        };
        let bits = (depth & 0x7f) + 1;
        ensure!(bits <= 31, "JPEG 2000 samples of {bits} bits are not supported; 31 is the most");
        let count = size[0].div_ceil(tile[0]).saturating_mul(size[1].div_ceil(tile[1]));
        ensure!(count <= 65535, "the JPEG 2000 header claims {count} tiles");
        separable &= count > 1 && start == [0, 0] && origin == [0, 0];

        let mut parts = vec![Vec::new(); if separable { count } else { 1 }];
        while at + 12 <= stream.end {
            let part = input.read(at, 12)?;
            if number(&part[..2]) != START_OF_TILE {
                break;
            }
            let length = Some(number(&part[6..10])).filter(|&length| length > 0).unwrap_or(stream.end - 2 - at);
            let own = parts.get_mut(if separable { number(&part[4..6]) as usize } else { 0 }).filter(|_| length >= 12);
            own.ok_or(Error::invalid("a JPEG 2000 tile is damaged"))?.push([at, length]);
            at = at.saturating_add(length);
        }
        // The decoder would give a blurred image from a part of the stream, and no error.
        let whole = input.read(at, 2)? == b"\xff\xd9" && parts.iter().all(|tile| !tile.is_empty());
        ensure!(whole, "the JPEG 2000 codestream is cut short or damaged");
        let tile = if separable { [0, 1].map(|axis| tile[axis].min(size[axis])) } else { size };
        // The decoder lists every code block of a tile, whatever part of it is wanted.
        let listed = (tile[0] as u64 * tile[1] as u64).saturating_mul(bands as u64) / SAMPLES_PER_LISTED_BYTE;
        ensure_whole_fits(listed, "decoding this JPEG 2000 file's tiles")?;
        let number = if depth & 0x80 == 0 { Number::Unsigned } else { Number::Signed };
        Ok(Self { input, size, tile, start, header, parts, bands, band, number, bits })
    }

    /// A codestream whose image is one tile, which keeps its place on the reference grid.
    fn codestream(&self, index: usize, start: [usize; 2], end: [usize; 2]) -> Result<Vec<u8>> {
        let (mut stream, is_one_of_many) = (self.header.clone(), self.parts.len() > 1);
        ensure_whole_fits(self.parts[index].iter().map(|part| 3 * part[1]).sum(), "one JPEG 2000 tile")?;
        for &[offset, length] in &self.parts[index] {
            let at = stream.len();
            stream.extend(self.input.read(offset, length)?);
            if is_one_of_many {
                stream[at + 4..at + 6].fill(0);
            }
        }
        if is_one_of_many {
            for (at, corner) in [(8, end), (16, start), (32, start)] {
                stream[at..at + 8].copy_from_slice(corner.map(|side| (side as u32).to_be_bytes()).as_flattened());
            }
        }
        stream.extend(b"\xff\xd9");
        Ok(stream)
    }
}

impl Blocks for Tiles {
    fn block_size(&self) -> [usize; 2] {
        let strips = if self.parts.len() == 1 { (self.tile[1] / LEAST_STRIP_ROWS).clamp(1, MOST_STRIPS) } else { 1 };
        [self.tile[0], self.tile[1].div_ceil(strips)]
    }

    fn read(&self, piece: &mut Piece) -> Result<()> {
        let place = [piece.column / self.tile[0], piece.row / self.tile[1]];
        let start = [0, 1].map(|axis| place[axis] * self.tile[axis]);
        let end = [0, 1].map(|axis| (start[axis] + self.tile[axis]).min(self.size[axis]));
        let stream = self.codestream(place[1] * self.size[0].div_ceil(self.tile[0]) + place[0], start, end)?;
        let (columns, rows) = (piece.rows[0].len(), piece.rows.len());
        let working = (columns as u64 * rows as u64).saturating_mul(WORKING_BYTES * self.bands as u64);
        ensure_memory(working, "decoding this JPEG 2000 file")?;
        let [x, y] = [self.start[0] + piece.column, self.start[1] + piece.row];
        let area = DecodeArea::new(x as u32, y as u32, (x + columns) as u32, (y + rows) as u32);
        let damaged = || Error::invalid("the JPEG 2000 codestream is damaged");
        let image = Image::from_bytes_with(&stream, DecodeParameters::new().strict(true).decode_area(Some(area)));
        let image = image.map_err(|_| damaged())?;
        let fits = |band: &&jpeg2k::ImageComponent| [band.width(), band.height()] == [columns as u32, rows as u32];
        let samples = image.components().get(self.band).filter(fits).ok_or_else(damaged)?.data();
        let stored = Sample { number: Number::Signed, ..Sample::F32 };
        for (line, heights) in samples.chunks(columns).zip(piece.rows.iter_mut()) {
            piece.converter.row(stored, bytemuck::cast_slice(line), 4, heights);
        }
        Ok(())
    }
}
