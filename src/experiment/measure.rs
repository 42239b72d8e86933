//! What is measured of a trial. Counts and height errors always are; a run's `measure` lists the rest.

use std::borrow::Cow;

use rayon::prelude::*;
use serde::Deserialize;

use super::Session;
use super::method::Built;
use super::table::Row;
use super::trial::{Method, Trial};
use crate::contour::{Containment, Contours, Tree, true_extremes};
use crate::export::Frame;
use crate::measure::time_queries;
use crate::render::Scene;
use crate::{Dem, Levels, Result, Tin, compare};

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
pub(super) enum Measure {
    /// The size of the file. Errors are then those of what it decodes to.
    Bytes,
    /// The same, with the times to encode and decode it.
    Decode,
    Slope,
    Query,
    Draw,
    Memory,
    /// The stages of Kim and Park's method against the truth.
    Peaks,
    /// The light through a day against the grid's.
    Shadows,
}

impl Built {
    pub fn mesh(&self) -> Result<Cow<'_, Tin>> {
        match self {
            Self::Mesh(tin) => Ok(Cow::Borrowed(tin)),
            Self::Raster(dem) => Tin::from_grid(dem).map(Cow::Owned),
        }
    }

    pub fn raster(&self) -> Result<Cow<'_, Dem>> {
        match self {
            Self::Mesh(tin) => tin.to_dem().map(Cow::Owned),
            Self::Raster(dem) => Ok(Cow::Borrowed(dem)),
        }
    }
}

impl Session<'_> {
    pub(super) fn measure(&mut self, dem: &Dem, trial: &Trial, built: &Built, row: &mut Row) -> Result<()> {
        let (clock, method) = (self.experiment.clock, trial.settings.method);
        sizes_and_errors(dem, method, built, row)?;
        if matches!(method, Method::Contours | Method::Free | Method::Both)
            && row.number("max_error") > row.number("bound")
        {
            self.record.note(format!("a fault: on {}, {} passes its bound", row.text("dataset"), trial.describe()));
        }
        for measure in &trial.measures {
            match (measure, method) {
                (Measure::Shadows, _) => self.measure_shadows(dem, built, row)?,
                (Measure::Slope, _) => _ = row.set("slope_error", slope_error(dem, &*built.raster()?)),
                (Measure::Query, Method::Grid) => {
                    // Only the grid's time is wanted, so any mesh will do.
                    let any = Tin::from_mesh(dem.grid().clone(), &[], Vec::new())?;
                    clock.repeat(row, "query", || Ok(((), time_queries(dem, &any).grid_query)))?;
                }
                (Measure::Query, _) if let Built::Mesh(tin) = built => {
                    clock.time(row, "index", || Ok(tin.surface()))?;
                    clock.repeat(row, "query", || Ok(((), time_queries(dem, tin).tin_query)))?;
                }
                // Martini's mesh reaches past the grid, so only its heights are kept.
                (Measure::Draw, _) if method != Method::Martini => {
                    let tin = built.mesh()?;
                    let scene = Scene::new(&tin, Some(Frame::Local), 1.0)?.with_range(dem.range());
                    clock.repeat(row, "draw", || Ok(((), scene.time_frame()?)))?;
                }
                (Measure::Memory, Method::Contours | Method::Free | Method::Both) => {
                    self.measure_memory(dem, trial, row)?
                }
                (Measure::Peaks, Method::Contours) if let Some(levels) = trial.settings.levels(dem)? => {
                    self.measure_peaks(dem, trial, levels, &*built.mesh()?, row)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn measure_peaks(&self, dem: &Dem, trial: &Trial, levels: Levels, tin: &Tin, row: &mut Row) -> Result<()> {
        let contours = Contours::trace(dem, levels)?;
        let [exact, tree] = [Containment::Exact, trial.settings.containment].map(|rule| Tree::new(&contours, rule));
        let closed = contours.closed_count();
        row.set("open", contours.len() - closed).set("closed", closed).set("leaves", tree.leaves().len());
        row.set(
            "missed_leaves",
            exact.leaves().iter().filter(|leaf| tree.leaves().binary_search(leaf).is_err()).count(),
        );
        row.set("wrong_parents", (0..contours.len()).filter(|&line| tree.parent(line) != exact.parent(line)).count());
        let is_flat =
            |triangle: &&[u32; 3]| triangle.iter().all(|&vertex| tin.vertex(vertex)[2] == tin.vertex(triangle[0])[2]);
        row.set("flat_share", tin.triangles().iter().filter(is_flat).count() as f64 / tin.triangles().len() as f64);

        let fitted = self.experiment.clock.time(row, "fit", || Ok(trial.settings.fit(dem, &contours, &tree)))?;
        let (truths, mut squares, mut offsets) = (true_extremes(dem, &contours, &exact), 0.0, Vec::new());
        for truth in &truths {
            // A leaf with no extreme is flat at its ring's height.
            let found =
                fitted.binary_search_by_key(&truth.ring, |extreme| extreme.ring).ok().map(|index| fitted[index]);
            squares += (found.map_or(contours.line(truth.ring).height(), |found| found.height) - truth.height).powi(2);
            offsets.extend(
                found.map(|f| (f.column.abs_diff(truth.column) as f64).hypot(f.row.abs_diff(truth.row) as f64)),
            );
        }
        row.set("peak_error", (squares / truths.len() as f64).sqrt() / levels.interval());
        row.set("peak_offset", offsets.iter().sum::<f64>() / offsets.len() as f64);
        Ok(())
    }
}

fn sizes_and_errors(dem: &Dem, method: Method, built: &Built, row: &mut Row) -> Result<()> {
    let samples = dem.heights().iter().filter(|height| !height.is_nan()).count();
    match built {
        Built::Mesh(tin) => {
            let found = compare(dem, tin)?;
            row.set("vertices", found.vertices).set("triangles", found.triangles).set("uncovered", found.uncovered);
            row.set("max_error", found.max_error).set("rmse", found.rmse);
        }
        Built::Raster(raster) => {
            let errors = dem.heights().iter().zip(raster.heights()).map(|(&a, &b)| (f64::from(a) - f64::from(b)).abs());
            let add = |(count, worst, squares): (usize, f64, f64), error: f64| {
                (count + 1, worst.max(error), squares + error * error)
            };
            let (covered, worst, squares) = errors.filter(|error| !error.is_nan()).fold((0, 0.0, 0.0), add);
            row.set("uncovered", samples - covered)
                .set("max_error", worst)
                .set("rmse", (squares / covered as f64).sqrt());
        }
    }
    if method == Method::Grid {
        let cells = (0..dem.rows() - 1).flat_map(|row| dem.whole_cells(row)).filter(|&whole| whole).count();
        row.set("vertices", samples).set("triangles", 2 * cells);
    }
    row.set("samples", samples);
    for (share, column, scale) in [("point_share", "vertices", 1.0), ("bits_per_sample", "bytes", 8.0)] {
        if let Some(value) = row.number(column) {
            row.set(share, scale * value / samples as f64);
        }
    }
    Ok(())
}

/// The root mean square difference in slope, in degrees, from central differences at the true spacing of each row.
fn slope_error(dem: &Dem, other: &Dem) -> f64 {
    let of_row = |y: usize| {
        let [across, down] = dem.grid().georef.spacing([dem.grid().centre()[0], y as f64]).map(|metres| 2.0 * metres);
        let slope = |of: &Dem, x: usize| {
            let east = f64::from(of.sample(x + 1, y) - of.sample(x - 1, y)) / across;
            let south = f64::from(of.sample(x, y + 1) - of.sample(x, y - 1)) / down;
            (east * east + south * south).sqrt()
        };
        let differences = (1..dem.columns() - 1).map(|x| (slope(dem, x), slope(other, x)));
        let angles = differences.map(|(a, b)| ((a - b) / (1.0 + a * b)).atan()).filter(|angle| !angle.is_nan());
        angles.fold([0.0; 2], |[squares, count], angle| [squares + angle * angle, count + 1.0])
    };
    let rows: Vec<[f64; 2]> = (1..dem.rows() - 1).into_par_iter().map(of_row).collect();
    let [squares, count] = [0, 1].map(|k| rows.iter().map(|sums| sums[k]).sum::<f64>());
    (squares / count).sqrt().to_degrees()
}
