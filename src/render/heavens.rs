//! The true sky behind the terrain at a given time, and the light that it sheds.

use nalgebra::Matrix3;

use super::air::Dome;
use super::ball::{Ball, Map};
use super::camera::Lens;
use super::points::Points;
use super::{Light, Scene, Sun, Vector};
use crate::Result;
use crate::sky::disc::{angular_radius, clear_of_edge};
use crate::sky::{Object, Sky, World, stars};

const WHITE: Light = Light::new(1.0, 1.0, 1.0);
/// Light that sunlit ground throws into the shadows where there is no air.
const BOUNCE: f32 = 0.014;
/// The night's light from the other world when it is full. Both are far brighter than life, as they seem to the eye.
const EARTHLIGHT: Light = Light::new(0.035, 0.05, 0.08);
const MOONLIGHT: Light = Light::new(0.07, 0.085, 0.12);
/// Sunlight that Earth's air bends into its shadow.
const UMBRA: Light = Light::new(0.11, 0.028, 0.01);
/// How bright the ground beyond the terrain is, so that it is not taken for data.
const SURROUNDINGS: f32 = 0.55;

/// A body whose disc is drawn.
struct Disc {
    object: Object,
    ball: Ball,
    /// From the eye, and the cosine of the angle from there within which a sample can touch it.
    direction: Vector,
    reach: f64,
    /// Its radius in samples, and the direction of the Sun in its own axes.
    radius: f64,
    sun: Vector,
}

pub(super) struct Heavens<'a> {
    lens: &'a Lens,
    sky: Sky,
    /// From the world's frame to the scene's.
    turn: Matrix3<f64>,
    /// The Sun as seen from the place that the camera looks at, and its direction and radius.
    pub sun: Sun,
    to_sun: Vector,
    sun_radius: f64,
    may_be_eclipsed: bool,
    /// The world itself, smooth and as low as the terrain's lowest point.
    ground: Ball,
    /// Nearest first.
    discs: Vec<Disc>,
    points: Points,
    dome: Option<Dome>,
    sunlight: Light,
    ambient: Light,
    /// The other world's direction and light.
    night_light: (Vector, Light),
}

fn tint(object: Object) -> Light {
    match object {
        Object::Mars => Light::new(1.0, 0.55, 0.32),
        Object::Venus | Object::Jupiter => Light::new(1.0, 0.94, 0.82),
        Object::Mercury | Object::Saturn => Light::new(1.0, 0.87, 0.66),
        Object::Uranus | Object::Neptune => Light::new(0.6, 0.85, 1.0),
        Object::Sun | Object::Earth | Object::Moon => WHITE,
    }
}

/// Light as it is seen through air. As for the dome, the range of brightness is narrowed: things low in the sky redden
/// but stay in sight.
fn through((glow, clear): (Light, Light), beyond: Light) -> Light {
    (glow + beyond.component_mul(&clear.map(f32::sqrt))).map(|light| light.min(1.0))
}

impl<'a> Heavens<'a> {
    /// `samples` lie along a pixel's side.
    pub fn new(scene: &Scene, lens: &'a Lens, samples: usize, sky: Sky) -> Result<Self> {
        let (world, turn, seen) = (sky.site().world(), scene.turn.into_inner(), sky.see(Object::Sun));
        let toward = |object| (turn * Vector::from(sky.toward(object))).normalize();
        let (other, to_sun) = (Object::from(world.other()), toward(Object::Sun));

        let body = scene.footprint()?.body();
        let datum = Vector::new(body.equatorial_radius, body.equatorial_radius, body.polar_radius);
        let lowest = f64::from(scene.range[0]) * scene.placement.exaggeration;
        let ground = Ball { centre: Vector::zeros(), axes: turn, radii: datum.add_scalar(lowest - 1.0) };
        // A whole body from afar has every hour of the day on it, so it is not exposed for the one under the camera.
        let is_whole = scene.is_globe() && lens.eye.norm() > 1.1 * datum.x;
        let (elevation, skylight) = if is_whole { (45.0, 0.02) } else { (seen.elevation, 0.5) };
        let dome = (world == World::Earth).then(|| {
            let eye = turn.tr_mul(&lens.eye).component_div(&datum);
            let up = turn * eye.component_div(&datum).normalize();
            Dome::new((eye.norm() - 1.0) * datum.x, up, to_sun, elevation.to_radians(), seen.phase)
        });
        let (sunlight, ambient, night_light) = match &dome {
            Some(dome) => (dome.sunlight, dome.skylight * skylight, MOONLIGHT),
            None => (WHITE, WHITE * BOUNCE * (0.5 + elevation as f32 / 4.0).clamp(0.15, 1.0), EARTHLIGHT),
        };
        let mut heavens = Self {
            lens,
            turn,
            sun: Sun { azimuth: seen.azimuth, elevation: seen.elevation, diameter: seen.angular_diameter },
            to_sun,
            sun_radius: seen.angular_diameter.to_radians() / 2.0,
            may_be_eclipsed: sky.may_be_eclipsed(),
            ground,
            discs: Vec::new(),
            points: Points::default(),
            dome,
            sunlight,
            ambient,
            night_light: (toward(other), night_light * sky.see(other).phase.powi(2) as f32),
            sky,
        };
        heavens.fill(samples as f64);
        Ok(heavens)
    }

    /// Places the stars, and each object as a disc or, if it is a planet under a pixel in radius, as a point.
    fn fill(&mut self, samples: f64) {
        let (lens, world) = (self.lens, self.sky.site().world());
        let mut point = |direction: Vector, magnitude, tint| {
            let sky = self.dome.as_ref().map_or(Light::zeros(), |dome| dome.look(direction).0);
            self.points.add(lens, samples, direction, magnitude, tint, sky);
        };
        let from_celestial = self.turn * Matrix3::from(self.sky.from_celestial());
        stars().iter().for_each(|star| point(from_celestial * Vector::from(star.direction), star.magnitude, WHITE));
        let position = |object| self.turn * Vector::from(self.sky.position(object));
        for object in world.objects() {
            let (centre, is_world) = (position(object), object == world.other().into());
            let (direction, distance) = ((centre - lens.eye).normalize(), (centre - lens.eye).norm());
            let angle = angular_radius(object, distance);
            if angle * lens.focal_length < samples && !is_world && object != Object::Sun {
                point(direction, self.sky.see(object).magnitude, tint(object));
                continue;
            }
            let axes = if is_world { self.turn * Matrix3::from(self.sky.other_axes()) } else { self.turn };
            self.discs.push(Disc {
                object,
                ball: Ball { centre, axes, radii: Vector::repeat(object.radius()) },
                direction,
                reach: (angle + 1.0 / lens.focal_length).cos(),
                radius: angle * lens.focal_length,
                sun: axes.tr_mul(&(position(Object::Sun) - centre)).try_normalize(0.0).unwrap_or_default(),
            });
        }
        self.discs.sort_by(|a, b| a.ball.centre.norm().total_cmp(&b.ball.centre.norm()));
    }

    /// The share of the Sun's disc above the world's own limb from a point, whatever the terrain hides.
    pub fn risen(&self, point: Vector) -> f64 {
        clear_of_edge(self.ground.clearance(point, self.to_sun) / self.sun_radius)
    }

    /// All the light on the ground at a point, given the direct sunlight's brightness there.
    pub fn illuminate(&self, point: Vector, normal: Vector, direct: f64) -> Light {
        let (up, other) = (point.normalize(), self.sky.site().world().other());
        let uncovered = if self.may_be_eclipsed { self.sky.sunlight(self.turn.tr_mul(&point), other) } else { 1.0 };
        let (toward, light) = self.night_light;
        // It casts no shadows, and shows only as the Sun's light goes.
        let showing = (up.dot(&toward) * 20.0).clamp(0.0, 1.0) * (-up.dot(&self.to_sun) * 20.0).clamp(0.0, 1.0);
        self.sunlight * (direct * uncovered) as f32
            + self.ambient * normal.dot(&up).powi(2) as f32
            + light * (showing * normal.dot(&toward).max(0.0).sqrt()) as f32
    }

    /// The light at a sample that sees no terrain. `expose` gives the brightness of ground by its cosine to the Sun.
    /// The world's own ground is smooth, so the samples of a pixel share one light for it in `ground`.
    pub fn backdrop(&self, sample: [usize; 2], ground: &mut Option<Light>, expose: impl Fn(f64) -> f64) -> Light {
        let ray = self.lens.turn.inverse_transform_vector(&self.lens.ray(sample));
        let air = |ray: Vector| self.dome.as_ref().map_or((Light::zeros(), WHITE), |dome| dome.look(ray));
        let Some(up) = self.ground.hit(self.lens.eye, ray) else {
            let ray = ray.normalize();
            let discs = self.discs.iter().rev().filter(|disc| ray.dot(&disc.direction) >= disc.reach);
            return through(air(ray), discs.fold(self.points.at(sample), |behind, disc| self.cover(disc, ray, behind)));
        };
        *ground.get_or_insert_with(|| {
            let (point, normal, (glow, clear)) = (self.ground.surface(up), self.turn * up, air(ray.normalize()));
            let light = self.illuminate(point, normal, expose(normal.dot(&self.to_sun).max(0.0)));
            let light = Map::of(self.sky.site().world()).colour(up).component_mul(&light) * SURROUNDINGS;
            // The terrain is drawn clear, so the haze on the ground beside it is thinned.
            through((glow * (1.0 - clear.mean()), clear), light)
        })
    }

    /// The light of a sample that a disc covers in whole or in part.
    fn cover(&self, disc: &Disc, ray: Vector, behind: Light) -> Light {
        // A small disc takes several rays a sample, or its map would sparkle and the Sun could slip between them.
        let detail = Map::of(self.sky.site().world().other()).width() as f64 / std::f64::consts::TAU;
        let across = (detail / disc.radius).ceil().clamp(1.0, 16.0) as u16;
        let [right, down] =
            [Vector::x(), Vector::y()].map(|axis| self.lens.turn.inverse() * axis / self.lens.focal_length);
        let offset = |step: u16| (f64::from(step) + 0.5) / f64::from(across) - 0.5;
        let light = |k: u16| {
            let ray = ray + right * offset(k % across) + down * offset(k / across);
            disc.ball.hit(self.lens.eye, ray).map_or(behind, |up| self.face(disc, up, -disc.ball.axes.tr_mul(&ray)))
        };
        (0..across * across).map(light).sum::<Light>() / f32::from(across * across)
    }

    /// The light from a point of a disc toward the eye, both in the body's own axes.
    fn face(&self, disc: &Disc, up: Vector, to_eye: Vector) -> Light {
        let (world, day, facing) = (self.sky.site().world(), up.dot(&disc.sun), up.dot(&to_eye).max(0.0));
        let uncovered = || self.sky.sunlight(self.turn.tr_mul(&disc.ball.surface(up)), world) as f32;
        match disc.object {
            Object::Sun => Light::new(40.0, 38.0, 34.0),
            Object::Moon => {
                let map = Map::of(World::Moon);
                // Relief can catch the Sun a little way past the terminator, and no further.
                let lit =
                    map.normal(up, disc.ball.radii.x).dot(&disc.sun).max(0.0) * (1.0 + day * 25.0).clamp(0.0, 1.0);
                // Lommel and Seeliger's law, by which the full Moon is as bright at its limb as in its middle.
                let direct = (2.0 * lit / (lit + facing + 0.02)) as f32;
                let earthshine = EARTHLIGHT * 0.2 * ((1.0 - to_eye.dot(&disc.sun)) / 2.0).powi(2) as f32;
                (UMBRA.lerp(&WHITE, uncovered()) * direct * 1.7 + earthshine).component_mul(&map.colour(up))
            }
            Object::Earth => {
                let air = Light::new(0.05, 0.12, 0.32) / (0.25 + 2.5 * facing as f32);
                (Map::of(World::Earth).colour(up) * 1.9 + air) * day.max(0.0).powf(0.7) as f32 * uncovered()
            }
            planet => tint(planet) * day.max(0.0).sqrt() as f32 * 0.8,
        }
    }
}
