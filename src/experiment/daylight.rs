//! Whether a mesh keeps the grid's shadows through one solar day.

use std::time::Duration;

use rayon::prelude::*;
use serde::Deserialize;

use super::Session;
use super::method::Built;
use super::table::{Row, write_csv};
use crate::dem::{Footprint, ensure_memory};
use crate::error::ensure;
use crate::sky::{Shadows, Site, Sky, Time, World};
use crate::{Dem, Error, Result, plot};

/// The share of the Sun's disc that a sample sees is kept in this many steps.
const FULL: u8 = u8::MAX;

/// The `[day]` over which shadows are compared.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(super) struct DayPlan {
    /// TOML's own date and time, or text.
    start: toml::Value,
    steps: u16,
}

impl Default for DayPlan {
    /// Midsummer at the Moon's south pole.
    fn default() -> Self {
        Self { start: "2026-11-01".into(), steps: 48 }
    }
}

impl DayPlan {
    pub fn times(&self, world: World) -> Result<Vec<Time>> {
        ensure!((1..=10_000).contains(&self.steps), "the day's `steps` must be 1 to 10,000");
        let start =
            self.start.as_str().map_or(self.start.as_datetime().map_or(String::new(), ToString::to_string), Into::into);
        let start: Time = start.parse().map_err(|error| Error::Invalid(format!("the day's `start`: {error}")))?;
        let day = world.day().as_secs();
        (0..self.steps).map(|k| start.after(Duration::from_secs(day * u64::from(k) / u64::from(self.steps)))).collect()
    }
}

/// The light on one dataset's grid, which every trial on it is held against.
pub(super) struct Daylight {
    /// The dataset and side that it is of.
    key: [String; 2],
    footprint: Footprint,
    skies: Vec<(Time, Sky)>,
    /// At each time, the light on each sample.
    light: Vec<Vec<u8>>,
    /// Each sample's mean light through the day.
    fractions: Vec<f32>,
    /// Each sample's area on the ground.
    areas: Vec<f32>,
}

/// What the trials that measure shadows leave for the next.
#[derive(Default)]
pub(super) struct Shade {
    grid: Option<Daylight>,
    /// The last trial's lit fractions, less the grid's.
    changes: Vec<f32>,
    /// Every trial's lit area at each time.
    series: Vec<Row>,
}

fn light_on(dem: &Dem, footprint: &Footprint, sky: &Sky) -> Result<Vec<u8>> {
    let light = Shadows::cast(dem, footprint, sky)?.at_samples(dem);
    Ok(light.into_par_iter().map(|share| (share * f32::from(FULL) + 0.5) as u8).collect())
}

fn add_to(totals: &mut [u32], light: &[u8]) {
    totals.iter_mut().zip(light).for_each(|(total, &light)| *total += u32::from(light));
}

fn fractions(totals: &[u32], times: usize, dem: &Dem) -> Vec<f32> {
    let share = |(&total, height): (&u32, &f32)| match height.is_nan() {
        true => f32::NAN,
        false => total as f32 / (times as f32 * f32::from(FULL)),
    };
    totals.iter().zip(dem.heights()).map(share).collect()
}

impl Daylight {
    fn new(key: [String; 2], dem: &Dem, plan: &DayPlan) -> Result<Self> {
        let footprint = Footprint::of(dem.grid())?;
        let site = Site::on(&footprint, dem.grid().centre(), 0.0)?;
        let skies: Vec<_> = plan.times(site.world())?.into_iter().map(|time| (time, Sky::new(site, time))).collect();
        ensure_memory((dem.heights().len() * (skies.len() + 32)) as u64, "keeping the light through a day")?;
        let light = skies.iter().map(|(_, sky)| light_on(dem, &footprint, sky)).collect::<Result<Vec<_>>>()?;
        let mut totals = vec![0; dem.heights().len()];
        light.iter().for_each(|light| add_to(&mut totals, light));
        let place = |index: usize| [index % dem.columns(), index / dem.columns()].map(|at| at as f64);
        let area = |index| dem.grid().georef.spacing(place(index)).iter().product::<f64>() as f32;
        let areas = (0..totals.len()).into_par_iter().map(area).collect();
        Ok(Self { key, footprint, fractions: fractions(&totals, skies.len(), dem), skies, light, areas })
    }
}

/// Means over the ground that both surfaces cover, by area, as percentages.
struct Ground {
    weights: Vec<f32>,
    total: f64,
}

impl Ground {
    fn new(areas: &[f32], surfaces: [&Dem; 2]) -> Self {
        let is_covered = |index: usize| surfaces.iter().all(|dem| !dem.heights()[index].is_nan());
        let weights: Vec<_> =
            (0..areas.len()).map(|index| if is_covered(index) { areas[index] } else { 0.0 }).collect();
        Self { total: weights.iter().map(|&weight| f64::from(weight)).sum(), weights }
    }

    fn percent(&self, value: impl Fn(usize) -> f32 + Sync) -> f64 {
        const CHUNK: usize = 1 << 14;
        let sum = |(chunk, weights): (usize, &[f32])| -> f64 {
            let covered = weights.iter().zip(chunk * CHUNK..).filter(|(weight, _)| **weight > 0.0);
            covered.map(|(weight, index)| f64::from(weight * value(index))).sum()
        };
        let sums: Vec<f64> = self.weights.par_chunks(CHUNK).enumerate().map(sum).collect();
        100.0 * sums.iter().sum::<f64>() / self.total
    }
}

impl Session<'_> {
    /// Lights the trial's heights at the grid's samples, and compares them with the grid's.
    pub(super) fn measure_shadows(&mut self, dem: &Dem, built: &Built, row: &mut Row) -> Result<()> {
        let key = ["dataset", "side"].map(|column| row.text(column));
        let grid = match self.shade.grid.take().filter(|grid| grid.key == key) {
            Some(grid) => self.shade.grid.insert(grid),
            None => self.shade.grid.insert(Daylight::new(key, dem, &self.experiment.day)?),
        };
        let surface = built.raster()?;
        let (ground, is_grid) = (Ground::new(&grid.areas, [dem, &surface]), row.text("method") == "grid");
        let (mut totals, mut wrong, mut worst) = (vec![0; dem.heights().len()], 0.0, 0f64);
        let share = |light: u8| f32::from(light) / f32::from(FULL);
        for ((time, sky), truth) in grid.skies.iter().zip(&grid.light) {
            let light = if is_grid { truth } else { &light_on(&surface, &grid.footprint, sky)? };
            add_to(&mut totals, light);
            let [own_area, true_area] = [light, truth].map(|light| ground.percent(|index| share(light[index])));
            wrong += ground.percent(|index| share(light[index].abs_diff(truth[index])));
            worst = worst.max((own_area - true_area).abs());
            let mut point = Row::default();
            point.set("dataset", row.text("dataset")).set("label", row.text("label")).set("bound", row.number("bound"));
            point.set("lit_area", own_area).set("grid_lit_area", true_area).set("time", time.to_string());
            self.shade.series.push(point);
        }

        let (own, truth) = (fractions(&totals, grid.skies.len(), &surface), &grid.fractions);
        let changes: Vec<f32> = own.iter().zip(truth).map(|(own, truth)| own - truth).collect();
        let is = |holds: bool| f32::from(u8::from(holds));
        row.set("lit_area", ground.percent(|index| own[index]));
        row.set("dark_area", ground.percent(|index| is(own[index] == 0.0)));
        row.set("lit_area_error", worst).set("light_error", wrong / grid.skies.len() as f64);
        row.set("lit_fraction_rmse", 10.0 * ground.percent(|index| changes[index].powi(2)).sqrt());
        row.set(
            "lit_fraction_error",
            100.0 * f64::from(changes.iter().fold(0f32, |worst, change| worst.max(change.abs()))),
        );
        row.set("dark_error", ground.percent(|index| is((own[index] == 0.0) != (truth[index] == 0.0))));
        let covered = || (0..own.len()).filter(|&index| !changes[index].is_nan());
        let [chosen, best] = [&own, truth].map(|of| covered().max_by(|&a, &b| of[a].total_cmp(&of[b])).unwrap_or(0));
        row.set("best_site_loss", 100.0 * f64::from(truth[best] - truth[chosen]));
        self.shade.changes = changes;
        write_csv(&self.draft.join("lit-area.csv"), &self.shade.series).map(drop)
    }

    /// The grid's lit fractions for the grid itself, and how the last trial changed them for any other.
    pub(super) fn light_map(&self, row: &Row) -> Result<plot::Figure> {
        let measured = self.shade.grid.as_ref().filter(|_| row.number("lit_area").is_some());
        let grid = measured.ok_or_else(|| Error::invalid("the picture `light` needs the measure `shadows`"))?;
        Ok(match row.text("method").as_str() {
            "grid" => plot::light::lit_fractions(grid.footprint.grid(), &grid.fractions),
            _ => plot::light::lit_changes(grid.footprint.grid(), &self.shade.changes, row.number("bound")),
        })
    }
}
