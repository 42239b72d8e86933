//! Scattered points, as a quadtree: level by level, which quarters of each occupied square are occupied.
//!
//! Only occupied squares are visited, so the work follows the points and not the grid.

use super::coder::{Coder, Model, bin};
use crate::Result;
use crate::error::ensure;
use crate::lattice::Point;

#[derive(Clone, Copy)]
struct Square {
    place: Point,
    /// A bit for each occupied quarter, row by row.
    quarters: u8,
    /// For how many levels, up to 3, it has been its parent's only quarter.
    alone: u8,
}

/// Walks one row of squares alongside another.
struct Neighbours {
    row: i32,
    next: usize,
    end: usize,
}

impl Neighbours {
    /// The squares of the row that are left of, at and right of a column, which must not decrease between calls.
    #[inline(always)]
    fn round(&mut self, squares: &[Square], column: i32) -> [Option<Square>; 3] {
        while self.next < self.end && squares[self.next].place[0] < column - 1 {
            self.next += 1;
        }
        let mut at = self.next;
        [-1, 0, 1].map(|right| {
            let found = squares.get(at).copied().filter(|square| square.place == [column + right, self.row]);
            at += usize::from(found.is_some());
            found
        })
    }
}

/// The occupied quarters of each level's squares, the finest level first.
fn quarters_of(points: &[Point], levels: u32) -> Vec<Vec<u8>> {
    let mut places: Vec<(Point, u8)> = points.iter().map(|&[x, y]| ([y, x], 0)).collect();
    let coarsen = |_| {
        places.iter_mut().for_each(|([y, x], bits)| (*bits, *y, *x) = (1 << (*y % 2 * 2 + *x % 2), *y / 2, *x / 2));
        places.sort();
        places.dedup_by(|later, first| {
            first.1 |= if later.0 == first.0 { later.1 } else { 0 };
            later.0 == first.0
        });
        places.iter().map(|place| place.1).collect()
    };
    (0..levels).map(coarsen).collect()
}

/// Codes `count` distinct points from the origin to `last`. They come back by row, then by column.
pub(super) fn code<C: Coder>(coder: &mut C, last: Point, count: usize, points: &[Point]) -> Result<Vec<Point>> {
    let levels = last[0].max(last[1]).max(1).ilog2() + 1;
    let truth = quarters_of(points, levels);
    let mut model = Model::<4, 512>::new();
    let mut squares = Vec::from_iter((count > 0).then_some(Square { place: [0, 0], quarters: 0, alone: 0 }));
    for level in (0..levels as usize).rev() {
        let last = last.map(|steps| steps >> level);
        // How many points are yet to be told apart for each square, as a logarithm.
        let crowd = super::coder::quarter_log(16 * count as u64 / squares.len().max(1) as u64) - 16;
        let (mut finer, mut start, mut previous_start) = (Vec::with_capacity(count.min(4 * squares.len())), 0, 0);
        while start < squares.len() {
            let row = squares[start].place[1];
            let end = start + squares[start..].iter().take_while(|square| square.place[1] == row).count();
            let below_end = end + squares[end..].iter().take_while(|square| square.place[1] == row + 1).count();
            let mut above = Neighbours { row: row - 1, next: previous_start, end: start };
            let mut beside = Neighbours { row, next: start, end };
            let mut below = Neighbours { row: row + 1, next: end, end: below_end };
            for index in start..end {
                let Square { place: [x, y], alone, .. } = squares[index];
                let quarters = |square: Option<Square>| square.map_or(0, |square| usize::from(square.quarters));
                let [north_west, north, north_east] = above.round(&squares, x).map(quarters);
                let [west, _, east] = beside.round(&squares, x);
                let [south_west, south, south_east] = below.round(&squares, x).map(|s| usize::from(s.is_some()));
                let (west, east) = (quarters(west), usize::from(east.is_some()));
                let found = (north_west | north << 4 | north_east << 8 | west << 12).count_ones() as usize;
                let seen = [north_west, north, north_east, west].iter().filter(|&&bits| bits != 0).count();
                let ahead = east + south_west + south + south_east;

                let possible =
                    if 2 * x < last[0] { 0b1111 } else { 0b0101 } & if 2 * y < last[1] { 0b1111 } else { 0b0011 };
                let (wanted, mut bits) = (truth[level].get(index).copied().unwrap_or(0), 0usize);
                for quarter in (0..4).filter(|quarter| possible >> quarter & 1 == 1) {
                    if bits == 0 && possible >> quarter == 1 {
                        bits = 1 << quarter;
                        break;
                    }
                    // What touches this quarter along a side, and at a corner.
                    let (sides, corners) = match quarter {
                        0 => ((west >> 1 & 1) + (north >> 2 & 1), (north_west >> 3) + (north >> 3) + (west >> 3)),
                        1 => ((bits & 1) + (north >> 3), (north >> 2 & 1) + (north_east >> 2 & 1)),
                        2 => ((bits & 1) + (west >> 3), (west >> 1 & 1) + (bits >> 1)),
                        _ => ((bits >> 1 & 1) + (bits >> 2), bits & 1),
                    };
                    let near = [0, east, south, east + south][quarter];
                    let (any, depth) = (usize::from(bits != 0), level.min(3));
                    let state = 2 * quarter + any;
                    let prior = if bits == 0 {
                        [-100, -64, 0, 0][quarter] + 24 * crowd.min(12)
                    } else {
                        PRIORS[bin(crowd, 12)]
                    };
                    let features = [
                        (level.min(7) * 4 + usize::from(alone)) * 8 + state,
                        ((depth * 2 + any) * 9 + (found - seen).min(8)) * 2 + usize::from(seen > 2),
                        ((depth * 2 + any) * 3 + sides) * 4 + corners,
                        ((depth * 2 + any) * 9 + seen + ahead) * 3 + near,
                    ];
                    bits |= usize::from(model.code(coder, prior, features, wanted >> quarter & 1 == 1)) << quarter;
                }
                squares[index].quarters = bits as u8;
            }
            for half in 0..2 {
                for &Square { place: [x, y], quarters, alone } in &squares[start..end] {
                    let alone = if quarters.is_power_of_two() { (alone + 1).min(3) } else { 0 };
                    let occupied = (0..2).filter(|side| quarters >> (2 * half + side) & 1 == 1);
                    finer.extend(occupied.map(|side| Square {
                        place: [2 * x + side, 2 * y + half],
                        quarters: 0,
                        alone,
                    }));
                }
            }
            coder.check()?;
            ensure!(finer.len() <= count, "there are more vertices than the header says");
            (previous_start, start) = (start, end);
        }
        squares = finer;
    }
    ensure!(squares.len() == count, "there are fewer vertices than the header says");
    Ok(squares.into_iter().map(|square| square.place).collect())
}

/// The log-odds of a further quarter, by the crowding of the level.
const PRIORS: [i32; 12] = [-320, -200, -140, -100, -80, -60, -40, -20, 0, 20, 40, 80];
