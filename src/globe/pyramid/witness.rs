//! The source samples that a tile must pass near, in their true places.

use super::ground::Ground;
use super::mosaic::{Mosaic, height_of};
use super::plan::Plan;
use super::projection::wrap;
use super::quantized::{STEPS, direction};
use super::sheet::Sheet;

/// Samples up to this many steps outside a tile may lie under it, since its edges are chords.
const REACH: f64 = 32.0;

/// What is promised of a sample.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Promise {
    /// The user's bound, for a sample of a longitude-latitude DEM.
    #[default]
    Exact,
    /// The same bound as an aim, for a sample of a projected DEM.
    Resampled,
    /// What Cesium assumes, for a sample that a deeper tile holds better.
    Coarse,
    /// No sample but a node of the ground, which holds the mesh in place while it is bent to meet outliers.
    Anchor,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Witness {
    /// In steps from the tile's south-west corner.
    pub place: [f64; 2],
    /// The unit vector from the body's centre.
    pub ray: [f64; 3],
    pub height: f32,
    pub promise: Promise,
}

/// Every sample that wins in a tile, from sources that are no finer than its level; from finer ones, the outliers.
pub(super) fn witnesses(plan: &Plan, ground: &Ground, mosaic: &Mosaic) -> Vec<Witness> {
    let tile = ground.tile;
    let (bounds, mut all) = (tile.bounds(), Vec::with_capacity(1 << 16));
    let steps = |axis: usize, degrees: f64| (degrees - bounds[axis]) / tile.width() * f64::from(STEPS);
    let is_within = |steps: f64| (-REACH..=f64::from(STEPS) + REACH).contains(&steps);
    let has_child = tile.children().map(|child| plan.tiles.contains_key(&child));
    let is_final = plan.tiles[&tile].is_final;
    let mut has_outliers = false;
    for (rank, sheet) in mosaic.sheets.iter().enumerate() {
        let is_here = |finer: &&Sheet| finer.cells_within(bounds).iter().all(|cells| !cells.is_empty());
        let finer: Vec<&Sheet> = mosaic.sheets[..rank].iter().filter(is_here).collect();
        let promise = match sheet.source.axes {
            _ if sheet.factor > 1 || !is_final => Promise::Coarse,
            Some(_) => Promise::Exact,
            None => Promise::Resampled,
        };
        let mut add = |degrees: [f64; 2], place: [f64; 2], ray: [f64; 3], height: f32| {
            // Averaged data spreads a little past its samples, and hides nothing where it has no deeper tile.
            let hides = |finer: &&Sheet| {
                let [east, north] = place.map(|steps| usize::from(2.0 * steps > f64::from(STEPS)));
                (finer.factor == 1 || has_child[east + 2 * north]) && !height_of(finer, degrees).is_nan()
            };
            if !height.is_nan() && !finer.iter().any(hides) {
                has_outliers |= sheet.factor > 1;
                all.push(Witness { place, ray, height, promise });
            }
        };
        let mut add_if_within = |[east, north]: [f64; 2], height: f32| {
            let east = wrap(east, bounds[0] + tile.width() / 2.0);
            let place = [steps(0, east), steps(1, north)];
            if place.into_iter().all(is_within) && !is_pole(north) {
                add([east, north], place, direction([east, north]), height);
            }
        };
        let [columns, rows] = sheet.cells_within(bounds);
        if sheet.factor > 1 {
            sheet.outliers.iter().for_each(|&(degrees, height)| add_if_within(degrees, height));
        } else if sheet.source.axes.is_none() {
            let may_be_within = slab(sheet, bounds);
            let cells = rows.flat_map(|row| columns.clone().map(move |column| [column, row])).filter(may_be_within);
            for (cell, degrees) in cells.filter_map(|cell| Some((cell, sheet.lon_lat(cell)?))) {
                add_if_within(degrees, sheet.cell(cell[0], cell[1]));
            }
        } else {
            let [columns, rows] = [(0, columns), (1, rows)].map(|(axis, cells)| {
                let lines = cells.filter_map(|cell| Some((cell, sheet.sample_degrees(axis, cell)?)));
                let lines =
                    lines.filter(|&(_, degrees)| is_within(steps(axis, degrees)) && (axis == 0 || !is_pole(degrees)));
                lines
                    .map(|(cell, degrees)| (cell, degrees, steps(axis, degrees), degrees.to_radians().sin_cos()))
                    .collect::<Vec<_>>()
            });
            for &(row, north, v, (z, ring)) in &rows {
                for &(column, east, u, (sin, cos)) in &columns {
                    add([east, north], [u, v], [ring * cos, ring * sin, z], sheet.cell(column, row));
                }
            }
        }
    }
    if has_outliers {
        let nodes =
            ground.degrees[1].iter().flat_map(|&north| ground.degrees[0].iter().map(move |&east| [east, north]));
        for ([east, north], &height) in nodes.zip(&ground.heights) {
            let (place, height) = ([steps(0, east), steps(1, north)], if height.is_nan() { 0.0 } else { height });
            if place.iter().all(|steps| (1.0..f64::from(STEPS - 1)).contains(steps)) {
                all.push(Witness { place, ray: direction([east, north]), height, promise: Promise::Anchor });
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
