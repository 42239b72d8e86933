//! The source samples that a tile must pass near, in their true places.

use super::mosaic::{Mosaic, height_of};
use super::plan::Plan;
use super::quantized::STEPS;
use super::sheet::Sheet;
use crate::dem::georef::projection::wrap;
use crate::dem::up_at;
use crate::globe::tile::Tile;

/// Samples up to this many steps outside a tile may lie under it, since its edges are chords.
const REACH: f64 = 32.0;

/// What is promised of a sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Promise {
    /// The user's bound, for a sample of a longitude-latitude DEM.
    Exact,
    /// The same bound as an aim, for a sample of a projected DEM.
    Resampled,
    /// What Cesium assumes, for a sample that a deeper tile holds better.
    Coarse,
    /// Less than that, for such a sample at the height of the surface through the averaged cells.
    Averaged,
}

pub(super) struct Witness {
    /// In steps from the tile's south-west corner.
    pub place: [f64; 2],
    /// The unit vector from the body's centre.
    pub ray: [f64; 3],
    pub height: f32,
    pub promise: Promise,
}

impl Witness {
    /// `None` if the place cannot lie under the tile.
    pub fn at(tile: Tile, [east, north]: [f64; 2], height: f32, promise: Promise) -> Option<Self> {
        let bounds = tile.bounds();
        let east = wrap(east, bounds[0] + tile.width() / 2.0);
        let place = [steps(tile, east - bounds[0])?, steps(tile, north - bounds[1])?];
        (!is_pole(north)).then(|| Self { place, ray: up_at([east, north]).into(), height, promise })
    }
}

/// Degrees from a tile's side as steps, if they are within reach of the tile.
fn steps(tile: Tile, degrees: f64) -> Option<f64> {
    Some(degrees / tile.width() * f64::from(STEPS)).filter(|steps| (-REACH..=f64::from(STEPS) + REACH).contains(steps))
}

/// Every sample that wins in a tile, from sources that are no finer than its level; from finer ones, the outliers.
pub(super) fn witnesses(plan: &Plan, tile: Tile, mosaic: &Mosaic) -> Vec<Witness> {
    let (bounds, mut all) = (tile.bounds(), Vec::with_capacity(1 << 16));
    let has_child = tile.children().map(|child| plan.tiles.contains_key(&child));
    let is_final = plan.tiles[&tile].is_final;
    for (rank, sheet) in mosaic.sheets.iter().enumerate() {
        let finer: Vec<&Sheet> = mosaic.sheets[..rank].iter().filter(|finer| finer.reaches(bounds)).collect();
        let promise = match sheet.source.axes {
            _ if sheet.factor > 1 || !is_final => Promise::Coarse,
            Some(_) => Promise::Exact,
            None => Promise::Resampled,
        };
        let mut add = |degrees: [f64; 2], witness: Witness| {
            // Averaged data spreads a little past its samples, and hides nothing where it has no deeper tile.
            let hides = |finer: &&Sheet| {
                let [east, north] = witness.place.map(|steps| usize::from(2.0 * steps > f64::from(STEPS)));
                (finer.factor == 1 || has_child[east + 2 * north]) && !height_of(finer, degrees).is_nan()
            };
            if !witness.height.is_nan() && !finer.iter().any(hides) {
                all.push(witness);
            }
        };
        let mut add_if_within = |degrees: [f64; 2], height: f32| {
            let degrees = [wrap(degrees[0], bounds[0] + tile.width() / 2.0), degrees[1]];
            Witness::at(tile, degrees, height, promise).into_iter().for_each(|witness| add(degrees, witness));
        };
        let [columns, rows] = sheet.cells_within(bounds);
        if sheet.factor > 1 {
            sheet.outliers_within(bounds).for_each(|(degrees, height)| add_if_within(degrees, height));
        } else if sheet.source.axes.is_none() {
            let may_be_within = slab(sheet, bounds);
            let cells = rows.flat_map(|row| columns.clone().map(move |column| [column, row])).filter(may_be_within);
            for (cell, degrees) in cells.filter_map(|cell| Some((cell, sheet.lon_lat(cell)?))) {
                add_if_within(degrees, sheet.cell(cell[0], cell[1]));
            }
        } else {
            let [columns, rows] = [(0, columns), (1, rows)].map(|(axis, cells)| {
                let line = |cell: i64| {
                    let degrees = sheet.sample_degrees(axis, cell).filter(|&degrees| axis == 0 || !is_pole(degrees))?;
                    Some((cell, degrees, steps(tile, degrees - bounds[axis])?, degrees.to_radians().sin_cos()))
                };
                Vec::from_iter(cells.filter_map(line))
            });
            for &(row, north, v, (z, ring)) in &rows {
                for &(column, east, u, (sin, cos)) in &columns {
                    let (ray, height) = ([ring * cos, ring * sin, z], sheet.cell(column, row));
                    add([east, north], Witness { place: [u, v], ray, height, promise });
                }
            }
        }
    }
    all
}

/// A pole is one point with one height, whatever a row of samples on it says.
fn is_pole(latitude: f64) -> bool {
    latitude.abs() > 90.0 - 1e-9
}

/// A test that most cells outside a tile fail. Near a pole a tile is a thin wedge, askew in the rectangle round it.
fn slab(sheet: &Sheet, bounds @ [west, south, east, north]: [f64; 4]) -> impl Fn(&[i64; 2]) -> bool + use<> {
    let [a, b] = [0.25, 0.75].map(|t| sheet.place([(west + east) / 2.0, south + t * (north - south)]));
    let length = (b[0] - a[0]).hypot(b[1] - a[1]);
    let aside = move |[x, y]: [f64; 2]| (x * (b[1] - a[1]) - y * (b[0] - a[0])) / length;
    let outline = sheet.outline(bounds).into_iter().map(aside);
    let [least, most] = [outline.clone().fold(f64::INFINITY, f64::min), outline.fold(f64::NEG_INFINITY, f64::max)];
    move |cell| length.is_nan() || (least - 1.0..=most + 1.0).contains(&aside(cell.map(|cells| cells as f64)))
}
