//! The mesh, and the ways to build one from a DEM.

use crate::dem::Grid;

/// A triangulated irregular network in grid space: x is the column, y the row, z metres above the datum.
#[derive(Clone, Debug)]
pub struct Tin {
    pub(crate) grid: Grid,
    /// Lattice steps from one sample to the next: a power of two.
    pub(crate) subdivision: i32,
    pub(crate) points: Vec<[i32; 2]>,
    pub(crate) heights: Vec<f64>,
    pub(crate) triangles: Vec<[u32; 3]>,
    pub(crate) bound: Option<f64>,
}

impl Tin {
    /// A mesh from elsewhere, for measuring or converting. Positions are rounded to a fine lattice.
    pub fn from_mesh(grid: Grid, vertices: &[[f64; 3]], triangles: Vec<[u32; 3]>) -> crate::Result<Self> {
        let subdivision = 1 << ((1usize << 30) / grid.columns.max(grid.rows)).ilog2();
        let points = vertices.iter().map(|v| [0, 1].map(|k| (v[k] * subdivision as f64).round() as i32)).collect();
        Ok(Self { grid, subdivision, points, heights: vertices.iter().map(|v| v[2]).collect(), triangles, bound: None })
    }

    /// The grid that the mesh stands for.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// One vertex as column, row and height.
    pub fn vertex(&self, index: u32) -> [f64; 3] {
        let [x, y] = self.points[index as usize].map(|steps| f64::from(steps) / f64::from(self.subdivision));
        [x, y, self.heights[index as usize]]
    }

    /// Every vertex as column, row and height.
    pub fn vertices(&self) -> impl ExactSizeIterator<Item = [f64; 3]> {
        (0..self.points.len() as u32).map(|index| self.vertex(index))
    }

    /// Vertex indices, counter-clockwise with the column as x and the row as y.
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.triangles
    }

    /// The error, in metres, that no sample exceeds; `None` for a mesh from elsewhere.
    pub fn guaranteed_error(&self) -> Option<f64> {
        self.bound
    }
}
