//! A grid's size and place.

use super::Georef;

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

    /// The column and row of the grid's middle.
    pub fn centre(&self) -> [f64; 2] {
        [self.columns, self.rows].map(|samples| (samples as f64 - 1.0) / 2.0)
    }
}
