//! A binary arithmetic coder, and the logistic model that predicts each bit. All of it is integer arithmetic.
//!
//! The other modules are written once against [`Coder`]: they pass the true value in and use the value that comes
//! out, which when decoding is the only one that means anything.

use crate::Result;
use crate::error::ensure;

/// Probabilities are in 65536ths.
const ONE: i32 = 1 << 16;
/// Log-odds are in 64ths of a bit, and no more than 12 bits either way.
const MAX_ODDS: i32 = 12 * 64;
/// A weight has this many more bits than the log-odds that it adds to.
const WEIGHT_SHIFT: u32 = 10;
/// Evidence stops growing here, so that a weight keeps following the terrain.
const MAX_EVIDENCE: u32 = (RATES.len() as u32 - 1) << 14;

/// The probability of a one for log-odds from `-MAX_ODDS`.
const PROBABILITIES: [u16; 2 * MAX_ODDS as usize + 1] = {
    let (mut table, mut against, mut k) = ([0; 2 * MAX_ODDS as usize + 1], 1u64 << 31, 0);
    while k <= MAX_ODDS as usize {
        let likely = (1 << 47) / ((1 << 31) + against);
        (table[MAX_ODDS as usize + k], table[MAX_ODDS as usize - k]) = (likely as u16, (ONE as u64 - likely) as u16);
        // 2^(-1/64), in 32 bits.
        (against, k) = ((against * 4_248_701_965) >> 32, k + 1);
    }
    table
};

/// The learning rate for each quarter unit of evidence: Newton's step, shared among the features.
const RATES: [u16; 1024] = {
    let (mut table, mut k) = ([0; 1024], 0);
    while k < 1024 {
        (table[k], k) = ((80_000 / (k + 8)) as u16, k + 1);
    }
    table
};

pub(super) trait Coder {
    const DECODES: bool;

    /// Codes a bit that is one with the given probability.
    fn bit(&mut self, probability: u32, bit: bool) -> bool;

    /// Fails once a decoder has run out of bytes.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    /// Codes the low `count` bits of a value at even odds, the highest first.
    fn bits(&mut self, count: u32, value: u64) -> u64 {
        (0..count).rev().fold(0, |high, k| high << 1 | u64::from(self.bit(ONE as u32 / 2, value >> k & 1 == 1)))
    }
}

/// The numbers that the bytes so far leave open.
struct Interval {
    low: u32,
    high: u32,
}

impl Interval {
    const ALL: Self = Self { low: 0, high: u32::MAX };

    #[inline(always)]
    fn middle(&self, probability: u32) -> u32 {
        self.low + ((u64::from(self.high - self.low) * u64::from(probability)) >> 16) as u32
    }

    /// Keeps one side of the middle, and hands over each leading byte that is then settled.
    #[inline(always)]
    fn narrow(&mut self, middle: u32, bit: bool, mut settled: impl FnMut(u8)) {
        self.low = std::hint::select_unpredictable(bit, self.low, middle.wrapping_add(1));
        self.high = std::hint::select_unpredictable(bit, middle, self.high);
        while (self.low ^ self.high) >> 24 == 0 {
            settled((self.low >> 24) as u8);
            (self.low, self.high) = (self.low << 8, self.high << 8 | 0xff);
        }
    }
}

pub(super) struct Encoder {
    interval: Interval,
    pub bytes: Vec<u8>,
}

impl Encoder {
    /// Appends to some bytes.
    pub fn after(bytes: Vec<u8>) -> Self {
        Self { interval: Interval::ALL, bytes }
    }

    pub fn play(&mut self, tape: Tape) {
        tape.0.into_iter().for_each(|(probability, bit)| _ = self.bit(probability.into(), bit));
    }

    /// One more byte, followed by zeros, lies in the interval.
    pub fn finish(mut self) -> Vec<u8> {
        self.bytes.push((self.interval.low >> 24) as u8 + 1);
        self.bytes
    }
}

impl Coder for Encoder {
    const DECODES: bool = false;

    #[inline(always)]
    fn bit(&mut self, probability: u32, bit: bool) -> bool {
        self.interval.narrow(self.interval.middle(probability), bit, |byte| self.bytes.push(byte));
        bit
    }
}

/// Bits and their probabilities, to be encoded later. The models are the slow part, and can so run side by side.
#[derive(Default)]
pub(super) struct Tape(Vec<(u16, bool)>);

impl Coder for Tape {
    const DECODES: bool = false;

    #[inline(always)]
    fn bit(&mut self, probability: u32, bit: bool) -> bool {
        self.0.push((probability as u16, bit));
        bit
    }
}

pub(super) struct Decoder<'a> {
    interval: Interval,
    bytes: &'a [u8],
    /// The next four bytes, and how many are behind them.
    window: u32,
    settled: usize,
}

impl<'a> Decoder<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let window = u32::from_be_bytes(std::array::from_fn(|k| bytes.get(k).copied().unwrap_or(0)));
        Self { interval: Interval::ALL, bytes, window, settled: 0 }
    }

    /// The bytes after those that an encoder would have written by now.
    pub fn finish(self) -> Result<&'a [u8]> {
        self.check()?;
        ensure!(self.bytes[self.settled] == (self.interval.low >> 24) as u8 + 1, "the coded data has a wrong ending");
        Ok(&self.bytes[self.settled + 1..])
    }
}

impl Coder for Decoder<'_> {
    const DECODES: bool = true;

    #[inline(always)]
    fn bit(&mut self, probability: u32, _: bool) -> bool {
        let middle = self.interval.middle(probability);
        let bit = self.window <= middle;
        self.interval.narrow(middle, bit, |_| {
            self.window = self.window << 8 | u32::from(self.bytes.get(self.settled + 4).copied().unwrap_or(0));
            self.settled += 1;
        });
        bit
    }

    #[inline(always)]
    fn check(&self) -> Result<()> {
        ensure!(self.settled < self.bytes.len(), "the coded data ends too soon");
        Ok(())
    }
}

#[derive(Clone, Copy, Default)]
struct Weight {
    value: i32,
    evidence: u32,
}

/// Online logistic regression on `N` features, each of which takes one of `SIZE` values.
pub(super) struct Model<const N: usize, const SIZE: usize> {
    weights: Box<[[Weight; SIZE]; N]>,
}

impl<const N: usize, const SIZE: usize> Model<N, SIZE> {
    pub fn new() -> Self {
        Self { weights: Box::new([[Weight::default(); SIZE]; N]) }
    }

    /// Codes a bit whose log-odds are `prior` plus a learnt weight for each feature.
    #[inline(always)]
    pub fn code(&mut self, coder: &mut impl Coder, prior: i32, features: [usize; N], bit: bool) -> bool {
        let mut sum = 0;
        for (weights, feature) in self.weights.iter().zip(features) {
            debug_assert!(feature < SIZE);
            sum += weights[feature % SIZE].value;
        }
        let odds = (prior + (sum >> WEIGHT_SHIFT)).clamp(-MAX_ODDS, MAX_ODDS);
        let probability = i32::from(PROBABILITIES[(odds + MAX_ODDS) as usize]);
        let bit = coder.bit(probability as u32, bit);
        let surprise = i32::from(bit) * ONE - probability;
        let information = (probability as u32 * (ONE - probability) as u32) >> 16;
        for (weights, feature) in self.weights.iter_mut().zip(features) {
            let weight = &mut weights[feature % SIZE];
            let rate = i32::from(RATES[(weight.evidence >> 14) as usize % RATES.len()]);
            weight.value = (weight.value + ((surprise * rate + (1 << 13)) >> 14)).clamp(-1 << 20, 1 << 20);
            weight.evidence = (weight.evidence + information).min(MAX_EVIDENCE);
        }
        bit
    }
}

/// Whole numbers of any size, by their length in bits and then the bits.
pub(super) struct Numbers(Model<1, 256>);

impl Numbers {
    pub fn new() -> Self {
        Self(Model::new())
    }

    /// Codes a number below 2^62.
    pub fn unsigned(&mut self, coder: &mut impl Coder, value: u64) -> u64 {
        let (value, mut length) = (value + 1, 0);
        while length < 61 && self.0.code(coder, 0, [length], value.ilog2() as usize > length) {
            length += 1;
        }
        let Some(rest) = length.checked_sub(1) else { return 0 };
        let second = self.0.code(coder, 0, [64 + length], value >> rest & 1 == 1);
        ((2 + u64::from(second)) << rest | coder.bits(rest as u32, value)) - 1
    }

    pub fn signed(&mut self, coder: &mut impl Coder, value: i64) -> i64 {
        let size = self.unsigned(coder, value.unsigned_abs()) as i64;
        if size != 0 && self.0.code(coder, 0, [128], value < 0) { -size } else { size }
    }
}

/// Four times the base-2 logarithm, read off the three leading bits; zero counts as one.
#[inline(always)]
pub(super) fn quarter_log(value: u64) -> i32 {
    let length = value.max(1).ilog2();
    (4 * length + (value << (63 - length) >> 61) as u32 % 4) as i32
}

/// A value as one of `count` features, with everything beyond them joined to the ends.
#[inline(always)]
pub(super) fn bin(value: i32, count: usize) -> usize {
    (value.max(0) as usize).min(count - 1)
}
