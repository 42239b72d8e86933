//! Where a picture is taken from.

use nalgebra::{Matrix3, Rotation3};

use super::{Scene, Vector};
use crate::dem::up_at;
use crate::error::ensure;
use crate::{Error, Result};

/// How much of the picture a framed terrain may fill.
const FILL: f64 = 0.96;
/// Places along each side of the grid that are kept in the picture.
const FRAMED_PLACES: u16 = 48;

/// A pinhole camera. It looks at a point `height` above the ground at `place`, from `distance` away; at a distance of
/// zero it stands there. Angles are degrees, and lengths metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// A column and row. By default the grid's centre, or 0° E on the equator of a whole body.
    pub place: Option<[f64; 2]>,
    /// Above the ground.
    pub height: f64,
    /// By default the camera moves back and sideways until the whole terrain just fits.
    pub distance: Option<f64>,
    /// The direction that it faces, clockwise from north.
    pub azimuth: f64,
    /// How far it looks down. By default 35°, straight down on a whole body, and level at a distance of zero.
    pub tilt: Option<f64>,
    /// The angle from the picture's top to its bottom.
    pub field_of_view: f64,
}

impl Default for Camera {
    fn default() -> Self {
        Self { place: None, height: 0.0, distance: None, azimuth: 0.0, tilt: None, field_of_view: 30.0 }
    }
}

/// The unit vector of an azimuth and an elevation, as east, north and up.
pub(super) fn toward(azimuth: f64, elevation: f64) -> Vector {
    up_at([azimuth, elevation]).yxz()
}

/// A camera fixed in a scene. Its own axes are right, down and forward; sample centres are at whole x and y.
pub(super) struct Lens {
    pub eye: Vector,
    /// From the scene's axes to the camera's.
    pub turn: Rotation3<f64>,
    /// From east, north and up at the place looked at, to the scene's axes.
    pub compass: Rotation3<f64>,
    /// In samples.
    pub size: [usize; 2],
    pub focal_length: f64,
}

impl Camera {
    pub(super) fn check(&self) -> Result<()> {
        let Self { height, distance, azimuth, tilt, field_of_view, .. } = *self;
        ensure!(azimuth.is_finite(), "the camera's azimuth must be a finite number of degrees");
        ensure!(tilt.is_none_or(|tilt| tilt.abs() <= 90.0), "the camera's tilt must be from −90° to 90°");
        ensure!((0.01..=150.0).contains(&field_of_view), "the field of view must be from 0.01° to 150°");
        let lengths = [height, distance.unwrap_or(0.0)];
        ensure!(
            lengths.iter().all(|metres| (0.0..=1e12).contains(metres)),
            "the camera's height and distance must be 0 to 1e12 m"
        );
        ensure!(distance != Some(0.0) || height > 0.0, "a camera at a distance of 0 needs a height above the ground");
        Ok(())
    }

    pub(super) fn place_in(&self, scene: &Scene) -> Result<[f64; 2]> {
        let (grid, is_globe) = (scene.placement.grid, scene.is_globe());
        let place = self.place.or(grid.georef.from_lon_lat([0.0; 2]).filter(|_| is_globe)).unwrap_or(grid.centre());
        let inside = |axis: usize, samples: usize| (-0.5..=samples as f64 - 0.5).contains(&place[axis]);
        ensure!(
            is_globe && grid.is_on_globe(place) || inside(0, grid.columns) && inside(1, grid.rows),
            "the place to look at is outside the grid"
        );
        Ok(place)
    }

    pub(super) fn lens(&self, scene: &Scene, size: [usize; 2]) -> Result<Lens> {
        let place = self.place_in(scene)?;
        let usual_tilt = match self.distance {
            Some(0.0) => 0.0,
            _ if scene.is_globe() => 90.0,
            _ => 35.0,
        };
        let compass = scene.compass(place);
        let forward = compass * toward(self.azimuth, -self.tilt.unwrap_or(usual_tilt));
        let right = compass * toward(self.azimuth + 90.0, 0.0);
        let turn = Rotation3::from_matrix_unchecked(Matrix3::from_columns(&[right, forward.cross(&right), forward]));
        let focal_length = size[1] as f64 / 2.0 / (self.field_of_view / 2.0).to_radians().tan();
        let eye = match self.distance {
            Some(distance) => {
                let ground = scene.ground(place).ok_or_else(|| Error::invalid("the place to look at has no data"))?;
                ground + compass * Vector::z() * self.height - forward * distance
            }
            None => turn * framing(scene, turn.inverse(), size.map(|side| FILL * side as f64 / 2.0 / focal_length)),
        };
        Ok(Lens { eye, turn: turn.inverse(), compass, size, focal_length })
    }
}

/// The nearest eye, in the camera's axes, that has the grid's whole range of heights within `slopes` of its axis.
fn framing(scene: &Scene, turn: Rotation3<f64>, slopes: [f64; 2]) -> Vector {
    let last = [scene.placement.grid.columns, scene.placement.grid.rows].map(|samples| samples as f64 - 1.0);
    let shares = (0..=FRAMED_PLACES).map(|step| f64::from(step) / f64::from(FRAMED_PLACES));
    let places = shares.clone().flat_map(|u| shares.clone().map(move |v| [u * last[0], v * last[1]]));
    let points: Vec<Vector> =
        places.flat_map(|[x, y]| scene.range.map(|z| turn * scene.position([x, y, z.into()]))).collect();
    // Slide the two sides of the view inward until each touches a point; the eye is where they meet.
    let [[x, depth_for_x], [y, depth_for_y]] = [0, 1].map(|axis| {
        let touch = |side: f64| points.iter().map(|p| side * p[axis] - slopes[axis] * p.z).fold(f64::MIN, f64::max);
        [(touch(1.0) - touch(-1.0)) / 2.0, -(touch(1.0) + touch(-1.0)) / 2.0 / slopes[axis]]
    });
    Vector::new(x, y, depth_for_x.min(depth_for_y))
}

impl Lens {
    /// A position in the camera's axes, from its eye.
    #[inline]
    pub fn see(&self, position: Vector) -> Vector {
        self.turn * (position - self.eye)
    }

    /// Where a point in front of the eye, in the camera's axes, falls among the samples.
    #[inline]
    pub fn project(&self, seen: Vector) -> [f64; 2] {
        let scale = self.focal_length / seen.z;
        [0, 1].map(|axis| seen[axis] * scale + (self.size[axis] as f64 - 1.0) / 2.0)
    }

    /// The direction through a sample, in the camera's axes, one focal length deep.
    #[inline]
    pub fn ray(&self, sample: [usize; 2]) -> Vector {
        let [x, y] = [0, 1].map(|axis| sample[axis] as f64 - (self.size[axis] as f64 - 1.0) / 2.0);
        Vector::new(x, y, self.focal_length)
    }
}
