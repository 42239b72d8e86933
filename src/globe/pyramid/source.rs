//! One input raster: where its samples lie on the body, and its rows on demand.

use std::borrow::Cow;
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::dem::georef::projection::{Projection, wrap};
use crate::dem::{About, Body, DemFile, Grid, Window};
use crate::globe::tile::{self, Tile};
use crate::{Dem, Error, Result};

/// A source's deepest level is the first whose tiles are at most this many samples wide.
const TILE_SAMPLES: f64 = 256.0;
/// Samples read from a file at once.
const STRIP_SAMPLES: usize = 12 << 20;
/// Rows in the tiles of most files. Strips end where they do, so that none is decompressed twice.
const STRIP_ROWS: usize = 256;
/// Steps along each side of the lattice of places that a grid's bounds are found from.
const PROBES: u32 = 128;

pub(super) struct Source {
    pub path: PathBuf,
    pub grid: Grid,
    pub about: About,
    store: Store,
    pub projection: Projection,
    pub body: Body,
    /// `None` unless columns are meridians and rows are parallels.
    pub axes: Option<Axes>,
    /// West, south, east and north, in degrees. Longitudes are in any range.
    pub bounds: [f64; 4],
    /// The least distance between samples, in degrees.
    pub spacing: f64,
    pub depth: u8,
}

enum Store {
    File(Box<DemFile>),
    Memory(Box<Dem>),
}

/// Longitude and latitude as linear functions of column and row.
#[derive(Clone, Copy)]
pub(super) struct Axes {
    pub first: [f64; 2],
    pub step: [f64; 2],
    /// If the columns go all the way round, after how many they repeat.
    pub turn: Option<i64>,
    /// Whether the first row and the last are next to a pole.
    pub polar: [bool; 2],
}

impl Axes {
    fn of(grid: &Grid) -> Option<Self> {
        let turn = grid.georef.columns_per_turn()?;
        let far = [grid.columns as f64, grid.rows as f64];
        let (first, last) = (grid.georef.to_lon_lat([0.0; 2])?, grid.georef.to_lon_lat(far)?);
        let step = [0, 1].map(|axis| (last[axis] - first[axis]) / far[axis]);
        // Products often lack an edge row.
        let polar = [first[1], last[1] - step[1]].map(|latitude| 90.0 - latitude.abs() <= 2.501 * step[1].abs());
        let first = [(first[0] + 180.0).rem_euclid(360.0) - 180.0, first[1]];
        Some(Self { first, step, turn: grid.wraps().then_some((turn.round() as i64).max(1)), polar })
    }

    pub fn degrees(&self, axis: usize, samples: f64) -> f64 {
        self.first[axis] + samples * self.step[axis]
    }

    pub fn samples(&self, axis: usize, degrees: f64) -> f64 {
        (degrees - self.first[axis]) / self.step[axis]
    }
}

impl Source {
    /// Reads the file whole if its samples fit in `room`, which they then take from.
    pub fn open(file: DemFile, room: &mut usize) -> Result<Self> {
        let (path, grid) = (file.path().to_owned(), file.grid().clone());
        let Some(left) = room.checked_sub(grid.columns.saturating_mul(grid.rows)) else {
            return Self::new(&path, grid, file.about(), Store::File(file.into()))
                .map_err(|error| error.in_file(&path));
        };
        *room = left;
        Self::in_memory(&path, file.read()?)
    }

    pub fn in_memory(path: &Path, dem: Dem) -> Result<Self> {
        let (grid, about) = (dem.grid().clone(), dem.about().clone());
        Self::new(path, grid, about, Store::Memory(dem.into())).map_err(|error| error.in_file(path))
    }

    fn new(path: &Path, grid: Grid, about: About, store: Store) -> Result<Self> {
        let georef = &grid.georef;
        let unplaced = "it has no place on a body; give --extent and --body, or --crs";
        let body = georef.body().filter(|_| georef.transform().is_some()).ok_or(Error::invalid(unplaced))?.clone();
        let way_out = "reproject it to longitude and latitude, as with gdalwarp";
        let unknown = || Error::Invalid(format!("its projection ({}) cannot be tiled; {way_out}", georef.crs()));
        let projection = Projection::new(georef).ok_or_else(unknown)?;
        let axes = Axes::of(&grid);
        let spacing = match axes {
            Some(axes) => axes.step[0].abs().min(axes.step[1].abs()),
            None => {
                let [right, bottom] = [grid.columns, grid.rows].map(|samples| samples as f64 - 1.0);
                let places = [grid.centre(), [0.0, 0.0], [right, 0.0], [0.0, bottom], [right, bottom]];
                let metres = places.into_iter().flat_map(|place| georef.spacing(place)).fold(f64::INFINITY, f64::min);
                (metres / body.equatorial_radius).to_degrees()
            }
        };
        let depth = (0..=Tile::MAX_LEVEL).find(|&level| tile::width(level) <= 1.001 * TILE_SAMPLES * spacing);
        let depth = depth.ok_or(Error::invalid("its samples are too close for the deepest level of tiles"))?;
        let bounds = if axes.is_some() { grid.bounds() } else { extent(&projection, &grid).ok_or_else(unknown)? };
        Ok(Self { path: path.into(), grid, about, store, projection, body, axes, bounds, spacing, depth })
    }

    /// A key to sort by. Spacings that differ only by rounding are a tie.
    pub fn coarseness(&self) -> i64 {
        (self.spacing.ln() * 1e4).round() as i64
    }

    pub fn warnings(&self) -> Vec<String> {
        self.about.warnings.iter().map(|warning| format!("{}: {warning}", self.path.display())).collect()
    }

    /// The columns or rows that [`Source::rows`] has values for. Those of a global grid go on round the body and past
    /// the poles.
    pub fn extent(&self, axis: usize) -> Range<i64> {
        const FAR: i64 = 1 << 40;
        let open = match self.axes {
            Some(Axes { turn: Some(_), polar, .. }) => [[true; 2], polar][axis],
            _ => [false; 2],
        };
        let count = [self.grid.columns, self.grid.rows][axis] as i64;
        (if open[0] { -FAR } else { 0 })..(if open[1] { FAR } else { count })
    }

    /// The file's column that any column stands for, which may be one that it lacks.
    pub fn wrap(&self, column: i64) -> i64 {
        self.axes.and_then(|axes| axes.turn).map_or(column, |turn| column.rem_euclid(turn))
    }

    /// Calls `each` with the number and the heights of each row of a window that is within the extent. Columns
    /// outside the extent are NaN.
    pub fn rows(&self, columns: Range<i64>, rows: Range<i64>, mut each: impl FnMut(i64, &[f32])) -> Result<()> {
        let [last_column, last_row] = [self.grid.columns, self.grid.rows].map(|count| count as i64 - 1);
        let (inside, mut rows) = (overlap(&columns, &self.extent(0)), overlap(&rows, &self.extent(1)));
        // Runs of the file's columns: where each goes in the line, where it starts in the file, and its length.
        let mut runs: Vec<[usize; 3]> = Vec::new();
        for column in inside {
            let (to, from) = ((column - columns.start) as usize, self.wrap(column).min(last_column) as usize);
            match runs.last_mut() {
                Some([_, start, count]) if *start + *count == from => *count += 1,
                _ => runs.push([to, from, 1]),
            }
        }
        let mut line = vec![f32::NAN; (columns.end - columns.start) as usize];
        let height = STRIP_ROWS.min(1 << (STRIP_SAMPLES / line.len().max(1)).max(1).ilog2());
        let in_file = |row: i64| row.clamp(0, last_row) as usize;
        while !rows.is_empty() {
            let top = in_file(rows.start);
            let count = (height - top % height).min(in_file(rows.end - 1) + 1 - top);
            let read = |&[_, column, columns]: &[usize; 3]| match &self.store {
                Store::Memory(dem) => Ok((Cow::Borrowed(&**dem), [column, 0])),
                Store::File(file) => {
                    Ok((Cow::Owned(file.read_window(Window { column, row: top, columns, rows: count })?), [0, top]))
                }
            };
            let strips = runs.iter().map(read).collect::<Result<Vec<_>>>()?;
            for row in rows.clone().take_while(|&row| in_file(row) < top + count) {
                for (&[to, _, length], (dem, [from, first])) in runs.iter().zip(&strips) {
                    line[to..to + length].copy_from_slice(&dem.row(in_file(row) - first)[*from..][..length]);
                }
                each(row, &line);
                rows.start += 1;
            }
        }
        Ok(())
    }

    /// The height at the pole of latitude −90 or 90: the mean of the samples round it.
    pub fn pole(&self, latitude: f64) -> Result<Option<f64>> {
        let grid = &self.grid;
        let (columns, rows) = match self.axes {
            Some(axes) => {
                let is_last = axes.step[1] * latitude > 0.0;
                let row = if is_last { grid.rows as i64 - 1 } else { 0 };
                let is_near = axes.polar[usize::from(is_last)] && axes.degrees(1, row as f64) * latitude > 0.0;
                (0..grid.columns as i64, row..row + i64::from(is_near))
            }
            None => {
                let place = self
                    .projection
                    .place([0.0, latitude])
                    .filter(|_| [self.bounds[1], self.bounds[3]].contains(&latitude));
                let [column, row] = place.unwrap_or([-9.0; 2]).map(|samples| samples.clamp(-9.0, 1e10).floor() as i64);
                (column..column + 2, row..row + 2)
            }
        };
        let (mut sum, mut count) = (0.0, 0.0);
        self.rows(columns, rows, |_, heights| {
            for &height in heights.iter().filter(|height| !height.is_nan()) {
                (sum, count) = (sum + f64::from(height), count + 1.0);
            }
        })?;
        Ok((count > 0.0).then_some(sum / count))
    }
}

pub(super) fn overlap(a: &Range<i64>, b: &Range<i64>) -> Range<i64> {
    a.start.max(b.start)..a.end.min(b.end)
}

/// West, south, east and north of a rectangle of the grid, from a lattice of so many steps over it.
pub(super) fn bounds(projection: &Projection, [first, last]: [[f64; 2]; 2], steps: u32) -> Option<[f64; 4]> {
    let at = |k: u32, axis: usize| first[axis] + (last[axis] - first[axis]) * f64::from(k) / f64::from(steps);
    let lattice = (0..=steps).flat_map(|y| (0..=steps).map(move |x| [at(x, 0), at(y, 1)]));
    let mut places: Vec<[f64; 2]> = lattice.filter_map(|place| projection.degrees(place)).collect();
    let middle = places.get(places.len() / 2)?[0];
    let mut bounds = [middle, f64::INFINITY, middle, f64::NEG_INFINITY];
    for (latitude, pole) in
        [-90.0, 90.0].into_iter().filter_map(|north| Some((north, projection.place([middle, north])?)))
    {
        // Latitude peaks where the rectangle comes nearest to a pole.
        let nearest = [0, 1].map(|axis| pole[axis].max(first[axis]).min(last[axis]));
        if nearest == pole {
            (bounds[0], bounds[2]) = (middle - 180.0, middle + 180.0);
        }
        places.extend(if nearest == pole { Some([middle, latitude]) } else { projection.degrees(nearest) });
    }
    let widen =
        |[w, s, e, n]: [f64; 4], [x, y]: [f64; 2]| [w.min(wrap(x, middle)), s.min(y), e.max(wrap(x, middle)), n.max(y)];
    Some(places.into_iter().fold(bounds, widen))
}

/// The bounds of a whole grid.
fn extent(projection: &Projection, grid: &Grid) -> Option<[f64; 4]> {
    bounds(projection, [[-0.5; 2], [grid.columns, grid.rows].map(|samples| samples as f64 - 0.5)], PROBES)
}
