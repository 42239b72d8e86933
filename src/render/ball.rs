//! Round bodies in a picture, and the maps of Earth and the Moon that they wear.

use std::f64::consts::PI;
use std::sync::LazyLock;

use nalgebra::Matrix3;
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;

use super::shade::from_srgb;
use super::{Light, Vector};
use crate::Dem;
use crate::dem::{DemFile, blend, lon_lat_of};
use crate::sky::World;

const LUNAR_DEM: &[u8] = include_bytes!("../../datasets/moon.tif");

/// An ellipsoid in the scene.
pub(super) struct Ball {
    pub centre: Vector,
    /// Its own x, y and z axes, as columns.
    pub axes: Matrix3<f64>,
    /// Along those axes.
    pub radii: Vector,
}

impl Ball {
    /// A vector in its own axes, scaled so that the ball is the unit sphere.
    fn shrink(&self, vector: Vector) -> Vector {
        self.axes.tr_mul(&vector).component_div(&self.radii)
    }

    /// Where a ray from outside first meets it, as a unit vector in its own axes.
    pub fn hit(&self, eye: Vector, ray: Vector) -> Option<Vector> {
        let (from, ray) = (self.shrink(eye - self.centre), self.shrink(ray).normalize());
        let ahead = -from.dot(&ray);
        let nearest = from + ray * ahead;
        let depth = 1.0 - nearest.norm_squared();
        (ahead > 0.0 && depth >= 0.0).then(|| nearest - ray * depth.sqrt())
    }

    /// The position of a point that [`Ball::hit`] gave.
    pub fn surface(&self, point: Vector) -> Vector {
        self.centre + self.axes * point.component_mul(&self.radii)
    }

    /// The angle by which a direction from a point passes above its limb.
    pub fn clearance(&self, point: Vector, direction: Vector) -> f64 {
        let inward = self.shrink(self.centre - point);
        inward.angle(&self.shrink(direction)) - (1.0 / inward.norm()).min(1.0).asin()
    }
}

/// A whole world in longitude and latitude, from 180° W and the north pole.
pub(super) struct Map {
    size: [usize; 2],
    /// Red, green and blue, or one grey.
    bands: Vec<Vec<f32>>,
    relief: Option<Dem>,
}

impl Map {
    pub fn of(world: World) -> &'static Self {
        static EARTH: LazyLock<Map> = LazyLock::new(|| Map::decode(World::Earth.map(), 3));
        static MOON: LazyLock<Map> = LazyLock::new(|| Map {
            relief: Some(DemFile::embedded(LUNAR_DEM).and_then(|file| file.read()).expect("the bundled DEM reads")),
            ..Map::decode(World::Moon.map(), 1)
        });
        match world {
            World::Earth => &EARTH,
            World::Moon => &MOON,
        }
    }

    fn decode(jpeg: &[u8], bands: usize) -> Self {
        let mut decoder = JpegDecoder::new(ZCursor::new(jpeg));
        let (pixels, (width, height)) = decoder.decode().ok().zip(decoder.dimensions()).expect("bundled images decode");
        let linear: Vec<f32> = (0..=255).map(|level| from_srgb([level; 3]).x).collect();
        let band =
            |k| pixels.chunks(pixels.len() / (width * height)).map(|pixel| linear[usize::from(pixel[k])]).collect();
        Self { size: [width, height], bands: (0..bands).map(band).collect(), relief: None }
    }

    /// Pixels round the equator.
    pub fn width(&self) -> usize {
        self.size[0]
    }

    /// The colour under a unit vector in the world's own axes.
    pub fn colour(&self, up: Vector) -> Light {
        let place = place_of(up, self.size);
        match &self.bands[..] {
            // The Moon's mosaic has shadows in it toward the poles, so it gives way there to its mean.
            [grey] => {
                let polar = ((up.z.abs() as f32 - 0.78) / 0.18).clamp(0.0, 1.0);
                Light::repeat(1.5 * (blend(grey, self.size, place) * (1.0 - polar) + 0.13 * polar).powf(0.7))
            }
            bands => Light::from_fn(|k, _| blend(&bands[k], self.size, place)),
        }
    }

    /// The ground's normal there, which leans with the slopes of the relief.
    pub fn normal(&self, up: Vector, radius: f64) -> Vector {
        let Some((dem, east)) = self.relief.as_ref().zip(Vector::z().cross(&up).try_normalize(1e-9)) else { return up };
        let (size, step) = ([dem.columns(), dem.rows()], PI / dem.columns() as f64);
        let height = |offset: Vector| f64::from(dem.height_near(place_of(up + offset * step, size)));
        let lean = |axis: Vector| axis * (height(axis) - height(-axis)) / (2.0 * step * radius);
        (up - lean(east) - lean(up.cross(&east))).normalize()
    }
}

fn place_of(up: Vector, [width, height]: [usize; 2]) -> [f64; 2] {
    let [east, north] = lon_lat_of(up);
    [(0.5 + east / 360.0) * width as f64 - 0.5, (0.5 - north / 180.0) * height as f64 - 0.5]
}
