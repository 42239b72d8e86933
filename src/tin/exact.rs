//! Meshes that reproduce every sample.

use super::Tin;
use super::topology::NONE;
use crate::dem::ensure_memory;
use crate::{Dem, Result};

impl Tin {
    /// The full-grid mesh: two triangles in each cell with four valid corners.
    ///
    /// # Errors
    /// No cell is whole, or the mesh would not fit in memory.
    pub fn from_grid(dem: &Dem) -> Result<Self> {
        dem.ensure_a_whole_cell()?;
        ensure_memory(40 * dem.heights().len() as u64, "a mesh of every sample")?;
        let mut tin = Self::empty(dem.grid().clone(), 1, Some(0.0));
        let (mut upper, mut lower) = (vec![NONE; dem.columns()], vec![NONE; dem.columns()]);
        for row in 0..dem.rows() - 1 {
            for (column, _) in dem.whole_cells(row).enumerate().filter(|&(_, whole)| whole) {
                let mut vertex = |numbers: &mut [u32], column: usize, row: usize| {
                    if numbers[column] == NONE {
                        numbers[column] = tin.points.len() as u32;
                        tin.points.push([column as i32, row as i32]);
                        tin.heights.push(dem.sample(column, row).into());
                    }
                    numbers[column]
                };
                let [a, b] = [column, column + 1].map(|x| vertex(&mut upper, x, row));
                let [c, d] = [column, column + 1].map(|x| vertex(&mut lower, x, row + 1));
                tin.triangles.extend([[a, b, c], [b, d, c]]);
            }
            std::mem::swap(&mut upper, &mut lower);
            lower.fill(NONE);
        }
        Ok(tin)
    }
}
