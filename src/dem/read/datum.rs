//! From a file's scaled values to metres above the datum: units, and radius against height.

use rayon::prelude::*;

use super::sample::Meaning;
use crate::dem::{Body, Grid};

/// Values in this range of a body's radius are radii. It is wide for the sake of irregular bodies such as Vesta.
const RADII: std::ops::Range<f64> = 0.6..1.6;

/// `height = stored × scale + offset − radius`, in metres.
#[derive(Clone, Debug)]
pub(super) struct Formula {
    pub scale: f64,
    offset: f64,
    /// Metres in the file's unit.
    unit: f64,
    /// The body whose radius the values include.
    radius_of: Option<Body>,
}

impl Formula {
    pub fn new(meaning: &Meaning, body: Option<&Body>) -> Self {
        // LOLA's float products give the reference radius in kilometres, and copies of them lose the unit.
        let is_radius = |metres: f64, body: &Body| (metres - body.equatorial_radius).abs() < 1.0;
        let in_kilometres = is_radius(meaning.offset * 1000.0, body.unwrap_or(&Body::moon()));
        let unit = meaning.unit.unwrap_or(if in_kilometres { 1000.0 } else { 1.0 });
        let offset = match () {
            () if in_kilometres => meaning.offset * 1000.0,
            () if body.is_some_and(|body| is_radius(meaning.offset, body)) => meaning.offset,
            () => meaning.offset * unit,
        };
        Self { scale: meaning.scale * unit, offset, unit, radius_of: radius_of([offset; 2], body) }
    }

    /// What to add to `stored × scale`.
    pub fn offset(&self) -> f64 {
        let offset = self.offset - self.radius();
        // 1737.4 km is not exactly 1,737,400 m in binary.
        if self.radius_of.is_some() && offset.abs() < 1e-6 { 0.0 } else { offset }
    }

    fn radius(&self) -> f64 {
        self.radius_of.as_ref().map_or(0.0, |body| body.equatorial_radius)
    }

    /// Another formula, if the range of heights that this one gave shows it to be wrong about the radius.
    pub fn corrected(&self, range: [f32; 2], body: Option<&Body>) -> Option<Self> {
        let radius_of = radius_of(range.map(|height| f64::from(height) + self.radius()), body);
        // An offset that is a radius says so, even if wild samples spread the range; values around zero say not.
        let cancels = self.radius_of.is_some() && f64::from(range[1]) < -0.5 * self.radius();
        (cancels || (self.radius_of.is_none() && radius_of.is_some())).then(|| Self { radius_of, ..self.clone() })
    }

    /// Measures from the ellipsoid the heights that were measured from a sphere of its equatorial radius.
    /// Returns whether any changed.
    pub fn flatten(&self, grid: &Grid, heights: &mut [f32]) -> bool {
        let Some(body) = self.ellipsoid(grid) else { return false };
        let (a, b) = (body.equatorial_radius, body.polar_radius);
        heights.par_chunks_mut(grid.columns).enumerate().for_each(|(row, heights)| {
            for (column, height) in heights.iter_mut().enumerate() {
                let [_, latitude] = grid.georef.to_lon_lat([column as f64, row as f64]).unwrap_or_default();
                let (sin, cos) = latitude.to_radians().sin_cos();
                *height += (a - (a * a * cos).hypot(b * b * sin) / (a * cos).hypot(b * sin)) as f32;
            }
        });
        true
    }

    fn ellipsoid(&self, grid: &Grid) -> Option<&Body> {
        grid.georef.to_lon_lat([0.0; 2])?;
        self.radius_of.as_ref().filter(|body| body.polar_radius != body.equatorial_radius)
    }

    /// What was done, in words.
    pub fn notes(&self, grid: &Grid) -> Vec<String> {
        let mut notes = Vec::new();
        let scale = self.scale / self.unit;
        if scale != 1.0 {
            notes.push(format!("stored values are multiplied by {scale}"));
        }
        if self.offset != 0.0 && self.radius_of.is_none() {
            notes.push(format!("an offset of {} m is added", self.offset));
        }
        if self.unit == 1000.0 {
            notes.push("kilometres are converted to metres".into());
        } else if self.unit != 1.0 {
            notes.push(format!("{} are converted to metres", if self.unit > 0.3 { "feet" } else { "smaller units" }));
        }
        if let Some(body) = &self.radius_of {
            let datum =
                self.ellipsoid(grid).map_or(format!("a sphere of {} m", self.radius()), |_| "the ellipsoid".into());
            notes.push(format!("radius is converted to height above {datum} ({})", body.name));
        }
        notes
    }
}

/// The body that a range of values are radii of: the file's own, or a known one if it has none.
fn radius_of(range: [f64; 2], body: Option<&Body>) -> Option<Body> {
    let body = body.cloned().or_else(|| Body::near_radius((range[0] + range[1]) / 2.0))?;
    range.iter().all(|value| RADII.contains(&(value / body.equatorial_radius))).then_some(body)
}
