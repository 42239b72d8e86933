//! The one scan of a triangle over the grid: which samples it covers, and its plane there.

use std::ops::Range;

/// How far from an edge, in samples, still counts as on it. Rounding stays below this on any grid, and a lattice
/// point that is off an edge is further than this from all but the longest.
const ON_EDGE: f64 = 1.0 / (1u64 << 28) as f64;
/// Adding this rounds to a whole number and leaves it in the low bits, which is quicker than a saturating cast.
const ROUND: f64 = (3u64 << 51) as f64;
/// A triangle of no more rows than this is always cut into rows.
const TALL: usize = 32;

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
    edges: [Side; 3],
}

/// An edge's column as a function of the row. It bounds one end of each row; its column for the other is infinite.
#[derive(Clone, Copy)]
struct Side {
    row: f64,
    slope: f64,
    as_start: f64,
    as_end: f64,
}

/// A linear function of column and row.
#[derive(Clone, Copy)]
pub(crate) struct Plane {
    origin: [f64; 2],
    value: f64,
    pub gradient: [f64; 2],
}

/// The nearest whole number, without the library call that `round` is on baseline x86-64.
#[inline(always)]
pub(crate) fn whole(value: f64) -> f64 {
    (value + ROUND) - ROUND
}

#[inline(always)]
pub(crate) fn nearest(value: f64) -> i32 {
    (value + ROUND).to_bits() as i32
}

/// `f64::max` also handles NaN, which takes three instructions where this takes one.
#[inline(always)]
pub(crate) fn greater(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

#[inline(always)]
pub(crate) fn lesser(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

/// For two sides from one corner, as column, row and height: twice the triangle's area, and its gradient times that.
#[inline(always)]
pub(crate) fn area_and_slope(u: [f64; 3], v: [f64; 3]) -> [f64; 3] {
    [u[0] * v[1] - u[1] * v[0], u[2] * v[1] - v[2] * u[1], v[2] * u[0] - u[2] * v[0]]
}

impl Scan {
    /// The rows that a triangle reaches.
    #[inline(always)]
    pub fn rows_of([a, b, c]: [[f64; 2]; 3], cover: Cover) -> Range<i32> {
        let reach = if cover == Cover::Closed { ON_EDGE } else { -ON_EDGE };
        let (top, bottom) = (lesser(lesser(a[1], b[1]), c[1]), greater(greater(a[1], b[1]), c[1]));
        nearest(top + (0.5 - ON_EDGE))..nearest(bottom + (0.5 + reach))
    }

    #[inline(always)]
    pub fn new(corners: [[f64; 2]; 3], cover: Cover) -> Self {
        let reach = if cover == Cover::Closed { ON_EDGE } else { -ON_EDGE };
        let side = |from: [f64; 2], to: [f64; 2]| {
            let rise = to[1] - from[1];
            let unless = |applies: bool| f64::from_bits(u64::from(!applies) * f64::INFINITY.to_bits());
            Side {
                row: from[1],
                slope: (to[0] - from[0]) / (rise + f64::from(u8::from(rise == 0.0))),
                // Half a sample turns rounding to nearest into rounding up.
                as_start: from[0] + (0.5 - ON_EDGE) - unless(rise < 0.0),
                as_end: from[0] + (0.5 + reach) + unless(rise > 0.0),
            }
        };
        let [a, b, c] = corners;
        Self { rows: Self::rows_of(corners, cover), edges: [side(a, b), side(b, c), side(c, a)] }
    }

    /// The first column of one of `rows`, and the one after its last, which is not less. There is no branch in this,
    /// so a loop over a few rows vectorises.
    #[inline(always)]
    pub fn span(&self, row: f64) -> [f64; 2] {
        let [a, b, c] = self.edges;
        let (u, v, w) = ((row - a.row) * a.slope, (row - b.row) * b.slope, (row - c.row) * c.slope);
        let start = greater(greater(a.as_start + u, b.as_start + v), c.as_start + w);
        let end = lesser(lesser(a.as_end + u, b.as_end + v), c.as_end + w);
        [whole(start), whole(greater(start, end))]
    }

    /// The columns covered in one of `rows`.
    #[inline(always)]
    pub fn columns(&self, row: i32) -> Range<i32> {
        let [start, end] = self.span(row.into());
        nearest(start)..nearest(end)
    }

    /// The samples of a closed triangle, column by column, if that is quicker than to cut `rows` rows. A fan of slivers
    /// down a long grid would otherwise take the square of its length.
    #[inline(always)]
    pub fn by_columns([a, b, c]: [[f64; 2]; 3], rows: usize) -> Option<impl Iterator<Item = [i32; 2]>> {
        let (u, v) = ([b[0] - a[0], b[1] - a[1]], [c[0] - a[0], c[1] - a[1]]);
        if rows <= TALL || rows as f64 <= u[0] * v[1] - u[1] * v[0] + 4.0 * (u[0].abs() + v[0].abs()) {
            return None;
        }
        let turned = Self::new([a, c, b].map(|[x, y]| [y, x]), Cover::Closed);
        Some(turned.rows.clone().flat_map(move |column| turned.columns(column).map(move |row| [column, row])))
    }
}

impl Plane {
    /// The plane through values at the corners of a triangle that has an area.
    #[inline(always)]
    pub fn through([a, b, c]: [[f64; 2]; 3], values: [f64; 3]) -> Self {
        let side = |end: [f64; 2], value: f64| [end[0] - a[0], end[1] - a[1], value - values[0]];
        let [area, x, y] = area_and_slope(side(b, values[1]), side(c, values[2]));
        let gradient = [x * area.recip(), y * area.recip()];
        Self { origin: a, value: values[0], gradient }
    }

    #[inline(always)]
    pub fn raised(self, by: f64) -> Self {
        Self { value: self.value + by, ..self }
    }

    #[inline(always)]
    pub fn at(&self, column: f64, row: f64) -> f64 {
        self.value + ((column - self.origin[0]) * self.gradient[0] + (row - self.origin[1]) * self.gradient[1])
    }
}
