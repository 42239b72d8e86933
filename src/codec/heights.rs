//! Heights, as whole steps: each is predicted from the vertices already known round it, and so is the size of the
//! prediction's error.

use super::coder::{Coder, Model, Numbers, bin, quarter_log};
use super::plane::{FRACTION, Neighbour, fit};
use crate::Result;
use crate::buckets::Buckets;
use crate::error::ensure;
use crate::lattice::Point;

/// Heights are within this many steps of zero.
pub(super) const MAX_STEPS: i64 = 1 << 40;
/// Bounds the work at a vertex of very high degree.
const MAX_NEIGHBOURS: usize = 16;
/// After this many ones, an error goes on as a plain number.
const MAX_UNARY: usize = 20;

/// A height in the file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Height {
    Steps(i64),
    /// One that is off the lattice, as it is.
    Raw(f64),
}

#[derive(Clone, Copy, Default)]
struct Known {
    /// In 1 / 2^FRACTION steps.
    height: i64,
    /// What its prediction missed by, likewise.
    error: i32,
    point: Point,
    /// One more than the last vertex that it was gathered for; zero while its height is unknown.
    stamp: u32,
}

pub(super) struct Heights {
    vertices: Vec<Known>,
    neighbours: Buckets<u32>,
    /// Twice the logarithm of the lattice's subdivision, in quarters.
    unit: i32,
    has_raw: bool,
    /// The weights of the corrections to the plane's prediction, in 65536ths.
    blend: [i64; 3],
    /// For each feature, what it adds to the logarithm of the expected error, in 1024ths of a quarter.
    sizes: [[(i32, i32); 64]; 4],
    flags: Model<1, 2>,
    unary: Model<3, 512>,
    low_bits: Model<1, 16>,
    overflow: Numbers,
}

impl Heights {
    pub fn new(points: &[Point], triangles: &[[u32; 3]], shift: u32, has_raw: bool) -> Self {
        let edges = triangles.iter().flat_map(|&[a, b, c]| [(a as usize, b), (b as usize, c), (c as usize, a)]);
        Self {
            vertices: points.iter().map(|&point| Known { point, ..Known::default() }).collect(),
            neighbours: Buckets::new(points.len(), edges),
            unit: 8 * shift as i32,
            has_raw,
            blend: [0; 3],
            sizes: [[(0, 0); 64]; 4],
            flags: Model::new(),
            unary: Model::new(),
            low_bits: Model::new(),
            overflow: Numbers::new(),
        }
    }

    /// Gives a vertex a height that is not coded, in 1 / 2^FRACTION steps.
    pub fn give(&mut self, vertex: usize, height: i64) {
        self.vertices[vertex] = Known { height, stamp: u32::MAX, ..self.vertices[vertex] };
    }

    /// Codes the heights of some vertices, in that order.
    pub fn code<C: Coder>(
        mut self,
        coder: &mut C,
        order: &[u32],
        truth: impl Fn(u32) -> Height,
    ) -> Result<Vec<Height>> {
        let (mut near, mut last, mut usual) = (Vec::with_capacity(2 * MAX_NEIGHBOURS), 0, 8 << FRACTION);
        let mut heights = Vec::with_capacity(order.len());
        for &vertex in order {
            let direct = self.gather(vertex, last, &mut near);
            let guess = fit(&near, direct);
            let corrections = guess.corrections;
            let correction: i64 = (0..3).map(|k| corrections[k] * self.blend[k]).sum();
            let expected =
                (last + guess.height + (correction >> 16)).clamp(-MAX_STEPS << FRACTION, MAX_STEPS << FRACTION);

            let base = quarter_log((guess.error + usual) as u64 / 2);
            let features = [
                bin((quarter_log(guess.error as u64) - base + 32) / 2, 24),
                bin((quarter_log(guess.spread as u64) - base + 32) / 2, 32),
                bin((guess.distance - self.unit) / 4, 12) * 4 + bin(direct as i32 - 1, 4),
                bin((quarter_log(guess.misfit as u64) - base + 32) / 2, 24),
            ];
            let size = (base << 10) + (0..4).map(|k| self.sizes[k][features[k]].0).sum::<i32>();
            let size = (size >> 10).clamp(0, 4 * 48);

            let wanted = truth(vertex);
            let height = if self.has_raw && self.flags.code(coder, 0, [0], matches!(wanted, Height::Raw(_))) {
                Height::Raw(self.raw(coder, if let Height::Raw(metres) = wanted { metres } else { 0.0 })?)
            } else {
                Height::Steps(self.steps(
                    coder,
                    expected,
                    size,
                    if let Height::Steps(steps) = wanted { steps } else { 0 },
                )?)
            };
            coder.check()?;
            last = if let Height::Steps(steps) = height { steps << FRACTION } else { expected };
            let error = (last - expected).clamp(-1 << 30, 1 << 30);
            self.vertices[vertex as usize] =
                Known { height: last, error: error as i32, stamp: u32::MAX, ..self.vertices[vertex as usize] };
            heights.push(height);

            // Both learn by the gradient of the code length under a Laplace distribution.
            usual += (error.abs() - usual) >> 4;
            let ratio =
                ((error.abs() << 12 >> (size / 4)) * 4 / i64::from(4 + size % 4)).min(4 << 12) as i32 - (1 << 12);
            for (sizes, feature) in self.sizes.iter_mut().zip(features) {
                let (value, count) = &mut sizes[feature];
                *value = (*value + ratio / (*count * 2 + 12)).clamp(-1 << 17, 1 << 17);
                *count = (*count + 1).min(200);
            }
            let pace = 9 - (heights.len() as u32 + 256).ilog2().min(14) as i32 / 2;
            for (weight, correction) in self.blend.iter_mut().zip(corrections) {
                let pull = ((correction << 8) >> (size / 4)).clamp(-1024, 1024) * error.signum();
                *weight = (*weight + ((pull << pace) >> 6)).clamp(-1 << 17, 1 << 17);
            }
        }
        Ok(heights)
    }

    /// The known neighbours of a vertex and then theirs, with heights above `datum`. Returns how many are direct.
    #[inline(always)]
    fn gather(&mut self, vertex: u32, datum: i64, near: &mut Vec<Neighbour>) -> usize {
        let centre = self.vertices[vertex as usize].point;
        near.clear();
        let vertices = &mut self.vertices;
        let mut take = |of: u32, near: &mut Vec<Neighbour>| {
            for &other in self.neighbours.get(of as usize).iter().take(MAX_NEIGHBOURS) {
                let known = &mut vertices[other as usize];
                if known.stamp != 0 && known.stamp != vertex + 1 && near.len() < MAX_NEIGHBOURS {
                    known.stamp = vertex + 1;
                    let offset = crate::lattice::between(centre, known.point);
                    near.push(Neighbour { vertex: other, offset, height: known.height - datum, error: known.error });
                }
            }
        };
        take(vertex, near);
        let direct = near.len();
        if direct == 0 {
            self.neighbours.get(vertex as usize).iter().take(MAX_NEIGHBOURS).for_each(|&other| take(other, near));
        } else {
            (0..direct).for_each(|k| take(near[k].vertex, near));
        }
        direct
    }

    /// Codes whole steps near `expected`. `size` is the quarter logarithm of the expected error.
    #[inline(always)]
    fn steps(&mut self, coder: &mut impl Coder, expected: i64, size: i32, wanted: i64) -> Result<i64> {
        let nearest = (expected + (1 << (FRACTION - 1))) >> FRACTION;
        let lean = expected - (nearest << FRACTION);
        // Heights are ranked by their distance from the prediction.
        let toward = if lean < 0 { -1 } else { 1 };
        let away = (wanted - nearest) * toward;
        let rank = if away > 0 { 2 * away - 1 } else { -2 * away } as u64;
        let octave = size / 4 - FRACTION as i32;
        let split = (octave + 1).max(0) as u32;
        let (kind, fine) = (bin(octave + 4, 5), bin(size - 4 * (FRACTION as i32 + split as i32 - 4), 16));
        let lean = ((lean.abs() * 8) >> FRACTION).min(3) as usize;
        let mut count = 0;
        while count < MAX_UNARY {
            let step = count.min(7);
            let features = [step * 5 + kind, fine * 2 + step.min(1), (kind * 4 + lean) * 4 + count.min(3)];
            if !self.unary.code(coder, 20 * fine as i32 - 230 - 8 * step as i32, features, rank >> split > count as u64)
            {
                break;
            }
            count += 1;
        }
        let mut high = count as u64;
        if count == MAX_UNARY {
            high += self.overflow.unsigned(coder, (rank >> split).saturating_sub(high));
        }
        ensure!(high < (8 * MAX_STEPS as u64) >> split, "a height is out of range");
        let mut rank_coded = high;
        if let Some(rest) = split.checked_sub(1) {
            let upper =
                self.low_bits.code(coder, -24, [count.min(3) * 2 + usize::from(rest == 0)], rank >> rest & 1 == 1);
            rank_coded = (high << 1 | u64::from(upper)) << rest | coder.bits(rest, rank);
        }
        let rank = rank_coded as i64;
        let steps = nearest + toward * if rank % 2 == 1 { (rank + 1) / 2 } else { -rank / 2 };
        ensure!(steps.abs() <= MAX_STEPS, "a height is out of range");
        Ok(steps)
    }

    fn raw(&mut self, coder: &mut impl Coder, wanted: f64) -> Result<f64> {
        let metres = match self.flags.code(coder, 0, [1], f64::from(wanted as f32) == wanted) {
            true => f32::from_bits(coder.bits(32, (wanted as f32).to_bits().into()) as u32).into(),
            false => f64::from_bits(coder.bits(64, wanted.to_bits())),
        };
        ensure!(metres.is_finite(), "a height is not a number");
        Ok(metres)
    }
}
