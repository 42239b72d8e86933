//! The planet or moon that a grid lies on.

use std::str::FromStr;

use crate::error::ensure;
use crate::{Error, Result};

/// Bodies known by name, with their equatorial and polar radii in metres: WGS 84, and the IAU's 2015 values.
const KNOWN: [(&str, f64, f64); 5] = [
    ("Moon", 1_737_400.0, 1_737_400.0),
    ("Earth", 6_378_137.0, 6_356_752.314_245_179),
    ("Mars", 3_396_190.0, 3_376_200.0),
    ("Mercury", 2_440_530.0, 2_438_260.0),
    ("Venus", 6_051_800.0, 6_051_800.0),
];

/// How far a radius may be from a known body's and still be that body. It covers the spheres and old ellipsoids in
/// use, and keeps Ganymede, Titan and Callisto apart from Mercury, and Io from the Moon.
const SAME_BODY: f64 = 0.007;

/// The sphere or ellipsoid that heights are measured from.
///
/// ```
/// let moon: lunatin::dem::Body = "moon".parse()?;
/// assert_eq!(moon.equatorial_radius, 1_737_400.0);
/// # Ok::<(), lunatin::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Body {
    /// Such as `Moon`; `unnamed` when neither the file nor the radius tells.
    pub name: String,
    /// In metres.
    pub equatorial_radius: f64,
    /// In metres.
    pub polar_radius: f64,
}

impl Body {
    /// The name of a body that its file does not name.
    pub(crate) const UNNAMED: &str = "unnamed";

    /// The Moon's reference sphere, of 1,737,400 m.
    pub fn moon() -> Self {
        Self::known(KNOWN[0])
    }

    /// The WGS 84 ellipsoid.
    pub fn earth() -> Self {
        Self::known(KNOWN[1])
    }

    /// The IAU's Mars ellipsoid.
    pub fn mars() -> Self {
        Self::known(KNOWN[2])
    }

    fn known((name, equatorial_radius, polar_radius): (&str, f64, f64)) -> Self {
        Self { name: name.into(), equatorial_radius, polar_radius }
    }

    /// The Moon, Earth, Mars, Mercury or Venus, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        KNOWN.into_iter().find(|body| body.0.eq_ignore_ascii_case(name.trim())).map(Self::known)
    }

    /// The known body whose radius this is, give or take its relief.
    pub(crate) fn near_radius(radius: f64) -> Option<Self> {
        KNOWN.into_iter().find(|body| (radius / body.1 - 1.0).abs() < 0.01).map(Self::known)
    }

    /// A body of given radii, in metres. The radius names a known body; `name` serves for any other.
    pub fn new(name: Option<&str>, equatorial_radius: f64, polar_radius: f64) -> Result<Self> {
        let (a, b) = (equatorial_radius, polar_radius);
        ensure!((1.0..1e10).contains(&a) && b > 0.1 * a && b < 10.0 * a, "radii of {a} m and {b} m are not a body's");
        let known = KNOWN.iter().find(|body| (a / body.1 - 1.0).abs() < SAME_BODY).map(|body| body.0);
        // The name goes into WKT, citations and headers, so it keeps only characters that are plain in all of them.
        let plain = known.or(name).unwrap_or("").chars().filter(|c| c.is_ascii_alphanumeric() || " _-".contains(*c));
        let name = match plain.take(64).collect::<String>().trim() {
            "" | Self::UNNAMED => Self::UNNAMED.into(),
            name => name[..1].to_uppercase() + &name[1..].to_lowercase(),
        };
        Ok(Self { name, equatorial_radius, polar_radius })
    }

    /// The same body, unless its public fields have been given values that [`Body::new`] refuses.
    pub(crate) fn checked(self) -> Result<Self> {
        Self::new(Some(&self.name), self.equatorial_radius, self.polar_radius)
    }

    /// A body as WKT and GeoTIFF state it: an inverse flattening of zero means a sphere.
    pub(crate) fn flattened(name: Option<&str>, radius: f64, inverse_flattening: f64) -> Result<Self> {
        let flattening = if inverse_flattening == 0.0 { 0.0 } else { 1.0 / inverse_flattening };
        let polar = radius * (1.0 - flattening);
        // The flattening is a rounded quotient: recover a polar radius that was defined in whole metres.
        Self::new(name, radius, if (polar - polar.round()).abs() < 1e-4 { polar.round() } else { polar })
    }

    pub(crate) fn inverse_flattening(&self) -> f64 {
        let (a, b) = (self.equatorial_radius, self.polar_radius);
        if a == b { 0.0 } else { (a / (a - b) * 1e9).round() / 1e9 }
    }

    pub(crate) fn eccentricity_squared(&self) -> f64 {
        1.0 - (self.polar_radius / self.equatorial_radius).powi(2)
    }

    /// Metres on the ground for one radian of longitude and of latitude, at a latitude in radians.
    pub(crate) fn metres_per_radian(&self, latitude: f64) -> [f64; 2] {
        let e2 = self.eccentricity_squared();
        let w2 = 1.0 - e2 * latitude.sin().powi(2);
        let normal = self.equatorial_radius / w2.sqrt();
        [normal * latitude.cos().abs(), normal * (1.0 - e2) / w2]
    }
}

/// A known body's name, or a sphere's radius in metres.
impl FromStr for Body {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().parse::<f64>() {
            Ok(radius) => Self::new(None, radius, radius),
            Err(_) => Self::named(text)
                .ok_or_else(|| Error::invalid("give moon, earth, mars, mercury, venus or a radius in metres")),
        }
    }
}
