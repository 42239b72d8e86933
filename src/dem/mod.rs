//! The elevation grid, its georeference and body, and one reader per format.

mod cells;
mod georef;
mod grid;

use rayon::prelude::*;

pub use georef::{Body, Crs, Georef};
pub use grid::Grid;

use crate::Result;
use crate::error::ensure;

/// A digital elevation model: heights in metres above the datum, row by row, NaN where there is no data.
#[derive(Clone, Debug)]
pub struct Dem {
    grid: Grid,
    heights: Vec<f32>,
    range: [f32; 2],
}

impl Dem {
    /// A DEM with no georeference. Heights that are not finite become no-data.
    pub fn new(columns: usize, rows: usize, heights: Vec<f32>) -> Result<Self> {
        Self::on_grid(Grid { columns, rows, georef: Georef::default() }, heights)
    }

    /// A DEM on a given grid. Heights that are not finite become no-data.
    pub fn on_grid(grid: Grid, mut heights: Vec<f32>) -> Result<Self> {
        let (columns, rows, count) = (grid.columns, grid.rows, heights.len());
        ensure!(columns.checked_mul(rows) == Some(count), "{count} heights do not fill a {columns} × {rows} grid");
        let none = [f32::INFINITY, f32::NEG_INFINITY];
        let range = heights
            .par_chunks_mut(1 << 16)
            .map(|chunk| {
                chunk.iter_mut().for_each(|z| *z = if z.is_finite() { *z } else { f32::NAN });
                chunk.iter().fold(none, |[low, high], &z| [low.min(z), high.max(z)])
            })
            .reduce(|| none, |a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        ensure!(range[0] <= range[1], "no sample has a valid height");
        Ok(Self { grid, heights, range })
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
}
