//! The Sun's light on terrain: cast shadows on a round body, with the penumbra of the Sun's disc.
//!
//! A ray of sunlight stays in a plane through the Sun and the body's centre. The terrain is resampled along the
//! great circles that those planes cut, and each profile is walked away from the Sun in true Cartesian coordinates,
//! which is all that curvature needs. A point's horizon is its neighbour on the convex hull of the profile so far, so
//! the cost is the same for each sample however long the shadows are.

use std::f64::consts::{PI, TAU};

use nalgebra::{Matrix3, Vector3};
use rayon::prelude::*;

use super::approximate::along;
use super::{Object, Sky, World, disc};
use crate::dem::{Footprint, blend, ensure_memory, lon_lat_of, tangent_frame};
use crate::error::ensure;
use crate::{Dem, Result};

/// Radians for which level ground continues the terrain toward the Sun: past the horizon of any mountain.
const LEVEL_REACH: f64 = 0.25;
/// Each of that ground's points is this much further out than the last, which puts its horizon right to 0.01°.
const LEVEL_GROWTH: f64 = 1.15;
/// The most profile points for each sample. A long thin grid would otherwise need its length squared.
const MOST_POINTS_A_SAMPLE: f64 = 16.0;

/// How much of the Sun each place on a terrain sees at one time.
///
/// Only the DEM's own terrain casts shadows. Toward the Sun, the ground beyond its edge is taken to be level with it.
///
/// ```
/// use lunatin::dem::Footprint;
/// use lunatin::sky::{Shadows, Site, Sky, World};
///
/// let dem = lunatin::Dem::open("datasets/moon.tif")?;
/// let footprint = Footprint::of(dem.grid())?;
/// let first_quarter = Sky::new(Site::new(World::Moon, [0.0, 0.0], 0.0)?, "2026-03-25T19:00Z".parse()?);
/// let shadows = Shadows::cast(&dem, &footprint, &first_quarter)?;
/// assert_eq!(shadows.light(footprint.from_lon_lat([59.0, 17.0])), 1.0); // Mare Crisium
/// assert_eq!(shadows.light(footprint.from_lon_lat([-20.0, 9.6])), 0.0); // Copernicus
/// # Ok::<(), lunatin::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Shadows<'a> {
    footprint: &'a Footprint,
    fan: Fan,
    /// At each point of the fan, how many of its own radii the Sun's centre is above the horizon; NaN off the data.
    clearance: Vec<f32>,
    /// The sky, if the other world is near enough to the Sun to eclipse it somewhere.
    eclipse: Option<&'a Sky>,
}

impl<'a> Shadows<'a> {
    /// Finds the horizon toward the Sun from everywhere on a DEM, which `footprint` places on the sky's world.
    pub fn cast(dem: &Dem, footprint: &'a Footprint, sky: &'a Sky) -> Result<Self> {
        ensure!(dem.grid() == footprint.grid(), "the footprint is of another grid");
        ensure!(World::of(footprint.body())? == sky.site.world, "the sky is of another world than the terrain's");
        let sun = Vector3::from(sky.toward(Object::Sun));
        let (fan, sun_radius) = (Fan::over(footprint, sun), disc::angular_radius(Object::Sun, sun.norm()));
        ensure_memory(4 * (fan.size[0] * fan.size[1]) as u64, "casting shadows")?;

        let radius = footprint.radius(dem.grid().centre());
        let turn = |angle: f64| [angle.cos(), angle.sin()];
        let outward: Vec<_> = (0..fan.size[0]).map(|point| turn(fan.angle(0, point))).collect();
        let level = std::iter::successors(Some(fan.step[0]), |angle| Some(angle * LEVEL_GROWTH));
        let level: Vec<_> = level.take_while(|&angle| angle < LEVEL_REACH).map(turn).collect();
        let mut clearance = vec![f32::NAN; fan.size[0] * fan.size[1]];
        clearance.par_chunks_mut(fan.size[0]).enumerate().for_each_init(Vec::new, |hull, (line, clearance)| {
            let [cos, sin] = turn(fan.angle(1, line));
            let (sunward, aside) = (fan.axes.column(2), fan.axes * Vector3::new(cos, sin, 0.0));
            let place =
                |point: usize| footprint.under((sunward * outward[point][0] + aside * outward[point][1]).into());
            hull.clear();
            along(0..fan.size[0], place, |point, place| {
                let height = dem.height_near(place);
                if !height.is_nan() {
                    let [x, y] = outward[point].map(|part| part * (radius + f64::from(height)));
                    if hull.is_empty() {
                        hull.extend(level.iter().rev().map(|[cos, sin]| [x * cos + y * sin, y * cos - x * sin]));
                    }
                    clearance[point] = (sun_above_horizon(hull, [x, y]) / sun_radius) as f32;
                }
            });
        });
        Ok(Self { footprint, fan, clearance, eclipse: sky.may_be_eclipsed().then_some(sky) })
    }

    /// The share of the Sun's disc that the ground sees at a column and row, from 0 to 1; NaN away from the data.
    pub fn light(&self, place: [f64; 2]) -> f32 {
        self.light_at(place, self.fan.locate(self.footprint.up(place).into()))
    }

    /// [`Shadows::light`] at every sample of the DEM, row by row; NaN where it has no data.
    pub fn at_samples(&self, dem: &Dem) -> Vec<f32> {
        let mut light = dem.heights().to_vec();
        light.par_chunks_mut(dem.columns()).enumerate().for_each(|(row, light)| {
            let place = |column: usize| [column as f64, row as f64];
            let in_fan = |column| self.fan.locate(self.footprint.up(place(column)).into());
            along(0..light.len(), in_fan, |column, in_fan| {
                if !light[column].is_nan() {
                    light[column] = self.light_at(place(column), in_fan);
                }
            });
        });
        light
    }

    #[inline]
    fn light_at(&self, place: [f64; 2], in_fan: [f64; 2]) -> f32 {
        let mut clearance = blend(&self.clearance, self.fan.size, in_fan);
        if clearance.is_nan() {
            // A sliver of data can lie between two profiles.
            let ring = [[-1.0, 0.0], [0.0, -1.0], [0.0, 1.0], [1.0, 0.0]].into_iter();
            let ring = ring.map(|[x, y]| blend(&self.clearance, self.fan.size, [in_fan[0] + x, in_fan[1] + y]));
            clearance = ring.fold(f32::NAN, f32::max);
        }
        let uneclipsed = self.eclipse.map_or(1.0, |sky| {
            let ground = Vector3::from(self.footprint.up(place)) * self.footprint.body().equatorial_radius;
            sky.sunlight(ground, sky.site.world.other())
        });
        (disc::clear_of_edge(clearance.into()) * uneclipsed) as f32
    }
}

/// Adds a point to the hull of a profile, in which the Sun is toward +x. Returns the sine of the angle from the
/// point's horizon up to the Sun.
#[inline]
fn sun_above_horizon(hull: &mut Vec<[f64; 2]>, point @ [x, y]: [f64; 2]) -> f64 {
    while let [.., far, near] = hull[..]
        && (near[0] - x) * (far[1] - y) >= (near[1] - y) * (far[0] - x)
    {
        hull.pop();
    }
    let [across, up] = hull.last().map_or([y, -x], |horizon| [horizon[0] - x, horizon[1] - y]);
    hull.push(point);
    -up / (across * across + up * up).sqrt()
}

/// Great circles that fan out from the point under the Sun and cover a grid. The first coordinate is the angle from
/// that point, and the second the angle around it.
#[derive(Clone, Debug)]
struct Fan {
    /// Columns: toward the grid's centre, across that, and toward the Sun.
    axes: Matrix3<f64>,
    first: [f64; 2],
    step: [f64; 2],
    size: [usize; 2],
}

impl Fan {
    fn over(footprint: &Footprint, sun: Vector3<f64>) -> Self {
        const PROBES: u16 = 128;
        let (grid, frame) = (footprint.grid(), tangent_frame(lon_lat_of(sun)));
        let bearing = lon_lat_of(frame.tr_mul(&Vector3::from(footprint.up(grid.centre()))))[0];
        let axes = frame * nalgebra::Rotation3::from_axis_angle(&Vector3::z_axis(), bearing.to_radians());
        let mut fan = Self { axes, first: [0.0; 2], step: [1.0; 2], size: [0; 2] };

        // The angles take their extremes on the outline, unless the grid holds a point where the circles meet.
        let (mut low, mut high) = ([f64::INFINITY; 2], [f64::NEG_INFINITY; 2]);
        let shares = (0..=PROBES).map(|probe| f64::from(probe) / f64::from(PROBES));
        for [u, v] in shares.flat_map(|t| [[t, 0.0], [t, 1.0], [0.0, t], [1.0, t]]) {
            let angles = fan.locate(footprint.up([u * grid.columns as f64 - 0.5, v * grid.rows as f64 - 0.5]).into());
            (low, high) = ([0, 1].map(|k| low[k].min(angles[k])), [0, 1].map(|k| high[k].max(angles[k])));
        }
        let holds = |up: Vector3<f64>| grid.is_global() || footprint.contains(footprint.under(up.into()));
        let (noon, midnight) = (holds(sun), holds(-sun));
        let is_round = noon || midnight || high[1] - low[1] > PI / 2.0;
        // An extreme can lie between two probes.
        let slack = [0, 1].map(|k| (high[k] - low[k]) / f64::from(PROBES));
        (low, high) = ([0, 1].map(|k| low[k] - slack[k]), [0, 1].map(|k| high[k] + slack[k]));
        (low[0], high[0]) = (if noon { 0.0 } else { low[0] }, if midnight { PI } else { high[0] });
        if is_round {
            (low[1], high[1]) = (-PI, PI);
        }

        let widest = (PI / 2.0).clamp(low[0], high[0]).sin();
        let lengths = [high[0] - low[0], (high[1] - low[1]).min(TAU) * widest];
        let [across, down] = grid.georef.spacing(grid.centre());
        let most = MOST_POINTS_A_SAMPLE * (grid.columns * grid.rows).max(1 << 18) as f64;
        let pitch = (across * down).sqrt() / footprint.radius(grid.centre());
        let pitch = pitch.max((lengths[0] * lengths[1] / most).sqrt());
        fan.size = lengths.map(|length| (length / pitch).ceil().max(1.0) as usize + 1);
        fan.step = [0, 1].map(|k| (high[k] - low[k]).max(1e-12) / (fan.size[k] - 1) as f64);
        Self { first: low, ..fan }
    }

    fn angle(&self, axis: usize, index: usize) -> f64 {
        self.first[axis] + self.step[axis] * index as f64
    }

    /// The point and the line, not whole, that a vertical falls on.
    fn locate(&self, up: Vector3<f64>) -> [f64; 2] {
        let local = self.axes.tr_mul(&up);
        let angles = [local.xy().norm().atan2(local.z), local.y.atan2(local.x)];
        [0, 1].map(|k| (angles[k] - self.first[k]) / self.step[k])
    }
}
