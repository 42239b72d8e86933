//! From an impactor and a target to the size of the crater.

use std::str::FromStr;

use super::Crater;
use super::crater::LUNAR_GRAVITY;
use crate::dem::Body;
use crate::error::ensure;
use crate::{Error, Result};

/// The diameter above which a lunar crater's walls collapse, in metres. It goes inversely with gravity.
const COLLAPSE_DIAMETER: f64 = 18_000.0;
/// How much slumping widens a simple crater.
const SLUMP: f64 = 1.25;

/// The body that strikes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Impactor {
    /// In metres.
    pub diameter: f64,
    /// At the ground, in m/s.
    pub speed: f64,
    /// Degrees above the horizontal.
    pub angle: f64,
    /// In kg/m³.
    pub density: f64,
}

impl Impactor {
    /// The likeliest angle of impact.
    pub const USUAL_ANGLE: f64 = 45.0;
    /// The density of a stony asteroid.
    pub const STONE: f64 = 3000.0;

    /// A stony body at 45°.
    pub fn new(diameter: f64, speed: f64) -> Self {
        Self { diameter, speed, angle: Self::USUAL_ANGLE, density: Self::STONE }
    }
}

/// The ground that is struck.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Target {
    /// In kg/m³.
    pub density: f64,
    /// In pascals. Only Sedgwick's law uses it.
    pub strength: f64,
    /// In m/s. Only Sedgwick's law uses it.
    pub sound_speed: f64,
    /// In m/s².
    pub gravity: f64,
}

impl Target {
    /// The rock of the lunar maria.
    pub const BASALT: Self = Self { density: 2860.0, strength: 200e6, sound_speed: 5000.0, gravity: LUNAR_GRAVITY };
    /// The rock of the lunar highlands.
    pub const ANORTHOSITE: Self = Self { density: 2750.0, sound_speed: 4900.0, ..Self::BASALT };

    /// The surface gravity of a body that is known by name.
    pub fn gravity_of(body: &Body) -> Option<f64> {
        let known = [("Moon", LUNAR_GRAVITY), ("Earth", 9.81), ("Mars", 3.71), ("Mercury", 3.70), ("Venus", 8.87)];
        known.into_iter().find(|(name, _)| *name == body.name).map(|(_, gravity)| gravity)
    }
}

/// `basalt` or `anorthosite`, on the Moon.
impl FromStr for Target {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.to_ascii_lowercase().as_str() {
            "basalt" => Ok(Self::BASALT),
            "anorthosite" => Ok(Self::ANORTHOSITE),
            _ => Err(Error::invalid("a target is basalt or anorthosite")),
        }
    }
}

/// A law for the size of a crater.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scaling {
    /// Collins, Melosh and Marcus 2005, in which gravity stops the crater's growth.
    #[default]
    Collins,
    /// Sedgwick 1978, in which strength stops it. The equation is reconstructed from its constants, and has no
    /// gravity term, so it overshoots on large impacts.
    Sedgwick,
}

impl Scaling {
    /// The crater that an impact leaves. A larger, faster, steeper or denser impactor never leaves a smaller one.
    pub fn crater(self, impactor: &Impactor, target: &Target) -> Result<Crater> {
        let Impactor { diameter, speed, angle, density } = *impactor;
        for (what, value, unit, [least, most]) in [
            ("the impactor's diameter", diameter, "m", [1e-3, 1e6]),
            ("the speed", speed, "m/s", [100.0, 1e6]),
            ("the angle above the horizontal", angle, "degrees", [1.0, 90.0]),
            ("the impactor's density", density, "kg/m³", [25.0, 25e3]),
            ("the target's density", target.density, "kg/m³", [25.0, 25e3]),
            ("the target's strength", target.strength / 1e6, "MPa", [1e-6, 1e4]),
            ("the speed of sound", target.sound_speed, "m/s", [25.0, 25e3]),
            ("gravity", target.gravity, "m/s²", [1e-3, 100.0]),
        ] {
            ensure!((least..=most).contains(&value), "{what} must be from {least} to {most} {unit}, not {value}");
        }
        let (contrast, steepness, gravity) = (density / target.density, angle.to_radians().sin(), target.gravity);
        let width = match self {
            Self::Collins => {
                let reach = diameter.powf(0.78) * speed.powf(0.44) * gravity.powf(-0.22);
                collapsed(1.161 * (contrast * steepness).cbrt() * reach, gravity)
            }
            Self::Sedgwick => {
                let downward = speed * steepness;
                let against_strength = (downward / (target.strength / target.density).sqrt()).powf(0.47);
                let against_sound = (downward / target.sound_speed).powf(0.106);
                Crater::diameter_for(
                    diameter * 0.482 * contrast.powf(0.537) * against_strength * against_sound,
                    gravity,
                )
            }
        };
        Crater::new(width, gravity)
    }
}

impl FromStr for Scaling {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.to_ascii_lowercase().as_str() {
            "collins" => Ok(Self::Collins),
            "sedgwick" => Ok(Self::Sedgwick),
            _ => Err(Error::invalid("a scaling law is collins or sedgwick")),
        }
    }
}

/// The final diameter of a transient crater. The complex branch starts 9% below where the simple one ends, so the
/// diameter holds at the switch until that branch has caught up.
fn collapsed(transient: f64, gravity: f64) -> f64 {
    let switch = COLLAPSE_DIAMETER * LUNAR_GRAVITY / gravity;
    (SLUMP * transient).min(switch).max(1.17 * transient.powf(1.13) / switch.powf(0.13))
}

/// The least transient diameter that ends as a given one.
pub(super) fn transient(diameter: f64, gravity: f64) -> f64 {
    let switch = COLLAPSE_DIAMETER * LUNAR_GRAVITY / gravity;
    if diameter <= switch { diameter / SLUMP } else { (diameter * switch.powf(0.13) / 1.17).powf(1.0 / 1.13) }
}
