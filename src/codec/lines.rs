//! Contours. Each point is on a grid edge, so it is that edge and one offset along it.

use super::coder::{Coder, Model, Numbers, bin, quarter_log};
use super::moved;
use crate::Result;
use crate::contour::Line;
use crate::error::ensure;
use crate::lattice::{Point, between};

/// Levels are within this of zero.
const MAX_LEVEL: i32 = 1 << 30;

/// A point on the grid edge that leaves a sample along an axis.
#[derive(Clone, Copy, Default, PartialEq)]
struct Crossing {
    sample: Point,
    axis: usize,
    offset: i32,
}

impl Crossing {
    fn new(point: Point, shift: u32) -> Self {
        let offsets = point.map(|steps| steps & ((1 << shift) - 1));
        Self {
            sample: point.map(|steps| steps >> shift),
            axis: usize::from(offsets[0] == 0),
            offset: offsets[0] | offsets[1],
        }
    }

    fn point(self, shift: u32) -> Point {
        let mut point = self.sample.map(|samples| samples << shift);
        point[self.axis] += self.offset;
        point
    }

    /// The edge by which a line that crosses this one leaves the next cell: straight on, then at the low and the
    /// high end of this edge. `forward` is toward greater coordinates. Also returns the new direction.
    fn exit(self, forward: bool, way: usize) -> (Self, bool) {
        let (mut sample, across) = (self.sample, 1 - self.axis);
        if way == 0 {
            sample[across] += if forward { 1 } else { -1 };
            return (Self { sample, ..self }, forward);
        }
        sample[across] -= i32::from(!forward);
        sample[self.axis] += i32::from(way == 2);
        (Self { sample, axis: across, offset: 0 }, way == 2)
    }

    /// The direction and the way that lead to another crossing, if it is on a neighbouring cell.
    fn way_to(self, other: Self) -> Option<(bool, usize)> {
        let leads =
            |&(forward, way): &(bool, usize)| Self { offset: other.offset, ..self.exit(forward, way).0 } == other;
        [false, true].into_iter().flat_map(|forward| [0, 1, 2].map(|way| (forward, way))).find(leads)
    }
}

/// Whether lines go from cell to cell, as they do unless they were simplified.
pub(super) fn are_traced(lines: &[Line], points: &[Point], shift: u32) -> bool {
    lines.iter().all(|line| {
        let mut heading = None;
        points[line.points.start as usize..line.points.end as usize].windows(2).all(|pair| {
            let from = Crossing::new(pair[0], shift);
            from.way_to(Crossing::new(pair[1], shift)).is_some_and(|(forward, way)| {
                heading.replace(from.exit(forward, way).1).is_none_or(|expected| expected == forward)
            })
        })
    })
}

pub(super) struct Lines {
    shift: u32,
    /// The grid's last sample.
    last: Point,
    traced: bool,
    flags: Model<1, 8>,
    /// Levels, lengths, and the two coordinates of a first point.
    heads: [Numbers; 4],
    strides: [Numbers; 8],
    ways: Model<2, 128>,
    offsets: Model<2, 1024>,
}

impl Lines {
    pub fn new(shift: u32, last: Point, traced: bool) -> Self {
        let (heads, strides) = (std::array::from_fn(|_| Numbers::new()), std::array::from_fn(|_| Numbers::new()));
        Self { shift, last, traced, flags: Model::new(), heads, strides, ways: Model::new(), offsets: Model::new() }
    }

    /// Codes lines until they have `count` points.
    pub fn code<C: Coder>(
        mut self,
        coder: &mut C,
        count: usize,
        (true_lines, true_points): (&[Line], &[Point]),
    ) -> Result<(Vec<Line>, Vec<Point>)> {
        let (mut lines, mut points) = (Vec::<Line>::new(), Vec::new());
        let (mut level, mut closed, mut first) = (0, false, Crossing::default());
        let shift = self.shift;
        let truth = |index: usize| true_points.get(index).map_or(Crossing::default(), |&p| Crossing::new(p, shift));
        while points.len() < count {
            let wanted = true_lines.get(lines.len()).cloned().unwrap_or(Line { level, closed, points: 0..0 });
            closed = self.flags.code(coder, 0, [closed.into()], wanted.closed);
            let rise = self.heads[0].signed(coder, i64::from(wanted.level) - i64::from(level));
            level = moved(level + MAX_LEVEL, rise, i32::MAX)? - MAX_LEVEL;
            let least = 2 + usize::from(closed);
            let length = self.heads[1].unsigned(coder, wanted.points.len().saturating_sub(least) as u64) + least as u64;
            ensure!(length <= (count - points.len()) as u64, "the lines have more points than the header says");
            let (start, end) = (points.len(), points.len() + length as usize);
            lines.push(Line { level, closed, points: start as u32..end as u32 });

            first = self.jump(coder, first, truth(start), None)?;
            points.push(first.point(shift));
            let (mut at, mut heading) = (first, None);
            for index in start + 1..end {
                let stride = (index > start + 1).then(|| between(points[index - 2], points[index - 1]));
                at = match self.traced {
                    true => self.step(coder, at, truth(index), &mut heading, stride.unwrap_or([0, 0]))?,
                    false => self.jump(coder, at, truth(index), Some(stride.unwrap_or([0, 0])))?,
                };
                points.push(at.point(shift));
                coder.check()?;
            }
        }
        Ok((lines, points))
    }

    /// Any crossing, after the last `stride` of its line or after the first point of the line before.
    fn jump(
        &mut self,
        coder: &mut impl Coder,
        from: Crossing,
        to: Crossing,
        stride: Option<[i64; 2]>,
    ) -> Result<Crossing> {
        let mut sample = from.sample;
        for axis in 0..2 {
            let (numbers, sign) = match stride {
                None => (&mut self.heads[2 + axis], 1),
                Some(stride) => {
                    let size = bin(quarter_log(stride[axis].unsigned_abs() >> self.shift) / 4, 8);
                    (&mut self.strides[size], if stride[axis] < 0 { -1 } else { 1 })
                }
            };
            let change = numbers.signed(coder, sign * i64::from(to.sample[axis] - from.sample[axis]));
            sample[axis] = moved(sample[axis], sign * change, self.last[axis])?;
        }
        let axis = self.flags.code(coder, 0, [2 + usize::from(stride.is_some())], to.axis == 1).into();
        Ok(Crossing { sample, axis, offset: self.offset(coder, None, to.offset) })
    }

    /// A crossing on the next cell, predicted by carrying the last `stride` straight on.
    fn step<C: Coder>(
        &mut self,
        coder: &mut C,
        from: Crossing,
        to: Crossing,
        heading: &mut Option<bool>,
        stride: [i64; 2],
    ) -> Result<Crossing> {
        let (true_forward, true_way) = if C::DECODES { (false, 0) } else { from.way_to(to).unwrap_or_default() };
        let forward = heading.unwrap_or_else(|| self.flags.code(coder, 0, [4 + from.axis], true_forward));
        let (side, offset) = (1i64 << self.shift, i64::from(from.offset));
        let (along, across) = (stride[from.axis], stride[1 - from.axis].abs().max(1));
        // Where the straight line would meet the far side of the cell.
        let far = offset + along * side / across;
        let aim = bin((((far * 8) >> self.shift).clamp(-12, 19) + 12) as i32, 32);
        let place = ((offset * 16) >> self.shift) as usize;
        let turns = self.ways.code(coder, 0, [aim, place], true_way != 0);
        let way =
            usize::from(turns) + usize::from(turns && self.ways.code(coder, 0, [32 + aim, 32 + place], true_way == 2));

        let depth = |distance: i64| if distance * along > 0 { (distance * across / along).min(side) } else { side / 2 };
        let expected = match way {
            0 => far.clamp(0, side),
            _ if forward => depth([-offset, side - offset][way - 1]),
            _ => side - depth([-offset, side - offset][way - 1]),
        };
        let (mut next, onward) = from.exit(forward, way);
        *heading = Some(onward);
        for axis in 0..2 {
            moved(next.sample[axis], 0, self.last[axis])?;
        }
        // Near a corner, a crossing on the next side round it is near that corner too.
        let corner = bin(quarter_log(([side, offset, side - offset][way] as u64 * 256) >> self.shift) / 4, 8);
        next.offset = self.offset(coder, Some((expected, if way == 0 { 7 } else { corner.min(6) })), to.offset);
        Ok(next)
    }

    /// An offset along an edge, by halving. `hint` is its expected value and one of eight kinds of step.
    fn offset(&mut self, coder: &mut impl Coder, hint: Option<(i64, usize)>, wanted: i32) -> i32 {
        let mut offset = 0;
        for (depth, bit) in (0..self.shift).rev().enumerate() {
            let middle = offset | 1 << bit;
            // Samples on a level put crossings at the very ends.
            let at_end = usize::from(offset == 0) + 2 * usize::from(offset + (2 << bit) == 1 << self.shift);
            let lean = hint.map_or(15, |(expected, _)| (((expected - i64::from(middle)) * 2) >> bit).clamp(-7, 6) + 7);
            let kind = hint.map_or(7, |hint| hint.1);
            let features = [(depth.min(15) * 4 + at_end) * 8 + kind, (depth.min(7) * 8 + kind) * 16 + lean as usize];
            offset = if self.offsets.code(coder, 0, features, wanted >= middle) { middle } else { offset };
        }
        offset
    }
}
