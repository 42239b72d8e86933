//! Impact craters: their size from the impactor, their shape, and a DEM with one in it.
//!
//! ```
//! use lunatin::dem::Footprint;
//! use lunatin::impact::{Impact, Impactor, Scaling, Target};
//!
//! let dem = lunatin::Dem::open("datasets/moon.tif")?;
//! let crater = Scaling::Collins.crater(&Impactor::new(10_000.0, 20_000.0), &Target::BASALT)?;
//! let footprint = Footprint::of(dem.grid())?;
//! let after = Impact::new(&dem, &footprint, footprint.from_lon_lat([18.0, 27.0]), crater)?.to_dem()?;
//! assert_eq!((crater.diameter / 1e3).round(), 142.0);
//! assert!(after.sample(565, 179) < dem.sample(565, 179) - 2000.0);
//! # Ok::<(), lunatin::Error>(())
//! ```

mod animation;
mod crater;
mod scaling;

use std::f64::consts::TAU;

use nalgebra::{Matrix3, Vector3};
use rayon::prelude::*;

pub use animation::Animation;
pub use crater::Crater;
pub use scaling::{Impactor, Scaling, Target};

use crate::dem::{Footprint, ensure_memory, tangent_frame};
use crate::error::ensure;
use crate::{Dem, Result};

/// Points round a circle at which the ground's mean height is taken.
const RING_POINTS: u16 = 720;
/// Samples of a row that are passed over together when they are all out of the crater's reach.
const RUN: usize = 32;

/// A crater at a place on a DEM. Distances are along the ground, so it is round there in any map projection.
#[derive(Clone, Debug)]
pub struct Impact<'a> {
    dem: &'a Dem,
    footprint: &'a Footprint,
    crater: Crater,
    /// East, north and up at the centre.
    frame: Matrix3<f64>,
    radius: f64,
}

impl<'a> Impact<'a> {
    /// Centres a crater on a column and row of a DEM, which `footprint` places on its body.
    ///
    /// # Errors
    /// The place is off the DEM or has no data, or the crater is wider than the body's radius.
    pub fn new(dem: &'a Dem, footprint: &'a Footprint, place: [f64; 2], crater: Crater) -> Result<Self> {
        ensure!(dem.grid() == footprint.grid(), "the footprint is of another grid");
        let on_grid = footprint.contains(place) || dem.grid().is_on_globe(place);
        ensure!(on_grid, "the point of impact is outside the DEM");
        let last = [dem.columns(), dem.rows()].map(|samples| samples as f64 - 1.0);
        let ground = dem.height_near([0, 1].map(|k| place[k].clamp(0.0, last[k])));
        ensure!(!ground.is_nan(), "the DEM has no data at the point of impact");
        let radius = footprint.radius(place);
        let [width, limit] = [crater.diameter, radius].map(|metres| metres / 1e3);
        ensure!(width <= limit, "the crater would be {width:.0} km wide, more than the body's radius of {limit:.0} km");
        Ok(Self { dem, footprint, crater, frame: tangent_frame(footprint.to_lon_lat(place)), radius })
    }

    /// The height that the crater's relief is measured from: the old ground's mean along the rim.
    pub fn level(&self) -> f64 {
        self.level_for(&self.crater)
    }

    /// The DEM with the crater in it. Samples beyond its ejecta, and those with no data, are as they were.
    pub fn to_dem(&self) -> Result<Dem> {
        ensure_memory(size_of_val(self.dem.heights()) as u64, "a second copy of the DEM")?;
        let (mut heights, level) = (self.dem.heights().to_vec(), self.level());
        let (centre, reach) = (self.frame.column(2), self.crater.reach());
        heights.par_chunks_mut(self.dem.columns()).enumerate().for_each(|(row, heights)| {
            let up = |column: usize| Vector3::from(self.footprint.up([column as f64, row as f64]));
            let arc = |a: &Vector3<f64>, b: Vector3<f64>| 2.0 * self.radius * ((a - b).norm() / 2.0).min(1.0).asin();
            for (first, run) in (0..).step_by(RUN).zip(heights.chunks_mut(RUN)) {
                let [start, middle, end] = [0, run.len() / 2, run.len() - 1].map(|offset| up(first + offset));
                if arc(&middle, centre.into()) - arc(&middle, start) - arc(&middle, end) > reach {
                    continue;
                }
                for (column, height) in (first..).zip(run) {
                    let distance = arc(&up(column), centre.into());
                    if distance < reach {
                        *height = struck(&self.crater, level, f64::from(*height), distance) as f32;
                    }
                }
            }
        });
        Dem::on_grid(self.dem.grid().clone(), heights)
    }

    /// The old height at so many metres east and north of the centre, along a great circle; NaN off the data.
    fn ground(&self, [east, north]: [f64; 2]) -> f64 {
        let distance = east.hypot(north).max(1e-9);
        let (sine, cosine) = (distance / self.radius).sin_cos();
        let up = self.frame * Vector3::new(sine * east / distance, sine * north / distance, cosine);
        self.dem.height_near(self.footprint.under(up.into())).into()
    }

    /// Where the whole rim is off the data, the widest smaller circle that is not stands in for it.
    fn level_for(&self, crater: &Crater) -> f64 {
        let mean = |radius: f64| {
            let bearings = (0..RING_POINTS).map(|point| TAU * f64::from(point) / f64::from(RING_POINTS));
            let heights = bearings.map(|bearing| self.ground([radius * bearing.sin(), radius * bearing.cos()]));
            let (sum, count) = heights.filter(|z| !z.is_nan()).fold((0.0, 0.0), |(sum, n), z| (sum + z, n + 1.0));
            (count > 0.0).then(|| sum / count)
        };
        let [low, high] = self.dem.range().map(f64::from);
        (1..64).find_map(|halvings| mean(crater.diameter / 2f64.powi(halvings))).unwrap_or((low + high) / 2.0)
    }
}

/// The new height of ground that was at `old`, at a distance from the centre of a crater on a given level.
fn struck(crater: &Crater, level: f64, old: f64, distance: f64) -> f64 {
    level + (old - level) * crater.survival(distance) + crater.relief(distance)
}
