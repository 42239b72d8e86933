//! Stars, and planets that are too small for a disc.

use rustc_hash::FxHashMap;

use super::air::along;
use super::camera::Lens;
use super::{Light, Vector};

/// The catalogue is complete to this magnitude, which is drawn just visibly.
const FAINTEST: f64 = 6.5;
const FAINTEST_LIGHT: f64 = 0.022;
/// Each magnitude is this much brighter than the next. The true 2.5 would take more range than a screen has.
const BRIGHTER: f64 = 1.95;
/// The decimal logarithm of the sky's brightness on the screen, and the faintest magnitude that shows against it.
const LIMITS: [[f64; 2]; 4] = [[-2.6, 9.0], [-2.2, 5.5], [-1.5, 2.0], [-0.9, -3.7]];

/// The light that points add to the samples near them.
#[derive(Default)]
pub(super) struct Points(FxHashMap<[u32; 2], Light>);

impl Points {
    /// Adds a point in a direction, seen against a sky of some brightness. `samples` lie along a pixel's side.
    pub fn add(&mut self, lens: &Lens, samples: f64, direction: Vector, magnitude: f64, tint: Light, sky: Light) {
        let seen = lens.turn * direction;
        let showing = (along(&LIMITS, f64::from(sky.mean()).max(1e-9).log10()) - magnitude).min(2.0) / 2.0;
        if seen.z < 1e-3 || showing <= 0.0 {
            return;
        }
        let light = tint * (FAINTEST_LIGHT * BRIGHTER.powf(FAINTEST - magnitude)).min(3.0) as f32 * showing as f32;
        // What is too bright for the screen is drawn wider.
        let (centre, spread) = (lens.project(seen), samples * (0.55 + 0.13 * (3.0 - magnitude).max(0.0)));
        let [columns, rows] = [0, 1].map(|k| {
            let [first, end] = [-3.5, 3.5].map(|reach| (centre[k] + reach * spread).ceil().min(lens.size[k] as f64));
            first as u32..end as u32
        });
        for sample in rows.flat_map(|y| columns.clone().map(move |x| [x, y])) {
            let distance = (f64::from(sample[0]) - centre[0]).hypot(f64::from(sample[1]) - centre[1]) / spread;
            *self.0.entry(sample).or_default() += light * (-distance * distance / 2.0).exp() as f32;
        }
    }

    pub fn at(&self, sample: [usize; 2]) -> Light {
        self.0.get(&sample.map(|at| at as u32)).copied().unwrap_or_default()
    }
}
