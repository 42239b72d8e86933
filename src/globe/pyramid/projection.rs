//! Longitude and latitude on a grid in any map projection.

use proj4rs::Proj;
use proj4rs::adaptors::transform_xy;

use crate::dem::georef::crs::Kind;
use crate::dem::georef::method::{self, Parameter::*};
use crate::dem::{Body, Georef, Grid};

/// PROJ's names for GeoTIFF's projection codes.
#[rustfmt::skip]
const NAMES: [(u16, &str); 16] = [
    (method::TRANSVERSE_MERCATOR, "etmerc"), (method::MERCATOR, "merc"), (method::LAMBERT_2SP, "lcc"),
    (method::LAMBERT_1SP, "lcc"), (10, "laea"), (method::ALBERS, "aea"), (13, "eqdc"), (method::STEREOGRAPHIC, "stere"),
    (method::OBLIQUE_STEREOGRAPHIC, "sterea"), (18, "cass"), (19, "gnom"), (20, "mill"), (21, "ortho"), (22, "poly"),
    (24, "sinu"), (28, "cea"),
];
/// Steps along each side of the lattice of places that a grid's bounds are found from.
const PROBES: u32 = 128;

pub(super) struct Projection {
    georef: Georef,
    /// The map's system and that of its degrees, if the georeference cannot go between them itself.
    systems: Option<Box<[Proj; 2]>>,
    /// The map's false origin, in its own units.
    origin: [f64; 2],
}

impl Projection {
    /// `None` if the projection is not known.
    pub fn new(georef: &Georef, body: &Body) -> Option<Self> {
        if georef.to_lon_lat([0.0; 2]).is_some() {
            return Some(Self { georef: georef.clone(), systems: None, origin: [0.0; 2] });
        }
        let Kind::Projected(method, p) = &georef.crs.kind else { return None };
        let (_, name) = NAMES.into_iter().find(|known| known.0 == method.code)?;
        let own = match method.code {
            method::LAMBERT_1SP => format!("+lat_1={}", p[Latitude]),
            method::MERCATOR | 28 if p[Parallel1] != 0.0 => format!("+lat_ts={}", p[Parallel1]),
            method::LAMBERT_2SP | method::ALBERS | 13 => format!("+lat_1={} +lat_2={}", p[Parallel1], p[Parallel2]),
            _ => String::new(),
        };
        // Web Mercator puts an ellipsoid's latitudes into a sphere's formulas.
        let polar = if georef.epsg() == Some(3857) { body.equatorial_radius } else { body.polar_radius };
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
        let Some([map, degrees]) = self.systems.as_deref() else { return self.georef.to_lon_lat(place) };
        let [x, y] = [0, 1].map(|axis| (self.georef.to_map(place)[axis] - self.origin[axis]) * self.georef.crs.unit);
        let found = <[f64; 2]>::from(transform_xy(map, degrees, x, y).ok()?).map(f64::to_degrees);
        // The corners of a world map are off the body, but its formulas go on.
        let back = self.place(found)?;
        ((back[0] - place[0]).hypot(back[1] - place[1]) < 0.5).then_some(found)
    }

    /// The inverse of [`Projection::degrees`].
    pub fn place(&self, [east, north]: [f64; 2]) -> Option<[f64; 2]> {
        let north = north.clamp(-90.0, 90.0);
        let Some([map, degrees]) = self.systems.as_deref() else { return self.georef.from_lon_lat([east, north]) };
        let metres =
            <[f64; 2]>::from(transform_xy(degrees, map, wrap(east, 0.0).to_radians(), north.to_radians()).ok()?);
        Some(self.georef.from_map([0, 1].map(|axis| metres[axis] / self.georef.crs.unit + self.origin[axis])))
    }

    /// West, south, east and north of a rectangle of the grid, from a lattice of so many steps over it.
    pub fn bounds(&self, [first, last]: [[f64; 2]; 2], steps: u32) -> Option<[f64; 4]> {
        let at = |k: u32, axis: usize| first[axis] + (last[axis] - first[axis]) * f64::from(k) / f64::from(steps);
        let lattice = (0..=steps).flat_map(|y| (0..=steps).map(move |x| [at(x, 0), at(y, 1)]));
        let mut places: Vec<[f64; 2]> = lattice.filter_map(|place| self.degrees(place)).collect();
        let middle = places.get(places.len() / 2)?[0];
        let mut bounds = [middle, f64::INFINITY, middle, f64::NEG_INFINITY];
        for (latitude, pole) in
            [-90.0, 90.0].into_iter().filter_map(|north| Some((north, self.place([middle, north])?)))
        {
            // Latitude peaks where the rectangle comes nearest to a pole.
            let nearest = [0, 1].map(|axis| pole[axis].max(first[axis]).min(last[axis]));
            if nearest == pole {
                (bounds[0], bounds[2]) = (middle - 180.0, middle + 180.0);
            }
            places.extend(if nearest == pole { Some([middle, latitude]) } else { self.degrees(nearest) });
        }
        let widen = |[w, s, e, n]: [f64; 4], [x, y]: [f64; 2]| {
            [w.min(wrap(x, middle)), s.min(y), e.max(wrap(x, middle)), n.max(y)]
        };
        Some(places.into_iter().fold(bounds, widen))
    }

    /// The bounds of a whole grid.
    pub fn extent(&self, grid: &Grid) -> Option<[f64; 4]> {
        self.bounds([[-0.5; 2], [grid.columns, grid.rows].map(|samples| samples as f64 - 0.5)], PROBES)
    }
}

/// A longitude, by whole turns as near as it gets to another.
pub(super) fn wrap(longitude: f64, near: f64) -> f64 {
    longitude - ((longitude - near) / 360.0).round() * 360.0
}
