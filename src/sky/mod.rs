//! The sky of the Moon and of Earth at any time from 1900 to 2099, and the shadows that its Sun casts.
//!
//! Positions come from the IAU's SOFA series, and need no data files. They are apparent ones, with light time,
//! aberration and parallax, and without refraction.
//!
//! ```
//! use lunatin::sky::{Object, Site, Sky, World};
//!
//! let tranquility_base = Site::new(World::Moon, [23.473, 0.674], 0.0)?;
//! let sun = Sky::new(tranquility_base, "1969-07-20T20:17:40Z".parse()?).see(Object::Sun);
//! assert_eq!(format!("{:.0}° up in the east, at {:.0}°", sun.elevation, sun.azimuth), "11° up in the east, at 89°");
//! # Ok::<(), lunatin::Error>(())
//! ```

mod approximate;
pub(crate) mod disc;
mod object;
mod rotation;
mod shadow;
mod stars;
mod table;
mod time;

use nalgebra::{Matrix3, Vector3};
use sofars::consts::{DAU, DC, DJ00};

pub use object::{Object, World};
pub use shadow::Shadows;
pub use stars::{Star, stars};
pub use table::Table;
pub use time::{MAX_TIMES, Step, Time};

use crate::Result;
use crate::dem::{Footprint, lon_lat_of, tangent_frame, up_at};
use crate::error::ensure;

/// The right ascension and declination of Saturn's pole.
const SATURN_POLE: [f64; 2] = [40.589, 83.537];

/// Where an observer stands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Site {
    world: World,
    lon_lat: [f64; 2],
    /// Metres from the world's centre, in its own frame.
    position: Vector3<f64>,
}

impl Site {
    /// A place by its degrees east and north, and its metres above the datum. At a pole, north is along the meridian
    /// of the given longitude.
    pub fn new(world: World, lon_lat @ [longitude, latitude]: [f64; 2], height: f64) -> Result<Self> {
        ensure!(latitude.abs() <= 90.0, "a latitude is between -90° and 90°, not {latitude}");
        ensure!(longitude.abs() <= 360.0, "a longitude is between -360° and 360°, not {longitude}");
        ensure!((-1e5..=1e8).contains(&height), "a height is between -100 km and 100,000 km, not {height} m");
        Ok(Self { world, lon_lat, position: world.body().above(up_at(lon_lat), height) })
    }

    /// The place at a column and row of a grid.
    pub fn on(footprint: &Footprint, place: [f64; 2], height: f64) -> Result<Self> {
        let [longitude, latitude] = footprint.to_lon_lat(place);
        Self::new(World::of(footprint.body())?, [longitude % 360.0, latitude.clamp(-90.0, 90.0)], height)
    }

    /// The world that it is on.
    pub fn world(&self) -> World {
        self.world
    }
}

/// How an object looks from a site. Angles are degrees.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Sight {
    /// Clockwise from north, 0 to 360.
    pub azimuth: f64,
    /// Of the disc's centre above the level.
    pub elevation: f64,
    /// Across the equator.
    pub angular_diameter: f64,
    /// The share of the disc that is lit, 0 to 1. For the Sun, the share that the other world does not hide.
    pub phase: f64,
    /// At the object, between the Sun and the observer: 0 when it is full.
    pub phase_angle: f64,
    /// Visual magnitude, eclipses aside.
    pub magnitude: f64,
    /// Metres to its centre.
    pub distance: f64,
}

/// Everything in the sky of one site at one time.
///
/// Vectors are in the frame that turns with the site's world: x toward 0° E on the equator, z toward the north pole.
#[derive(Clone, Debug)]
pub struct Sky {
    site: Site,
    time: Time,
    from_celestial: Matrix3<f64>,
    /// Metres from the world's centre to where each of [`Object::ALL`] appears.
    positions: [Vector3<f64>; 10],
}

impl Sky {
    /// Works out where everything is.
    pub fn new(site: Site, time: Time) -> Self {
        let days = time.terrestrial_days();
        let vectors = |state: [[f64; 3]; 2]| state.map(Vector3::from);
        let earth = vectors(sofars::eph::epv00(DJ00, days).expect("a Time is within the series' years").0);
        let from_earth = vectors(sofars::eph::moon98(DJ00, days));
        let planet = |number| vectors(sofars::eph::plan94(DJ00, days, number).expect("planets are 1 to 8").0);
        // Position and velocity about the Sun, in au and days.
        let state = |object| match object {
            Object::Sun => [Vector3::zeros(); 2],
            Object::Earth => earth,
            Object::Moon => [earth[0] + from_earth[0], earth[1] + from_earth[1]],
            Object::Mercury => planet(1),
            Object::Venus => planet(2),
            Object::Mars => planet(4),
            Object::Jupiter => planet(5),
            Object::Saturn => planet(6),
            Object::Uranus => planet(7),
            Object::Neptune => planet(8),
        };
        let (here, from_celestial) = (state(site.world.into()), rotation::from_celestial(site.world, time));
        let positions = Object::ALL.map(|object| {
            let there = state(object);
            let (offset, velocity) = (there[0] - here[0], there[1] - here[1]);
            // Going back along the relative velocity allows for light time and aberration at once.
            from_celestial * (offset - velocity * (offset.norm() / DC)) * DAU
        });
        Self { site, time, from_celestial, positions }
    }

    /// Where it is seen from.
    pub fn site(&self) -> Site {
        self.site
    }

    /// Metres from the world's centre to an object's.
    pub fn position(&self, object: Object) -> [f64; 3] {
        self.positions[object as usize].into()
    }

    /// Metres from the site to an object's centre.
    pub fn toward(&self, object: Object) -> [f64; 3] {
        (self.positions[object as usize] - self.site.position).into()
    }

    /// The longitude and latitude at which the line from the world's centre to an object leaves the surface.
    pub fn sub_point(&self, object: Object) -> [f64; 2] {
        lon_lat_of(self.positions[object as usize])
    }

    /// The columns of the matrix that takes a [`Star`]'s direction into the world's frame.
    pub fn from_celestial(&self) -> [[f64; 3]; 3] {
        self.from_celestial.into()
    }

    /// The other world's own x, y and z axes, which say what face it shows and which way up.
    pub fn other_axes(&self) -> [[f64; 3]; 3] {
        (self.from_celestial * rotation::from_celestial(self.site.world.other(), self.time).transpose()).into()
    }

    /// How an object looks from the site.
    pub fn see(&self, object: Object) -> Sight {
        let toward = Vector3::from(self.toward(object));
        let local = tangent_frame(self.site.lon_lat).tr_mul(&toward);
        let to_sun = self.positions[Object::Sun as usize] - self.positions[object as usize];
        let (distance, phase_angle) = (toward.norm(), to_sun.angle(&-toward));
        let (phase, from_sun) = match object {
            Object::Sun => (self.sunlight(self.site.position, self.site.world.other()), DAU),
            _ => ((1.0 + phase_angle.cos()) / 2.0, to_sun.norm()),
        };
        let pole = self.from_celestial * up_at(SATURN_POLE);
        let ring_tilt = (pole.dot(&to_sun) / from_sun * -pole.dot(&toward) / distance).max(0.0).sqrt();
        Sight {
            azimuth: (local.x.atan2(local.y).to_degrees() + 360.0) % 360.0,
            elevation: lon_lat_of(local)[1],
            angular_diameter: 2.0 * disc::angular_radius(object, distance).to_degrees(),
            phase,
            phase_angle: phase_angle.to_degrees(),
            magnitude: object.absolute_magnitude(phase_angle.to_degrees(), ring_tilt)
                + 5.0 * (distance / DAU * from_sun / DAU).log10(),
            distance,
        }
    }

    /// Whether the other world is near enough to the Sun to hide some of it from somewhere on this one.
    pub(crate) fn may_be_eclipsed(&self) -> bool {
        let [sun, other] = [Object::Sun, self.site.world.other().into()].map(|object| self.positions[object as usize]);
        // The two discs' radii and the parallax come to less than this.
        sun.angle(&other) < 1.7f64.to_radians()
    }

    /// The share of the Sun's disc that a world leaves uncovered, from a point in metres from this world's centre.
    pub(crate) fn sunlight(&self, point: Vector3<f64>, past: World) -> f64 {
        let [sun, screen] = [Object::Sun, past.into()].map(|object| self.positions[object as usize] - point);
        let radii = [disc::angular_radius(Object::Sun, sun.norm()), disc::angular_radius(past.into(), screen.norm())];
        disc::clear_of_disc(radii, sun.angle(&screen))
    }
}
