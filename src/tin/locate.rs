//! A mesh's height at any point.

use super::Tin;
use super::scan::Plane;
use crate::buckets::Buckets;

/// How far outside a triangle, in samples, a point still counts as on its edge.
const ON_EDGE: f64 = 1e-9;

/// A mesh indexed for height queries. Make one with [`Tin::surface`].
pub struct Surface<'a> {
    tin: &'a Tin,
    buckets: Buckets<u32>,
    /// Buckets in a sample's length.
    density: f64,
    across: usize,
}

impl Tin {
    /// Indexes the mesh so that heights can be asked for.
    ///
    /// ```
    /// use lunatin::{Dem, Tin};
    ///
    /// let tin = Tin::from_grid(&Dem::from_fn(3, 3, |column, row| (10 * column + row) as f32)?)?;
    /// let surface = tin.surface();
    /// assert_eq!(surface.height(0.5, 1.25), Some(6.25));
    /// assert_eq!(surface.height(2.5, 0.0), None);
    /// # Ok::<(), lunatin::Error>(())
    /// ```
    pub fn surface(&self) -> Surface<'_> {
        let (columns, rows) = (self.grid.columns as f64, self.grid.rows as f64);
        // About four triangles to a bucket.
        let density = (self.triangles.len() as f64 / 4.0 / (columns * rows)).sqrt();
        let bucket = move |samples: f64| (samples * density) as usize;
        let across = bucket(columns) + 1;
        let mut pairs = Vec::with_capacity(3 * self.triangles.len());
        for (index, triangle) in self.triangles.iter().enumerate() {
            let [a, b, c] = self.corners(triangle);
            for row in bucket(a[1].min(b[1]).min(c[1]))..=bucket(a[1].max(b[1]).max(c[1])) {
                // Only the part in this row of buckets counts, or a long diagonal would fill its whole rectangle.
                let (mut left, mut right) = (f64::INFINITY, 0.0f64);
                for [from, to] in [[a, b], [b, c], [c, a]] {
                    let [top, bottom] = [row as f64 / density - ON_EDGE, (row + 1) as f64 / density + ON_EDGE];
                    if from[1].max(to[1]) >= top && from[1].min(to[1]) <= bottom && from[1] != to[1] {
                        for y in [top, bottom] {
                            let x = from[0] + ((y - from[1]) / (to[1] - from[1])).clamp(0.0, 1.0) * (to[0] - from[0]);
                            (left, right) = (left.min(x - ON_EDGE), right.max(x + ON_EDGE));
                        }
                    }
                }
                pairs.extend((bucket(left)..=bucket(right)).map(|column| (row * across + column, index as u32)));
            }
        }
        Surface { tin: self, buckets: Buckets::new(across * (bucket(rows) + 1), pairs.into_iter()), density, across }
    }
}

impl Surface<'_> {
    /// The mesh's height at a column and row, which need not be whole; `None` off the mesh.
    pub fn height(&self, column: f64, row: f64) -> Option<f64> {
        let grid = self.tin.grid();
        if !((0.0..grid.columns as f64).contains(&column) && (0.0..grid.rows as f64).contains(&row)) {
            return None;
        }
        let key = (row * self.density) as usize * self.across + (column * self.density) as usize;
        self.buckets.get(key).iter().find_map(|&index| {
            let triangle = &self.tin.triangles[index as usize];
            let corners @ [a, b, c] = self.tin.corners(triangle);
            let is_left = |from: [f64; 2], to: [f64; 2]| {
                let (run, rise) = (to[0] - from[0], to[1] - from[1]);
                run * (row - from[1]) - rise * (column - from[0]) >= -ON_EDGE * (run.abs() + rise.abs())
            };
            let heights = || triangle.map(|vertex| self.tin.heights[vertex as usize]);
            (is_left(a, b) & is_left(b, c) & is_left(c, a)).then(|| Plane::through(corners, heights()).at(column, row))
        })
    }
}
