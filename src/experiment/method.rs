//! Building what a trial asks for, and passing it through its file.

use super::measure::Measure;
use super::table::{Row, round_to};
use super::trial::{Amount, Extremes, Method, Settings, Trial};
use super::{Session, packed};
use crate::contour::{Contours, Extreme, Tree, fit_extremes, fit_extremes_globally, true_extremes};
use crate::error::ensure;
use crate::tin::outline::Outline;
use crate::tin::{Mesher, Triangulator};
use crate::{Dem, Error, Levels, Result, Tin, compare};

/// What a method leaves of a DEM. If it has a file, this was decoded from that.
pub(super) enum Built {
    Mesh(Tin),
    Raster(Dem),
}

impl Settings {
    /// The contours of a method that has any.
    pub fn levels(&self, dem: &Dem) -> Result<Option<Levels>> {
        Ok(match (self.interval, self.points) {
            (Some(interval), _) => Some(Levels::every(interval.metres(dem))),
            (_, Some(Amount::Plain(most))) => Some(self.levels_for_points(dem, most)?),
            (_, Some(Amount::Share(share))) => {
                let samples = dem.heights().iter().filter(|height| !height.is_nan()).count();
                Some(self.levels_for_points(dem, share * samples as f64)?)
            }
            _ => (self.method == Method::Contours).then(|| Levels::about(Levels::USUAL_COUNT, dem)),
        })
    }

    /// An interval of three digits whose mesh has at most `most` vertices, while the next smaller one's has more.
    fn levels_for_points(&self, dem: &Dem, most: f64) -> Result<Levels> {
        let corners = Outline::of(dem).corners().len();
        let fits = |interval| {
            let contours = Contours::trace(dem, Levels::every(interval))?;
            let room = most - (contours.point_count() + corners) as f64;
            let extremes = || self.fit(dem, &contours, &Tree::new(&contours, self.containment)).len();
            Ok::<_, Error>(room >= contours.closed_count() as f64 || room >= 0.0 && room >= extremes() as f64)
        };
        let mut high = round_to(3, 1.01 * dem.range().map(f32::abs).iter().sum::<f32>().max(1.0) as f64);
        ensure!(fits(high)?, "no interval gives as few as {most} points");
        let mut low = round_to(3, high / 2.0);
        while fits(low)? {
            (high, low) = (low, round_to(3, low / 2.0));
        }
        loop {
            match round_to(3, (low + high) / 2.0) {
                middle if middle == low || middle == high => return Ok(Levels::every(high)),
                middle if fits(middle)? => high = middle,
                middle => low = middle,
            }
        }
    }

    pub fn fit(&self, dem: &Dem, contours: &Contours, tree: &Tree) -> Vec<Extreme> {
        match self.extremes {
            Extremes::None => Vec::new(),
            Extremes::Spline => fit_extremes(dem, contours, tree),
            Extremes::Global => fit_extremes_globally(dem, contours, tree),
            Extremes::True => true_extremes(dem, contours, tree),
        }
    }

    /// The mesh of `contours`, `free` or `both`.
    pub fn mesh(&self, dem: &Dem, levels: Option<Levels>) -> Result<Tin> {
        let Some(max_error) = self.max_error else {
            let contours = Contours::trace(dem, levels.ok_or_else(|| Error::invalid("this method builds no TIN"))?)?;
            let extremes = self.fit(dem, &contours, &Tree::new(&contours, self.containment));
            return Triangulator::default().triangulate(dem, &contours, &extremes);
        };
        let mesher = Mesher::within(max_error.metres(dem)).effort(self.effort).minimize(self.minimize);
        let mesher = if self.heights_on_dem { mesher.heights_on_dem() } else { mesher };
        levels.into_iter().fold(mesher, Mesher::keep_contours).mesh(dem)
    }
}

impl Session<'_> {
    /// Builds, encodes and decodes, and records the counts, the size and the times.
    pub(super) fn build(&mut self, dem: &Dem, trial: &Trial, row: &mut Row) -> Result<Built> {
        let (settings, clock) = (&trial.settings, self.experiment.clock);
        let (levels, range) = (settings.levels(dem)?, f64::from(dem.range()[1]) - f64::from(dem.range()[0]));
        let interval = levels.map(|levels| levels.interval());
        if let Some(interval) = interval {
            row.set("interval", interval).set("levels", range / interval);
        }
        let bound = settings.max_error.map(|amount| amount.metres(dem)).or(interval);
        if let Some(bound) = bound {
            row.set("bound", bound).set("bound_percent", 100.0 * bound / range);
        }
        match (settings.method, &mut self.peers, bound) {
            (Method::Grid, ..) => {
                let quantum = packed::own_quantum(dem);
                let unpack = |bytes: &[u8]| packed::unpack(bytes, dem.grid());
                let stored = self.through_file(trial, row, || packed::pack(dem, quantum), unpack)?;
                Ok(Built::Raster(stored.unwrap_or_else(|| dem.clone())))
            }
            (Method::Subsampled, ..) => self.subsample(dem, trial, row).map(Built::Mesh),
            (method, Some(peers), Some(bound)) if method.is_peer() => peers.run(dem, trial, bound, clock, row),
            _ => {
                let tin = clock.time(row, "build", || settings.mesh(dem, levels))?;
                let stored = self.through_file(trial, row, || tin.to_ltin(), Tin::from_ltin)?;
                if trial.wants(Measure::Decode) {
                    let bytes = tin.to_ltin()?;
                    clock.time(row, "to_grid", || Tin::from_ltin(&bytes)?.to_dem())?;
                }
                Ok(Built::Mesh(stored.unwrap_or(tin)))
            }
        }
    }

    /// Encodes and decodes, if the trial measures either.
    fn through_file<T>(
        &self,
        trial: &Trial,
        row: &mut Row,
        encode: impl Fn() -> Result<Vec<u8>>,
        decode: impl Fn(&[u8]) -> Result<T>,
    ) -> Result<Option<T>> {
        let (clock, is_timed) = (self.experiment.clock, trial.wants(Measure::Decode));
        if !is_timed && !trial.wants(Measure::Bytes) {
            return Ok(None);
        }
        let bytes = if is_timed { clock.time(row, "encode", encode) } else { encode() }?;
        row.set("bytes", bytes.len());
        if is_timed { clock.time(row, "decode", || decode(&bytes)) } else { decode(&bytes) }.map(Some)
    }

    /// The mesh of every `step`-th sample and the last. Its file rounds heights to a step of the mesh's own RMSE, which
    /// adds about 4% to that: keeping them exact would make it a straw man.
    fn subsample(&self, dem: &Dem, trial: &Trial, row: &mut Row) -> Result<Tin> {
        let kept = |count: usize| (0..count - 1).step_by(trial.settings.step.unwrap_or(1)).chain([count - 1]).collect();
        let [columns, rows]: [Vec<usize>; 2] = [kept(dem.columns()), kept(dem.rows())];
        let spread = |coarse: &Dem| {
            let tin = Tin::from_grid(coarse)?;
            let place = |[x, y, z]: [f64; 3]| [columns[x as usize] as f64, rows[y as usize] as f64, z];
            Tin::from_mesh(dem.grid().clone(), &tin.vertices().map(place).collect::<Vec<_>>(), tin.triangles().to_vec())
        };
        let pick = || Dem::from_fn(columns.len(), rows.len(), |x, y| dem.sample(columns[x], rows[y]));
        let (exact, coarse) = self.experiment.clock.time(row, "build", || pick().and_then(|c| Ok((spread(&c)?, c))))?;
        let quantum = match round_to(2, compare(dem, &exact)?.rmse) as f32 {
            // Finer steps than this would not fit in the file's integers.
            rmse if dem.range().iter().all(|end| end.abs() < 1e6 * rmse) => rmse.max(packed::own_quantum(dem)),
            _ => packed::own_quantum(dem),
        };
        let unpack = |bytes: &[u8]| spread(&packed::unpack(bytes, coarse.grid())?);
        Ok(self.through_file(trial, row, || packed::pack(&coarse, quantum), unpack)?.unwrap_or(exact))
    }
}
