//! A grid laid on its round body, for work that must not depend on the map projection.

use nalgebra::{Matrix3, Vector3};

use super::Body;
use super::mercator::Mercator;
use crate::dem::Grid;
use crate::error::ensure;
use crate::{Error, Result};

/// Where each place in a grid lies on its body. Shadows and craters are worked out on it.
///
/// ```
/// let dem = lunatin::Dem::open("datasets/moon.tif")?;
/// let footprint = lunatin::dem::Footprint::of(dem.grid())?;
/// assert_eq!(footprint.from_lon_lat([-20.1, 9.6]).map(f64::round), [454.0, 228.0]);
/// # Ok::<(), lunatin::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Footprint {
    grid: Grid,
    body: Body,
    map: Map,
}

#[derive(Clone, Debug)]
enum Map {
    /// One that the georeference itself turns into degrees.
    Own,
    Mercator(Mercator),
    /// A flat map that touches the body at the grid's centre: east, north and up there, and radians in a map unit.
    Tangent(Matrix3<f64>, [f64; 2]),
}

/// Columns of east, north and up at a longitude and latitude, in the body's frame.
pub(crate) fn tangent_frame(lon_lat: [f64; 2]) -> Matrix3<f64> {
    let [(sin_lon, cos_lon), (sin_lat, cos_lat)] = lon_lat.map(|degrees| degrees.to_radians().sin_cos());
    let east = Vector3::new(-sin_lon, cos_lon, 0.0);
    let up = Vector3::new(cos_lat * cos_lon, cos_lat * sin_lon, sin_lat);
    Matrix3::from_columns(&[east, up.cross(&east), up])
}

/// The degrees east and north of a direction in the body's frame.
pub(crate) fn lon_lat_of(direction: Vector3<f64>) -> [f64; 2] {
    [direction.y.atan2(direction.x), direction.z.atan2(direction.xy().norm())].map(f64::to_degrees)
}

impl Footprint {
    /// Of a geographic, equirectangular, polar stereographic, Mercator or transverse Mercator grid on a stated body.
    pub fn of(grid: &Grid) -> Result<Self> {
        let georef = &grid.georef;
        let map = match georef.to_lon_lat(grid.centre()) {
            Some(_) => Some(Map::Own),
            None => georef.transform().and(Mercator::of(georef.crs())).map(Map::Mercator),
        };
        let (Some(map), Some(body)) = (map, georef.body()) else {
            let crs = georef.crs();
            return Err(Error::Invalid(format!("the grid has no longitudes and latitudes (coordinate system: {crs})")));
        };
        Ok(Self { grid: grid.clone(), body: body.clone(), map })
    }

    /// Of any grid, taken as a flat map with its centre at a longitude and latitude and north along its y axis. A
    /// grid that states no body is on the Moon.
    pub fn centred(grid: &Grid, lon_lat: [f64; 2]) -> Result<Self> {
        ensure!(lon_lat[0].abs() <= 360.0 && lon_lat[1].abs() <= 90.0, "{lon_lat:?} is not a longitude and latitude");
        let body = grid.georef.body().cloned().unwrap_or_else(Body::moon);
        let scale = grid.georef.metres_per_unit(grid.centre()).map(|metres| metres / radius_at(&body, lon_lat[1]));
        Ok(Self { grid: grid.clone(), body, map: Map::Tangent(tangent_frame(lon_lat), scale) })
    }

    /// The grid.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// The body.
    pub fn body(&self) -> &Body {
        &self.body
    }

    /// The body's mean radius of curvature at a place in the grid, in metres.
    pub fn radius(&self, place: [f64; 2]) -> f64 {
        radius_at(&self.body, self.to_lon_lat(place)[1])
    }

    /// Degrees east and north of a column and row.
    pub fn to_lon_lat(&self, place: [f64; 2]) -> [f64; 2] {
        let georef = &self.grid.georef;
        match &self.map {
            Map::Own => georef.to_lon_lat(place).unwrap_or([f64::NAN; 2]),
            Map::Mercator(mercator) => mercator.inverse(georef.to_map(place)),
            Map::Tangent(frame, scale) => {
                let (at, centre) = (georef.to_map(place), georef.to_map(self.grid.centre()));
                lon_lat_of(frame * Vector3::new((at[0] - centre[0]) * scale[0], (at[1] - centre[1]) * scale[1], 1.0))
            }
        }
    }

    /// The column and row of a longitude and latitude, within half a turn of the grid's centre. They need not be in
    /// the grid, nor finite.
    pub fn from_lon_lat(&self, lon_lat: [f64; 2]) -> [f64; 2] {
        let (georef, centre) = (&self.grid.georef, self.grid.centre());
        match &self.map {
            Map::Own => {
                let [column, row] = georef.from_lon_lat(lon_lat).unwrap_or([f64::NAN; 2]);
                let turns = |turn: f64| ((column - centre[0]) / turn).round() * turn;
                [column - georef.columns_per_turn().map_or(0.0, turns), row]
            }
            Map::Mercator(mercator) => georef.from_map(mercator.forward(lon_lat)),
            Map::Tangent(frame, scale) => {
                let (local, centre) = (frame.tr_mul(&tangent_frame(lon_lat).column(2)), georef.to_map(centre));
                georef.from_map([0, 1].map(|k| centre[k] + local[k] / local.z.max(0.0) / scale[k]))
            }
        }
    }

    /// The unit vertical at a column and row: x toward 0° E on the equator, z toward the north pole.
    pub fn up(&self, place: [f64; 2]) -> [f64; 3] {
        tangent_frame(self.to_lon_lat(place)).column(2).into()
    }

    /// The inverse of [`Footprint::up`].
    pub fn under(&self, up: [f64; 3]) -> [f64; 2] {
        self.from_lon_lat(lon_lat_of(up.into()))
    }

    /// Whether a column and row are inside the samples' outer edges.
    pub fn contains(&self, place: [f64; 2]) -> bool {
        let Grid { columns, rows, .. } = self.grid;
        [columns, rows].iter().zip(place).all(|(&samples, at)| (-0.500_001..samples as f64 - 0.499_999).contains(&at))
    }
}

fn radius_at(body: &Body, latitude: f64) -> f64 {
    body.polar_radius / (1.0 - body.eccentricity_squared() * latitude.to_radians().sin().powi(2))
}
