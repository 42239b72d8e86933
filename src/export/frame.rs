//! The four frames that a mesh can be placed in.

use std::fmt;
use std::str::FromStr;

use nalgebra::Vector3;

use super::mesh::Vertex;
use crate::dem::{Body, Footprint, Grid, lon_lat_of, up_at};
use crate::error::ensure;
use crate::{Error, Result};

/// The coordinates that a mesh is written in. All four are right-handed with z up, or toward the north pole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Frame {
    /// Column, row and height, whole at the centres of samples.
    Grid,
    /// The DEM's own map coordinates, and height.
    Map,
    /// The map, moved to the DEM's centre and scaled to true metres there, and height.
    Local,
    /// Metres from the body's centre: x toward 0° E on the equator, y toward 90° E.
    Body,
}

impl Frame {
    /// Every frame.
    pub const ALL: [Self; 4] = [Self::Grid, Self::Map, Self::Local, Self::Body];

    /// [`Frame::Body`] for a grid within two samples of global, and [`Frame::Local`] for any other.
    pub fn default_for(grid: &Grid) -> Self {
        if grid.is_global() && grid.georef.body().is_some() { Self::Body } else { Self::Local }
    }

    /// `grid`, `map`, `local` or `body`.
    pub fn name(self) -> &'static str {
        ["grid", "map", "local", "body"][self as usize]
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(self.name())
    }
}

impl FromStr for Frame {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let frame = Self::ALL.into_iter().find(|frame| frame.name().eq_ignore_ascii_case(name));
        frame.ok_or_else(|| Error::invalid("a frame is grid, map, local or body"))
    }
}

/// Where the seam and the poles lie in a grid whose columns are meridians.
#[derive(Clone, Copy)]
pub(crate) struct Cylinder {
    /// Columns in 360°.
    pub period: f64,
    /// The rows of the two poles, the lesser first.
    pub poles: [f64; 2],
}

impl Cylinder {
    fn of(grid: &Grid) -> Option<Self> {
        // Labels round their pixel size, which moves a pole or the seam a hair off the sample that it is meant for.
        let tidy = |samples: f64| Some((2.0 * samples).round() / 2.0).filter(|half| (half - samples).abs() < 0.01);
        let pole = |latitude| grid.georef.from_lon_lat([0.0, latitude]).map(|[_, row]| tidy(row).unwrap_or(row));
        let (north, south, period) = (pole(90.0)?, pole(-90.0)?, grid.georef.columns_per_turn()?);
        Some(Self { period: tidy(period).unwrap_or(period), poles: [north.min(south), north.max(south)] })
    }

    pub fn is_pole(&self, vertex: Vertex) -> bool {
        self.poles.contains(&vertex[1])
    }

    /// A triangle's columns, made continuous across the seam. A pole, which has every column, takes the others' mean.
    pub fn unwrap(&self, corners: [Vertex; 3]) -> [f64; 3] {
        let others = corners.iter().filter(|&&corner| !self.is_pole(corner)).map(|corner| corner[0]);
        let last = others.clone().fold(f64::NEG_INFINITY, f64::max);
        let continued = |column: f64| if last - column > self.period / 2.0 { column + self.period } else { column };
        let mean = others.clone().map(continued).sum::<f64>() / others.count().max(1) as f64;
        corners.map(|corner| if self.is_pole(corner) { mean } else { continued(corner[0]) })
    }
}

/// The map between grid space and a frame.
#[derive(Clone)]
pub(crate) struct Placement<'a> {
    pub grid: &'a Grid,
    pub frame: Frame,
    pub exaggeration: f64,
    /// Whether it turns counter-clockwise into clockwise, as it does when rows run southward.
    pub mirrored: bool,
    /// The body's equatorial radius.
    pub radius: f64,
    /// Of use in the body frame only.
    body: Body,
    /// In the body frame only.
    pub cylinder: Option<Cylinder>,
    /// Bends a grid round its body where the georeference alone cannot.
    pub footprint: Option<Footprint>,
    /// The local frame's origin on the map, and its metres for each map unit.
    origin: [f64; 2],
    scale: [f64; 2],
}

impl<'a> Placement<'a> {
    pub fn new(grid: &'a Grid, frame: Frame, exaggeration: f64) -> Result<Self> {
        Self::on(grid, None, frame, exaggeration)
    }

    pub fn on(grid: &'a Grid, footprint: Option<Footprint>, frame: Frame, exaggeration: f64) -> Result<Self> {
        ensure!((1e-9..=1e9).contains(&exaggeration), "the exaggeration must be between 1e-9 and 1e9");
        let (georef, centre) = (&grid.georef, grid.centre());
        let body = georef.body().filter(|_| frame == Frame::Body && georef.to_lon_lat(centre).is_some());
        let body = footprint.as_ref().map(Footprint::body).or(body);
        ensure!(
            frame != Frame::Body || body.is_some(),
            "the body frame needs a geographic, equirectangular or polar stereographic grid on a stated body, \
             and this one's coordinate system is: {}; use the local, map or grid frame",
            georef.crs()
        );
        let (origin, scale) = match frame {
            Frame::Local => (georef.to_map(centre), georef.metres_per_unit(centre)),
            _ => ([0.0; 2], [1.0; 2]),
        };
        ensure!(scale.iter().all(|scale| scale.is_normal()), "the grid has no size at its centre; use the map frame");
        Ok(Self {
            grid,
            frame,
            exaggeration,
            mirrored: frame != Frame::Grid && georef.transform().is_none_or(|t| t[1] * t[5] < t[2] * t[4]),
            radius: body.map_or(0.0, |body| body.equatorial_radius),
            body: body.cloned().unwrap_or_else(Body::moon),
            cylinder: body.and_then(|_| Cylinder::of(grid)),
            footprint,
            origin,
            scale,
        })
    }

    pub fn centre(&self) -> Vertex {
        let [column, row] = self.grid.centre();
        [column, row, 0.0]
    }

    #[inline]
    pub fn place(&self, vertex @ [column, row, height]: Vertex) -> Vector3<f64> {
        let z = height * self.exaggeration;
        match self.frame {
            Frame::Grid => Vector3::new(column, row, z),
            Frame::Map | Frame::Local => {
                let [x, y] = self.grid.georef.to_map([column, row]);
                Vector3::new((x - self.origin[0]) * self.scale[0], (y - self.origin[1]) * self.scale[1], z)
            }
            Frame::Body => self.above(self.up(vertex), z),
        }
    }

    /// The inverse of [`Self::place`].
    pub fn unplace(&self, [x, y, z]: [f64; 3]) -> Vertex {
        let georef = &self.grid.georef;
        let ([column, row], height) = match self.frame {
            Frame::Grid => ([x, y], z),
            Frame::Map | Frame::Local => {
                (georef.from_map([x / self.scale[0] + self.origin[0], y / self.scale[1] + self.origin[1]]), z)
            }
            Frame::Body => {
                // The normal through a point meets the axis at −e² N sin φ. Each step gains a factor of e².
                let squared = self.body.eccentricity_squared();
                let steps = if squared == 0.0 { 0 } else { 12 };
                let up = (0..steps).fold(Vector3::new(x, y, z).normalize(), |up, _| {
                    Vector3::new(x, y, z + squared * self.body.normal_length(up) * up.z).normalize()
                });
                let [column, mut row] = georef.from_lon_lat(lon_lat_of(up)).unwrap_or([f64::NAN; 2]);
                if let Some(cylinder) = self.cylinder.filter(|_| x == 0.0 && y == 0.0) {
                    row = cylinder.poles[usize::from(row > (cylinder.poles[0] + cylinder.poles[1]) / 2.0)];
                }
                ([column, row], (Vector3::new(x, y, z) - self.above(up, 0.0)).dot(&up))
            }
        };
        [column, row, height / self.exaggeration]
    }

    /// Degrees east and north of a column and row.
    pub fn lon_lat(&self, place: [f64; 2]) -> Option<[f64; 2]> {
        self.grid.georef.to_lon_lat(place).or_else(|| Some(self.footprint.as_ref()?.to_lon_lat(place)))
    }

    /// The body's unit normal under a vertex.
    pub fn up(&self, vertex: Vertex) -> Vector3<f64> {
        let lon_lat = self.lon_lat([vertex[0], vertex[1]]).unwrap_or([f64::NAN; 2]);
        if self.cylinder.is_some_and(|cylinder| cylinder.is_pole(vertex)) {
            return Vector3::z() * lon_lat[1].signum();
        }
        up_at(lon_lat)
    }

    /// The point `height` above the place on the body whose normal is `up`.
    pub fn above(&self, up: Vector3<f64>, height: f64) -> Vector3<f64> {
        self.body.above(up, height)
    }

    /// The frame's units from one column to the next, and from one row to the next.
    pub fn cell_size(&self, [column, row, _]: Vertex) -> [f64; 2] {
        if self.frame == Frame::Body {
            return self.grid.georef.spacing([column, row]);
        }
        [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]].map(|step| (self.place(step) - self.place([0.0; 3])).norm())
    }

    /// Refuses a height that would pass through the body's centre and turn the mesh inside out.
    pub fn check_depth(&self, height: f64) -> Result<()> {
        let floor = -self.radius * (1.0 - self.body.eccentricity_squared().abs());
        ensure!(
            self.frame != Frame::Body || height * self.exaggeration > floor,
            "a height of {height:.0} m, exaggerated {} times, lies past the body's centre",
            self.exaggeration
        );
        Ok(())
    }
}
