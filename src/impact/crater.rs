//! The shape of a fresh crater: Pike's relations (1974, 1977), and McGetchin's ejecta (1973).

use std::f64::consts::{PI, SQRT_2};

use super::scaling::transient;
use crate::Result;
use crate::error::ensure;

pub(super) const LUNAR_GRAVITY: f64 = 1.62;

/// A power law `factor × D^exponent`, in kilometres on the Moon.
type Law = [f64; 2];
/// The simple and the complex branch. The lesser holds, so each pair changes over where it crosses, without a jump.
const DEPTH: [Law; 2] = [[0.196, 1.010], [1.044, 0.301]];
const RIM_HEIGHT: [Law; 2] = [[0.036, 1.014], [0.236, 0.399]];
const FLANK_WIDTH: [Law; 2] = [[0.257, 1.011], [0.467, 0.836]];
const FLOOR_DIAMETER: Law = [0.187, 1.249];
const PEAK_HEIGHT: Law = [0.032, 0.900];

/// Where the depth's branches cross, and where the rim's do. The floor and the peak grow in between.
const TRANSITION_KM: [f64; 2] = [10.6, 21.3];
/// The floor's law would pass the rim, and the peak's the old surface; each stops at this share of the way.
const MOST: f64 = 0.8;
/// The peak's base as a share of the crater's width.
const PEAK_WIDTH: f64 = 0.2;
/// Ejecta fade out between these numbers of radii, where under 2% of their thickness is left.
const EJECTA_END: [f64; 2] = [4.0, 5.0];
/// The share of a crater's growth that is excavation. The rest is collapse.
const EXCAVATION: f64 = 0.55;

/// The dimensions of a round crater, in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Crater {
    /// From rim crest to rim crest.
    pub diameter: f64,
    /// Of the floor below the rim crest.
    pub depth: f64,
    /// Of the crest above the old surface.
    pub rim_height: f64,
    /// From the crest out to the foot of the uplifted ground.
    pub flank_width: f64,
    /// Zero for a bowl.
    pub floor_diameter: f64,
    /// Of the central peak above the floor; zero for a bowl.
    pub peak_height: f64,
    /// The part of the rim's height that is ejecta.
    pub ejecta_thickness: f64,
    /// 0 for a bowl, whose wall is a parabola, to 1 for a collapsed crater, whose terraces make a straight slope.
    complexity: f64,
    gravity: f64,
}

/// 0 up to the first bound, 1 from the second, and smooth between them.
fn ramp(value: f64, [from, to]: [f64; 2]) -> f64 {
    let t = ((value - from) / (to - from)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

/// Metres under a given gravity that stand for a kilometre on the Moon. Collapse sets in at sizes that go inversely
/// with gravity, so the lunar shapes are scaled likewise.
fn lunar_kilometre(gravity: f64) -> f64 {
    1e3 * LUNAR_GRAVITY / gravity
}

impl Crater {
    /// A fresh crater of a given diameter, under a gravity in m/s².
    ///
    /// ```
    /// let copernicus = lunatin::impact::Crater::new(96_000.0, 1.62)?;
    /// assert_eq!(copernicus.depth.round(), 4124.0);
    /// # Ok::<(), lunatin::Error>(())
    /// ```
    pub fn new(diameter: f64, gravity: f64) -> Result<Self> {
        ensure!(diameter.is_normal() && diameter > 0.0, "a crater cannot be {diameter} m wide");
        ensure!(gravity.is_normal() && gravity > 0.0, "gravity cannot be {gravity} m/s²");
        let unit = lunar_kilometre(gravity);
        let law = |[factor, exponent]: Law| unit * factor * (diameter / unit).powf(exponent);
        let [depth, rim_height, flank_width] = [DEPTH, RIM_HEIGHT, FLANK_WIDTH].map(|[a, b]| law(a).min(law(b)));
        let complexity = ramp(diameter / unit, TRANSITION_KM);
        Ok(Self {
            diameter,
            depth,
            rim_height,
            flank_width,
            floor_diameter: complexity * law(FLOOR_DIAMETER).min(MOST * diameter),
            peak_height: complexity * law(PEAK_HEIGHT).min(MOST * (depth - rim_height)),
            ejecta_thickness: (0.14 * (diameter / 2.0).powf(0.74)).min(rim_height),
            complexity,
            gravity,
        })
    }

    /// The diameter of the crater that has a given depth.
    pub(super) fn diameter_for(depth: f64, gravity: f64) -> f64 {
        let unit = lunar_kilometre(gravity);
        let [simple, complex] = DEPTH.map(|[factor, exponent]| unit * (depth / unit / factor).powf(1.0 / exponent));
        simple.max(complex)
    }

    /// Whether it is wider than 300 km on the Moon, or the like of that. Real ones then have rings, which this lacks.
    pub fn is_basin(&self) -> bool {
        self.diameter > 300.0 * lunar_kilometre(self.gravity)
    }

    /// The distance from the centre beyond which the ground is unchanged.
    pub fn reach(&self) -> f64 {
        EJECTA_END[1] * self.diameter / 2.0
    }

    /// The height that it gives to level ground at a distance from its centre.
    pub fn relief(&self, distance: f64) -> f64 {
        let radii = 2.0 * distance / self.diameter;
        if radii >= 1.0 {
            let flank = (1.0 - (distance - self.diameter / 2.0) / self.flank_width).max(0.0);
            let blanket = self.ejecta_thickness / radii.powi(3) * (1.0 - ramp(radii, EJECTA_END));
            return blanket + (self.rim_height - self.ejecta_thickness) * flank * flank;
        }
        let base = (PEAK_WIDTH * self.diameter).min(self.floor_diameter) / 2.0;
        let peak = if distance < base { self.peak_height * (1.0 + (PI * distance / base).cos()) / 2.0 } else { 0.0 };
        let up_wall = self.up_wall(distance);
        let rise = up_wall * (up_wall + self.complexity * (1.0 - up_wall));
        self.rim_height - self.depth * (1.0 - rise) + peak
    }

    /// The share of the old ground's relief that is left at a distance: none on the floor, all from the rim outward.
    pub fn survival(&self, distance: f64) -> f64 {
        self.up_wall(distance).powi(2)
    }

    /// The share of the way from the floor's edge to the rim.
    fn up_wall(&self, distance: f64) -> f64 {
        ((2.0 * distance - self.floor_diameter) / (self.diameter - self.floor_diameter)).clamp(0.0, 1.0)
    }

    /// The crater part of the way through its growth, from 0 to 1: a bowl opens to the transient crater, and then
    /// collapses. The two ends of the collapse follow the scaling laws; the way between them is an illustration.
    pub fn growing(&self, progress: f64) -> Self {
        // Excavation slows as it goes. The bowl never has no size, which would leave its shape undefined.
        let opened = (progress / EXCAVATION).clamp(1e-18, 1.0).sqrt();
        let (width, collapse) = (opened * transient(self.diameter, self.gravity), ramp(progress, [EXCAVATION, 1.0]));
        let between = |bowl: f64, end: f64| bowl * (1.0 - collapse) + end * collapse;
        let rim_height = between(width * RIM_HEIGHT[0][0], self.rim_height);
        Self {
            diameter: between(width, self.diameter),
            depth: between(width / (2.0 * SQRT_2), self.depth),
            rim_height,
            flank_width: between(width * FLANK_WIDTH[0][0], self.flank_width),
            floor_diameter: between(0.0, self.floor_diameter),
            peak_height: between(0.0, self.peak_height),
            ejecta_thickness: (self.ejecta_thickness * progress.clamp(0.0, 1.0)).min(rim_height),
            complexity: between(0.0, self.complexity),
            gravity: self.gravity,
        }
    }
}
