//! The heights at which contours are drawn.

use crate::error::ensure;
use crate::{Dem, Result};

/// Bands are numbered in 16 bits, with zero kept for no-data.
const MAX_LEVELS: f64 = 65_000.0;

/// The heights `base + k × interval`, for every whole k.
///
/// A sample exactly on a level counts as above it.
///
/// ```
/// let levels = lunatin::Levels::every(200.0).with_base(50.0);
/// assert_eq!(levels.height(-1), -150.0);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Levels {
    interval: f64,
    base: f64,
}

impl Levels {
    /// The count that is given to [`about`](Self::about) where a user names no interval.
    pub const USUAL_COUNT: usize = 20;

    /// Levels `interval` metres apart, one of them at zero.
    pub fn every(interval: f64) -> Self {
        Self { interval, base: 0.0 }
    }

    /// A round interval (1, 2, 2.5 or 5 times a power of ten) that gives the DEM about `count` levels.
    pub fn about(count: usize, dem: &Dem) -> Self {
        let [low, high] = dem.range().map(f64::from);
        let exact = if high > low { (high - low) / count.max(1) as f64 } else { 1.0 };
        let power = exact.log10().floor() as i32;
        let scaled = |m: f64| if power < 0 { m / 10f64.powi(-power) } else { m * 10f64.powi(power) };
        let misfit = |interval: &f64| (interval / exact).max(exact / interval);
        let round = [1.0, 2.0, 2.5, 5.0, 10.0].map(scaled).into_iter().min_by(|a, b| misfit(a).total_cmp(&misfit(b)));
        Self::every(round.unwrap_or(exact))
    }

    /// The same interval, with one level at `base`.
    pub fn with_base(self, base: f64) -> Self {
        Self { base, ..self }
    }

    /// Metres from one level to the next.
    pub fn interval(&self) -> f64 {
        self.interval
    }

    /// The height of level zero.
    pub fn base(&self) -> f64 {
        self.base
    }

    /// The height of a level.
    pub fn height(&self, level: i32) -> f64 {
        self.base + f64::from(level) * self.interval
    }

    /// The highest level at or below a height, which names the band that the height is in.
    #[inline(always)]
    pub(crate) fn band(&self, height: f32) -> f64 {
        ((f64::from(height) - self.base) / self.interval).floor()
    }

    /// The lowest and the highest band of a DEM.
    pub(crate) fn bands(&self, dem: &Dem) -> Result<[i32; 2]> {
        let Self { interval, base } = self;
        ensure!(*interval > 0.0 && interval.is_finite(), "the interval must be a positive number, not {interval}");
        ensure!(base.is_finite(), "the base must be a finite number, not {base}");
        let [low, high] = dem.range().map(|height| self.band(height));
        ensure!(
            high - low <= MAX_LEVELS,
            "an interval of {interval:?} m gives {:.3e} levels, and the limit is {MAX_LEVELS}; use a larger interval",
            high - low
        );
        ensure!(low.abs().max(high.abs()) < 1e9, "the heights are over 10⁹ intervals from the base; use a nearer base");
        Ok([low as i32, high as i32])
    }
}
