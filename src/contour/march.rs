//! Marching squares for all levels in one pass.
//!
//! Each sample gets the number of its band, so a grid edge is crossed once for each band between its ends and every
//! crossing can be numbered by counting. Rows of cells then link their crossings independently, and following the
//! links gives the lines.

use std::sync::atomic::{AtomicI32, AtomicU32, Ordering::Relaxed};

use fearless_simd::{Level, dispatch, prelude::*, u16x16};
use rayon::prelude::*;

use super::{Contours, Levels, Line};
use crate::dem::ensure_memory;
use crate::error::ensure;
use crate::lattice::{MAX_COORDINATE, Point};
use crate::{Dem, Result};

/// Snapping moves a crossing by at most 1/256 of a sample, far below what a DEM resolves.
const MIN_SUBDIVISION: u32 = 256;
/// Lattice steps for each crossing of the busiest edge: enough that rounding never merges two.
const STEPS_A_CROSSING: u32 = 4;
/// Half-edges are numbered in 32 bits, six to a vertex, with room for peaks and outlines.
const MAX_POINTS: u64 = 400_000_000;
/// Peak memory, from tracing to a written mesh.
const BYTES_A_POINT: u64 = 120;
/// Each thread that follows links looks through every crossing, so they are few, and have this many to follow.
const MAX_SHARES: usize = 8;
const LEAST_SHARE: usize = 1 << 16;
const NO_DATA: u16 = 0;
const LANES: usize = 16;

/// The link of a crossing that no whole cell touches, or that a line has taken.
const UNUSED: u32 = u32::MAX;
/// The link of an open line's last point.
const END: u32 = u32::MAX - 1;

/// Two rows of cells share an edge, but only one of them writes any crossing on it.
struct Crossing {
    point: [AtomicI32; 2],
    level: AtomicI32,
    next: AtomicU32,
}

/// Crossings along one row of samples, and between it and the next.
#[derive(Clone, Copy, Default)]
struct Count {
    along: u64,
    below: u64,
    most_on_an_edge: u16,
}

struct March<'a> {
    dem: &'a Dem,
    levels: Levels,
    /// Band numbers from 1, with `LANES` of padding so that a vector load may start at any sample.
    bands: &'a [u16],
    /// What to add to a band's number to get its level.
    level_offset: i32,
    subdivision: i32,
    crossings: &'a [Crossing],
}

impl Contours {
    /// Traces every level through the cells that have four valid corners.
    ///
    /// A sample exactly on a level counts as above it, and a saddle goes by the mean of its corners. Crossings are
    /// interpolated linearly, then snapped to a lattice strictly inside their grid edge.
    ///
    /// # Errors
    /// The interval is not positive, gives over 65,000 levels or 400 million points or more than
    /// memory holds, or no cell is whole.
    pub fn trace(dem: &Dem, levels: Levels) -> Result<Self> {
        Self::trace_with(Level::new(), dem, levels)
    }

    fn trace_with(simd: Level, dem: &Dem, levels: Levels) -> Result<Self> {
        dem.ensure_a_whole_cell()?;
        let level_offset = levels.bands(dem)?[0] - 1;
        let (columns, rows) = (dem.columns(), dem.rows());
        let mut bands = vec![NO_DATA; columns * rows + LANES];
        bands.par_chunks_mut(1 << 16).zip(dem.heights().par_chunks(1 << 16)).for_each(|(bands, heights)| {
            dispatch!(simd, _ => number_bands(heights, levels, level_offset, bands));
        });
        let samples = &bands[..columns * rows];
        let counts: Vec<Count> = (0..rows)
            .into_par_iter()
            .map(|row| dispatch!(simd, _ => count_crossings(&samples[row * columns..], columns)))
            .collect();

        let total: u64 = counts.iter().map(|count| count.along + count.below).sum();
        let interval = levels.interval();
        ensure!(
            total <= MAX_POINTS,
            "an interval of {interval} m gives {total} contour points, and the limit is {MAX_POINTS}; \
             use a larger interval or a window"
        );
        ensure_memory(total * BYTES_A_POINT, &format!("a mesh of {total} contour points"))?;
        let busiest = counts.iter().map(|count| u32::from(count.most_on_an_edge)).max().unwrap_or(0);
        let subdivision = (STEPS_A_CROSSING * busiest).next_power_of_two().max(MIN_SUBDIVISION);
        ensure!(
            (columns.max(rows) as i64 - 1) * i64::from(subdivision) < MAX_COORDINATE,
            "an interval of {interval} m puts {busiest} contours between two samples, too many to keep apart on a \
             grid this large; use a larger interval or a window"
        );

        let mut firsts = vec![0u32];
        for count in &counts {
            let along = firsts[firsts.len() - 1] + count.along as u32;
            firsts.extend([along, along + count.below as u32]);
        }
        let unused = |_| Crossing { point: Default::default(), level: 0.into(), next: UNUSED.into() };
        let crossings: Vec<Crossing> = (0..total as usize).into_par_iter().map(unused).collect();
        let subdivision = subdivision as i32;
        let march = March { dem, levels, bands: &bands, level_offset, subdivision, crossings: &crossings };
        let open_starts: Vec<u32> = (0..rows - 1)
            .into_par_iter()
            .flat_map_iter(|row| {
                let first = [firsts[2 * row], firsts[2 * row + 1], firsts[2 * row + 2]];
                dispatch!(simd, simd => march.link_row(simd, row, first))
            })
            .collect();
        drop(bands);
        let (points, lines) = follow_links(&crossings, &open_starts);
        Ok(Self { grid: dem.grid().clone(), levels, subdivision, points, lines })
    }
}

#[inline(always)]
fn number_bands(heights: &[f32], levels: Levels, level_offset: i32, bands: &mut [u16]) {
    // Adding 2^52 leaves a whole number in the low bits; unlike a cast, that vectorises.
    let bias = (1u64 << 52) as f64 - f64::from(level_offset);
    for (band, &height) in bands.iter_mut().zip(heights) {
        let number = (levels.band(height) + bias).to_bits() as u16;
        *band = if height.is_nan() { NO_DATA } else { number };
    }
}

#[inline(always)]
fn crossings_between(a: u16, b: u16) -> u16 {
    if a.min(b) == NO_DATA { 0 } else { a.abs_diff(b) }
}

/// `bands` starts at the row and runs to the end of the grid.
#[inline(always)]
fn count_crossings(bands: &[u16], columns: usize) -> Count {
    let (row, rest) = bands.split_at(columns);
    let mut count = Count::default();
    for (total, others) in [(&mut count.along, &row[1..]), (&mut count.below, rest)] {
        // Chunks keep the sum within 32 bits.
        for (these, those) in row.chunks(1 << 16).zip(others.chunks(1 << 16)) {
            let (mut sum, mut most) = (0u32, 0);
            for (&a, &b) in these.iter().zip(those) {
                sum += u32::from(crossings_between(a, b));
                most = crossings_between(a, b).max(most);
            }
            *total += u64::from(sum);
            count.most_on_an_edge = count.most_on_an_edge.max(most);
        }
    }
    count
}

impl March<'_> {
    /// Links one row of cells, given the numbers of the first crossing above, beside and below them. Returns the
    /// crossings at which open lines start.
    #[inline(always)]
    fn link_row<S: Simd>(&self, simd: S, row: usize, [mut above, mut beside, mut below]: [u32; 3]) -> Vec<u32> {
        let columns = self.dem.columns();
        let (upper, lower) = (&self.bands[row * columns..], &self.bands[(row + 1) * columns..]);
        let mut open_starts = Vec::new();
        for start in (0..columns - 1).step_by(LANES) {
            let a = u16x16::from_slice(simd, &upper[start..][..LANES]);
            let b = u16x16::from_slice(simd, &upper[start + 1..][..LANES]);
            let c = u16x16::from_slice(simd, &lower[start + 1..][..LANES]);
            let d = u16x16::from_slice(simd, &lower[start..][..LANES]);
            let in_one_band = (a.simd_eq(b) & a.simd_eq(c) & a.simd_eq(d)).to_bitmask();
            let mut crossed = !in_one_band & ((1 << LANES.min(columns - 1 - start)) - 1);
            while crossed != 0 {
                let column = start + crossed.trailing_zeros() as usize;
                crossed &= crossed - 1;
                let bands = [upper[column], upper[column + 1], lower[column + 1], lower[column]];
                let right = beside + u32::from(crossings_between(bands[0], bands[3]));
                if !bands.contains(&NO_DATA) {
                    self.link_cell([column, row], bands, [above, right, below, beside], &mut open_starts);
                }
                above += u32::from(crossings_between(bands[0], bands[1]));
                below += u32::from(crossings_between(bands[2], bands[3]));
                beside = right;
            }
        }
        open_starts
    }

    /// Corners go counter-clockwise from the least, and side k runs from corner k to the next.
    #[inline(always)]
    fn link_cell(&self, [column, row]: [usize; 2], bands: [u16; 4], firsts: [u32; 4], open_starts: &mut Vec<u32>) {
        let (upper, lower) = (&self.dem.row(row)[column..][..2], &self.dem.row(row + 1)[column..][..2]);
        let heights = [upper[0], upper[1], lower[1], lower[0]].map(f64::from);
        let origin = [column as i32 * self.subdivision, row as i32 * self.subdivision];
        let lowest = bands[0].min(bands[1]).min(bands[2].min(bands[3]));
        let highest = bands[0].max(bands[1]).max(bands[2].max(bands[3]));
        for band in lowest + 1..=highest {
            let level = i32::from(band) + self.level_offset;
            let height = self.levels.height(level);
            let number = |side: usize| firsts[side] + u32::from(band - bands[side].min(bands[(side + 1) % 4]) - 1);
            let record = |side: usize, next: u32| {
                // Measured from the side's lesser end, so that the cells on both sides would agree.
                let (from, to) = [(0, 1), (1, 2), (3, 2), (0, 3)][side];
                let share = (height - heights[from]) / (heights[to] - heights[from]);
                let steps = ((share * f64::from(self.subdivision) + 0.5) as i32).max(1).min(self.subdivision - 1);
                let offset = [[steps, 0], [self.subdivision, steps], [steps, self.subdivision], [0, steps]][side];
                let crossing = &self.crossings[number(side) as usize];
                crossing.point[0].store(origin[0] + offset[0], Relaxed);
                crossing.point[1].store(origin[1] + offset[1], Relaxed);
                crossing.level.store(level, Relaxed);
                crossing.next.store(next, Relaxed);
            };

            // With high ground on its left, a segment enters where a side falls and leaves where one rises.
            let high = (0..4).fold(0u32, |bits, corner| bits | u32::from(bands[corner] >= band) << corner);
            let next_is_high = (high >> 1 | high << 3) & 0b1111;
            let (mut falling, rising) = (high & !next_is_high, !high & next_is_high);
            while falling != 0 {
                let entry = falling.trailing_zeros() as usize % 4;
                falling &= falling - 1;
                let exit = match rising {
                    0b0101 | 0b1010 if heights.iter().sum::<f64>() / 4.0 >= height => (entry + 1) % 4,
                    0b0101 | 0b1010 => (entry + 3) % 4,
                    _ => rising.trailing_zeros() as usize % 4,
                };
                record(entry, number(exit));
                if !self.is_whole_beyond([column, row], entry) {
                    open_starts.push(number(entry));
                }
                if !self.is_whole_beyond([column, row], exit) {
                    record(exit, END);
                }
            }
        }
    }

    /// Whether the cell across one side of a whole cell is whole too.
    #[inline(always)]
    fn is_whole_beyond(&self, [column, row]: [usize; 2], side: usize) -> bool {
        let (columns, rows) = (self.dem.columns(), self.dem.rows());
        let [right, down] = [[0, -1], [2, 0], [0, 2], [-1, 0]][side];
        let (x, y) = (column.wrapping_add_signed(right), row.wrapping_add_signed(down));
        let along = [1, columns][side % 2];
        x < columns && y < rows && self.bands[y * columns + x].min(self.bands[y * columns + x + along]) != NO_DATA
    }
}

/// Lines of different levels share nothing, so each thread follows those of some levels. The lines are then put in the
/// order of their first crossings, the open ones first, however many threads there were.
fn follow_links(crossings: &[Crossing], open_starts: &[u32]) -> (Vec<Point>, Vec<Line>) {
    let level = |crossing: &Crossing| crossing.level.load(Relaxed);
    let shares = rayon::current_num_threads().min(MAX_SHARES).min(crossings.len() / LEAST_SHARE).max(1);
    let mut probes: Vec<i32> = crossings.iter().step_by(crossings.len() / 1024 + 1).map(level).collect();
    probes.sort_unstable();
    let cuts = (1..shares).map(|share| probes[share * probes.len() / shares]);
    let cuts: Vec<i32> = [i32::MIN].into_iter().chain(cuts).chain([i32::MAX]).collect();

    let follow = |cut: &[i32]| {
        let (mut points, mut lines) = (Vec::with_capacity(crossings.len() / shares), Vec::new());
        for (order, first) in open_starts.iter().copied().chain(0..crossings.len() as u32).enumerate() {
            let crossing = &crossings[first as usize];
            if (crossing.next.load(Relaxed) == UNUSED) | !(cut[0]..cut[1]).contains(&level(crossing)) {
                continue;
            }
            let (start, mut at) = (points.len() as u32, first);
            loop {
                let crossing = &crossings[at as usize];
                points.push([crossing.point[0].load(Relaxed), crossing.point[1].load(Relaxed)]);
                at = crossing.next.load(Relaxed);
                crossing.next.store(UNUSED, Relaxed);
                if at == END || at == first {
                    break;
                }
            }
            let line = Line { level: level(crossing), closed: at == first, points: start..points.len() as u32 };
            lines.push((order, line));
        }
        (points, lines)
    };
    let (mut points, mut lines): (Vec<_>, Vec<Vec<_>>) = cuts.par_windows(2).map(follow).unzip();
    if shares == 1 {
        return (points.remove(0), lines.remove(0).into_iter().map(|(_, line)| line).collect());
    }
    let tagged = lines.into_iter().zip(&points).flat_map(|(lines, of)| lines.into_iter().map(move |line| (line, of)));
    let mut lines: Vec<_> = tagged.collect();
    lines.sort_by_key(|((order, _), _)| *order);
    let mut joined = Vec::with_capacity(crossings.len());
    let lines = lines.into_iter().map(|((_, line), of)| {
        let start = joined.len() as u32;
        joined.extend_from_slice(&of[line.points.start as usize..line.points.end as usize]);
        Line { points: start..joined.len() as u32, ..line }
    });
    let lines = lines.collect();
    (joined, lines)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_instruction_set_gives_the_same_lines() {
        let dem = Dem::open("datasets/moon.tif").unwrap();
        let [scalar, vector] = [Level::fallback(), Level::new()]
            .map(|simd| Contours::trace_with(simd, &dem, Levels::every(1000.0)).unwrap());
        assert!(scalar.points == vector.points && scalar.lines == vector.lines && !scalar.is_empty());
    }
}
