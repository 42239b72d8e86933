//! The guard against slivers. A thin triangle holds few samples or none, so the bound alone would let it cut through
//! a ridge between them, or stand on end as a wall.

use super::fit::Triangle;
use crate::Dem;
use crate::tin::scan::{Cover, Plane, Scan, whole};

/// A triangle at least this many samples wide is held in place by the samples that it covers.
const THIN: f64 = 2.0;
/// At this width, the bound at its corners limits its slope.
const WALL: f64 = 0.5;

/// Whether a thin triangle passes a cell's centre further from the mean of the cell's corners than twice the bound,
/// plus what the cell's twist and the terrain's bends at those corners explain; or is a wall.
pub(super) fn strays(dem: &Dem, triangle: &Triangle, bound: f64) -> bool {
    let [a, b, c] = triangle.corners;
    let squared = |p: [f64; 2], q: [f64; 2]| (p[0] - q[0]).powi(2) + (p[1] - q[1]).powi(2);
    let longest = squared(a, b).max(squared(b, c)).max(squared(c, a));
    let doubled_area = (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);
    let is_half_a_cell = longest == 2.0 && doubled_area == 1.0 && a.map(whole) == a;
    if is_half_a_cell || doubled_area * doubled_area >= THIN * THIN * longest {
        return false;
    }
    if doubled_area * doubled_area < WALL * WALL * longest && is_wall(dem, triangle, bound) {
        return true;
    }
    let corners = triangle.corners.map(|[x, y]| [x - 0.5, y - 0.5]);
    let (scan, plane) = (Scan::new(corners, Cover::Closed), Plane::through(corners, triangle.heights));
    let is_off = |[column, row]: [i32; 2]| {
        let (x, y) = (column as usize, row as usize);
        let (upper, lower) = (&dem.row(y)[x..x + 2], &dem.row(y + 1)[x..x + 2]);
        let [a, b, c, d] = [upper[0], upper[1], lower[0], lower[1]].map(f64::from);
        let off = (plane.at(column.into(), row.into()) - (a + b + c + d) / 4.0).abs();
        let excess = off - 2.0 * bound - (a - b - c + d).abs() / 4.0;
        excess > 0.0 && (0..4).all(|k| excess > bend(dem, x + k % 2, y + k / 2) / 2.0)
    };
    match Scan::by_columns(corners, scan.rows.len()) {
        Some(mut cells) => cells.any(is_off),
        None => scan.rows.clone().any(|row| scan.columns(row).any(|column| is_off([column, row]))),
    }
}

/// Whether a triangle is far steeper than the ground at its corners, by more than the bound explains at `WALL` wide.
fn is_wall(dem: &Dem, triangle: &Triangle, bound: f64) -> bool {
    let rise = |[x, y]: [f64; 2]| {
        let (x, y) = ((x as usize).min(dem.columns() - 2), (y as usize).min(dem.rows() - 2));
        let [a, b, c, d] = [0, 1, 2, 3].map(|k| dem.sample(x + k % 2, y + k / 2));
        f64::from(a.max(b).max(c).max(d) - a.min(b).min(c).min(d))
    };
    let steepest = 2.0 * bound / WALL + 2.0 * triangle.corners.map(rise).into_iter().fold(0.0, f64::max);
    let [across, down] = Plane::through(triangle.corners, triangle.heights).gradient;
    across * across + down * down > steepest * steepest
}

/// The larger second difference at a sample, along its row or its column.
fn bend(dem: &Dem, x: usize, y: usize) -> f64 {
    let height = |x: usize, y: usize| f64::from(dem.sample(x.min(dem.columns() - 1), y.min(dem.rows() - 1)));
    let across = height(x.saturating_sub(1), y) + height(x + 1, y) - 2.0 * height(x, y);
    let down = height(x, y.saturating_sub(1)) + height(x, y + 1) - 2.0 * height(x, y);
    // `max` passes over the NaN of a neighbour with no data.
    across.abs().max(down.abs()).max(0.0)
}
