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

impl Dem {
    /// The bilinear height from whichever of the four nearest samples are valid, so up to a sample beyond the data.
    /// NaN further out.
    #[cfg(any(feature = "sky", feature = "impact"))]
    #[inline]
    pub(crate) fn height_near(&self, place: [f64; 2]) -> f32 {
        blend(self.heights(), [self.columns(), self.rows()], place)
    }
}

/// Interpolates any grid of values as [`Dem::height_near`] does.
#[cfg(any(feature = "sky", feature = "impact"))]
#[inline]
pub(crate) fn blend(values: &[f32], [columns, rows]: [usize; 2], [column, row]: [f64; 2]) -> f32 {
    if !(column > -1.0 && column < columns as f64 && row > -1.0 && row < rows as f64) {
        return f32::NAN;
    }
    let (column, row) = (column.max(0.0), row.max(0.0));
    let (x, y) = (column as i32, row as i32);
    let (right, down) = ((column - f64::from(x)) as f32, (row - f64::from(y)) as f32);
    let (x, y) = (x as usize, y as usize);
    let (first, across, below) = (y * columns + x, usize::from(x + 1 < columns), usize::from(y + 1 < rows) * columns);
    let [a, b, c, d] = [values[first], values[first + across], values[first + below], values[first + below + across]];
    let (upper, lower) = (a + right * (b - a), c + right * (d - c));
    let value = upper + down * (lower - upper);
    if !value.is_nan() {
        return value;
    }
    let (left, up) = (1.0 - right, 1.0 - down);
    let corners = [(a, left * up), (b, right * up), (c, left * down), (d, right * down)];
    let valid = corners.into_iter().filter(|(value, _)| !value.is_nan());
    let (sum, total) = valid.fold((0.0, 0.0), |(sum, total), (value, weight)| (sum + value * weight, total + weight));
    sum / total
}
