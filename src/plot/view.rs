//! A grid as a map: north up, true to shape at its centre, with axes in its own units.

use rayon::prelude::*;

use super::Colour;
use super::axis::{Axis, Scale};
use super::canvas::UNITS_PER_PIXEL;
use super::figure::{At, Panel, Picture};
use crate::dem::Grid;

/// The largest map, in pixels.
const LARGEST: [f64; 2] = [1800.0, 1600.0];
/// A strip of terrain under this many pixels across is stretched to the second, which has room for its axis.
const NARROWEST: f64 = 120.0;
const STRETCHED: u32 = 300;
/// Pixels for each tick along x, and along y.
const TICK_SPACING: [u32; 2] = [200, 140];

pub(super) struct View<'a> {
    grid: &'a Grid,
    /// In pixels.
    pub size: [u32; 2],
    /// Whether columns run to the left, and rows upward.
    reversed: [bool; 2],
    /// Metres from one column to the next and from one row to the next.
    pub spacing: [f64; 2],
}

impl<'a> View<'a> {
    pub fn new(grid: &'a Grid) -> Self {
        let spacing = grid.georef.spacing(grid.centre());
        let spacing = if spacing.iter().all(|metres| metres.is_normal()) { spacing } else { [1.0; 2] };
        let metres = [grid.columns as f64 * spacing[0], grid.rows as f64 * spacing[1]];
        let scale = (LARGEST[0] / metres[0]).min(LARGEST[1] / metres[1]);
        let reversed = upright(grid).map_or([false; 2], |t| [t[1] < 0.0, t[5] > 0.0]);
        let size = metres.map(|side| if side * scale < NARROWEST { STRETCHED } else { (side * scale).round() as u32 });
        Self { grid, size, reversed, spacing }
    }

    pub fn samples(&self) -> [usize; 2] {
        [self.grid.columns, self.grid.rows]
    }

    /// In square pixels.
    pub fn area(&self) -> f64 {
        f64::from(self.size[0] * self.size[1])
    }

    /// 1 where columns run to the right or rows downward, and −1 where they do not.
    pub fn directions(&self) -> [f32; 2] {
        self.reversed.map(|reversed| if reversed { -1.0 } else { 1.0 })
    }

    fn oriented(&self, axis: usize, share: f64) -> f64 {
        if self.reversed[axis] { 1.0 - share } else { share }
    }

    /// Where a column and row are, in pixels from the top left corner.
    pub fn pixel(&self, place: [f64; 2]) -> [f32; 2] {
        [0, 1].map(|k| (self.oriented(k, (place[k] + 0.5) / self.samples()[k] as f64) * f64::from(self.size[k])) as f32)
    }

    /// The same in the figure's units.
    pub fn at(&self, place: [f64; 2]) -> At {
        self.pixel(place).map(|pixels| (pixels * UNITS_PER_PIXEL as f32).round() as i32).into()
    }

    /// The inverse of [`Self::pixel`].
    pub fn place(&self, pixel: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|k| self.oriented(k, pixel[k] / f64::from(self.size[k])) * self.samples()[k] as f64 - 0.5)
    }

    /// A panel with each pixel coloured by the column and row of its centre.
    pub fn panel(&self, colour: impl Fn([f64; 2]) -> Colour + Sync) -> Panel {
        let centre = |index: u32| [index % self.size[0], index / self.size[0]].map(|pixel| f64::from(pixel) + 0.5);
        let pixels = (0..self.size[0] * self.size[1]).into_par_iter().map(|k| colour(self.place(centre(k)))).collect();
        let size = self.size.map(|pixels| (pixels * UNITS_PER_PIXEL) as i32).into();
        Panel { picture: Some(Picture { size: self.size, pixels }), ..Panel::new(size, self.axes()) }
    }

    fn axes(&self) -> [Axis; 2] {
        let georef = &self.grid.georef;
        let corners = [[0, self.size[1]], [self.size[0], 0]].map(|pixel| self.place(pixel.map(f64::from)));
        let lon_lat = georef.columns_per_turn().and(georef.to_lon_lat(corners[0]).zip(georef.to_lon_lat(corners[1])));
        let (labels, scale, ends) = if let Some(ends) = lon_lat {
            (["Longitude (east)", "Latitude (north)"], Scale::Degrees, ends.into())
        } else if upright(self.grid).is_some() {
            let metres = corners.map(|corner| georef.to_map(corner).map(|units| units * georef.crs().unit));
            match (metres[1][0] - metres[0][0]).abs() {
                ..5e3 => (["Easting (m)", "Northing (m)"], Scale::Plain, metres),
                _ => (["Easting (km)", "Northing (km)"], Scale::Plain, metres.map(|end| end.map(|m| m / 1e3))),
            }
        } else {
            (["Column", "Row"], Scale::Whole, corners)
        };
        // One tick would give no scale.
        let ticks = [(self.size[0] / TICK_SPACING[0]).max(2), (self.size[1] / TICK_SPACING[1]).max(3)];
        [0, 1].map(|k| Axis::new(labels[k], [ends[0][k], ends[1][k]], scale, ticks[k]))
    }
}

/// The grid's transform, if its rows and columns lie along the map's axes.
fn upright(grid: &Grid) -> Option<[f64; 6]> {
    grid.georef.transform().filter(|t| t[2] == 0.0 && t[4] == 0.0)
}
