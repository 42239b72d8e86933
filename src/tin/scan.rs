//! The one scan of a triangle over the grid: which samples it covers, and its plane there.

use std::ops::Range;

/// How far from an edge, in samples, still counts as on it. Rounding stays below this on any grid, and a lattice
/// point that is off an edge is further than this from all but the longest.
const ON_EDGE: f64 = 1.0 / (1u64 << 28) as f64;
/// Adding this rounds to a whole number and leaves it in the low bits, which is quicker than a saturating cast.
const ROUND: f64 = (3u64 << 51) as f64;

/// Which samples on its edges a triangle takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cover {
    /// All of them.
    Closed,
    /// Those on its low-column and low-row sides, so that neighbours share none.
    HalfOpen,
}

/// A counter-clockwise triangle, ready to be cut into rows.
pub(crate) struct Scan {
    pub rows: Range<i32>,
    /// For each edge: its first row, and two lanes of start and slope. The first lane bounds a row's columns from
    /// below, the second bounds their negatives; an edge takes part in one lane at most.
    origins: [f64; 3],
    starts: [[f64; 2]; 3],
    slopes: [[f64; 2]; 3],
}

/// A linear function of column and row.
#[derive(Clone, Copy)]
pub(crate) struct Plane {
    origin: [f64; 2],
    value: f64,
    pub gradient: [f64; 2],
}

#[inline(always)]
fn nearest(value: f64) -> i32 {
    (value + ROUND).to_bits() as i32
}

/// `f64::max` also handles NaN, which takes three instructions where this takes one.
#[inline(always)]
fn greater(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

impl Scan {
    /// The rows that a triangle reaches.
    #[inline(always)]
    pub fn rows_of([a, b, c]: [[f64; 2]; 3], cover: Cover) -> Range<i32> {
        let reach = if cover == Cover::Closed { ON_EDGE } else { -ON_EDGE };
        let (top, bottom) = (-greater(greater(-a[1], -b[1]), -c[1]), greater(greater(a[1], b[1]), c[1]));
        nearest(top + (0.5 - ON_EDGE))..nearest(bottom + (0.5 + reach))
    }

    #[inline(always)]
    pub fn new(corners: [[f64; 2]; 3], cover: Cover) -> Self {
        let reach = if cover == Cover::Closed { ON_EDGE } else { -ON_EDGE };
        let mut scan = Self {
            rows: Self::rows_of(corners, cover),
            origins: [0.0; 3],
            starts: [[0.0; 2]; 3],
            slopes: [[0.0; 2]; 3],
        };
        for k in 0..3 {
            let (from, to) = (corners[k], corners[(k + 1) % 3]);
            let rise = to[1] - from[1];
            let slope = (to[0] - from[0]) / (rise + f64::from(u8::from(rise == 0.0)));
            let off = |applies: bool| f64::from_bits(u64::from(!applies) * f64::NEG_INFINITY.to_bits());
            scan.origins[k] = from[1];
            // Half a sample turns rounding to nearest into rounding up.
            scan.starts[k] = [from[0] + (0.5 - ON_EDGE) + off(rise < 0.0), -from[0] - (0.5 + reach) + off(rise > 0.0)];
            scan.slopes[k] = [slope, -slope];
        }
        scan
    }

    /// The columns covered in one of `rows`; the range may be empty, but never runs backward.
    #[inline(always)]
    pub fn columns(&self, row: f64) -> Range<i32> {
        let bound = |k: usize, lane: usize| self.starts[k][lane] + (row - self.origins[k]) * self.slopes[k][lane];
        let tightest = |lane: usize| nearest(greater(greater(bound(0, lane), bound(1, lane)), bound(2, lane)));
        let start = tightest(0);
        start..start.max(-tightest(1))
    }
}

impl Plane {
    /// The plane through values at the corners of a triangle that has an area.
    #[inline(always)]
    pub fn through([a, b, c]: [[f64; 2]; 3], values: [f64; 3]) -> Self {
        let (u, v) = ([b[0] - a[0], b[1] - a[1]], [c[0] - a[0], c[1] - a[1]]);
        let scale = 1.0 / (u[0] * v[1] - u[1] * v[0]);
        let (along_u, along_v) = (values[1] - values[0], values[2] - values[0]);
        let gradient = [(along_u * v[1] - along_v * u[1]) * scale, (along_v * u[0] - along_u * v[0]) * scale];
        Self { origin: a, value: values[0], gradient }
    }

    #[inline(always)]
    pub fn at(&self, column: f64, row: f64) -> f64 {
        self.value + ((column - self.origin[0]) * self.gradient[0] + (row - self.origin[1]) * self.gradient[1])
    }
}
