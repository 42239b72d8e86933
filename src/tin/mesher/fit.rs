//! The errors of the samples under a few triangles, and the best height for a vertex that they share.
//!
//! Nearly all of the mesher's time is spent here. The samples are gathered once, with the shared vertex's weight at
//! each; any other height of that vertex is then tried on the packed buffers. Vectors have eight lanes on every
//! machine and nothing is fused, so sums come out alike everywhere.

use fearless_simd::{Level, Simd, dispatch, f32x8, prelude::*};
use nalgebra::{Matrix3, Vector3};

use super::curved::{Curved, Sag};
use super::goal::Goal;
use crate::Dem;
use crate::tin::scan::{Cover, Plane, Scan};

const LANES: usize = 8;
/// Rows whose spans are found together.
const ROWS: usize = 8;
/// Keeps powers out of the subnormal range, where some processors are very slow.
const FLOOR: f32 = 1e-4;
/// Keeps them finite: processors differ in the sign of the NaN that would follow.
const CEILING: f32 = 1e3;
/// The share of the bound that counts as left where sag has taken it all.
const LEAST_ROOM: f32 = 0.02;
/// Sag that takes less than this share of the bound is counted at its worst all over a triangle, which is quicker.
const SLIGHT_SAG: f64 = 0.05;

/// What a scan keeps of the samples: nothing, their errors, or their weights too.
const NOTHING: u8 = 0;
const ERRORS: u8 = 1;
const WEIGHTS: u8 = 2;

/// A triangle in samples and metres.
#[derive(Clone, Copy)]
pub(super) struct Triangle {
    pub corners: [[f64; 2]; 3],
    pub heights: [f64; 3],
    pub cover: Cover,
}

/// How well triangles fit, with errors in units of the bound.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Score {
    /// The sum of eighth powers: smooth enough to descend, steep enough to follow the largest errors.
    pub cost: f32,
    /// The largest squared error.
    pub worst: f32,
}

/// A score, and the first two derivatives of its cost by the shared vertex's height, up to constant factors.
#[derive(Clone, Copy)]
pub(super) struct Trial {
    pub score: Score,
    pub pull: f32,
    pub stiffness: f32,
}

impl Score {
    pub fn holds(self) -> bool {
        self.worst <= 1.0
    }

    pub fn and(self, other: Self) -> Self {
        Self { cost: self.cost + other.cost, worst: if self.worst > other.worst { self.worst } else { other.worst } }
    }

    /// Keeping the bound comes first, then a cost that is clearly lower.
    pub fn beats(self, other: Self) -> bool {
        if self.holds() == other.holds() { self.cost < other.cost * 0.995 } else { self.holds() }
    }
}

pub(super) struct Samples<'a> {
    dem: &'a Dem,
    simd: Level,
    curved: Option<&'a Curved>,
    /// The reciprocal of the bound.
    scale: f32,
    /// Whether the cost is of sixteenth powers.
    pub is_steep: bool,
    /// DEM minus mesh. Each triangle's run is padded with zeros to whole vectors.
    errors: Vec<f32>,
    /// The first corner's barycentric weight at each sample.
    weights: Vec<f32>,
    /// Where each triangle's run ends, and the gradient of its plane.
    runs: Vec<(usize, [f32; 2])>,
}

impl<'a> Samples<'a> {
    pub fn new(&Goal { dem, simd, curved, bound, .. }: &Goal<'a>) -> Self {
        Self {
            dem,
            simd,
            curved,
            scale: bound.recip() as f32,
            is_steep: false,
            errors: vec![],
            weights: vec![],
            runs: vec![],
        }
    }

    /// Gathers the samples under triangles that share their first corner, and scores them as they stand.
    pub fn gather(&mut self, triangles: &[Triangle]) -> Trial {
        dispatch!(self.simd, simd => {
            self.runs.clear();
            for triangle in triangles {
                self.push::<_, WEIGHTS>(simd, triangle);
            }
            self.sum(simd, 0.0)
        })
    }

    /// Scores the gathered samples with the shared vertex raised by some metres.
    pub fn raised(&self, metres: f64) -> Trial {
        dispatch!(self.simd, simd => self.sum(simd, metres as f32 * self.scale))
    }

    /// Scores one triangle.
    pub fn score(&mut self, triangle: &Triangle) -> Score {
        dispatch!(self.simd, simd => {
            self.runs.clear();
            self.push::<_, ERRORS>(simd, triangle);
            let (mut cost, mut worst) = (f32x8::splat(simd, 0.0), f32x8::splat(simd, 0.0));
            for errors in self.errors[..self.end()].chunks_exact(LANES) {
                let error = f32x8::from_slice(simd, errors);
                let square = error * error;
                (cost, worst) = (cost + self.power_less_two(square) * square, worst.max(square));
            }
            Score { cost: total(cost), worst: worst.reduce_max() }
        })
    }

    /// Whether one triangle keeps the bound. The scan stops at the first rows that do not.
    pub fn holds(&mut self, triangle: &Triangle) -> bool {
        dispatch!(self.simd, simd => {
            self.runs.clear();
            self.push::<_, NOTHING>(simd, triangle).is_some()
        })
    }

    /// The sample of a triangle that is furthest over the bound, among those that pass a test.
    pub fn worst_sample(&mut self, triangle: &Triangle, usable: impl Fn([i32; 2]) -> bool) -> Option<[i32; 2]> {
        let scan = Scan::new(triangle.corners, triangle.cover);
        let worst = self.score(triangle).worst;
        let errors = &self.errors[..self.end()];
        let furthest = |places: &mut dyn Iterator<Item = [i32; 2]>| {
            let over = places.zip(errors).filter(|&(place, error)| error.abs() > 1.0 && usable(place));
            over.max_by(|a, b| a.1.abs().total_cmp(&b.1.abs())).map(|(place, _)| place)
        };
        if let Some(mut places) = self.by_columns(triangle, &scan) {
            return furthest(&mut places);
        }
        // The very worst is nearly always usable, and can be found by its value alone.
        let mut index = errors.iter().position(|error| error * error == worst)?;
        let place = scan.rows.clone().find_map(|row| {
            let (columns, before) = (scan.columns(row), index);
            index = index.wrapping_sub(columns.len());
            (before < columns.len()).then(|| [columns.start + before as i32, row])
        });
        let mut places = scan.rows.clone().flat_map(|row| scan.columns(row).map(move |column| [column, row]));
        place.filter(|&place| usable(place)).or_else(|| furthest(&mut places))
    }

    /// The samples of a tall sliver, in the order of its run. A globe's tile is too small to gain from that.
    #[inline(always)]
    fn by_columns(&self, triangle: &Triangle, scan: &Scan) -> Option<impl Iterator<Item = [i32; 2]> + use<>> {
        Scan::by_columns(triangle.corners, if self.curved.is_some() { 0 } else { scan.rows.len() })
    }

    /// The Gauss–Newton step of the shared vertex, once raised, in columns and rows.
    ///
    /// Sliding the vertex by d lowers each triangle by the vertex's weight times the triangle's gradient · d, so one
    /// pass gives the derivatives in all three directions.
    pub fn step(&self, metres: f64, axes: [bool; 2]) -> [f64; 2] {
        let (mut hessian, mut pull) = (Matrix3::<f64>::zeros(), Vector3::<f64>::zeros());
        dispatch!(self.simd, simd => {
            let mut start = 0;
            for &(end, gradient) in &self.runs {
                let trial = self.sum_over(simd, start..end, metres as f32 * self.scale);
                let along = |axis: usize| if axes[axis] { -f64::from(gradient[axis] * self.scale) } else { 0.0 };
                let direction = Vector3::new(1.0, along(0), along(1));
                hessian += direction * direction.transpose() * f64::from(trial.stiffness);
                pull += direction * f64::from(trial.pull);
                start = end;
            }
        });
        // Along a straight crease, or on a plane, nothing holds the vertex; damping keeps it near.
        let damping = 1e-3 * hessian.m11 + 1e-30;
        let spread = (self.end() as f64).recip() * hessian.m11;
        hessian += Matrix3::from_diagonal(&Vector3::new(damping, spread + 1e-30, spread + 1e-30));
        let step =
            hessian.try_inverse().map_or(Vector3::zeros(), |inverse| inverse * pull / f64::from(self.power() - 1.0));
        [step.y, step.z]
    }

    /// The Newton step of a trial's height, in metres.
    pub fn rise(&self, trial: Trial) -> f64 {
        f64::from(trial.pull / ((self.power() - 1.0) * self.scale * (trial.stiffness + f32::MIN_POSITIVE)))
    }

    /// About how many samples across the gathered triangles are.
    pub fn span(&self) -> f64 {
        (self.end() as f64).sqrt()
    }

    fn power(&self) -> f32 {
        if self.is_steep { 16.0 } else { 8.0 }
    }

    /// An error to the cost's power less two, from its square.
    #[inline(always)]
    fn power_less_two<S: Simd>(&self, square: f32x8<S>) -> f32x8<S> {
        let square = square.max(FLOOR).min(CEILING);
        let sixth = square * square * square;
        if self.is_steep { sixth * sixth * square } else { sixth }
    }

    fn end(&self) -> usize {
        self.runs.last().map_or(0, |run| run.0)
    }

    /// Appends a triangle's run. Whole vectors are stored at each row's end, and the next row overwrites the excess.
    /// A scan that keeps nothing returns `None` once the bound is broken.
    #[inline(always)]
    fn push<S: Simd, const KEEP: u8>(&mut self, simd: S, triangle: &Triangle) -> Option<()> {
        let surface = Plane::through(triangle.corners, triangle.heights);
        let Some(sag) = self.curved.map(|curved| curved.sag(triangle, surface.gradient)) else {
            return self.push_on::<S, KEEP>(simd, triangle, surface, 1.0, None);
        };
        // To keep the bound both with and without sag is to keep a tighter one halfway between.
        let [least, most] = sag.range();
        let taken = (most - least) / 2.0 * f64::from(self.scale);
        if taken < SLIGHT_SAG {
            let halfway = surface.raised(-(least + most) / 2.0);
            return self.push_on::<S, KEEP>(simd, triangle, halfway, 1.0 / (1.0 - taken), None);
        }
        self.push_on::<S, KEEP>(simd, triangle, surface, 1.0, Some((sag, sag.plane())))
    }

    /// Errors from `surface` count `tighter` times over, and further as each sample's own sag has it.
    #[inline(always)]
    fn push_on<S: Simd, const KEEP: u8>(
        &mut self,
        simd: S,
        triangle: &Triangle,
        surface: Plane,
        tighter: f64,
        sag: Option<(Sag, Plane)>,
    ) -> Option<()> {
        let (scan, mut sags) = (Scan::new(triangle.corners, triangle.cover), [[0.0; ROWS]; 3]);
        let weight = Plane::through(triangle.corners, [tighter, 0.0, 0.0]);
        let (slope, weight_slope) = (surface.gradient[0] as f32, weight.gradient[0] as f32);
        let (heights, columns, scale) = (self.dem.heights(), self.dem.columns() as f64, self.scale * tighter as f32);
        let lanes = f32x8::from_fn(simd, |lane| lane as f32);
        let (mut end, mut row) = (self.end(), scan.rows.start);
        // A convex shape holds no more samples than its area, its width and its height together.
        let [a, b, c] = triangle.corners;
        let (u, v) = ([b[0] - a[0], b[1] - a[1]], [c[0] - a[0], c[1] - a[1]]);
        let most = nearest_index((u[0] * v[1] - u[1] * v[0]) / 2.0 + u[0].abs() + v[0].abs()) + scan.rows.len();
        if KEEP != NOTHING && end + most + 3 * LANES > self.errors.len() {
            self.grow(end + most);
        }
        if let Some(places) = self.by_columns(triangle, &scan) {
            (end, row) = (self.push_each::<KEEP>(places, [surface, weight])?, scan.rows.end);
        }
        let errors = &mut self.errors[..];
        let weights = &mut self.weights[..errors.len()];
        while row < scan.rows.end {
            let (mut firsts, mut counts, mut starts, mut weight_starts) =
                ([0; ROWS], [0; ROWS], [0.0; ROWS], [0.0; ROWS]);
            for k in 0..ROWS {
                let y = f64::from(row) + k as f64;
                let [x, after] = scan.span(y);
                (firsts[k], counts[k]) = (nearest_index(y * columns + x), nearest_index(after - x));
                // A sliver's gradient is huge, so each row starts from a value found in doubles.
                (starts[k], weight_starts[k]) = (surface.at(x, y) as f32, weight.at(x, y) as f32);
                if let Some((sag, plane)) = &sag {
                    [sags[0][k], sags[1][k], sags[2][k]] = sag.halved_along_row(plane, x, y);
                }
            }
            let mut worst = f32x8::splat(simd, 0.0);
            for k in 0..ROWS.min((scan.rows.end - row) as usize) {
                let (mut from, mut to, mut steps) = (firsts[k], end, lanes);
                end += counts[k];
                loop {
                    let height = match heights.get(from..from + LANES) {
                        Some(heights) => f32x8::from_slice(simd, heights),
                        None => f32x8::load_array(simd, padded(heights, from)),
                    };
                    let mut error = (height - starts[k] - steps * slope) * scale;
                    let mut weight = steps * weight_slope + weight_starts[k];
                    if sag.is_some() {
                        let half = ((steps * sags[2][k] + sags[1][k]) * steps + sags[0][k]) * scale;
                        let one = f32x8::splat(simd, 1.0);
                        let tighter = one / (one - half.abs()).max(LEAST_ROOM);
                        (error, weight) = ((error + half) * tighter, weight * tighter);
                    }
                    if KEEP == NOTHING {
                        worst = worst.max(steps.simd_lt(counts[k] as u32 as f32).select(error * error, worst));
                    } else {
                        error.store_slice(&mut errors[to..to + LANES]);
                    }
                    if KEEP == WEIGHTS {
                        weight.store_slice(&mut weights[to..to + LANES]);
                    }
                    (from, to, steps) = (from + LANES, to + LANES, steps + LANES as f32);
                    if to >= end {
                        break;
                    }
                }
            }
            if KEEP == NOTHING && worst.simd_gt(1.0).any_true() {
                return None;
            }
            row += ROWS as i32;
        }
        if KEEP != NOTHING {
            f32x8::splat(simd, 0.0).store_slice(&mut errors[end..end + LANES]);
            f32x8::splat(simd, 0.0).store_slice(&mut weights[end..end + LANES]);
            self.runs.push((end.next_multiple_of(LANES), [slope, surface.gradient[1] as f32]));
        }
        Some(())
    }

    /// Starts a run one sample at a time, given the surface and the weight. Returns where it ends.
    #[cold]
    fn push_each<const KEEP: u8>(
        &mut self,
        places: impl Iterator<Item = [i32; 2]>,
        planes: [Plane; 2],
    ) -> Option<usize> {
        let mut end = self.end();
        for [column, row] in places {
            let [surface, weight] = planes.map(|plane| plane.at(column.into(), row.into()));
            let error = (f64::from(self.dem.sample(column as usize, row as usize)) - surface) as f32 * self.scale;
            if KEEP != NOTHING {
                (self.errors[end], self.weights[end], end) = (error, weight as f32, end + 1);
            } else if error.abs() > 1.0 {
                return None;
            }
        }
        Some(end)
    }

    #[cold]
    fn grow(&mut self, needed: usize) {
        self.errors.resize(needed + needed / 8 + 128 * LANES, 0.0);
        self.weights.resize(self.errors.len(), 0.0);
    }

    #[inline(always)]
    fn sum<S: Simd>(&self, simd: S, rise: f32) -> Trial {
        self.sum_over(simd, 0..self.end(), rise)
    }

    #[inline(always)]
    fn sum_over<S: Simd>(&self, simd: S, range: std::ops::Range<usize>, rise: f32) -> Trial {
        let [mut cost, mut worst, mut pull, mut stiffness] = [f32x8::splat(simd, 0.0); 4];
        let (errors, weights) = (&self.errors[range.clone()], &self.weights[range]);
        for (errors, weights) in errors.chunks_exact(LANES).zip(weights.chunks_exact(LANES)) {
            let weight = f32x8::from_slice(simd, weights);
            let error = f32x8::from_slice(simd, errors) - weight * rise;
            let square = error * error;
            let power = self.power_less_two(square);
            let weighted = power * weight;
            (cost, worst) = (cost + power * square, worst.max(square));
            (pull, stiffness) = (pull + weighted * error, stiffness + weighted * weight);
        }
        let score = Score { cost: total(cost), worst: worst.reduce_max() };
        Trial { score, pull: total(pull), stiffness: total(stiffness) }
    }
}

/// The nearest whole number to a value from 0 to 2³², by a sum that vectorises.
#[inline(always)]
fn nearest_index(value: f64) -> usize {
    (value + (1u64 << 52) as f64).to_bits() as u32 as usize
}

/// The last few heights of the grid, as a whole vector.
#[cold]
fn padded(heights: &[f32], first: usize) -> [f32; LANES] {
    std::array::from_fn(|lane| heights.get(first + lane).copied().unwrap_or(0.0))
}

#[inline(always)]
fn total<S: Simd>(lanes: f32x8<S>) -> f32 {
    lanes.reduce_sum()
}
