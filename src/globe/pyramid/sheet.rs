//! The part of one source that some tiles need, averaged down to their level.
//!
//! Cells are laid out from the source's own first sample, so a cell has the same value whichever tiles it is read
//! for. That is what lets neighbours that are made apart agree on their common edge.

use std::ops::Range;

use super::source::{Source, overlap};
use crate::Result;
use crate::dem::georef::projection::wrap;
use crate::error::ensure;

/// Cells kept round those that are asked for: one to interpolate from, and one for it to be filled from.
const RIM: i64 = 3;
/// More outliers than this in one sheet are not terrain.
const MAX_OUTLIERS: usize = 16 << 20;

pub(super) struct Sheet<'a> {
    pub source: &'a Source,
    /// Samples on a side of a cell.
    pub factor: i64,
    /// Whole turns, in degrees, that bring the source's longitudes to the tiles'.
    shift: f64,
    /// The columns and rows of cells that are held.
    window: [Range<i64>; 2],
    cells: Vec<f32>,
    /// Samples that the cells stand for badly, by row: their columns in order, and their heights.
    outliers: Vec<(i64, Vec<(i32, f32)>)>,
}

impl<'a> Sheet<'a> {
    /// A sheet for each time that a source meets some bounds.
    pub fn read(source: &'a Source, level: u8, bounds: [f64; 4]) -> Result<Vec<Self>> {
        let factor = 1 << source.depth.saturating_sub(level);
        let is_regional = source.axes.is_some_and(|axes| axes.turn.is_none());
        let mut sheets = Vec::new();
        for &shift in if is_regional { &[0.0, -360.0, 360.0][..] } else { &[0.0] } {
            let mut sheet = Self { source, factor, shift, window: [0..0, 0..0], cells: vec![], outliers: vec![] };
            let wanted = sheet.window_of(bounds, RIM);
            sheet.window = [0, 1].map(|axis| overlap(&wanted[axis], &sheet.extent(axis)));
            if !sheet.window.iter().any(Range::is_empty) {
                sheet.average()?;
                sheets.push(sheet);
            }
        }
        Ok(sheets)
    }

    /// The cells along an axis that have data, and two more at each end.
    pub fn extent(&self, axis: usize) -> Range<i64> {
        let samples = self.source.extent(axis);
        samples.start.div_euclid(self.factor) - 2..(samples.end - 1).div_euclid(self.factor) + 3
    }

    /// On a longitude-latitude grid, the column or row of cells at some degrees.
    pub fn cells_at(&self, axis: usize, degrees: f64) -> Option<f64> {
        Some(self.in_cells(self.source.axes?.samples(axis, degrees - [self.shift, 0.0][axis])))
    }

    /// The inverse of [`Sheet::cells_at`].
    pub fn degrees_at(&self, axis: usize, cell: i64) -> Option<f64> {
        Some(self.source.axes?.degrees(axis, self.in_samples(cell as f64)) + [self.shift, 0.0][axis])
    }

    pub fn in_samples(&self, cells: f64) -> f64 {
        cells * self.factor as f64 + (self.factor - 1) as f64 / 2.0
    }

    pub fn in_cells(&self, samples: f64) -> f64 {
        (samples - (self.factor - 1) as f64 / 2.0) / self.factor as f64
    }

    /// The column and row of cells at a longitude and latitude.
    pub fn place(&self, [longitude, latitude]: [f64; 2]) -> [f64; 2] {
        if let Some(place) = self.cells_at(0, longitude).zip(self.cells_at(1, latitude)) {
            return place.into();
        }
        let ([west, south, east, north], middle) =
            (self.reach(), (self.source.bounds[0] + self.source.bounds[2]) / 2.0);
        let is_near =
            (west..=east).contains(&wrap(longitude, middle)) && (south..=north).contains(&latitude.clamp(-90.0, 90.0));
        let place = is_near.then(|| self.source.projection.place([longitude, latitude])).flatten();
        place.unwrap_or([f64::NAN; 2]).map(|samples| self.in_cells(samples))
    }

    /// The source's bounds, with room for the cells round it. Far from its map a projection means nothing.
    fn reach(&self) -> [f64; 4] {
        let [west, south, east, north] = self.source.bounds;
        let margin = 2.0 * (RIM * self.factor) as f64 * self.source.spacing + (north - south) / 64.0;
        let across = margin / (90.0 - margin - north.max(-south)).max(1e-9) * 90.0 + (east - west) / 64.0;
        [west - across, south - margin, east + across, north + margin]
    }

    /// Points over the part of some bounds that the source may reach, in cells.
    pub fn outline(&self, [west, south, east, north]: [f64; 4]) -> Vec<[f64; 2]> {
        if self.source.axes.is_some() {
            return vec![self.place([west, south]), self.place([east, north])];
        }
        let (reach, mut places) = (self.reach(), Vec::new());
        let (south, north) = (south.max(reach[1]).max(-90.0), north.min(reach[3]).min(90.0));
        for turn in [-360.0, 0.0, 360.0] {
            let (west, east) = (west.max(reach[0] + turn), east.min(reach[2] + turn));
            if west > east || south > north {
                continue;
            }
            // Across a large part of the body, the outline may be off the map where the inside is not.
            let (steps, rows) = (8 + (east - west) as u32, 4 + (north - south) as u32);
            let along = |start: f64, end: f64, steps: u32| {
                (0..=steps).map(move |k| start + (end - start) * f64::from(k) / f64::from(steps))
            };
            let lattice =
                along(south, north, rows).flat_map(|north| along(west, east, steps).map(move |east| [east, north]));
            let found = lattice.filter_map(|degrees| self.source.projection.place(degrees));
            places.extend(found.map(|place| place.map(|samples| self.in_cells(samples))));
        }
        places
    }

    /// The cells within some bounds, and `rim` more on each side.
    fn window_of(&self, bounds: [f64; 4], rim: i64) -> [Range<i64>; 2] {
        let outline = self.outline(bounds);
        [0, 1].map(|axis| {
            let along = outline.iter().map(|place| place[axis].clamp(-1e12, 1e12));
            let (least, most) = (along.clone().fold(1e12, f64::min), along.fold(-1e12, f64::max));
            least.ceil() as i64 - rim..most.floor() as i64 + 1 + rim
        })
    }

    /// The cells that are held within some bounds, and next to them.
    pub fn cells_within(&self, bounds: [f64; 4]) -> [Range<i64>; 2] {
        let wanted = self.window_of(bounds, 1);
        [0, 1].map(|axis| overlap(&wanted[axis], &self.window[axis]))
    }

    pub fn reaches(&self, bounds: [f64; 4]) -> bool {
        self.cells_within(bounds).iter().all(|cells| !cells.is_empty())
    }

    fn columns(&self) -> usize {
        (self.window[0].end - self.window[0].start) as usize
    }

    /// The columns or rows of samples that the cells stand for.
    pub fn samples(&self, axis: usize) -> Range<i64> {
        overlap(
            &(self.window[axis].start * self.factor..self.window[axis].end * self.factor),
            &self.source.extent(axis),
        )
    }

    /// NaN where there is no data.
    #[inline]
    pub fn cell(&self, column: i64, row: i64) -> f32 {
        let [columns, rows] = &self.window;
        if !(columns.contains(&column) && rows.contains(&row)) {
            return f32::NAN;
        }
        self.cells[(row - rows.start) as usize * self.columns() + (column - columns.start) as usize]
    }

    /// The height between cells, given as a whole number and a fraction along each axis. It is NaN if the nearest cell
    /// has no data, and otherwise bilinear among those that have.
    #[inline(always)]
    pub fn height(&self, (column, right): (i64, f32), (row, down): (i64, f32)) -> f32 {
        let weights = [(1.0 - right) * (1.0 - down), right * (1.0 - down), (1.0 - right) * down, right * down];
        let (width, [columns, rows]) = (self.columns(), &self.window);
        if column < columns.start - 1 || column >= columns.end || row < rows.start - 1 || row >= rows.end {
            return f32::NAN;
        }
        if (columns.start..columns.end - 1).contains(&column) && (rows.start..rows.end - 1).contains(&row) {
            let cells =
                &self.cells[(row - rows.start) as usize * width + (column - columns.start) as usize..][..width + 2];
            let height = cells[0] * weights[0]
                + cells[1] * weights[1]
                + cells[width] * weights[2]
                + cells[width + 1] * weights[3];
            if !height.is_nan() {
                return height;
            }
        }
        self.height_at_rim([column, row], weights)
    }

    #[cold]
    fn height_at_rim(&self, [column, row]: [i64; 2], weights: [f32; 4]) -> f32 {
        let (mut sum, mut total, mut nearest) = (0.0, 0.0, (0.0, f32::NAN));
        for (k, weight) in (0..4).zip(weights) {
            let cell = self.cell(column + k % 2, row + k / 2);
            nearest = if weight > nearest.0 { (weight, cell) } else { nearest };
            (sum, total) = if cell.is_nan() { (sum, total) } else { (sum + cell * weight, total + weight) };
        }
        if nearest.1.is_nan() { f32::NAN } else { sum / total }
    }

    pub fn rescale(&mut self, scale: impl Fn(f32) -> f32) {
        self.cells.iter_mut().for_each(|cell| *cell = scale(*cell));
    }

    fn average(&mut self) -> Result<()> {
        let (factor, width, samples) = (self.factor, self.columns(), [self.samples(0), self.samples(1)]);
        let mut cells = vec![f32::NAN; width * (self.window[1].end - self.window[1].start) as usize];
        let length = (samples[0].end - samples[0].start).max(0) as usize;
        let (mut sums, mut counts) = (vec![0f32; length], vec![0f32; length]);
        let first = (samples[0].start.div_euclid(factor) - self.window[0].start) as usize;
        if length > 0 {
            self.source.rows(samples[0].clone(), samples[1].clone(), |row, heights| {
                let line = &mut cells[(row.div_euclid(factor) - self.window[1].start) as usize * width..][first..width];
                if factor == 1 {
                    return line[..length].copy_from_slice(heights);
                }
                for ((sum, count), &height) in sums.iter_mut().zip(&mut counts).zip(heights) {
                    *sum += if height.is_nan() { 0.0 } else { height };
                    *count += if height.is_nan() { 0.0 } else { 1.0 };
                }
                if row.rem_euclid(factor) == factor - 1 || row + 1 == samples[1].end {
                    let blocks = sums.chunks(factor as usize).zip(counts.chunks(factor as usize));
                    for (cell, (sums, counts)) in line.iter_mut().zip(blocks) {
                        *cell = sums.iter().sum::<f32>() / counts.iter().sum::<f32>();
                    }
                    sums.fill(0.0);
                    counts.fill(0.0);
                }
            })?;
        }
        self.cells = cells;
        if factor > 1 {
            self.grow();
        }
        Ok(())
    }

    /// Spreads the data by one cell, so that the step down to whatever is outside comes after its last sample.
    fn grow(&mut self) {
        let width = self.columns();
        let gaps = self.cells.iter().enumerate().filter(|(_, cell)| cell.is_nan());
        let fills = gaps.filter_map(|(index, _)| {
            let (column, row) =
                (self.window[0].start + (index % width) as i64, self.window[1].start + (index / width) as i64);
            let round = (0..9).map(|k| self.cell(column + k % 3 - 1, row + k / 3 - 1)).filter(|cell| !cell.is_nan());
            let (sum, count) = round.fold((0.0, 0.0), |(sum, count), cell| (sum + cell, count + 1.0));
            (count > 0.0).then_some((index, sum / count))
        });
        fills.collect::<Vec<_>>().into_iter().for_each(|(index, height)| self.cells[index] = height);
    }

    /// Reads the samples again, and keeps those that are further than `limit` from the surface through the cells.
    pub fn find_outliers(&mut self, limit: f32) -> Result<()> {
        let (columns, mut outliers, mut count) = (self.samples(0), Vec::new(), 0);
        if self.factor == 1 || columns.is_empty() {
            return Ok(());
        }
        let across: Vec<_> = columns.clone().map(|column| split(self.in_cells(column as f64))).collect();
        let line = |row: i64| -> Vec<f32> {
            let at = |&(column, right): &(i64, f32)| {
                self.cell(column, row) * (1.0 - right) + self.cell(column + 1, row) * right
            };
            across.iter().map(at).collect()
        };
        let (mut above, mut upper, mut lower) = (i64::MIN, Vec::new(), Vec::new());
        let rows = overlap(&self.samples(1), &(0..self.source.grid.rows as i64));
        self.source.rows(columns.clone(), rows, |row, heights| {
            let (cell, down) = split(self.in_cells(row as f64));
            if cell != above {
                upper = if cell == above + 1 { std::mem::take(&mut lower) } else { line(cell) };
                (above, lower) = (cell, line(cell + 1));
            }
            let are_out = heights.iter().zip(&upper).zip(&lower);
            let are_out = are_out.map(|((height, a), b)| (height - a - (b - a) * down).abs() > limit);
            if are_out.clone().fold(false, |any, is_out| any | is_out) && count <= MAX_OUTLIERS {
                let samples = (columns.start as i32..).zip(heights.iter().copied());
                let found =
                    Vec::from_iter(samples.zip(are_out).filter_map(|(sample, is_out)| is_out.then_some(sample)));
                count += found.len();
                outliers.push((row, found));
            }
        })?;
        let path = self.source.path.display();
        ensure!(count <= MAX_OUTLIERS, "{path}: it is too rough to be terrain; does it need --no-data?");
        self.outliers = outliers;
        Ok(())
    }

    pub fn is_outlier(&self, [column, row]: [i64; 2]) -> bool {
        let has_column = |k: usize| self.outliers[k].1.binary_search_by_key(&column, |kept| kept.0.into()).is_ok();
        self.outliers.binary_search_by_key(&row, |line| line.0).is_ok_and(has_column)
    }

    /// The longitude, latitude and height of the outliers within some bounds and next to them, row by row.
    pub fn outliers_within(&self, bounds: [f64; 4]) -> impl Iterator<Item = ([f64; 2], f32)> {
        let cells = if self.outliers.is_empty() { [0..0, 0..0] } else { self.window_of(bounds, 2) };
        let [columns, rows] =
            cells.map(|cells| cells.start.saturating_mul(self.factor)..cells.end.saturating_mul(self.factor));
        self.outliers.iter().filter(move |(row, _)| rows.contains(row)).flat_map(move |(row, kept)| {
            let [first, end] = [columns.start, columns.end].map(|end| kept.partition_point(|s| i64::from(s.0) < end));
            let within = kept.get(first..end).unwrap_or_default();
            within.iter().filter_map(|&(column, height)| Some((self.lon_lat([column.into(), *row])?, height)))
        })
    }

    /// Where a sample is, unless it only stands in for one that the file lacks.
    pub fn lon_lat(&self, [column, row]: [i64; 2]) -> Option<[f64; 2]> {
        match self.source.axes {
            Some(_) => self.sample_degrees(0, column).zip(self.sample_degrees(1, row)).map(Into::into),
            None => self.source.projection.degrees([column as f64, row as f64]),
        }
    }

    /// On a longitude-latitude grid, one half of [`Sheet::lon_lat`].
    pub fn sample_degrees(&self, axis: usize, index: i64) -> Option<f64> {
        let (axes, grid) = (self.source.axes?, &self.source.grid);
        if axis == 1 {
            return (0..grid.rows as i64).contains(&index).then(|| axes.degrees(1, index as f64));
        }
        // Labels round their scales, so a turn of columns is not quite 360°.
        let column = self.source.wrap(index);
        let turns = ((index - column) as f64 * axes.step[0] / 360.0).round();
        (0..grid.columns as i64).contains(&column).then(|| axes.degrees(0, column as f64) + 360.0 * turns + self.shift)
    }
}

/// A place along an axis, as the cell before it and the fraction of the way to the next.
pub(super) fn split(cells: f64) -> (i64, f32) {
    // `floor` is a library call on baseline x86-64.
    let toward_zero = if cells.abs() < 1e12 { cells as i64 } else { -1_000_000_000_000 };
    let before = toward_zero - i64::from(cells < toward_zero as f64);
    (before, (cells - before as f64) as f32)
}
