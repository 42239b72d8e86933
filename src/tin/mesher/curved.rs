//! The lattice of one tile of a globe: its sides fall between samples, and its triangles are chords of a sphere.

use super::fit::Triangle;
use crate::lattice::Point;
use crate::tin::scan::{Plane, greater, lesser, nearest};

/// A square lattice over part of a longitude-latitude grid whose rows run north.
pub(crate) struct Curved {
    #[cfg(feature = "globe")]
    pub(super) side: i32,
    /// The column and row of the lattice's origin.
    origin: [f64; 2],
    /// Samples in a lattice step, and its reciprocal.
    scales: [[f64; 2]; 2],
    radius: f64,
    /// For each row, the parts of a [`Sag`]: curvature along it, drift north, drift east, and curvature across it.
    rows: Vec<[f64; 4]>,
}

/// How far a flat triangle in space passes below the same triangle drawn in longitude, latitude and height.
///
/// To second order that is a quadratic's interpolant less the quadratic. Its terms are the sphere's curvature, and
/// the slope times the sideways drift of a chord, which is the greater part near a pole.
#[derive(Clone, Copy)]
pub(super) struct Sag {
    corners: [[f64; 2]; 3],
    /// The factors of x², xy and y².
    form: [f64; 3],
}

impl Curved {
    /// A lattice of `side` steps between two corners, which are given in samples and leave a ring of samples outside.
    /// `radians` are those in a column and a row, and `latitude` is the first row's.
    #[cfg(feature = "globe")]
    pub fn new(side: i32, [origin, end]: [[f64; 2]; 2], radians: [f64; 2], latitude: f64, radius: f64) -> Self {
        let scale = [0, 1].map(|axis| (end[axis] - origin[axis]) / f64::from(side));
        let [x, y] = radians;
        let row = |row: usize| {
            let (sin, cos) = (latitude + row as f64 * y).sin_cos();
            [
                radius / 2.0 * (x * cos).powi(2),
                sin * cos / 2.0 * x * x / y,
                -y * sin / cos.abs().max(y / 4.0),
                radius / 2.0 * y * y,
            ]
        };
        let rows = (0..end[1] as usize + 2).map(row).collect();
        Self { side, origin, scales: [scale, scale.map(f64::recip)], radius, rows }
    }

    #[inline(always)]
    pub(super) fn in_samples(&self, [x, y]: Point) -> [f64; 2] {
        [self.origin[0] + f64::from(x) * self.scales[0][0], self.origin[1] + f64::from(y) * self.scales[0][1]]
    }

    /// The lattice point nearest to a sample.
    #[inline(always)]
    pub(super) fn point_of(&self, sample: [i32; 2]) -> Point {
        [0, 1].map(|axis| nearest((f64::from(sample[axis]) - self.origin[axis]) * self.scales[1][axis]))
    }

    /// A triangle's sag, given its gradient.
    #[inline(always)]
    pub(super) fn sag(&self, triangle: &Triangle, [gx, gy]: [f64; 2]) -> Sag {
        let [a, b, c] = triangle.corners;
        let [xx, drift_north, drift_east, yy] = self.rows[nearest((a[1] + b[1] + c[1]) * (1.0 / 3.0)) as usize];
        let (rx, ry) = (gx / self.radius, gy / self.radius);
        let form = [xx + drift_north * gy + gx * rx, drift_east * gx + 2.0 * gx * ry, yy + gy * ry];
        Sag { corners: triangle.corners, form }
    }
}

impl Sag {
    /// Bounds on the least and the greatest sag, from those at the middles of the edges.
    #[inline(always)]
    pub fn range(&self) -> [f64; 2] {
        let [a, b, c] = self.corners;
        let edge = |p: [f64; 2], q: [f64; 2]| quadratic(self.form, q[0] - p[0], q[1] - p[1]);
        let (u, v, w) = (edge(a, b), edge(b, c), edge(c, a));
        [lesser(lesser(u, v), lesser(w, 0.0)) * (1.0 / 3.0), greater(greater(u, v), greater(w, 0.0)) * (1.0 / 3.0)]
    }

    /// The quadratic's interpolant.
    #[inline(always)]
    pub fn plane(&self) -> Plane {
        let [a, b, c] = self.corners;
        let at = |[x, y]: [f64; 2]| quadratic(self.form, x - a[0], y - a[1]);
        Plane::through(self.corners, [0.0, at(b), at(c)])
    }

    /// Half the sag at a sample, and its linear and quadratic change along the row from there.
    #[inline(always)]
    pub fn halved_along_row(&self, plane: &Plane, column: f64, row: f64) -> [f32; 3] {
        let (x, y, [xx, xy, _]) = (column - self.corners[0][0], row - self.corners[0][1], self.form);
        let sag = plane.at(column, row) - quadratic(self.form, x, y);
        [sag, plane.gradient[0] - 2.0 * xx * x - xy * y, -xx].map(|term| (0.5 * term) as f32)
    }
}

#[inline(always)]
fn quadratic([xx, xy, yy]: [f64; 3], x: f64, y: f64) -> f64 {
    (xx * x + xy * y) * x + yy * y * y
}
