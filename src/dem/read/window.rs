//! Selecting part of a grid, by samples or by place.

use crate::dem::Grid;
use crate::error::ensure;
use crate::{Error, Result};

/// A rectangle of samples. On a grid that spans 360° it may run past the last column into the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    /// The first column, counted from 0.
    pub column: usize,
    /// The first row, counted from 0.
    pub row: usize,
    /// Samples in a row.
    pub columns: usize,
    /// Samples in a column.
    pub rows: usize,
}

/// Which part of a file to read.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Part {
    /// Every sample.
    #[default]
    Whole,
    /// A rectangle of samples, which must lie in the grid.
    Window(Window),
    /// The smallest rectangle that holds every sample whose centre is within west, south, east and north: degrees
    /// if the grid maps to longitude and latitude, and otherwise its own coordinates.
    Bounds([f64; 4]),
}

/// A sample this near to a bound, in samples, counts as on it: labels round their scales.
const ON_BOUND: f64 = 1e-3;

impl Part {
    pub(crate) fn window(self, grid: &Grid) -> Result<Window> {
        let (columns, rows) = (grid.columns, grid.rows);
        match self {
            Self::Whole => Ok(Window { column: 0, row: 0, columns, rows }),
            Self::Bounds(bounds) => within(grid, bounds),
            Self::Window(w) => {
                ensure!(w.columns > 0 && w.rows > 0, "the window holds no sample");
                let across =
                    w.column < columns && w.columns <= if grid.wraps() { columns + 1 } else { columns - w.column };
                let down = w.row < rows && w.rows <= rows - w.row;
                ensure!(across && down, "the window reaches outside the grid of {columns} columns and {rows} rows");
                Ok(w)
            }
        }
    }
}

fn within(grid: &Grid, bounds @ [west, south, east, north]: [f64; 4]) -> Result<Window> {
    let georef = &grid.georef;
    ensure!(georef.transform().is_some(), "the file has no georeference, so --bounds has no meaning; use --window");
    ensure!(bounds.iter().all(|b| b.is_finite()) && south < north, "bounds are west, south, east, north, south first");
    let in_degrees = georef.to_lon_lat([0.0; 2]).is_some();
    let width = if in_degrees && east < west { (east - west).rem_euclid(360.0) } else { east - west };
    ensure!(width > 0.0, "the bounds have no width: give west, south, east, north");
    ensure!(!in_degrees || (south >= -90.0 && north <= 90.0), "the bounds have a latitude past 90°");
    let outside = || {
        let unit = if in_degrees { "degrees" } else { "its own coordinates, as its projection gives no degrees here" };
        let [w, s, e, n] = grid.bounds();
        Error::Invalid(format!("the bounds hold no sample; the grid spans {w:.4},{s:.4},{e:.4},{n:.4} in {unit}"))
    };

    let outline: Vec<[f64; 2]> = if !in_degrees {
        [[west, south], [west, north], [east, south], [east, north]].map(|corner| georef.from_map(corner)).into()
    } else if let Some(turn) = georef.columns_per_turn() {
        let span = width.min(360.0) / 360.0 * turn;
        let first = if georef.transform().is_some_and(|t| t[1] > 0.0) { west } else { east };
        let [[start, top], [_, bottom]] =
            [north, south].map(|lat| georef.from_lon_lat([first, lat]).unwrap_or_default());
        // Bounds that start west of a regional grid have been placed one turn east of it.
        let (last, past) = (grid.columns as f64 - 1.0, start + span - turn);
        match (grid.wraps(), start <= last + ON_BOUND, past >= -ON_BOUND) {
            (true, true, _) | (false, true, false) => vec![[start, top], [start + span, bottom]],
            (false, true, true) => vec![[0.0, top], [last, bottom]],
            (_, false, _) => vec![[start - turn, top], [past, bottom]],
        }
    } else {
        // Parallels curve, so follow them; meridians are straight.
        let along = (0..=1440).map(|step| west + width.min(360.0) * f64::from(step) / 1440.0);
        along.flat_map(|lon| [[lon, south], [lon, north]]).filter_map(|place| georef.from_lon_lat(place)).collect()
    };
    let extent = |axis: usize, limit: usize| {
        let along = || outline.iter().map(|place| place[axis]);
        let first = (along().fold(f64::INFINITY, f64::min) - ON_BOUND).ceil().max(0.0);
        let last = (along().fold(f64::NEG_INFINITY, f64::max) + ON_BOUND).floor().min(limit as f64 - 1.0);
        (first <= last).then(|| (first as usize, (last - first) as usize + 1)).ok_or_else(outside)
    };
    let (column, columns) = extent(0, if grid.wraps() { 2 * grid.columns } else { grid.columns })?;
    let (row, rows) = extent(1, grid.rows)?;
    Ok(Window { column, row, columns: columns.min(grid.columns), rows })
}
