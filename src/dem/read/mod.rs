//! What reading has in common across formats: options, windows, limits, and turning stored samples into heights.

pub(super) mod blocks;
mod datum;
pub(super) mod input;
mod place;
pub(super) mod raw;
pub(super) mod sample;
mod window;

use std::path::{Path, PathBuf};

use rayon::prelude::*;

pub use window::{Part, Window};

use super::{Body, Crs, Dem, Georef, Grid, Heights, ensure_memory, formats};
use crate::Result;
use crate::error::ensure;
use blocks::Blocks;
use datum::Formula;
use input::Input;
use raw::{Layout, Raw};
use sample::{Converter, EMPTY, Meaning, Sample, range_of, union};

/// The most samples on a side of a DEM in memory. Their number must also be under 2³². Files may be larger.
pub const MAX_SIDE: usize = (1 << 22) - 1;

/// What to read from a file, and facts that it lacks or has wrong. Each one given overrides the file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    /// The part to read.
    pub part: Part,
    /// The band that holds heights, counted from 1. A file with several needs it.
    pub band: Option<usize>,
    /// A stored value that means no data, besides any that the file declares.
    pub no_data: Option<f64>,
    /// Metres in one stored unit, in place of the file's scale, offset and unit.
    pub height_scale: Option<f64>,
    /// Metres added after scaling, in place of the file's offset.
    pub height_offset: Option<f64>,
    /// Metres from one column to the next and from one row to the next, in place of the file's georeference.
    pub pixel_size: Option<[f64; 2]>,
    /// West, south, east and north of the grid's outer edges: degrees, or the coordinates of `crs` if that is given.
    pub extent: Option<[f64; 4]>,
    /// The body.
    pub body: Option<Body>,
    /// What the file's coordinates mean.
    pub crs: Option<Crs>,
}

/// How a DEM was stored, and what was done to get heights from it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct About {
    /// Such as `GeoTIFF`.
    pub format: &'static str,
    /// Such as `int16`.
    pub sample_type: String,
    /// Bytes that a sample takes before compression; 4 for text.
    pub bytes_per_sample: usize,
    /// Whether the samples are indices into a table of colours.
    pub has_palette: bool,
    /// Every file that was read.
    pub sources: Vec<PathBuf>,
    /// Conversions and corrections that were made.
    pub notes: Vec<String>,
    /// Doubts that the user should hear of.
    pub warnings: Vec<String>,
}

impl Default for About {
    fn default() -> Self {
        let (has_palette, sources, notes, warnings) = Default::default();
        Self {
            format: "memory",
            sample_type: Sample::F32.to_string(),
            bytes_per_sample: 4,
            has_palette,
            sources,
            notes,
            warnings,
        }
    }
}

/// One band of a file, as a format's reader finds it.
pub(super) struct Raster {
    /// Columns and rows.
    pub size: [usize; 2],
    pub sample: Sample,
    pub blocks: Box<dyn Blocks>,
    /// Samples that are zero where there is no data.
    pub mask: Option<Box<dyn Blocks>>,
    pub meaning: Meaning,
    pub georef: Georef,
    /// The file calls its coordinates longitude and latitude, but names no body.
    pub says_degrees: bool,
    pub about: About,
}

impl Raster {
    pub fn new(format: &'static str, size: [usize; 2], sample: Sample, blocks: impl Blocks + 'static) -> Self {
        let about =
            About { format, sample_type: sample.to_string(), bytes_per_sample: sample.bytes, ..About::default() };
        let (mask, meaning, georef, says_degrees) = Default::default();
        Self { size, sample, blocks: Box::new(blocks), mask, meaning, georef, says_degrees, about }
    }

    pub fn raw(format: &'static str, input: Input, layout: Layout, size: [usize; 2]) -> Result<Self> {
        Ok(Self::new(format, size, layout.sample, Raw::new(input, layout, size)?))
    }

    /// A raster of the numbers that were parsed from a text, row by row.
    pub fn parsed(format: &'static str, size: [usize; 2], numbers: Vec<f64>) -> Result<Self> {
        Self::raw(format, Input::from_numbers(numbers), Layout::packed(Sample::F64, 0, size[0]), size)
            .map(Self::in_text)
    }

    /// Notes that the samples are written as text.
    pub fn in_text(mut self) -> Self {
        (self.about.sample_type, self.about.bytes_per_sample) = ("text".into(), 4);
        self
    }

    pub fn warn(&mut self, warning: impl Into<String>) {
        self.about.warnings.push(warning.into());
    }
}

/// The band to read, from 0. `name` gives a band's description, if it has one.
pub(super) fn choose_band(asked: Option<usize>, count: usize, name: impl Fn(usize) -> Option<String>) -> Result<usize> {
    ensure!(count > 0, "the file has no bands");
    if let Some(band) = asked {
        ensure!((1..=count).contains(&band), "there is no band {band}: bands count from 1 and the file has {count}");
        return Ok(band - 1);
    }
    let named: Vec<_> = (0..count.min(16)).filter_map(|i| Some(format!("{} is {:?}", i + 1, name(i)?))).collect();
    let list = if named.is_empty() { String::new() } else { format!(" ({})", named.join(", ")) };
    ensure!(count == 1, "the file has {count} bands{list}; say which holds heights with --band");
    Ok(0)
}

pub(super) fn ensure_size(columns: usize, rows: usize) -> Result<()> {
    ensure!(
        columns.max(rows) <= MAX_SIDE && (columns as u64) * (rows as u64) < 1 << 32,
        "{columns} × {rows} samples are too many to hold at once (the limits are {MAX_SIDE} a side and 2³² − 1 in \
         all); take a part with --window or --bounds"
    );
    Ok(())
}

/// A DEM file whose header has been read.
///
/// ```
/// use lunatin::dem::{DemFile, Options, Part};
///
/// // Across the 180° meridian, where this file's columns end and begin.
/// let options = Options { part: Part::Bounds([170.0, -10.0, -170.0, 10.0]), ..Options::default() };
/// let dem = DemFile::open("datasets/moon.tif", &options)?.read()?;
/// assert_eq!((dem.columns(), dem.rows()), (56, 56));
/// # Ok::<(), lunatin::Error>(())
/// ```
pub struct DemFile {
    path: PathBuf,
    raster: Raster,
    window: Window,
    /// Of the window.
    grid: Grid,
    formula: Formula,
}

impl DemFile {
    /// Recognises the format and reads the header. `path` may be a label or the data file that it describes.
    pub fn open(path: impl AsRef<Path>, options: &Options) -> Result<Self> {
        let path = path.as_ref();
        let raster = formats::open(path, options.band);
        raster.and_then(|raster| Self::prepare(path, raster, options)).map_err(|error| error.in_file(path))
    }

    /// A GeoTIFF that is built into the program.
    #[cfg(feature = "render")]
    pub(crate) fn embedded(geotiff: &[u8]) -> Result<Self> {
        let raster = formats::geotiff::open(input::Input::from_bytes(geotiff.to_vec()), None)?;
        Self::prepare(Path::new(""), raster, &Options::default())
    }

    fn prepare(path: &Path, mut raster: Raster, options: &Options) -> Result<Self> {
        let [columns, rows] = raster.size;
        ensure!(columns.min(rows) > 0 && columns.max(rows) < 1 << 31, "a grid of {columns} × {rows} samples is absurd");
        place::apply(&mut raster, options)?;
        let meaning = &mut raster.meaning;
        meaning.missing.extend(options.no_data);
        if let Some(scale) = options.height_scale {
            (meaning.scale, meaning.offset, meaning.unit) = (scale, 0.0, Some(1.0));
        }
        if let Some(offset) = options.height_offset {
            meaning.offset = offset / meaning.unit.unwrap_or(1.0);
        }
        let (scale, offset) = (meaning.scale, meaning.offset);
        let usable = scale != 0.0 && scale.abs() < 1e15 && offset.abs() < 1e15;
        ensure!(usable, "a scale of {scale} and an offset of {offset} cannot give heights");
        let formula = Formula::new(meaning, raster.georef.body());
        let window = options.part.window(&Grid { columns, rows, georef: raster.georef.clone() })?;
        let georef = raster.georef.shifted(window.column as f64, window.row as f64);
        let grid = Grid { columns: window.columns, rows: window.rows, georef };
        Ok(Self { path: path.into(), raster, window, grid, formula })
    }

    /// The size and place of the part that [`DemFile::read`] will give.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// Where that part is in the file's grid.
    pub fn window(&self) -> Window {
        self.window
    }

    /// What the header tells. Reading may add to it.
    pub fn about(&self) -> About {
        self.about_with(&self.formula)
    }

    fn about_with(&self, formula: &Formula) -> About {
        let mut about = self.raster.about.clone();
        about.notes.extend(formula.notes(&self.grid));
        about
    }

    /// Refuses a part that is past the limits or too large for the memory available.
    pub fn ensure_fits(&self) -> Result<()> {
        let Grid { columns, rows, .. } = self.grid;
        let bytes = if self.raster.mask.is_some() { 8 } else { 4 };
        ensure_size(columns, rows)
            .and_then(|()| {
                ensure_memory(columns as u64 * rows as u64 * bytes, &format!("reading {columns} × {rows} samples"))
            })
            .map_err(|error| error.in_file(&self.path))
    }

    /// Reads the heights.
    pub fn read(&self) -> Result<Dem> {
        self.ensure_fits()?;
        let read = || {
            let dem = self.read_heights(self.window)?;
            let part = if [dem.columns(), dem.rows()] == self.raster.size { "" } else { " in the part selected" };
            ensure!(dem.range[0] <= dem.range[1], "no sample{part} has a valid height: all are no-data");
            Ok(dem)
        };
        read().map_err(|error: crate::Error| error.in_file(&self.path))
    }

    /// Reads a window of [`DemFile::grid`], which may hold no data at all.
    #[cfg(feature = "globe")]
    pub(crate) fn read_window(&self, window: Window) -> Result<Dem> {
        let window = Window { column: self.window.column + window.column, row: self.window.row + window.row, ..window };
        self.read_heights(window).map_err(|error| error.in_file(&self.path))
    }

    /// The stored value that the file declares to mean no data.
    #[cfg(feature = "globe")]
    pub(crate) fn no_data(&self) -> Option<f64> {
        self.raster.meaning.missing.first().copied()
    }

    /// The file that was opened.
    pub fn path(&self) -> &Path {
        &self.path
    }

    fn read_heights(&self, window: Window) -> Result<Dem> {
        let (raster, Window { column, row, columns, rows }) = (&self.raster, window);
        let grid = Grid { columns, rows, georef: raster.georef.shifted(column as f64, row as f64) };
        let mut heights = Heights::zeroed(grid.columns * grid.rows)?;
        let mut formula = self.formula.clone();
        let mut range = self.fill(&formula, window, &mut heights)?;
        // Radii that only their size gives away are read again: single precision has rounded them by then.
        if let Some(corrected) = formula.corrected(range, grid.georef.body()) {
            formula = corrected;
            range = self.fill(&formula, window, &mut heights)?;
        }
        if formula.flatten(&grid, &mut heights) {
            range = range_of(&[&*heights]);
        }
        let mut about = self.about_with(&formula);
        let converter = Converter::new(raster.sample, &raster.meaning, formula.scale, formula.offset());
        for usual in [-9999.0, -32767.0, -32768.0, -99999.0] {
            if converter.one(usual) == range[0] {
                about
                    .warnings
                    .push(format!("its lowest value is {usual}; if that means no data, add --no-data {usual}"));
            }
        }
        Ok(Dem { grid, heights, range, about })
    }

    fn fill(&self, formula: &Formula, window: Window, heights: &mut [f32]) -> Result<[f32; 2]> {
        let (raster, columns) = (&self.raster, self.raster.size[0]);
        let turn = raster.georef.columns_per_turn().map_or(columns, |turn| turn.round().max(1.0) as usize);
        let read = |blocks: &dyn Blocks, converter, into: &mut [f32]| {
            blocks::read(blocks, [columns, turn], window, &converter, into)
        };
        let converter = Converter::new(raster.sample, &raster.meaning, formula.scale, formula.offset());
        let mut range = read(&*raster.blocks, converter, heights)?;
        if let Some(mask) = &raster.mask {
            // The mask is read as zeros and NaNs, to be added.
            let hole = Meaning { missing: vec![0.0], ..Meaning::default() };
            let mut holes = vec![0.0; heights.len()];
            read(&**mask, Converter::new(raster.sample, &hole, 0.0, 0.0), &mut holes)?;
            let masked = heights.par_chunks_mut(1 << 16).zip(holes.par_chunks(1 << 16)).map(|(heights, holes)| {
                heights.iter_mut().zip(holes).for_each(|(height, hole)| *height += hole);
                range_of(&[heights])
            });
            range = masked.reduce(|| EMPTY, union);
        }
        Ok(range)
    }
}
