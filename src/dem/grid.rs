//! A grid's size and place.

use super::Georef;
use crate::Result;
use crate::error::ensure;

/// Products often lack an edge row or repeat the seam's column, and are global all the same.
const SLACK_SAMPLES: f64 = 2.001;

/// A grid's size and place, without its heights.
#[derive(Clone, Debug, PartialEq)]
pub struct Grid {
    /// Samples in a row.
    pub columns: usize,
    /// Samples in a column.
    pub rows: usize,
    /// Where the samples lie.
    pub georef: Georef,
}

impl Grid {
    /// Whether the columns span 360° of longitude, to within two samples.
    pub fn wraps(&self) -> bool {
        self.georef.columns_per_turn().is_some_and(|turn| (turn - self.columns as f64).abs() <= SLACK_SAMPLES)
    }

    /// Whether the grid covers its whole body, to within two samples.
    pub fn is_global(&self) -> bool {
        let row = |latitude| self.georef.from_lon_lat([0.0, latitude]).map_or(f64::NAN, |place| place[1] + 0.5);
        let (north, south) = (row(90.0), row(-90.0));
        self.wraps() && north.min(south) >= -SLACK_SAMPLES && north.max(south) <= self.rows as f64 + SLACK_SAMPLES
    }

    /// Whether the grid is global and a place is on it, or in the gap that it may leave at its seam or a pole.
    pub fn is_on_globe(&self, place: [f64; 2]) -> bool {
        let is_near =
            |(samples, at): (usize, f64)| (-0.5 - SLACK_SAMPLES..samples as f64 - 0.5 + SLACK_SAMPLES).contains(&at);
        self.is_global() && [self.columns, self.rows].into_iter().zip(place).all(is_near)
    }

    /// Refuses a DEM's grid unless it is this one, a mesh's.
    ///
    /// # Errors
    /// They differ in size, or both have a place and a corner of one is over a twentieth of a sample from the other's.
    pub fn ensure_same(&self, dem: &Self) -> Result<()> {
        let [ours, theirs] = [self, dem].map(|grid| format!("{} × {}", grid.columns, grid.rows));
        ensure!(ours == theirs, "the mesh is of a {ours} grid and the DEM is {theirs}; was it made from a window?");
        if let (Some(t), Some(_)) = (self.georef.transform(), dem.georef.transform()) {
            let (slack, [right, bottom]) = (t[1].hypot(t[4]).min(t[2].hypot(t[5])) / 20.0, [self.columns, self.rows]);
            let is_near = [[0, 0], [right, 0], [0, bottom], [right, bottom]].into_iter().all(|corner| {
                let [ours, theirs] = [self, dem].map(|grid| grid.georef.to_map(corner.map(|at| at as f64 - 0.5)));
                (ours[0] - theirs[0]).hypot(ours[1] - theirs[1]) <= slack
            });
            ensure!(is_near, "the mesh and the DEM lie in different places; was it made from another window?");
        }
        Ok(())
    }

    /// The column and row of the grid's middle.
    pub fn centre(&self) -> [f64; 2] {
        [self.columns, self.rows].map(|samples| (samples as f64 - 1.0) / 2.0)
    }

    /// West, south, east and north of the samples' outer edges: degrees if the grid maps to longitude and latitude,
    /// and otherwise its own coordinates.
    pub fn bounds(&self) -> [f64; 4] {
        const STEPS: u16 = 256;
        let (georef, [columns, rows]) = (&self.georef, [self.columns as f64, self.rows as f64]);
        let middle = georef.to_lon_lat(self.centre());
        let is_polar = middle.is_some() && georef.crs.period().is_none();
        let edges = (0..=STEPS).map(|step| f64::from(step) / f64::from(STEPS));
        let edges = edges.flat_map(|t| [[t, 0.0], [t, 1.0], [0.0, t], [1.0, t]]);
        let mut bounds = [f64::INFINITY, f64::INFINITY, f64::NEG_INFINITY, f64::NEG_INFINITY];
        for place in edges.map(|[u, v]| [u * columns - 0.5, v * rows - 0.5]) {
            let [mut x, y] = georef.to_lon_lat(place).unwrap_or(georef.to_map(place));
            if let Some([longitude, _]) = middle.filter(|_| is_polar) {
                x -= ((x - longitude) / 360.0).round() * 360.0;
            }
            bounds = [bounds[0].min(x), bounds[1].min(y), bounds[2].max(x), bounds[3].max(y)];
        }
        let Some([_, latitude]) = middle else { return bounds };
        let pole = 90f64.copysign(latitude);
        let inside =
            |[column, row]: [f64; 2]| (-0.5..columns - 0.5).contains(&column) && (-0.5..rows - 0.5).contains(&row);
        if is_polar && georef.from_lon_lat([0.0, pole]).is_some_and(inside) {
            return [-180.0, bounds[1].min(pole), 180.0, bounds[3].max(pole)];
        }
        // A centre longitude that was stated westward can leave a grid outside both usual ranges.
        let turn = if bounds[2] <= -180.0 {
            360.0
        } else if bounds[0] >= 360.0 {
            -360.0
        } else {
            0.0
        };
        [bounds[0] + turn, bounds[1].max(-90.0), bounds[2] + turn, bounds[3].min(90.0)]
    }
}
