//! Longitude and latitude on Mercator and transverse Mercator maps, which most DEMs of Earth are on.
//!
//! Both work on the conformal sphere. The transverse form is Krüger's series to the third order in the flattening,
//! which is good to a millimetre across a UTM zone.

use super::Crs;
use super::crs::{Kind, Origin};
use super::method::Parameter::*;
use super::method::{MERCATOR, Parameters, TRANSVERSE_MERCATOR};

#[derive(Clone, Debug)]
pub(super) struct Mercator {
    parameters: Parameters,
    eccentricity: f64,
    /// Map units in a radian, at the projection's true scale.
    radius: f64,
    /// Krüger's coefficients to the map and from it, if the projection is transverse.
    series: Option<[[f64; 3]; 2]>,
    /// Radians from the equator to the map's origin.
    origin: f64,
}

impl Mercator {
    pub fn of(crs: &Crs) -> Option<Self> {
        let (Kind::Projected(method, p), Some(body)) = (&crs.kind, &crs.body) else { return None };
        let (a, b) = (body.equatorial_radius, body.polar_radius);
        // Web maps put ellipsoidal latitudes into the sphere's formula.
        let is_web = match &crs.origin {
            Origin::Epsg(code) => *code == 3857,
            Origin::Text(text) => text.contains("Pseudo") || text.contains("Auxiliary_Sphere"),
            Origin::Fields => false,
        };
        let eccentricity = if is_web { 0.0 } else { body.eccentricity_squared().max(0.0).sqrt() };
        let mut map = Self { parameters: *p, eccentricity, radius: p[Scale] / crs.unit, series: None, origin: 0.0 };
        match method.code {
            MERCATOR => map.radius *= body.metres_per_radian(p[Parallel1].to_radians())[0],
            TRANSVERSE_MERCATOR => {
                let n = (a - b) / (a + b);
                let (n2, n3) = (n * n, n * n * n);
                map.radius *= a / (1.0 + n) * (1.0 + n2 / 4.0);
                map.series = Some([
                    [n / 2.0 - n2 * 2.0 / 3.0 + n3 * 5.0 / 16.0, n2 * 13.0 / 48.0 - n3 * 0.6, n3 * 61.0 / 240.0],
                    [n2 * 2.0 / 3.0 - n / 2.0 - n3 * 37.0 / 96.0, -n2 / 48.0 - n3 / 15.0, -n3 * 17.0 / 480.0],
                ]);
                map.origin = (map.forward([p[Longitude], p[Latitude]])[1] - p[Northing]) / map.radius;
            }
            _ => return None,
        }
        Some(map)
    }

    /// What the flattening takes from the isometric latitude.
    fn shortfall(&self, sin_latitude: f64) -> f64 {
        self.eccentricity * (self.eccentricity * sin_latitude).atanh()
    }

    pub fn forward(&self, [longitude, latitude]: [f64; 2]) -> [f64; 2] {
        let (p, sine) = (&self.parameters, latitude.to_radians().sin());
        let east = ((longitude - p[Longitude] + 180.0).rem_euclid(360.0) - 180.0).to_radians();
        let north = sine.atanh() - self.shortfall(sine);
        let [x, y] = self.series.map_or([east, north], |[to_map, _]| {
            krueger(to_map, [(east.sin() / north.cosh()).atanh(), north.sinh().atan2(east.cos())])
        });
        [p[Easting] + x * self.radius, p[Northing] + (y - self.origin) * self.radius]
    }

    pub fn inverse(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        let p = &self.parameters;
        let map = [(x - p[Easting]) / self.radius, (y - p[Northing]) / self.radius + self.origin];
        let [east, north] = self.series.map_or(map, |[_, from_map]| {
            let [x, y] = krueger(from_map, map);
            [x.sinh().atan2(y.cos()), (y.sin() / x.cosh()).atanh()]
        });
        // Each step gains a factor of e².
        let sine = (0..5).fold(north.tanh(), |sine, _| (north + self.shortfall(sine)).tanh());
        [p[Longitude] + east.to_degrees(), sine.asin().to_degrees()]
    }
}

fn krueger(coefficients: [f64; 3], [x, y]: [f64; 2]) -> [f64; 2] {
    coefficients.iter().zip([2.0, 4.0, 6.0]).fold([x, y], |sum, (c, k)| {
        [sum[0] + c * (k * y).cos() * (k * x).sinh(), sum[1] + c * (k * y).sin() * (k * x).cosh()]
    })
}
