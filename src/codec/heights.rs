//! Heights, as whole steps: each is predicted from the vertices already known round it, and so is the size of the
//! prediction's error.

use super::coder::{Coder, Model, Numbers, bin, quarter_log};
use super::plane::{DEPARTURES, FRACTION, Neighbour, fit};
use crate::Result;
use crate::buckets::Buckets;
use crate::error::ensure;
use crate::lattice::{Point, between};

/// Heights are within this many steps of zero.
pub(super) const MAX_STEPS: i64 = 1 << 40;
/// A vertex with more edges counts as having none, which bounds the work.
const MAX_DEGREE: usize = 20;
const MAX_GATHERED: usize = (MAX_DEGREE + 1) * (MAX_DEGREE + 1);
/// Larger errors teach no more.
const MAX_ERROR: i64 = 1 << 30;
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
    /// The last vertex that it was gathered for.
    stamp: u32,
}

pub(super) struct Heights {
    vertices: Vec<Known>,
    /// The far ends of the edges that leave each vertex.
    neighbours: Buckets<u32>,
    /// Twice the logarithm of the lattice's subdivision, in quarters.
    unit: i32,
    has_raw: bool,
    /// How much of each departure from the plane to add to it, in 65536ths.
    blend: [i64; DEPARTURES],
    /// For each feature, what it adds to the logarithm of the expected error, in 1024ths of a quarter; and its uses.
    sizes: [[(i32, usize); 64]; 3],
    flags: Model<1, 2>,
    unary: Model<2, 128>,
    low_bits: Model<1, 8>,
    overflow: Numbers,
}

/// 4096 / (2 × uses + 12).
const SIZE_RATES: [i32; 201] = {
    let (mut table, mut uses) = ([0; 201], 0);
    while uses <= 200 {
        (table[uses], uses) = (4096 / (2 * uses as i32 + 12), uses + 1);
    }
    table
};

impl Heights {
    pub fn new(points: &[Point], triangles: &[[u32; 3]], shift: u32, has_raw: bool) -> Self {
        let edges = triangles.iter().flat_map(|&[a, b, c]| [(a as usize, b), (b as usize, c), (c as usize, a)]);
        Self {
            vertices: points.iter().map(|&point| Known { point, ..Known::default() }).collect(),
            neighbours: Buckets::new(points.len(), edges),
            unit: 8 * shift as i32,
            has_raw,
            blend: [0; DEPARTURES],
            sizes: [[(0, 0); 64]; 3],
            flags: Model::new(),
            unary: Model::new(),
            low_bits: Model::new(),
            overflow: Numbers::new(),
        }
    }

    /// Gives a vertex a height that is not coded, in 1 / 2^FRACTION steps.
    pub fn give(&mut self, vertex: usize, height: i64) {
        self.vertices[vertex].height = height;
    }

    /// Codes the heights of the vertices from `first` on, which `truth` has when encoding.
    #[inline(always)]
    pub fn code<C: Coder>(mut self, coder: &mut C, first: usize, truth: &[Height]) -> Result<Vec<Height>> {
        let (mut near, mut last, mut usual) = (Vec::new(), 0, 8 << FRACTION);
        let (mut heights, mut found) = (Vec::with_capacity(self.vertices.len() - first), [0; MAX_GATHERED]);
        for vertex in first..self.vertices.len() {
            let (direct, count) = self.gather(vertex as u32, &mut found);
            let centre = self.vertices[vertex].point;
            near.clear();
            near.extend(found[..count].iter().map(|&other| {
                let Known { point, height, error, .. } = self.vertices[other as usize];
                Neighbour { offset: between(centre, point), height: height - last, error: error.into(), weight: 0 }
            }));
            let guess = fit(&mut near, direct);
            let departures = guess.departures.map(|departure| departure.clamp(-MAX_ERROR, MAX_ERROR));
            let correction: i64 =
                departures.iter().zip(&self.blend).map(|(departure, weight)| departure * weight).sum();
            let limit = MAX_STEPS << FRACTION;
            let expected = (last + guess.height + (correction >> 16)).clamp(-limit, limit);

            let base = quarter_log((guess.error + usual) as u64 / 2);
            let relative = |size: i64| bin((quarter_log(size as u64) - base + 32) / 2, 32);
            let place = bin((guess.distance - self.unit) / 4, 16) * 4 + direct.min(4).saturating_sub(1);
            let features = [relative(guess.error), relative(guess.spread), place];
            let size = (base << 10) + (0..3).map(|k| self.sizes[k][features[k]].0).sum::<i32>();
            let size = (size >> 10).clamp(0, 4 * 48);

            let wanted = truth.get(vertex - first).copied().unwrap_or(Height::Steps(0));
            let height = if self.has_raw && self.flags.code(coder, 0, [0], matches!(wanted, Height::Raw(_))) {
                Height::Raw(self.raw(coder, if let Height::Raw(metres) = wanted { metres } else { 0.0 })?)
            } else {
                let wanted = if let Height::Steps(steps) = wanted { steps } else { 0 };
                Height::Steps(self.steps(coder, expected, size, wanted)?)
            };
            coder.check()?;
            last = if let Height::Steps(steps) = height { steps << FRACTION } else { expected };
            let error = (last - expected).clamp(-MAX_ERROR, MAX_ERROR);
            (self.vertices[vertex].height, self.vertices[vertex].error) = (last, error as i32);
            heights.push(height);

            // Both learn by the gradient of the code length under a Laplace distribution.
            usual += (error.abs() - usual) >> 4;
            let ratio =
                (((error.abs() << 14) >> (size / 4)).min(1 << 17) as i32 / (4 + size % 4)).min(1 << 14) - (1 << 12);
            for (sizes, feature) in self.sizes.iter_mut().zip(features) {
                let (value, uses) = &mut sizes[feature];
                *value = (*value + ratio * SIZE_RATES[*uses] / 4096).clamp(-1 << 17, 1 << 17);
                *uses = (*uses + 1).min(SIZE_RATES.len() - 1);
            }
            let pace = 10 - (heights.len() + 256).ilog2().min(14) / 2;
            for (weight, departure) in self.blend.iter_mut().zip(departures) {
                let pull = ((departure << 10) >> (size / 4).max(FRACTION as i32)).clamp(-4096, 4096) * error.signum();
                *weight = (*weight + (pull << pace) / 64).clamp(-1 << 18, 1 << 18);
            }
        }
        Ok(heights)
    }

    /// Finds a vertex's earlier neighbours, and then theirs. Returns how many are direct, and how many in all.
    #[inline(always)]
    fn gather(&mut self, vertex: u32, found: &mut [u32; MAX_GATHERED]) -> (usize, usize) {
        let round = |vertex: u32| Some(self.neighbours.get(vertex as usize)).filter(|all| all.len() <= MAX_DEGREE);
        let mut take = |of: u32, found: &mut [u32; MAX_GATHERED], mut count: usize| {
            for &other in round(of).unwrap_or_default() {
                let stamp = std::mem::replace(&mut self.vertices[other as usize].stamp, vertex);
                found[count] = other;
                count += usize::from((other < vertex) & (stamp != vertex));
            }
            count
        };
        let direct = take(vertex, found, 0);
        let count = match direct {
            0 => round(vertex).unwrap_or_default().iter().fold(0, |count, &other| take(other, found, count)),
            _ => (0..direct).fold(direct, |count, k| take(found[k], found, count)),
        };
        (direct, count)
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
            let features = [fine * 8 + step, (kind * 4 + lean) * 4 + count.min(3)];
            let prior = 20 * fine as i32 - 230;
            if !self.unary.code(coder, prior, features, rank >> split > count as u64) {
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
