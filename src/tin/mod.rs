//! The mesh, and the ways to build one from a DEM.

pub(crate) mod delaunay;
mod exact;
mod locate;
pub(crate) mod mesher;
pub(crate) mod outline;
mod raster;
pub(crate) mod scan;
pub(crate) mod topology;
mod triangulate;

pub use locate::Surface;
pub use mesher::{Border, Effort, Mesher, Minimize};
pub use triangulate::Triangulator;

use crate::Result;
use crate::contour::{Contours, Levels, Line};
use crate::dem::Grid;
use crate::error::ensure;
use crate::lattice::{MAX_COORDINATE, Point, in_samples, orient};

/// A triangulated irregular network in grid space: x is the column, y the row, z metres above the datum.
#[derive(Clone, Debug)]
pub struct Tin {
    pub(crate) grid: Grid,
    /// Lattice steps from one sample to the next: a power of two.
    pub(crate) subdivision: i32,
    pub(crate) points: Vec<Point>,
    pub(crate) heights: Vec<f64>,
    pub(crate) triangles: Vec<[u32; 3]>,
    pub(crate) bound: Option<f64>,
    /// The lines kept as edges. Their points are the first vertices.
    pub(crate) contours: Option<(Levels, Vec<Line>)>,
}

/// The last sample of a grid, in lattice steps.
pub(crate) fn extent(grid: &Grid, subdivision: i32) -> Point {
    [grid.columns, grid.rows].map(|samples| (samples as i32 - 1) * subdivision)
}

impl Tin {
    pub(crate) fn empty(grid: Grid, subdivision: i32, bound: Option<f64>) -> Self {
        Self { grid, subdivision, points: vec![], heights: vec![], triangles: vec![], bound, contours: None }
    }

    /// A mesh from elsewhere, for measuring or converting. Positions are rounded to a fine lattice; triangles may
    /// wind either way, and those with no area are dropped.
    ///
    /// # Errors
    /// A vertex is outside the grid or not finite, or a triangle names a vertex that does not exist.
    pub fn from_mesh(grid: Grid, vertices: &[[f64; 3]], mut triangles: Vec<[u32; 3]>) -> Result<Self> {
        let (columns, rows) = (grid.columns, grid.rows);
        let fits = columns.min(rows) >= 2 && columns.max(rows) < MAX_COORDINATE as usize;
        ensure!(fits, "a mesh cannot lie on a grid of {columns} × {rows} samples");
        let subdivision = 1 << (MAX_COORDINATE as usize / columns.max(rows)).ilog2();
        let (last, mut tin) = (extent(&grid, subdivision), Self::empty(grid, subdivision, None));
        for &[x, y, z] in vertices {
            let point = [x, y].map(|samples| (samples * f64::from(subdivision)).round_ties_even());
            let inside = (0..2).all(|axis| (0.0..=f64::from(last[axis])).contains(&point[axis]));
            ensure!(inside && z.is_finite(), "the vertex at {x}, {y}, {z} is not on the {columns} × {rows} grid");
            tin.points.push(point.map(|steps| steps as i32));
            tin.heights.push(z);
        }
        let known = triangles.iter().flatten().all(|&vertex| (vertex as usize) < vertices.len());
        ensure!(known, "a triangle names a vertex that does not exist");
        triangles.retain_mut(|triangle| {
            let [a, b, c] = triangle.map(|vertex| tin.points[vertex as usize]);
            if orient(a, b, c) < 0 {
                triangle.swap(1, 2);
            }
            orient(a, b, c) != 0
        });
        Ok(Self { triangles, ..tin })
    }

    /// The grid that the mesh stands for.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// One vertex as column, row and height.
    pub fn vertex(&self, index: u32) -> [f64; 3] {
        let [x, y] = in_samples(self.points[index as usize], self.subdivision);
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

    /// The contours that the mesh keeps as edges, if it was built on any. Their points, in order, are its first
    /// vertices.
    pub fn contours(&self) -> Option<Contours> {
        let (levels, lines) = self.contours.clone()?;
        let points = self.points[..lines.last().map_or(0, |line| line.points.end as usize)].to_vec();
        Some(Contours { grid: self.grid.clone(), levels, subdivision: self.subdivision, points, lines })
    }

    #[inline(always)]
    fn corners(&self, triangle: &[u32; 3]) -> [[f64; 2]; 3] {
        let corner = |k: usize| in_samples(self.points[triangle[k] as usize], self.subdivision);
        [corner(0), corner(1), corner(2)]
    }
}
