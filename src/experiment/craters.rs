//! A synthetic field of modelled craters, whose pits and central peaks are known exactly.

use serde::Deserialize;

use super::table::Row;
use crate::dem::{Crs, Footprint, Georef, Grid, ensure_memory};
use crate::error::ensure;
use crate::impact::{Crater, Impact, Target};
use crate::{Dem, Result, Tin};

/// Samples across the smallest crater.
const SAMPLES_ACROSS: f64 = 32.0;
/// Widths of the largest crater from one centre to the next, at which no ejecta reach another's rim.
const PITCH: f64 = 3.0;
/// The plain's height, which is on no round level.
const PLAIN: f64 = -1717.0;
/// The share of a crater's width from its centre within which the mesh's pit or peak is looked for.
const SEARCH: f64 = 0.1;

/// The diameters, in metres, of craters in rows on a lunar plain.
#[derive(Clone, Debug, Default, Deserialize)]
pub(super) struct CraterField(Vec<f64>);

struct Layout {
    side: usize,
    spacing: f64,
    /// Each crater, with the column and row of its centre.
    craters: Vec<(Crater, [f64; 2])>,
}

impl CraterField {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn check(&self) -> Result<()> {
        self.layout().map(drop)
    }

    fn layout(&self) -> Result<Layout> {
        let [least, most] = [f64::min, f64::max].map(|pick| self.0.iter().copied().reduce(pick).unwrap_or(f64::NAN));
        let fits = self.0.len() <= 100 && least >= 1.0 && most <= 2e5 && most <= 10.0 * least;
        ensure!(fits, "`craters` takes up to 100 diameters from 1 to 200,000 m, within a factor of 10 of each other");
        let (spacing, across) = (least / SAMPLES_ACROSS, (self.0.len() as f64).sqrt().ceil() as usize);
        let pitch = (PITCH * most / spacing).ceil() + 2.0;
        let place = |(index, &diameter): (usize, &f64)| {
            // Centres fall between samples, each in its own way.
            let nudge = [0.754_877_666, 0.569_840_291].map(|step: f64| (step * (index + 1) as f64).fract());
            let cell = [index % across, index / across];
            Ok((
                Crater::new(diameter, Target::BASALT.gravity)?,
                [0, 1].map(|k| (cell[k] as f64 + 0.5) * pitch + nudge[k]),
            ))
        };
        let craters = self.0.iter().enumerate().map(place).collect::<Result<_>>()?;
        Ok(Layout { side: across * pitch as usize, spacing, craters })
    }

    pub fn to_dem(&self) -> Result<Dem> {
        let Layout { side, spacing, craters } = self.layout()?;
        ensure_memory(8 * (side * side) as u64, "the field of craters")?;
        let georef = Georef::new([0.0, spacing, 0.0, 0.0, 0.0, -spacing], Crs::default())?;
        let plain = Dem::on_grid(Grid { columns: side, rows: side, georef }, vec![PLAIN as f32; side * side])?;
        let footprint = Footprint::centred(plain.grid(), [0.0; 2])?;
        craters
            .into_iter()
            .try_fold(plain, |dem, (crater, place)| Impact::new(&dem, &footprint, place, crater)?.to_dem())
    }

    /// Holds the mesh's lowest point in each bowl, or its highest on each central peak, against the model's formula.
    pub fn measure(&self, tin: &Tin, row: &mut Row) -> Result<()> {
        let Layout { side, spacing, craters } = self.layout()?;
        ensure!(tin.grid().columns == side && tin.grid().rows == side, "a field of craters is measured whole");
        let (surface, mut errors) = (tin.surface(), Vec::new());
        for (crater, [column, row]) in craters {
            let sign = if crater.peak_height > 0.0 { 1.0 } else { -1.0 };
            let near =
                tin.vertices().filter(|[x, y, _]| (x - column).hypot(y - row) * spacing <= SEARCH * crater.diameter);
            let heights = near.map(|[.., z]| z).chain(surface.height(column, row));
            errors.push(heights.map(|z| sign * (z - PLAIN - crater.relief(0.0))).fold(f64::NEG_INFINITY, f64::max));
        }
        let (bound, count) = (row.number("bound").unwrap_or(f64::NAN), errors.len() as f64);
        row.set("crater_error", (errors.iter().map(|error| error * error).sum::<f64>() / count).sqrt() / bound);
        row.set("crater_bias", errors.iter().sum::<f64>() / count / bound);
        Ok(())
    }
}
