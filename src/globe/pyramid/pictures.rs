//! The user's pictures, as sources.

use std::collections::BTreeSet;
use std::hash::Hash;
use std::path::{Path, PathBuf};

use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::mosaic::Mosaic;
use super::plan::lineage;
use super::source::Source;
use super::{Progress, survey_all};
use crate::dem::{Body, Crs, DemFile, EMPTY, Georef, Grid, Options, ensure_memory, union};
use crate::error::ensure;
use crate::globe::tile::Tile;
use crate::{Dem, Error, Result};

/// One mosaic for each band.
pub(super) struct Pictures {
    /// Grey, or red, green and blue. In each the finest picture is first.
    pub bands: Vec<Vec<Source>>,
    pub tiles: BTreeSet<Tile>,
    /// For each picture, the values that are black and white.
    ranges: Vec<[f32; 2]>,
    /// The value that means no data, which is only a colour in a pixel that has it in some bands and not in all.
    pub no_data: f32,
    pub checksum: u32,
}

impl Pictures {
    pub fn open(paths: &[PathBuf], body: &Body, room: &mut usize, progress: &Progress) -> Result<Self> {
        let is_colour = |path: &PathBuf| is_jpeg(path) || open_band(path, 3, body).is_ok();
        let mut bands: Vec<Vec<Source>> =
            (0..if paths.iter().any(is_colour) { 3 } else { 1 }).map(|_| vec![]).collect();
        for path in paths {
            let (count, is_colour) = (bands.len(), is_colour(path));
            let band = |band| Source::open(open_band(path, if is_colour { band } else { 1 }, body)?, room);
            let sources = if is_jpeg(path) { read_jpeg(path, body) } else { (1..=count).map(band).collect() };
            let sources: Vec<Source> = sources.map_err(|error| error.in_file(path))?;
            bands.iter_mut().zip(sources).for_each(|(band, source)| band.push(source));
        }
        let mut ranges = vec![EMPTY; paths.len()];
        let (mut tiles, mut checksum) = (BTreeSet::new(), crc32fast::Hasher::new());
        for sources in &mut bands {
            sources.sort_by_key(Source::coarseness);
            for ((source, survey), range) in sources.iter().zip(survey_all(sources, progress)?).zip(&mut ranges) {
                let is_bytes = is_jpeg(&source.path) || source.about.bytes_per_sample == 1;
                *range = if is_bytes { [0.0, 255.0] } else { union(*range, survey.range) };
                tiles.extend(survey.tiles.keys().flat_map(|&tile| lineage(tile)));
                survey.checksum.hash(&mut checksum);
            }
        }
        let no_data = paths.iter().find_map(|path| open_band(path, 3, body).ok()?.no_data()).unwrap_or(0.0) as f32;
        Ok(Self { bands, tiles, ranges, no_data, checksum: checksum.finalize() })
    }

    /// Reads each band for some tiles, on a scale of 0 to 255.
    pub fn read(&self, level: u8, bounds: [f64; 4]) -> Result<Vec<Mosaic<'_>>> {
        let read = |sources| {
            let mut mosaic = Mosaic::read(sources, level, bounds)?;
            for sheet in &mut mosaic.sheets {
                let index = sources.iter().position(|source| std::ptr::eq(source, sheet.source));
                let [black, white] = self.ranges[index.unwrap_or(0)];
                sheet.rescale(|value| (value - black) * (255.0 / (white - black).max(1e-30)));
            }
            Ok(mosaic)
        };
        self.bands.iter().map(Vec::as_slice).map(read).collect()
    }
}

fn is_jpeg(path: &Path) -> bool {
    path.extension().is_some_and(|found| ["jpg", "jpeg"].iter().any(|known| found.eq_ignore_ascii_case(known)))
}

fn ensure_whole_body(columns: usize, rows: usize) -> Result<()> {
    let is_whole = columns.abs_diff(2 * rows) <= 2;
    ensure!(is_whole, "a picture with no georeference must show the whole body, and be twice as wide as high");
    Ok(())
}

fn open_band(path: &Path, band: usize, body: &Body) -> Result<DemFile> {
    // Values are taken as they are stored.
    let options = Options { band: Some(band), height_scale: Some(1.0), ..Options::default() };
    let file = DemFile::open(path, &options)?;
    ensure!(!file.about().has_palette, "it has a palette; expand that first, with gdal_translate -expand rgb");
    let (grid, options) = (file.grid(), Options { body: Some(body.clone()), ..options });
    match (grid.georef.transform(), grid.georef.body()) {
        (Some(_), Some(own)) => {
            ensure!(own.name == body.name, "it shows {}, and the DEMs are of {}", own.name, body.name);
            Ok(file)
        }
        (Some(_), None) => DemFile::open(path, &options),
        (None, _) => {
            ensure_whole_body(grid.columns, grid.rows)?;
            DemFile::open(path, &Options { extent: Some([-180.0, -90.0, 180.0, 90.0]), ..options })
        }
    }
}

/// The red, green and blue of a picture of the whole body.
fn read_jpeg(path: &Path, body: &Body) -> Result<Vec<Source>> {
    let bytes = std::fs::read(path).map_err(|cause| Error::io(path, cause))?;
    let options = DecoderOptions::default().set_strict_mode(true).set_max_width(1 << 16).set_max_height(1 << 16);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(&bytes), options);
    let damaged = |cause| Error::Invalid(format!("the JPEG is cut short or damaged: {cause}"));
    decoder.decode_headers().map_err(damaged)?;
    let (columns, rows) = decoder.dimensions().unwrap_or_default();
    ensure_whole_body(columns, rows)?;
    ensure_memory(15 * columns as u64 * rows as u64, "decoding this JPEG")?;
    let pixels = decoder.decode().map_err(damaged)?;
    let transform = [-180.0, 360.0 / columns as f64, 0.0, 90.0, 0.0, -180.0 / rows as f64];
    let grid = Grid { columns, rows, georef: Georef::new(transform, Crs::geographic(body.clone()))? };
    let band = |k: usize| {
        let values = pixels.chunks(pixels.len() / (columns * rows)).map(|pixel| f32::from(pixel[k % pixel.len()]));
        Source::in_memory(path, Dem::on_grid(grid.clone(), values.collect())?)
    };
    (0..3).map(band).collect()
}
