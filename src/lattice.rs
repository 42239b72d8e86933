//! Points with integer coordinates, and exact predicates on them.
//!
//! Every position in a contour or a mesh is a whole number of lattice steps, so no decision about geometry depends
//! on rounding.

/// Column and row, in lattice steps.
pub(crate) type Point = [i32; 2];

/// Coordinates stay below this, which keeps [`orient`] within 64 bits and [`in_circle`] within 128.
pub(crate) const MAX_COORDINATE: i64 = 1 << 30;

/// The vector from `a` to `b`.
#[inline(always)]
pub(crate) fn between(a: Point, b: Point) -> [i64; 2] {
    [i64::from(b[0] - a[0]), i64::from(b[1] - a[1])]
}

#[inline(always)]
pub(crate) fn cross(u: [i64; 2], v: [i64; 2]) -> i64 {
    u[0] * v[1] - u[1] * v[0]
}

#[inline(always)]
pub(crate) fn dot(u: [i64; 2], v: [i64; 2]) -> i64 {
    u[0] * v[0] + u[1] * v[1]
}

#[inline(always)]
pub(crate) fn distance_squared(a: Point, b: Point) -> i64 {
    dot(between(a, b), between(a, b))
}

/// Twice the signed area of a triangle: positive when `c` is left of `a`→`b`, with the column as x and the row as y.
#[inline(always)]
pub(crate) fn orient(a: Point, b: Point, c: Point) -> i64 {
    cross(between(a, b), between(a, c))
}

/// Whether the diagonal `a`–`b` must give way to `c`–`d`, where `c` is on its left and `d` on its right.
///
/// Of four points on one circle, the least by column and then by row counts as just outside it. That is a
/// perturbation of the points themselves, so the Delaunay triangulation is unique however it is built.
#[inline(always)]
pub(crate) fn in_circle(a: Point, b: Point, c: Point, d: Point) -> bool {
    let (u, v, w) = (between(d, a), between(d, b), between(d, c));
    let term = |p, q, r| i128::from(dot(p, p)) * i128::from(cross(q, r));
    match term(u, v, w) + term(v, w, u) + term(w, u, v) {
        0 => a.min(b) < c.min(d),
        determinant => determinant > 0,
    }
}

/// A point's place along the Z-order curve, the row's bits above the column's.
pub(crate) fn morton([x, y]: Point) -> u64 {
    let spread = |value: i32| {
        let mut bits = value as u64;
        bits = (bits | bits << 16) & 0x0000_ffff_0000_ffff;
        bits = (bits | bits << 8) & 0x00ff_00ff_00ff_00ff;
        bits = (bits | bits << 4) & 0x0f0f_0f0f_0f0f_0f0f;
        bits = (bits | bits << 2) & 0x3333_3333_3333_3333;
        (bits | bits << 1) & 0x5555_5555_5555_5555
    };
    spread(x) | spread(y) << 1
}

/// A point in samples.
#[inline(always)]
pub(crate) fn in_samples(point: Point, subdivision: i32) -> [f64; 2] {
    point.map(|steps| f64::from(steps) * (1.0 / f64::from(subdivision)))
}
