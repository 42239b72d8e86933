//! Lines of vertices that two meshes share: a caller's border, and the seams between the first patches.

use crate::Dem;

/// The only vertices that a mesh may have on its grid's border. Tiles that share a row or a column of samples, and
/// are given the same vertices along it, meet exactly.
///
/// ```
/// use lunatin::tin::{Border, Mesher};
/// use lunatin::Dem;
///
/// // Two synthetic tiles that share a column.
/// let tile = |first: usize| Dem::from_fn(33, 33, |x, y| ((first + x) as f32 / 5.0).sin() * (y as f32 / 4.0).cos());
/// let mesh = |dem: Dem| Mesher::within(0.05).border(Border::simplify(&dem, 0.05)).mesh(&dem);
/// let (west, east) = (mesh(tile(0)?)?, mesh(tile(32)?)?);
/// for [x, y, z] in west.vertices().filter(|vertex| vertex[0] == 32.0) {
///     assert!(east.vertices().any(|vertex| vertex == [x - 32.0, y, z]));
/// }
/// # Ok::<(), lunatin::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Border {
    /// Column, row and height of each vertex, in any order, the grid's corners among them.
    pub vertices: Vec<(usize, usize, f64)>,
}

impl Border {
    /// A border within `max_error` of the DEM. Each side depends only on its own samples, so neighbours agree.
    pub fn simplify(dem: &Dem, max_error: f64) -> Self {
        let (right, bottom, mut vertices) = (dem.columns() - 1, dem.rows() - 1, Vec::new());
        for (start, axis) in [([0, 0], 0), ([0, bottom], 0), ([0, 0], 1), ([right, 0], 1)] {
            let place = |k: usize| if axis == 0 { [k, start[1]] } else { [start[0], k] };
            let ground = |k: usize| f64::from(dem.sample(place(k)[0], place(k)[1]));
            for run in runs(0..[right, bottom][axis], |k| !(ground(k) + ground(k + 1)).is_nan()) {
                let kept = simplify_profile(run, ground, ground, max_error);
                vertices.extend(kept.into_iter().map(|k| (place(k)[0], place(k)[1], ground(k))));
            }
        }
        Self { vertices }
    }
}

/// The first and last sample of each longest run of unit steps that pass a test.
pub(super) fn runs(steps: std::ops::Range<usize>, passes: impl Fn(usize) -> bool) -> Vec<[usize; 2]> {
    let mut runs: Vec<[usize; 2]> = Vec::new();
    for step in steps.filter(|&step| passes(step)) {
        match runs.last_mut() {
            Some(run) if run[1] == step => run[1] += 1,
            _ => runs.push([step, step + 1]),
        }
    }
    runs
}

/// The largest error of a straight line between two samples of a profile, given its heights there.
pub(super) fn profile_error([first, last]: [usize; 2], heights: [f64; 2], ground: impl Fn(usize) -> f64) -> f64 {
    let line = |k: usize| heights[0] + (heights[1] - heights[0]) * (k - first) as f64 / (last - first) as f64;
    (first..=last).map(|k| (line(k) - ground(k)).abs()).fold(0.0, f64::max)
}

/// The samples of a profile to keep, in order, so that lines between their `height`s are within `bound` of it.
pub(super) fn simplify_profile(
    [first, last]: [usize; 2],
    ground: impl Fn(usize) -> f64,
    height: impl Fn(usize) -> f64,
    bound: f64,
) -> Vec<usize> {
    let mut kept = vec![first];
    while let Some(&from) = kept.last().filter(|&&from| from < last) {
        // The slopes that pass every sample so far form a narrowing cone; go to the furthest end inside it.
        let (mut low, mut high, mut furthest) = (f64::NEG_INFINITY, f64::INFINITY, from + 1);
        for to in from + 1..=last {
            let slope = |height_there: f64| (height_there - height(from)) / (to - from) as f64;
            if (low..=high).contains(&slope(height(to))) {
                furthest = to;
            }
            (low, high) = (low.max(slope(ground(to) - bound)), high.min(slope(ground(to) + bound)));
            if low > high {
                break;
            }
        }
        kept.push(furthest);
    }
    kept
}
