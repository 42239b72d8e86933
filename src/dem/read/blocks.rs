//! Reading a window of a raster that is stored in blocks, each on any thread and straight into its place.

use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::Window;
use super::sample::{Converter, EMPTY, range_of, union};
use crate::Result;

/// Samples stored as a regular grid of blocks that can be read apart.
pub(crate) trait Blocks: Send + Sync {
    /// Columns and rows in a block.
    fn block_size(&self) -> [usize; 2];

    /// Fills a piece, which lies within one block.
    fn read(&self, piece: &mut Piece) -> Result<()>;
}

/// A rectangle of the output, and what a reader needs to fill it.
pub(crate) struct Piece<'a, 'b> {
    /// The first sample's place in the file's grid.
    pub column: usize,
    pub row: usize,
    pub rows: &'a mut [&'b mut [f32]],
    pub converter: &'a Converter,
    /// Buffers that the thread keeps from one piece to the next.
    pub scratch: &'a mut [Vec<u8>; 3],
}

impl Piece<'_, '_> {
    /// Fills the piece from a reader of its columns, counted from 0.
    pub fn fill_by_columns(&mut self, mut read: impl FnMut(usize, &mut [f32]) -> Result<()>) -> Result<()> {
        // Columns that are turned into rows together, since one alone misses the cache on every row.
        const GROUP: usize = 8;
        let (columns, rows) = (self.rows[0].len(), self.rows.len());
        let mut group = vec![0.0; GROUP * rows];
        for first in (0..columns).step_by(GROUP) {
            (first..columns).zip(group.chunks_mut(rows)).try_for_each(|(column, heights)| read(column, heights))?;
            for (row, heights) in self.rows.iter_mut().enumerate() {
                let heights = &mut heights[first..columns.min(first + GROUP)];
                heights.iter_mut().enumerate().for_each(|(k, height)| *height = group[k * rows + row]);
            }
        }
        Ok(())
    }
}

/// A run of the output's columns: its length, and the file's column that it starts at, if the file has it.
type Run = (usize, Option<usize>);

/// Splits a window's columns at block edges and at the seam, past which they start again after `turn` columns.
fn runs(window: Window, columns: usize, turn: usize, block: usize) -> Vec<Run> {
    let (mut runs, mut at, end) = (Vec::new(), window.column, window.column + window.columns);
    while at < end {
        let from = if at < columns { at } else { at % turn };
        let count = if from < columns { (block - from % block).min(columns - from) } else { turn - from };
        runs.push((count.min(end - at), (from < columns).then_some(from)));
        at += count;
    }
    runs
}

/// Fills `heights` with a window of a raster that is `columns` wide. Returns their range.
pub(crate) fn read(
    blocks: &dyn Blocks,
    [columns, turn]: [usize; 2],
    window: Window,
    converter: &Converter,
    mut heights: &mut [f32],
) -> Result<[f32; 2]> {
    let [block_columns, block_rows] = blocks.block_size();
    let runs = runs(window, columns, turn, block_columns);
    let (mut bands, mut row) = (Vec::new(), window.row);
    while !heights.is_empty() {
        let count = (block_rows - row % block_rows).min(heights.len() / window.columns);
        bands.extend(heights.split_off_mut(..count * window.columns).map(|band| (row, band)));
        row += count;
    }
    let scratch: Vec<Mutex<[Vec<u8>; 3]>> = (0..rayon::current_num_threads()).map(|_| Mutex::default()).collect();
    let fill = |row: usize, from: Option<usize>, rows: &mut [&mut [f32]]| {
        let Some(column) = from else {
            rows.iter_mut().for_each(|row| row.fill(f32::NAN));
            return Ok(EMPTY);
        };
        let own = &scratch[rayon::current_thread_index().unwrap_or(0) % scratch.len()];
        let scratch = &mut *own.lock().unwrap_or_else(PoisonError::into_inner);
        blocks.read(&mut Piece { column, row, rows, converter, scratch })?;
        Ok(range_of(rows))
    };
    let band = |(row, band): (usize, &mut [f32])| {
        let count = band.len() / window.columns;
        let mut pieces: Vec<_> = runs.iter().map(|_| Vec::with_capacity(count)).collect();
        for mut line in band.chunks_mut(window.columns) {
            pieces.iter_mut().zip(&runs).for_each(|(piece, run)| piece.extend(line.split_off_mut(..run.0)));
        }
        let filled = pieces.par_iter_mut().zip(&runs).map(|(rows, run)| fill(row, run.1, rows));
        filled.try_reduce(|| EMPTY, |a, b| Ok(union(a, b)))
    };
    bands.into_par_iter().map(band).try_reduce(|| EMPTY, |a, b| Ok(union(a, b)))
}
