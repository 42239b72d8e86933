//! A grid laid on its round body, for work that must not depend on the map projection.

use nalgebra::{Matrix3, Vector3};

use super::Body;
use super::crs::Kind;
use super::method::MERCATOR;
use super::projection::Projection;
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
    Own(Projection),
    /// A flat map that touches the body at the grid's centre: east, north and up there, and radians in a map unit.
    Tangent(Matrix3<f64>, [f64; 2]),
}

/// The unit vertical at a longitude and latitude, in the body's frame. At a pole it is the same for any longitude.
#[inline]
pub(crate) fn up_at(lon_lat: [f64; 2]) -> Vector3<f64> {
    let [(sin, cos), (z, ring)] = lon_lat.map(|degrees| degrees.to_radians().sin_cos());
    let ring = if lon_lat[1].abs() == 90.0 { 0.0 } else { ring };
    Vector3::new(ring * cos, ring * sin, z)
}

/// Columns of east, north and up at a longitude and latitude, in the body's frame.
pub(crate) fn tangent_frame(lon_lat: [f64; 2]) -> Matrix3<f64> {
    let (east, up) = (up_at([lon_lat[0] + 90.0, 0.0]), up_at(lon_lat));
    Matrix3::from_columns(&[east, up.cross(&east), up])
}

/// The degrees east and north of a direction in the body's frame.
pub(crate) fn lon_lat_of(direction: Vector3<f64>) -> [f64; 2] {
    [direction.y.atan2(direction.x), direction.z.atan2(direction.xy().norm())].map(f64::to_degrees)
}

impl Body {
    /// The point `height` metres above the place on the datum whose vertical is `up`.
    #[inline]
    pub(crate) fn above(&self, up: Vector3<f64>, height: f64) -> Vector3<f64> {
        let length = self.normal_length(up);
        up * (length + height) - Vector3::z() * (self.eccentricity_squared() * length * up.z)
    }

    /// The distance from the ellipsoid to its axis along a vertical: geodesy's N.
    #[inline]
    pub(crate) fn normal_length(&self, up: Vector3<f64>) -> f64 {
        self.equatorial_radius / (1.0 - self.eccentricity_squared() * up.z * up.z).sqrt()
    }
}

impl Footprint {
    /// Of a grid on a stated body, in longitude and latitude or a map projection that `docs/tiles.md` lists. The
    /// whole grid must lie on the body, as the corners of an oval world map do not.
    pub fn of(grid: &Grid) -> Result<Self> {
        let (georef, [right, bottom]) = (&grid.georef, grid.centre().map(|half| 2.0 * half));
        let corners = [[0.0, 0.0], [right, 0.0], [0.0, bottom], [right, bottom]];
        // A Mercator map may go on past the meridian opposite its own.
        let is_endless = matches!(&georef.crs.kind, Kind::Projected(method, _) if method.code == MERCATOR);
        let is_on_body = |map: &Projection| is_endless || corners.iter().all(|&corner| map.degrees(corner).is_some());
        let map = Projection::new(georef).filter(is_on_body).map(Map::Own);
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
            Map::Own(projection) => projection.inverse(place).unwrap_or([f64::NAN; 2]),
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
            Map::Own(projection) => {
                let [column, row] = projection.place(lon_lat).unwrap_or([f64::NAN; 2]);
                let turns = |turn: f64| ((column - centre[0]) / turn).round() * turn;
                [column - georef.columns_per_turn().map_or(0.0, turns), row]
            }
            Map::Tangent(frame, scale) => {
                let (local, centre) = (frame.tr_mul(&up_at(lon_lat)), georef.to_map(centre));
                georef.from_map([0, 1].map(|k| centre[k] + local[k] / local.z.max(0.0) / scale[k]))
            }
        }
    }

    /// The unit vertical at a column and row: x toward 0° E on the equator, z toward the north pole.
    pub fn up(&self, place: [f64; 2]) -> [f64; 3] {
        up_at(self.to_lon_lat(place)).into()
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
