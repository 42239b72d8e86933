//! The cells between samples. One with four valid corners is whole, and the terrain is bilinear in it.

use super::Dem;
use crate::Result;
use crate::error::ensure;

impl Dem {
    /// The bilinear height at a column and row, which need not be whole; `None` outside the whole cells.
    pub fn height(&self, column: f64, row: f64) -> Option<f64> {
        // A point on a grid line belongs to the cells on both sides of it.
        let cells = |at: f64, samples: usize| {
            let (cell, inside) = (at as usize, (0.0..=samples as f64 - 1.0).contains(&at));
            let first = cell.saturating_sub(usize::from(at == cell as f64));
            first..if inside { (cell + 1).min(samples - 1) } else { 0 }
        };
        cells(row, self.rows()).find_map(|y| {
            cells(column, self.columns()).find_map(|x| {
                let across =
                    |row: &[f32]| f64::from(row[x]) + (column - x as f64) * (f64::from(row[x + 1]) - f64::from(row[x]));
                let (upper, lower) = (across(self.row(y)), across(self.row(y + 1)));
                Some(upper + (row - y as f64) * (lower - upper)).filter(|height| !height.is_nan())
            })
        })
    }

    /// Whether each cell between a row and the next is whole.
    #[inline(always)]
    pub(crate) fn whole_cells(&self, row: usize) -> impl Iterator<Item = bool> {
        let (upper, lower) = (self.row(row), self.row(row + 1));
        let corners = upper.iter().zip(&upper[1..]).zip(lower.iter().zip(&lower[1..]));
        corners.map(|((a, b), (c, d))| !(a.is_nan() | b.is_nan() | c.is_nan() | d.is_nan()))
    }

    /// Whether each cell round a sample is whole, row by row.
    pub(crate) fn cells_round(&self, column: usize, row: usize) -> [bool; 4] {
        [[1, 1], [0, 1], [1, 0], [0, 0]].map(|[left, up]| {
            let (x, y) = (column.wrapping_sub(left), row.wrapping_sub(up));
            x < self.columns() - 1 && y < self.rows() - 1 && !(0..4).any(|k| self.sample(x + k % 2, y + k / 2).is_nan())
        })
    }

    pub(crate) fn ensure_a_whole_cell(&self) -> Result<()> {
        let any = (0..self.rows() - 1).any(|row| self.whole_cells(row).any(|whole| whole));
        ensure!(any, "no cell has four valid corners, so there is no surface to mesh");
        Ok(())
    }
}
