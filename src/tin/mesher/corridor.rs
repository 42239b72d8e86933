//! How far a contour may be simplified: it stays where the terrain is near its level.

use rayon::prelude::*;

use crate::Dem;
use crate::contour::{Contours, Line};

/// Whether the bilinear terrain stays within `tolerance` of `level` all along a chord that lies in whole cells.
pub(super) fn chord_stays(dem: &Dem, [from, to]: [[f64; 2]; 2], level: f64, tolerance: f64) -> bool {
    let offset = |share: f64| {
        let [x, y] = [0, 1].map(|axis| from[axis] + share * (to[axis] - from[axis]));
        dem.height(x, y).map_or(f64::INFINITY, |height| height - level)
    };
    // The share of the chord at which it next meets a grid line along each axis.
    let meeting = |axis: usize, count: f64| match to[axis] - from[axis] {
        0.0 => f64::INFINITY,
        run if run > 0.0 => (from[axis].floor() + count - from[axis]) / run,
        run => (from[axis].ceil() - count - from[axis]) / run,
    };
    let (mut counts, mut start, mut first) = ([1.0; 2], 0.0, offset(0.0));
    while start < 1.0 {
        let axis = usize::from(meeting(1, counts[1]) < meeting(0, counts[0]));
        let end = meeting(axis, counts[axis]).min(1.0);
        counts[axis] += 1.0;
        // Within a cell the profile is a parabola, which three values fix.
        let (middle, last) = (offset((start + end) / 2.0), offset(end));
        let (slope, curve) = (last - first, 2.0 * (first + last) - 4.0 * middle);
        let turn = if slope.abs() < curve.abs() { middle - slope * slope / (4.0 * curve) } else { middle };
        if !(turn.abs() <= tolerance && last.abs() <= tolerance) {
            return false;
        }
        (start, first) = (end, last);
    }
    true
}

/// Drops the rings inside which every sample is within `tolerance` of their level.
pub(super) fn drop_shallow_rings(dem: &Dem, contours: Contours, tolerance: f64) -> Contours {
    let stays = |&index: &usize| {
        let line = contours.line(index);
        let is_near = |&height: &f32| (f64::from(height) - line.height()).abs() <= tolerance;
        !line.is_closed() || !line.samples_inside().into_iter().all(|(row, run)| dem.row(row)[run].iter().all(is_near))
    };
    let kept: Vec<usize> = (0..contours.len()).into_par_iter().filter(stays).collect();
    let (mut points, mut lines) = (Vec::new(), Vec::new());
    for index in kept {
        let start = points.len() as u32;
        points.extend(contours.line(index).lattice_points());
        lines.push(Line { points: start..points.len() as u32, ..contours.lines[index] });
    }
    Contours { points, lines, ..contours }
}
