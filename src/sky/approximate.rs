//! Following a costly map projection along a line with few evaluations of it.

use std::ops::Range;

/// How far, in the output's units, the middle of a straight piece may be from the true curve.
const TOLERANCE: f64 = 0.02;
/// No piece is longer, so that a curve cannot pass for straight by crossing its chord in the middle.
const LONGEST: usize = 64;

/// Calls `visit` with each index in order and, nearly, `exact` of it. Pieces are halved until they are straight, so a
/// jump at a seam or a pole stays sharp.
#[inline]
pub(super) fn along(indices: Range<usize>, exact: impl Fn(usize) -> [f64; 2], mut visit: impl FnMut(usize, [f64; 2])) {
    let (mut start, mut from) = (indices.start, exact(indices.start));
    let (last, mut ends) = (indices.end.saturating_sub(1), Vec::new());
    while start < last {
        let (end, to) = ends.pop().unwrap_or_else(|| (last.min(start + LONGEST), exact(last.min(start + LONGEST))));
        let rate = [0, 1].map(|k| (to[k] - from[k]) / (end - start) as f64);
        let straight = |steps: usize| [0, 1].map(|k| from[k] + rate[k] * f64::from(steps as i32));
        let half = (end - start) / 2;
        if half == 0 {
            visit(start, from);
        } else {
            let (middle, guess) = (exact(start + half), straight(half));
            if !(0..2).all(|k| (middle[k] - guess[k]).abs() <= TOLERANCE) {
                ends.extend([(end, to), (start + half, middle)]);
                continue;
            }
            (start..end).for_each(|index| visit(index, straight(index - start)));
        }
        (start, from) = (end, to);
    }
    if !indices.is_empty() {
        visit(last, from);
    }
}
