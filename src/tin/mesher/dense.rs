//! The full grid with rounded heights. Where a mesh needs many of the samples, saying which costs a file more than
//! keeping them all.

use rayon::prelude::*;

use super::goal::{Goal, shortened};
use crate::tin::scan::whole;
use crate::{Dem, Result, Tin};

/// A vertex that must be placed takes about ten bits, and one of a full grid about one at the same bound.
const SAMPLES_A_VERTEX: f64 = 10.0;
/// Below this many vertices the header is most of a file, whichever the mesh.
const FLOOR: usize = 100;

pub(super) struct Dense {
    /// Heights are rounded to multiples of this, unless it is zero.
    step: f64,
    /// A mesh with more vertices than this makes the larger file.
    pub break_even: usize,
}

impl Dense {
    pub fn new(goal: &Goal, max_error: f64) -> Self {
        let plain = shortened(2.0 * goal.bound);
        // Every whole number is within 1 of a multiple of 3, so heights in whole units allow a wider step.
        let wide = quantum(goal.dem, max_error).map_or(0.0, |unit| (2.0 * (max_error / unit).floor() + 1.0) * unit);
        let gain = if plain > 0.0 { (wide / plain).clamp(1.0, 2.0) } else { 1.0 };
        let valid = goal.dem.heights().par_iter().filter(|height| !height.is_nan()).count();
        Self { step: plain.max(wide), break_even: FLOOR.max((valid as f64 / (SAMPLES_A_VERTEX * gain)) as usize) }
    }

    pub fn mesh(&self, dem: &Dem) -> Result<Tin> {
        let mut tin = Tin::from_grid(dem)?;
        if self.step > 0.0 {
            tin.heights.iter_mut().for_each(|height| *height = whole(*height / self.step) * self.step + 0.0);
        }
        Ok(tin)
    }
}

/// The largest power of two that divides every height, if single precision holds its multiples within `reach` of them.
fn quantum(dem: &Dem, reach: f64) -> Option<f64> {
    let largest = dem.range().into_iter().fold(1e-9, |largest: f64, height| largest.max(height.abs().into())) + reach;
    let finest = f64::from_bits(largest.to_bits() >> 52 << 52) / f64::from(1 << 23);
    let bits = |&height: &f32| match (f64::from(height) / finest).abs() {
        units if units.is_nan() => 0,
        units if whole(units) == units => 2 * units as u32,
        _ => 1,
    };
    let zeros = dem.heights().par_iter().map(bits).reduce(|| 1 << 25, |a, b| a | b).trailing_zeros();
    zeros.checked_sub(1).map(|zeros| finest * f64::from(1 << zeros))
}
