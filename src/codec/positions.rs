//! Scattered points, as a k-d tree (Devillers and Gandoin): a box is halved, and the file says how many of its points
//! are in the low half. Empty boxes cost nothing, so the work follows the points and not the grid.
//!
//! A mesher spaces its vertices evenly, and may keep them to a coarse lattice; the models learn both.

use super::coder::{Coder, Model, bin};
use crate::Result;
use crate::error::ensure;
use crate::lattice::{Point, morton};

/// What lies beyond one side of a box.
#[derive(Clone, Copy)]
enum Beyond {
    Border,
    Points,
    Nothing,
}

#[derive(Clone, Copy)]
struct Cell {
    corner: Point,
    /// Halvings left: 2^(rank / 2) rows, and that many columns or twice as many.
    rank: u32,
    /// The low and the high side along each axis.
    sides: [[Beyond; 2]; 2],
}

struct Tree<'a, C> {
    coder: &'a mut C,
    last: Point,
    found: Vec<Point>,
    /// The levels at which the last two lone points stopped.
    grains: [i32; 2],
    shares: Model<2, 256>,
    stops: Model<2, 128>,
    halves: Model<1, 128>,
}

/// Codes `count` distinct points from the origin to `last`. They come back along the Z-order curve.
pub(super) fn code<C: Coder>(coder: &mut C, last: Point, count: usize, points: &[Point]) -> Result<Vec<Point>> {
    ensure!(count as u64 <= (last[0] as u64 + 1) * (last[1] as u64 + 1), "there are more vertices than places");
    let mut truth = points.to_vec();
    truth.sort_by_cached_key(|&point| morton(point));
    let (found, shares, stops, halves) = (Vec::with_capacity(count), Model::new(), Model::new(), Model::new());
    let mut tree = Tree { coder, last, found, grains: [0; 2], shares, stops, halves };
    let rank = 2 * (last[0].max(last[1]).max(1).ilog2() + 1);
    tree.visit(Cell { corner: [0, 0], rank, sides: [[Beyond::Border; 2]; 2] }, count as u64, &truth)?;
    Ok(tree.found)
}

impl Cell {
    /// The axis that is halved next, and the length of a half along it.
    #[inline(always)]
    fn cut(self) -> (usize, i32) {
        ((self.rank as usize - 1) % 2, 1 << ((self.rank - 1) / 2))
    }

    /// The low or the high half, given what is in the other.
    #[inline(always)]
    fn half(mut self, is_high: bool, other: Beyond) -> Self {
        let (axis, length) = self.cut();
        self.corner[axis] += length * i32::from(is_high);
        self.sides[axis][usize::from(!is_high)] = other;
        Self { rank: self.rank - 1, ..self }
    }

    /// One of nine states of the two sides along an axis.
    #[inline(always)]
    fn between(self, axis: usize) -> usize {
        3 * self.sides[axis][0] as usize + self.sides[axis][1] as usize
    }
}

impl<C: Coder> Tree<'_, C> {
    /// Codes the `count` points of a box. This goes no deeper than the 60 bits of a point.
    fn visit(&mut self, cell: Cell, count: u64, truth: &[Point]) -> Result<()> {
        if count < 2 {
            let point = (count == 1).then(|| self.lone(cell, truth.first().copied().unwrap_or_default()));
            self.found.extend(point);
            return self.coder.check();
        }
        let (axis, length) = cell.cut();
        let [along, across] = [axis, 1 - axis].map(|axis| (self.last[axis] + 1 - cell.corner[axis]) as u64);
        if along <= length as u64 {
            return self.visit(Cell { rank: cell.rank - 1, ..cell }, count, truth);
        }
        let (lengths, across) =
            ([length as u64, (along - length as u64).min(length as u64)], across.min(1 << (cell.rank / 2)));
        let range = [count.saturating_sub(lengths[1] * across), count.min(lengths[0] * across)];
        let expected =
            if lengths[0] == lengths[1] { count / 2 } else { count * lengths[0] / (lengths[0] + lengths[1]) };
        let wanted = truth.partition_point(|point| point[axis] & length == 0);
        let low = self.share(cell.between(axis), count, range, expected, wanted as u64)?;
        let beyond = |count: u64| if count > 0 { Beyond::Points } else { Beyond::Nothing };
        self.visit(cell.half(false, beyond(count - low)), low, &truth[..wanted])?;
        self.visit(cell.half(true, beyond(low)), count - low, &truth[wanted..])
    }

    /// Codes how many of `count` points are in the low half, by its rank in distance from what is expected.
    #[inline(always)]
    fn share(
        &mut self,
        between: usize,
        count: u64,
        [least, most]: [u64; 2],
        expected: u64,
        wanted: u64,
    ) -> Result<u64> {
        let expected = expected.clamp(least, most);
        let (below, above, away) = (expected - least, most - expected, wanted.abs_diff(expected));
        let (both, last) = (below.min(above), below + above);
        let rank = if away > both { both + away } else { 2 * away - u64::from(wanted > expected) };
        let split = count.ilog2().saturating_sub(2).min((last + 1).ilog2());
        let size = if count < 8 { count as usize - 2 } else { (count.ilog2() as usize + 3).min(15) };
        let mut high = 0;
        while high < last >> split {
            let step = high.min(7) as usize;
            let features = [size * 8 + step, (between * 4 + size.min(3)) * 4 + step.min(3)];
            if !self.shares.code(self.coder, if count == 2 { -48 } else { 16 }, features, rank >> split > high) {
                break;
            }
            high += 1;
        }
        let rank = high << split | self.coder.bits(split, rank);
        ensure!(rank <= last, "a box has more vertices than places");
        let (away, is_above) =
            if rank > 2 * both { (rank - both, above > below) } else { (rank.div_ceil(2), rank % 2 == 1) };
        Ok(if is_above { expected + away } else { expected - away })
    }

    /// Codes the remaining bits of a box's only point, until all that are left are zero.
    #[inline(always)]
    fn lone(&mut self, mut cell: Cell, wanted: Point) -> Point {
        let (top, mut was_low) = (cell.rank, 0);
        while cell.rank > 0 {
            let (level, age) = (cell.rank as i32 / 2, (top - cell.rank) as usize);
            if cell.rank.is_multiple_of(2) {
                let since = |k: usize| bin(level - self.grains[k] + 2, 5);
                let features =
                    [age.min(15) * 8 + bin(level - 1, 8), (since(0) * 5 + since(1)) * 2 + usize::from(was_low >= 2)];
                if self.stops.code(self.coder, -48 * level.min(3), features, wanted == cell.corner) {
                    break;
                }
            }
            let (axis, length) = cell.cut();
            if cell.corner[axis] + length > self.last[axis] {
                cell.rank -= 1;
                continue;
            }
            let stage =
                if cell.rank == 1 { 4 + usize::from(was_low > 0) } else { (age / 2).min(2) + usize::from(age > 5) };
            let is_high = self.halves.code(self.coder, 0, [cell.between(axis) * 6 + stage], wanted[axis] & length != 0);
            (cell, was_low) = (cell.half(is_high, Beyond::Nothing), (was_low + 1) * u32::from(!is_high));
        }
        self.grains = [cell.rank as i32 / 2, self.grains[0]];
        cell.corner
    }
}
