//! The things in the sky: their sizes and their brightness.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use crate::dem::Body;
use crate::{Error, Result};

/// A body whose sky is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum World {
    /// In the mean-Earth frame that lunar DEMs use.
    Moon,
    /// The WGS 84 ellipsoid.
    Earth,
}

impl World {
    /// The world that a DEM's body is.
    pub fn of(body: &Body) -> Result<Self> {
        body.name.parse()
    }

    /// The datum that heights are measured from.
    pub fn body(self) -> Body {
        match self {
            Self::Moon => Body::moon(),
            Self::Earth => Body::earth(),
        }
    }

    /// Earth for the Moon, and the Moon for Earth.
    pub fn other(self) -> Self {
        match self {
            Self::Moon => Self::Earth,
            Self::Earth => Self::Moon,
        }
    }

    /// The mean time from noon to noon.
    pub fn day(self) -> Duration {
        Duration::from_secs(match self {
            Self::Moon => 2_551_443,
            Self::Earth => 86_400,
        })
    }

    /// A JPEG image of the whole world, from 180° W and the north pole.
    pub fn map(self) -> &'static [u8] {
        static MAPS: [&[u8]; 2] =
            [include_bytes!("../../datasets/moon.jpg"), include_bytes!("../../datasets/earth.jpg")];
        MAPS[self as usize]
    }

    /// Everything that is seen from here: the Sun, the other world, then the planets.
    pub fn objects(self) -> impl Iterator<Item = Object> {
        Object::ALL.into_iter().filter(move |&object| object != self.into())
    }
}

impl FromStr for World {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.parse() {
            Ok(Object::Moon) => Ok(Self::Moon),
            Ok(Object::Earth) => Ok(Self::Earth),
            _ => Err(Error::Invalid(format!("the sky is known from the Moon and from Earth, and this body is {name}"))),
        }
    }
}

/// The Sun, the Moon or a planet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Object {
    Sun,
    Earth,
    Moon,
    Mercury,
    Venus,
    Mars,
    Jupiter,
    Saturn,
    Uranus,
    Neptune,
}

/// Each object's name and equatorial radius in kilometres.
const FACTS: [(&str, f64); 10] = [
    ("sun", 695_700.0),
    ("earth", 6378.137),
    ("moon", 1737.4),
    ("mercury", 2440.53),
    ("venus", 6051.8),
    ("mars", 3396.19),
    ("jupiter", 71_492.0),
    ("saturn", 60_268.0),
    ("uranus", 25_559.0),
    ("neptune", 24_764.0),
];

impl Object {
    /// Every object.
    pub const ALL: [Self; 10] = {
        use Object::*;
        [Sun, Earth, Moon, Mercury, Venus, Mars, Jupiter, Saturn, Uranus, Neptune]
    };

    /// The name in lower case.
    pub fn name(self) -> &'static str {
        FACTS[self as usize].0
    }

    /// The equatorial radius in metres.
    pub fn radius(self) -> f64 {
        FACTS[self as usize].1 * 1e3
    }

    /// The visual magnitude at 1 au from both the Sun and the observer, for a phase angle in degrees and the sine of
    /// the tilt of Saturn's rings. The planets' polynomials are Mallama and Hilton's (2018).
    pub(super) fn absolute_magnitude(self, phase_angle: f64, ring_tilt: f64) -> f64 {
        let terms: &[f64] = match self {
            Self::Sun => &[-26.74],
            Self::Earth => &[-3.99, -1.06e-3, 2.054e-4],
            Self::Moon => &[0.21, 0.026, 0.0, 0.0, 4e-9],
            Self::Mercury => &[-0.613, 6.328e-2, -1.6336e-3, 3.3644e-5, -3.4265e-7, 1.6893e-9, -3.0334e-12],
            Self::Venus if phase_angle < 163.7 => &[-4.384, -1.044e-3, 3.687e-4, -2.814e-6, 8.938e-9],
            Self::Venus => &[236.058_28, -2.819_14, 8.390_34e-3],
            Self::Mars => &[-1.601, 2.267e-2, -1.302e-4],
            Self::Jupiter => &[-9.395, -3.7e-4, 6.16e-4],
            Self::Saturn => &[-8.914 - ring_tilt * (1.825 + 0.378 * (-2.25 * phase_angle).exp()), 0.026],
            Self::Uranus => &[-7.15],
            Self::Neptune => &[-7.0],
        };
        terms.iter().rev().fold(0.0, |sum, term| sum * phase_angle + term)
    }
}

impl From<World> for Object {
    fn from(world: World) -> Self {
        match world {
            World::Moon => Self::Moon,
            World::Earth => Self::Earth,
        }
    }
}

impl FromStr for Object {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let object = Self::ALL.into_iter().find(|object| object.name().eq_ignore_ascii_case(name.trim()));
        object.ok_or_else(|| Error::Invalid(format!("give one of {}", Self::ALL.map(Self::name).join(", "))))
    }
}

/// The name with its capital.
impl fmt::Display for Object {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (first, rest) = self.name().split_at(1);
        out.pad(&(first.to_uppercase() + rest))
    }
}
