//! The elevation grid, its georeference and body, and one reader per format.

mod cells;
mod formats;
pub(crate) mod georef;
mod grid;
mod heights;
mod memory;
mod read;

use std::path::{Path, PathBuf};

use rayon::prelude::*;

#[cfg(feature = "sky")]
pub(crate) use cells::blend;
#[cfg(any(feature = "sky", feature = "impact"))]
pub(crate) use georef::footprint::tangent_frame;
pub(crate) use georef::footprint::{lon_lat_of, up_at};
pub use georef::{Body, Crs, Footprint, Georef};
pub use grid::Grid;
pub(crate) use memory::{ensure_memory, ensure_room};
pub(crate) use read::sample::{EMPTY, union};
pub use read::{About, DemFile, MAX_SIDE, Options, Part, Window};

use crate::error::ensure;
use crate::{Error, Result};
use heights::Heights;
use read::sample::range_of;

/// A digital elevation model: heights in metres above the datum, row by row, NaN where there is no data.
#[derive(Clone, Debug)]
pub struct Dem {
    grid: Grid,
    heights: Heights,
    range: [f32; 2],
    about: About,
}

impl Dem {
    /// Reads a whole file in any supported format. [`DemFile`] reads a part, or supplies what a file lacks.
    ///
    /// ```
    /// let dem = lunatin::Dem::open("datasets/moon.tif")?;
    /// assert!(dem.grid().is_global());
    /// assert_eq!(dem.range(), [-8634.5, 10627.5]);
    /// # Ok::<(), lunatin::Error>(())
    /// ```
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        DemFile::open(path, &Options::default())?.read()
    }

    /// Whether [`Dem::save`] can write the format that a path's extension names.
    pub fn can_save(path: impl AsRef<Path>) -> bool {
        formats::writer(path.as_ref()).is_some()
    }

    /// Writes 32-bit heights as GeoTIFF (`.tif`, `.tiff`) or NumPy (`.npy`). Returns the file's size in bytes.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<u64> {
        let path = path.as_ref();
        let unknown = || Error::invalid("a DEM is written as .tif, .tiff or .npy").in_file(path);
        let write = formats::writer(path).ok_or_else(unknown)?;
        crate::output::write_whole(path, |out| write(self, out))
    }

    /// A DEM with no georeference, so its samples are 1 m apart: see [`Dem::on_grid`].
    pub fn new(columns: usize, rows: usize, heights: Vec<f32>) -> Result<Self> {
        Self::on_grid(Grid { columns, rows, georef: Georef::default() }, heights)
    }

    /// A DEM on a given grid, from its heights row by row. Those that are not finite become no-data.
    ///
    /// ```
    /// use lunatin::Dem;
    /// use lunatin::dem::{Crs, Georef, Grid};
    ///
    /// // Samples 5 m apart on a plain map, with the first row to the north.
    /// let georef = Georef::new([0.0, 5.0, 0.0, 0.0, 0.0, -5.0], Crs::default())?;
    /// let dem = Dem::on_grid(Grid { columns: 3, rows: 2, georef }, vec![0.0, 1.0, 2.0, 4.0, 5.0, 6.0])?;
    /// let [column, row] = dem.grid().georef.from_map([5.0, -5.0]);
    /// assert_eq!(dem.height(column, row), Some(2.5));
    /// # Ok::<(), lunatin::Error>(())
    /// ```
    pub fn on_grid(grid: Grid, mut heights: Vec<f32>) -> Result<Self> {
        let (columns, rows, count) = (grid.columns, grid.rows, heights.len());
        ensure!(columns.checked_mul(rows) == Some(count), "{count} heights do not fill a {columns} × {rows} grid");
        read::ensure_size(columns, rows)?;
        let range = heights
            .par_chunks_mut(1 << 16)
            .map(|chunk| {
                chunk.iter_mut().for_each(|z| *z = if z.is_finite() { *z } else { f32::NAN });
                range_of(&[chunk])
            })
            .reduce(|| EMPTY, union);
        ensure!(range[0] <= range[1], "no sample has a valid height");
        Ok(Self { grid, heights: Heights::Heap(heights), range, about: About::default() })
    }

    /// A DEM whose height at each column and row is given by a function.
    pub fn from_fn(columns: usize, rows: usize, mut height: impl FnMut(usize, usize) -> f32) -> Result<Self> {
        Self::new(columns, rows, (0..columns * rows).map(|i| height(i % columns, i / columns)).collect())
    }

    /// The grid's size and place.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// Samples in a row.
    pub fn columns(&self) -> usize {
        self.grid.columns
    }

    /// Samples in a column.
    pub fn rows(&self) -> usize {
        self.grid.rows
    }

    /// Every height, row by row.
    pub fn heights(&self) -> &[f32] {
        &self.heights
    }

    /// One row of heights.
    pub fn row(&self, row: usize) -> &[f32] {
        &self.heights[row * self.grid.columns..][..self.grid.columns]
    }

    /// The height of one sample; NaN where there is no data.
    pub fn sample(&self, column: usize, row: usize) -> f32 {
        self.row(row)[column]
    }

    /// The lowest and the highest valid height.
    pub fn range(&self) -> [f32; 2] {
        self.range
    }

    /// How the DEM was stored, and what was done to get heights from it.
    pub fn about(&self) -> &About {
        &self.about
    }

    /// Every file that was read, labels and sidecars included.
    pub fn sources(&self) -> &[PathBuf] {
        &self.about.sources
    }

    /// Bytes that a sample takes in the file before compression; 4 for text and for a DEM made in memory.
    pub fn stored_bytes_per_sample(&self) -> usize {
        self.about.bytes_per_sample
    }
}
