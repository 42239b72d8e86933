//! Longitude and latitude on a grid in any map projection.

use proj4rs::Proj;
use proj4rs::adaptors::transform_xy;

use super::Georef;
use super::crs::{Kind, Origin};
use super::method::LAMBERT_1SP;
use super::method::Parameter::*;

#[derive(Clone, Debug)]
pub(crate) struct Projection {
    georef: Georef,
    /// The map's system and that of its degrees, if the georeference cannot go between them itself.
    systems: Option<Box<[Proj; 2]>>,
    /// The map's false origin, in its own units.
    origin: [f64; 2],
}

impl Projection {
    /// `None` if the projection is not known.
    pub fn new(georef: &Georef) -> Option<Self> {
        if georef.to_lon_lat([0.0; 2]).is_some() {
            return Some(Self { georef: georef.clone(), systems: None, origin: [0.0; 2] });
        }
        let (Kind::Projected(method, p), Some(body)) = (&georef.crs.kind, georef.transform.and(georef.body())) else {
            return None;
        };
        let name = method.proj?;
        let own = match name {
            "lcc" if method.code == LAMBERT_1SP => format!("+lat_1={}", p[Latitude]),
            "merc" | "cea" if p[Parallel1] != 0.0 => format!("+lat_ts={}", p[Parallel1]),
            "lcc" | "aea" | "eqdc" => format!("+lat_1={} +lat_2={}", p[Parallel1], p[Parallel2]),
            _ => String::new(),
        };
        // Web Mercator puts an ellipsoid's latitudes into a sphere's formulas.
        let is_web = match &georef.crs.origin {
            Origin::Epsg(code) => *code == 3857,
            Origin::Text(text) => text.contains("Pseudo") || text.contains("Auxiliary_Sphere"),
            Origin::Fields => false,
        };
        let polar = if is_web && name == "merc" { body.equatorial_radius } else { body.polar_radius };
        let shape = format!("+a={} +b={polar}", body.equatorial_radius);
        let name = if name == "etmerc" && polar == body.equatorial_radius { "tmerc" } else { name };
        let map = format!("+proj={name} +lon_0={} +lat_0={} +k={} {own} {shape}", p[Longitude], p[Latitude], p[Scale]);
        let [map, degrees] = [map, format!("+proj=longlat {shape}")].map(|text| Proj::from_proj_string(&text).ok());
        Some(Self {
            georef: georef.clone(),
            systems: Some(Box::new([map?, degrees?])),
            origin: [p[Easting], p[Northing]],
        })
    }

    /// Degrees east and north of a column and row; `None` off the body.
    pub fn degrees(&self, place: [f64; 2]) -> Option<[f64; 2]> {
        // The corners of a world map are off the body, but its formulas go on.
        let returns = |back: [f64; 2]| (back[0] - place[0]).hypot(back[1] - place[1]) < 0.5;
        self.inverse(place).filter(|&found| self.systems.is_none() || self.place(found).is_some_and(returns))
    }

    /// The same in half the time, for a place that is known to be on the body.
    pub fn inverse(&self, place: [f64; 2]) -> Option<[f64; 2]> {
        let Some([map, degrees]) = self.systems.as_deref() else { return self.georef.to_lon_lat(place) };
        let [x, y] = [0, 1].map(|axis| (self.georef.to_map(place)[axis] - self.origin[axis]) * self.georef.crs.unit);
        Some(<[f64; 2]>::from(transform_xy(map, degrees, x, y).ok()?).map(f64::to_degrees))
    }

    /// The inverse of [`Projection::degrees`].
    pub fn place(&self, [east, north]: [f64; 2]) -> Option<[f64; 2]> {
        let north = north.clamp(-90.0, 90.0);
        let Some([map, degrees]) = self.systems.as_deref() else { return self.georef.from_lon_lat([east, north]) };
        let metres =
            <[f64; 2]>::from(transform_xy(degrees, map, wrap(east, 0.0).to_radians(), north.to_radians()).ok()?);
        Some(self.georef.from_map([0, 1].map(|axis| metres[axis] / self.georef.crs.unit + self.origin[axis])))
    }
}

/// A longitude, by whole turns as near as it gets to another.
pub(crate) fn wrap(longitude: f64, near: f64) -> f64 {
    longitude - ((longitude - near) / 360.0).round() * 360.0
}
