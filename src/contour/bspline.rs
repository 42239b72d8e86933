//! Multilevel B-spline approximation of scattered points (Lee, Wolberg and Shin, 1997).

use nalgebra::{Matrix4, Matrix6, Vector4, Vector6};

/// Lattices beyond 4096 × 4096 cells would only cost memory.
const MAX_LEVELS: u32 = 13;

/// A smooth surface near scattered points: a quadratic plus bicubic B-splines, each on a lattice twice as fine as the
/// last and fitted to what the coarser ones left over.
///
/// ```
/// use lunatin::contour::BSpline;
///
/// let points = [[0.0, 0.0, 1.0], [8.0, 0.0, 2.0], [0.0, 8.0, 3.0], [4.0, 4.0, 9.0]];
/// let surface = BSpline::fit(&points, 6);
/// assert!((surface.height(4.0, 4.0) - 9.0).abs() < 1e-3);
/// ```
#[derive(Clone, Debug)]
pub struct BSpline {
    origin: [f64; 2],
    /// The reciprocal of the side of the square that holds the points.
    scale: f64,
    /// A quadratic, fitted first: away from its points a B-spline alone sags toward zero, and so misses a summit.
    trend: Vector6<f64>,
    /// The control points of every level, coarsest first.
    control: Vec<f32>,
    levels: u32,
}

/// The 4 × 4 control points around a position, and their weights along each axis.
struct Stencil {
    first: usize,
    stride: usize,
    across: Vector4<f32>,
    down: Vector4<f32>,
}

impl Stencil {
    /// `position` is in the unit square.
    #[inline(always)]
    fn new(level: u32, position: [f32; 2]) -> Self {
        // The four cubics, by rows, in powers of t. The paper misprints the last: it is t³/6.
        let basis = Matrix4::new(1., -3., 3., -1., 4., 0., -6., 3., 1., 3., 3., -3., 0., 0., 0., 1.) / 6.0;
        let cells = 1i32 << level;
        let axis = |share: f32| {
            let cell = ((share * cells as f32) as i32).min(cells - 1);
            let t = share * cells as f32 - cell as f32;
            (cell as usize, basis.column(0) + (basis.column(1) + (basis.column(2) + basis.column(3) * t) * t) * t)
        };
        let ((column, across), (row, down)) = (axis(position[0]), axis(position[1]));
        let stride = cells as usize + 3;
        Self { first: row * stride + column, stride, across, down }
    }

    #[inline(always)]
    fn evaluate(&self, control: &[f32]) -> f32 {
        let row = |k: usize| Vector4::from_column_slice(&control[self.first + k * self.stride..][..4]) * self.down[k];
        (row(0) + row(1) + row(2) + row(3)).dot(&self.across)
    }

    #[inline(always)]
    fn add(&self, to: &mut [f32], across: Vector4<f32>, down: Vector4<f32>) {
        for k in 0..4 {
            let row = &mut to[self.first + k * self.stride..][..4];
            row.copy_from_slice((Vector4::from_column_slice(row) + across * down[k]).as_slice());
        }
    }
}

/// The terms of a quadratic round the middle of the unit square.
fn quadratic(position: [f32; 2]) -> Vector6<f64> {
    let [x, y] = position.map(|share| 2.0 * f64::from(share) - 1.0);
    Vector6::new(1.0, x, y, x * x, x * y, y * y)
}

fn control_points(level: u32) -> usize {
    ((1usize << level) + 3).pow(2)
}

impl BSpline {
    /// Fits points of x, y and height with up to 13 levels. The first has one cell over all the points.
    pub fn fit(points: &[[f64; 3]], levels: u32) -> Self {
        let levels = levels.min(MAX_LEVELS);
        let origin = [0, 1].map(|axis| points.iter().fold(f64::MAX, |least, point| least.min(point[axis])));
        let side = points.iter().fold(f64::EPSILON, |side, p| side.max(p[0] - origin[0]).max(p[1] - origin[1]));
        let control = Vec::with_capacity((0..levels).map(control_points).sum());
        let mut surface = Self { origin, scale: 1.0 / side, trend: Vector6::zeros(), control, levels };

        // Damping settles the terms that the points leave open, as those of one ring do.
        let mut normal = Matrix6::from_diagonal(&Vector6::new(1e-12, 1.0, 1.0, 1.0, 1.0, 1.0)) * 1e-3;
        for &[x, y, z] in points {
            let terms = quadratic(surface.place(x, y));
            normal += terms * terms.transpose();
            surface.trend += terms * z;
        }
        surface.trend = normal.cholesky().map_or(Vector6::zeros(), |normal| normal.solve(&surface.trend));
        let residual = |&[x, y, z]: &[f64; 3]| {
            (surface.place(x, y), (z - surface.trend.dot(&quadratic(surface.place(x, y)))) as f32)
        };
        let mut residuals: Vec<_> = points.iter().map(residual).collect();
        let (mut stencils, mut weights) = (Vec::with_capacity(points.len()), Vec::new());
        for level in 0..levels {
            let first = surface.control.len();
            surface.control.resize(first + control_points(level), 0.0);
            let control = &mut surface.control[first..];
            weights.clear();
            weights.resize(control.len(), f32::MIN_POSITIVE);
            stencils.clear();
            stencils.extend(residuals.iter().map(|&(position, _)| Stencil::new(level, position)));
            // A point proposes w z / Σw² to each control point, which takes the mean weighted by w².
            for (stencil, &(_, residual)) in stencils.iter().zip(&residuals) {
                let (across, down) = (stencil.across.map(|w| w * w), stencil.down.map(|w| w * w));
                let proposal = stencil.down * (residual / (across.sum() * down.sum()));
                stencil.add(control, across.component_mul(&stencil.across), down.component_mul(&proposal));
                stencil.add(&mut weights, across, down);
            }
            control.iter_mut().zip(&weights).for_each(|(value, weight)| *value /= weight);
            if level + 1 < levels {
                stencils.iter().zip(&mut residuals).for_each(|(stencil, point)| point.1 -= stencil.evaluate(control));
            }
        }
        surface
    }

    /// The surface's height. Outside the square around the points, it is that of the square's edge.
    pub fn height(&self, x: f64, y: f64) -> f64 {
        let (position, mut control) = (self.place(x, y), &self.control[..]);
        (0..self.levels).fold(self.trend.dot(&quadratic(position)), |height, level| {
            let part = Stencil::new(level, position).evaluate(control);
            control = &control[control_points(level)..];
            height + f64::from(part)
        })
    }

    fn place(&self, x: f64, y: f64) -> [f32; 2] {
        [x - self.origin[0], y - self.origin[1]].map(|offset| (offset * self.scale).clamp(0.0, 1.0) as f32)
    }
}
