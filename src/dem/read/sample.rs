//! Stored samples, and their conversion to heights.

use std::fmt;

use fearless_simd::{Level, dispatch};

use crate::Result;
use crate::error::ensure;

/// No height is this large. ISIS's special pixels and the many roundings of "the lowest float" all are.
const ABSURD: f64 = 1e30;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Number {
    Unsigned,
    Signed,
    Float,
}

/// How one sample is stored.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Sample {
    pub number: Number,
    pub bytes: usize,
    pub big_endian: bool,
}

impl Sample {
    pub const F32: Self = Self { number: Number::Float, bytes: 4, big_endian: cfg!(target_endian = "big") };
    pub const F64: Self = Self { bytes: 8, ..Self::F32 };

    pub fn new(number: Number, bits: u64, big_endian: bool) -> Result<Self> {
        let known = matches!(bits, 16 | 32 | 64) || (bits == 8 && number != Number::Float);
        ensure!(known, "{} samples of {bits} bits are not supported", format!("{number:?}").to_lowercase());
        Ok(Self { number, bytes: bits as usize / 8, big_endian })
    }

    /// The value of a sample that has these bits, as labels give no-data values.
    pub fn value_of(self, bits: u64) -> f64 {
        let mut value = [0.0];
        Self { big_endian: false, ..self }.load(&bits.to_le_bytes(), self.bytes, &mut value);
        value[0]
    }

    /// Reads samples that start `stride` bytes apart.
    #[inline(always)]
    fn load(self, bytes: &[u8], stride: usize, values: &mut [f64]) {
        macro_rules! load {
            ($type:ty) => {
                load!($type, |value| value as f64)
            };
            ($type:ty, $widen:expr) => {
                if self.big_endian {
                    each(bytes, stride, values, |bytes| $widen(<$type>::from_be_bytes(bytes)))
                } else {
                    each(bytes, stride, values, |bytes| $widen(<$type>::from_le_bytes(bytes)))
                }
            };
        }
        match (self.number, self.bytes) {
            (Number::Unsigned, 1) => load!(u8),
            (Number::Unsigned, 2) => load!(u16),
            (Number::Unsigned, 4) => load!(u32),
            (Number::Unsigned, _) => load!(u64),
            (Number::Signed, 1) => load!(i8),
            (Number::Signed, 2) => load!(i16),
            (Number::Signed, 4) => load!(i32),
            (Number::Signed, _) => load!(i64),
            (Number::Float, 2) => load!(half::f16, half::f16::to_f64),
            (Number::Float, 4) => load!(f32),
            (Number::Float, _) => load!(f64, |value| value),
        }
    }
}

#[inline(always)]
fn each<const N: usize>(bytes: &[u8], stride: usize, values: &mut [f64], read: impl Fn([u8; N]) -> f64) {
    if stride == N {
        values.iter_mut().zip(bytes.as_chunks().0).for_each(|(value, bytes)| *value = read(*bytes));
    } else {
        let samples = bytes.chunks(stride).filter_map(<[u8]>::first_chunk);
        values.iter_mut().zip(samples).for_each(|(value, bytes)| *value = read(*bytes));
    }
}

impl fmt::Display for Sample {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}{}", ["uint", "int", "float"][self.number as usize], self.bytes * 8)
    }
}

/// What a file says about its stored values.
#[derive(Clone, Debug)]
pub(crate) struct Meaning {
    pub scale: f64,
    pub offset: f64,
    /// Metres in the unit of the scaled values, if one is stated.
    pub unit: Option<f64>,
    /// Stored values that stand for no data.
    pub missing: Vec<f64>,
    /// Stored values outside this range stand for no data too.
    pub valid: [f64; 2],
}

impl Default for Meaning {
    fn default() -> Self {
        Self { scale: 1.0, offset: 0.0, unit: None, missing: Vec::new(), valid: [-ABSURD, ABSURD] }
    }
}

/// Metres in a unit of length, however it is spelled; also in a unit such as `km/pixel`.
pub(crate) fn metres_in(unit: &str) -> Option<f64> {
    let unit = crate::dem::georef::method::fold(unit.split('/').next()?).replace("metre", "meter");
    match unit.strip_suffix('s').unwrap_or(&unit) {
        "m" | "meter" => Some(1.0),
        "km" | "kilometer" => Some(1000.0),
        "dm" | "decimeter" => Some(0.1),
        "cm" | "centimeter" => Some(0.01),
        "mm" | "millimeter" => Some(0.001),
        "ft" | "foot" | "feet" | "internationalfoot" => Some(0.3048),
        "ftu" | "usft" | "footu" | "ussurveyfoot" | "ussurveyfeet" => Some(US_FOOT),
        _ => None,
    }
}

pub(crate) const US_FOOT: f64 = 1200.0 / 3937.0;

/// Turns stored samples into heights.
pub(crate) struct Converter {
    scale: f64,
    offset: f64,
    valid: [f64; 2],
    /// Each no-data value, and how near to it a sample must be.
    missing: Vec<[f64; 2]>,
    level: Level,
}

impl Converter {
    /// A converter to `stored × scale + offset`.
    pub fn new(sample: Sample, meaning: &Meaning, scale: f64, offset: f64) -> Self {
        // A float's no-data value has often been through single precision on one side only.
        let slack = if sample.number == Number::Float { f64::from(f32::EPSILON) / 2.0 } else { 0.0 };
        let possible = meaning.missing.iter().filter(|value| value.abs() <= ABSURD);
        let missing = possible.map(|&value| [value, value.abs() * slack]).collect();
        // The bound on stored values also keeps every height finite in single precision.
        let limit = ABSURD / scale.abs().max(1.0);
        let valid = [meaning.valid[0].max(-limit), meaning.valid[1].min(limit)];
        Self { scale, offset, valid, missing, level: Level::new() }
    }

    /// Converts as many samples, `stride` bytes apart, as `heights` holds.
    pub fn row(&self, sample: Sample, bytes: &[u8], stride: usize, heights: &mut [f32]) {
        dispatch!(self.level, _ => self.convert(sample, bytes, stride, heights));
    }

    /// Double precision keeps centimetres through a planet's radius; short runs stay in the first-level cache.
    #[inline(always)]
    fn convert(&self, sample: Sample, bytes: &[u8], stride: usize, heights: &mut [f32]) {
        const RUN: usize = 256;
        let Self { scale, offset, valid: [low, high], .. } = *self;
        let ([first, near], others) = self.missing.split_first().map_or(([f64::MAX, 0.0], &[][..]), |(a, b)| (*a, b));
        let mut values = [0.0; RUN];
        for (heights, bytes) in heights.chunks_mut(RUN).zip(bytes.chunks(RUN * stride)) {
            let values = &mut values[..heights.len()];
            sample.load(bytes, stride, values);
            for &[other, near] in others {
                values.iter_mut().for_each(|v| *v = if (*v - other).abs() <= near { f64::NAN } else { *v });
            }
            for (height, &v) in heights.iter_mut().zip(values.iter()) {
                let valid = (v >= low) & (v <= high) & ((v - first).abs() > near);
                *height = if valid { v * scale + offset } else { f64::NAN } as f32;
            }
        }
    }

    /// The height of one stored value.
    pub fn one(&self, value: f64) -> f32 {
        let mut height = [0.0];
        self.row(Sample::F64, &value.to_ne_bytes(), 8, &mut height);
        height[0]
    }
}

/// The range of no heights at all.
pub(crate) const EMPTY: [f32; 2] = [f32::INFINITY, f32::NEG_INFINITY];

pub(crate) fn union(a: [f32; 2], b: [f32; 2]) -> [f32; 2] {
    [a[0].min(b[0]), a[1].max(b[1])]
}

/// The lowest and highest of some rows' heights, passing over NaN.
pub(crate) fn range_of(rows: &[impl AsRef<[f32]>]) -> [f32; 2] {
    #[inline(always)]
    fn scan(rows: &[impl AsRef<[f32]>]) -> [f32; 2] {
        const LANES: usize = 32;
        let (mut low, mut high, mut range) = ([EMPTY[0]; LANES], [EMPTY[1]; LANES], EMPTY);
        for row in rows {
            let (runs, rest) = row.as_ref().as_chunks::<LANES>();
            for run in runs {
                // These comparisons are exactly the processor's minimum and maximum; `f32::min` is not.
                low = std::array::from_fn(|i| if run[i] < low[i] { run[i] } else { low[i] });
                high = std::array::from_fn(|i| if run[i] > high[i] { run[i] } else { high[i] });
            }
            range = rest.iter().fold(range, |range, &z| union(range, [z, z]));
        }
        // Adding zero turns −0 into 0, so that the result does not depend on the order.
        low.into_iter().zip(high).fold(range, |range, lane| union(range, lane.into())).map(|z| z + 0.0)
    }
    dispatch!(Level::new(), _ => scan(rows))
}
