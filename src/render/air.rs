//! Earth's air: the colour of the sky, the halo round the Sun, and what is left of light that has passed through.
//!
//! Colours come from single scattering by molecules and haze, with absorption by ozone. Brightness does not: the sky
//! dims a million times from noon to night, so the dome is scaled to a curve that a screen can show.

use std::f64::consts::{FRAC_PI_2, PI};

use rayon::prelude::*;

use super::{Light, Vector};
use crate::dem::up_at;

const GROUND: f64 = 6_371e3;
const TOP: f64 = GROUND + 80e3;
/// What a metre of air takes from red, green and blue: molecules and haze at sea level, and ozone at its densest.
const MOLECULES: Vector = Vector::new(5.8e-6, 13.5e-6, 33.1e-6);
const HAZE: f64 = 8e-6;
/// Ozone's red is raised above its value at 680 nm to cover the orange that it takes, which keeps the twilight blue.
const OZONE: Vector = Vector::new(2.2e-6, 2.0e-6, 0.1e-6);

/// Entries of the dome from straight down to straight up, and from the Sun's azimuth to the opposite one.
const ROWS: usize = 128;
const COLUMNS: usize = 40;
/// The Sun's elevation, and the dome's mean brightness on the screen, through the three twilights to day.
const BRIGHTNESS: [[f64; 2]; 6] = [[-18.0, 0.0], [-12.0, 0.004], [-6.0, 0.035], [0.0, 0.2], [10.0, 0.4], [40.0, 0.46]];
/// With the Sun lower, most light has been scattered more than once; the dome keeps this one's colours as it fades.
const LOWEST_SUN: f64 = -5.0 * PI / 180.0;
/// Airglow, so that the ground stands out against a moonless sky.
const NIGHT: Light = Light::new(0.0009, 0.0013, 0.003);

/// The value of a curve of straight pieces, which is level beyond its ends.
pub(super) fn along(curve: &[[f64; 2]], at: f64) -> f64 {
    let piece =
        |ends: &[[f64; 2]]| (ends[1][1] - ends[0][1]) * ((at - ends[0][0]) / (ends[1][0] - ends[0][0])).clamp(0.0, 1.0);
    curve[0][1] + curve.windows(2).map(piece).sum::<f64>()
}

/// What the air along one line of sight does.
#[derive(Clone, Copy, Default)]
struct Column {
    /// The light that it scatters, before the phase functions.
    molecules: Light,
    haze: Light,
    /// The share of light from beyond that gets through.
    clear: Light,
}

/// Molecules and haze at a point, as shares of their density at sea level, and the extinction of everything there.
fn air_at(point: Vector) -> (f64, f64, Vector) {
    let height = (point.norm() - GROUND).max(0.0);
    let (molecules, haze) = ((-height / 8e3).exp(), (-height / 1.2e3).exp());
    let ozone = (1.0 - (height - 25e3).abs() / 15e3).max(0.0);
    (molecules, haze, MOLECULES * molecules + Vector::repeat(HAZE * haze) + OZONE * ozone)
}

/// The distances along a ray at which it enters and leaves a sphere about the centre, if it is still to leave it.
fn chord(from: Vector, ray: Vector, radius: f64) -> Option<[f64; 2]> {
    let nearest = -from.dot(&ray);
    let half = (radius * radius - from.norm_squared() + nearest * nearest).sqrt();
    (nearest + half > 0.0).then_some([(nearest - half).max(0.0), nearest + half])
}

/// The middles and lengths of the pieces of a ray that are in the air. From inside it, they are shortest near the start.
fn pieces(from: Vector, ray: Vector, count: u8) -> impl Iterator<Item = (Vector, f64)> {
    let [start, top] = chord(from, ray, TOP).unwrap_or_default();
    let length = chord(from, ray, GROUND).map_or(top, |[ground, _]| ground) - start;
    let end = move |piece: u8| length * (f64::from(piece) / f64::from(count)).powi(if start > 0.0 { 1 } else { 2 });
    (0..count).map(move |k| (from + ray * (start + (end(k) + end(k + 1)) / 2.0), end(k + 1) - end(k)))
}

fn sunlight_at(point: Vector, sun: Vector) -> Vector {
    match chord(point, sun, GROUND) {
        Some(_) => Vector::zeros(),
        None => (-pieces(point, sun, 12).map(|(at, length)| air_at(at).2 * length).sum::<Vector>()).map(f64::exp),
    }
}

impl Column {
    fn new(eye: Vector, ray: Vector, sun: Vector) -> Self {
        let (mut by_molecules, mut by_haze, mut clear) = (Vector::zeros(), Vector::zeros(), Vector::repeat(1.0));
        for (point, length) in pieces(eye, ray, 40) {
            let (molecules, haze, extinction) = air_at(point);
            let through_half = (-extinction * length / 2.0).map(f64::exp);
            clear.component_mul_assign(&through_half);
            let light = sunlight_at(point, sun).component_mul(&clear) * length;
            by_molecules += light.component_mul(&MOLECULES) * molecules;
            by_haze += light * HAZE * haze;
            clear.component_mul_assign(&through_half);
        }
        Self { molecules: by_molecules.cast(), haze: by_haze.cast(), clear: clear.cast() }
    }

    /// The light toward the eye, for the cosine of the angle from the Sun. Haze throws most of it forward: the halo.
    fn glow(&self, cosine: f32) -> Light {
        let lobe = |g: f32| {
            let base = 1.0 + g * g - 2.0 * g * cosine;
            (1.0 - g * g) / (base * base.sqrt())
        };
        self.molecules * 0.75 * (1.0 + cosine * cosine) + self.haze * (0.6 * lobe(0.6) + 0.12 * lobe(0.95))
    }

    fn lerp(&self, other: &Self, t: f32) -> Self {
        let [molecules, haze, clear] =
            [(self.molecules, other.molecules), (self.haze, other.haze), (self.clear, other.clear)]
                .map(|(a, b)| a.lerp(&b, t));
        Self { molecules, haze, clear }
    }
}

/// The direction at an elevation, and at an angle round from the Sun's azimuth, which is along x.
fn direction(elevation: f64, around: f64) -> Vector {
    up_at([around, elevation].map(f64::to_degrees))
}

/// The sky from one eye.
pub(super) struct Dome {
    up: Vector,
    /// The Sun, and the level direction toward it.
    sun: Vector,
    sunward: Vector,
    /// The horizon's elevation, near which the rows crowd.
    horizon: f64,
    columns: Vec<Column>,
    gain: f32,
    night: Light,
    /// The colour of sunlight on the ground, and the light that the sky sheds there.
    pub sunlight: Light,
    pub skylight: Light,
}

impl Dome {
    /// For an eye `height` above the sea where the vertical is `up`, exposed for ground from which the Sun is so many
    /// radians high, with a share of its disc `uncovered`.
    pub fn new(height: f64, up: Vector, sun: Vector, sun_from_ground: f64, uncovered: f64) -> Self {
        let (shore, ground_sun) = (Vector::z() * (GROUND + 1.0), direction(sun_from_ground.max(LOWEST_SUN), 0.0));
        // Rays that are spread evenly over the upper hemisphere.
        let ray = |k: u8| direction(((f64::from(k % 12) + 0.5) / 12.0).asin(), PI * (f64::from(k / 12) + 0.5) / 8.0);
        let glow = |k| Column::new(shore, ray(k), ground_sun).glow(ray(k).dot(&ground_sun).min(0.9) as f32);
        let mean = (0..96).map(glow).sum::<Light>() / 96.0;
        // The eye adapts to an eclipse until it is nearly total.
        let wanted = along(&BRIGHTNESS, sun_from_ground.to_degrees()) * (0.04 + 0.96 * uncovered.powf(0.4));
        let gain = wanted as f32 / mean.mean();

        let eye = Vector::z() * (GROUND + height.max(1.0));
        let elevation = sun.dot(&up).clamp(-1.0, 1.0).asin();
        let local_sun = direction(if height < TOP - GROUND { elevation.max(LOWEST_SUN) } else { elevation }, 0.0);
        let horizon = -(GROUND / eye.z).acos();
        let entry = |index: usize| {
            let side = 2.0 * (index / COLUMNS) as f64 / (ROWS - 1) as f64 - 1.0;
            let elevation = horizon + side * side * (FRAC_PI_2.copysign(side) - horizon);
            Column::new(eye, direction(elevation, PI * (index % COLUMNS) as f64 / (COLUMNS - 1) as f64), local_sun)
        };
        let sunlight = sunlight_at(shore, direction(sun_from_ground.max(0.0), 0.0)).map(|clear| clear.sqrt() as f32);
        Self {
            up,
            sun,
            sunward: (sun - up * sun.dot(&up)).try_normalize(1e-12).unwrap_or_default(),
            horizon,
            columns: (0..ROWS * COLUMNS).into_par_iter().map(entry).collect(),
            gain,
            night: NIGHT * (-height.max(0.0) / 50e3).exp() as f32,
            sunlight,
            skylight: mean * gain + NIGHT * 6.0,
        }
    }

    /// The air's own light along a unit ray, and the share of light from beyond that it lets through.
    pub fn look(&self, ray: Vector) -> (Light, Light) {
        let rise = ray.dot(&self.up).clamp(-1.0, 1.0);
        let above = rise.asin() - self.horizon;
        let side = (above / (FRAC_PI_2.copysign(above) - self.horizon)).sqrt().copysign(above);
        let around = (ray.dot(&self.sunward) / (1.0 - rise * rise).sqrt().max(1e-9)).clamp(-1.0, 1.0).acos();
        let [(row, down), (column, right)] =
            [((side + 1.0) / 2.0, ROWS), (around / PI, COLUMNS)].map(|(share, count)| {
                let at = share * (count - 1) as f64;
                let first = (at as usize).min(count - 2);
                (first, (at - first as f64) as f32)
            });
        let across =
            |row: usize| self.columns[row * COLUMNS + column].lerp(&self.columns[row * COLUMNS + column + 1], right);
        let air = across(row).lerp(&across(row + 1), down);
        let glow = air.glow(ray.dot(&self.sun) as f32) * self.gain;
        (glow.map(|light| 1.0 - (-light).exp()) + self.night, air.clear)
    }
}
