//! A mesh taken apart into what the file stores. Nothing here is part of the format: a decoder needs none of it.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::edges::Apexes;
use super::header::{ContourHeader, Header, Ladder};
use super::heights::{Height, MAX_STEPS};
use super::parts::Places;
use super::plane::FRACTION;
use super::{lines, outline};
use crate::contour::{HEIGHT_STEPS, Line};
use crate::error::ensure;
use crate::lattice::{Point, in_circle};
use crate::tin::delaunay::Conflict;
use crate::tin::extent;
use crate::tin::outline::Outline;
use crate::{Result, Tin};

/// The values to code, with vertices numbered as in the file.
pub(super) struct Plan {
    pub places: Places,
    /// In grains.
    pub loose: Vec<Point>,
    pub triangles: Vec<[u32; 3]>,
    pub apexes: Apexes,
    /// Of the vertices after the lines'.
    pub heights: Vec<Height>,
}

impl Ladder {
    pub fn height(self, steps: i64) -> f64 {
        self.base + steps as f64 * self.step
    }

    fn place(self, height: f64) -> Height {
        let steps = ((height - self.base) / self.step).round_ties_even() as i64;
        let is_on = steps.unsigned_abs() <= MAX_STEPS as u64 && self.height(steps).to_bits() == height.to_bits();
        if is_on { Height::Steps(steps) } else { Height::Raw(height) }
    }

    /// The coarsest ladder from zero that has all the heights, but for any so tiny that it would be too fine.
    fn common(heights: impl Iterator<Item = f64> + Clone) -> Self {
        let largest = heights.clone().fold(1e-20, |largest: f64, height| largest.max(height.abs()));
        let finest = f64::from_bits(largest.to_bits() >> 52 << 52) / (MAX_STEPS / 4) as f64;
        let whole = heights.map(|height| height.abs() / finest).filter(|steps| steps.fract() == 0.0);
        let divisor = whole.fold(0, |mut a, steps| {
            let mut b = steps as u64;
            while a != 0 {
                (a, b) = (b % a, a);
            }
            b
        });
        Self { base: 0.0, step: if divisor == 0 { 1.0 } else { divisor as f64 * finest } }
    }

    /// Roughly the bits that some heights take.
    fn cost(self, heights: &[f64]) -> i64 {
        let size = |real: f64| (real.abs().to_bits() >> 52) as i64;
        let range = heights.iter().fold(self.step, |range, height| range.max((height - heights[0]).abs()));
        let bits =
            |&height: &f64| if let Height::Raw(_) = self.place(height) { 48 } else { size(range) - size(self.step) };
        heights.iter().map(bits).sum()
    }
}

impl Plan {
    pub fn of(tin: &Tin) -> Result<(Header, Self)> {
        let (shift, lines) = (tin.subdivision.ilog2(), tin.contours.as_ref().map_or(&[][..], |(_, lines)| lines));
        let on_lines = lines.last().map_or(0, |line| line.points.end as usize);
        let mut order: Vec<u32> = (0..tin.points.len() as u32).collect();
        order[on_lines..].par_sort_unstable_by_key(|&vertex| super::by_row(tin.points[vertex as usize]));
        let mut numbers = vec![0; order.len()];
        order.iter().zip(0..).for_each(|(&vertex, number)| numbers[vertex as usize] = number);
        let points: Vec<Point> = order.iter().map(|&vertex| tin.points[vertex as usize]).collect();
        ensure!(points[on_lines..].windows(2).all(|pair| pair[0] != pair[1]), "{}", Conflict::Duplicate);
        let triangles: Vec<_> = tin.triangles.par_iter().map(|t| t.map(|vertex| numbers[vertex as usize])).collect();
        let apexes = Apexes::new(points.len(), &triangles);
        let (open, is_delaunay) = survey(&points, &apexes, lines);
        let sides = straighten(open, shift)?;
        let corners: FxHashSet<Point> = sides.iter().map(|side| side[0].map(|samples| samples << shift)).collect();
        let loose = points[on_lines..].iter().filter(|point| !corners.contains(*point));
        let grain = loose.clone().fold(1 << 29, |bits, [x, y]| bits | x | y).trailing_zeros().min(shift + 8);
        let loose: Vec<Point> = loose.map(|point| point.map(|steps| steps >> grain)).collect();

        let heights: Vec<f64> = order[on_lines..].iter().map(|&vertex| tin.heights[vertex as usize]).collect();
        // A locked border, and a contour mesh's corners, may be off the ladder that the other heights share.
        let last = extent(&tin.grid, tin.subdivision);
        let is_inner = |point: &Point| (0..2).all(|axis| point[axis] % last[axis] != 0) && !corners.contains(point);
        let inner = heights.iter().zip(&points[on_lines..]).filter(|(_, point)| is_inner(point)).map(|(&z, _)| z);
        let of_levels = |(levels, _): &(crate::Levels, _)| Ladder {
            base: levels.base(),
            step: levels.interval() / f64::from(HEIGHT_STEPS),
        };
        let ladders = [Ladder::common(inner)].into_iter().chain(tin.contours.as_ref().map(of_levels));
        let all = Ladder::common(heights.iter().copied());
        let ladder =
            ladders.fold(all, |best, other| if other.cost(&heights) < best.cost(&heights) { other } else { best });
        let heights: Vec<Height> = heights.into_iter().map(|height| ladder.place(height)).collect();

        let limit = (MAX_STEPS << FRACTION) - 1;
        let on_ladder = |metres: f64| ((metres / ladder.step * f64::from(1 << FRACTION)) as i64).clamp(-limit, limit);
        let is_border = outline::border(extent(&tin.grid, 1)).iter().all(|side| sides.contains(side));
        let header = Header {
            grid: tin.grid.clone(),
            bound: tin.bound,
            shift,
            grain,
            ladder,
            has_raw: heights.iter().any(|height| matches!(height, Height::Raw(_))),
            is_delaunay,
            sides: if is_border && sides.len() == 4 { 0 } else { sides.len() },
            loose: loose.len(),
            contours: tin.contours.as_ref().map(|(levels, _)| ContourHeader {
                levels: *levels,
                points: on_lines,
                traced: lines::are_traced(lines, &tin.points, shift),
                on_ladder: [on_ladder(levels.base() - ladder.base), on_ladder(levels.interval())],
            }),
        };
        let places = Places { outline: Outline { sides }, lines: lines.to_vec(), points };
        Ok((header, Self { places, loose, triangles, apexes, heights }))
    }
}

/// A mesh's open edges, and whether all that are neither open nor on a line are Delaunay.
fn survey(points: &[Point], apexes: &Apexes, lines: &[Line]) -> (Vec<[Point; 2]>, bool) {
    let mut onward = vec![u32::MAX; points.len()];
    lines.iter().flat_map(Line::segments).for_each(|[a, b]| onward[a as usize] = b);
    let point = |vertex: u32| points[vertex as usize];
    let visit = |(mut open, mut is_delaunay): (Vec<_>, bool), a: u32| {
        for &[b, c] in apexes.round(a) {
            let is_line = onward[a as usize] == b || onward[b as usize] == a;
            match apexes.get(b, a) {
                None => open.push([point(a), point(b)]),
                Some(d) if is_delaunay && a < b && !is_line => {
                    is_delaunay = !in_circle(point(a), point(b), point(c), point(d));
                }
                Some(_) => {}
            }
        }
        (open, is_delaunay)
    };
    let parts = (0..points.len() as u32).into_par_iter().fold(|| (Vec::new(), true), visit);
    parts.reduce(|| (Vec::new(), true), |a, b| ([a.0, b.0].concat(), a.1 && b.1))
}

/// Joins a mesh's open edges into the straight sides of its outline, in samples and by row.
fn straighten(mut open: Vec<[Point; 2]>, shift: u32) -> Result<Vec<[Point; 2]>> {
    let direction = |[from, to]: [Point; 2]| [0, 1].map(|axis| (to[axis] - from[axis]).signum());
    open.sort_unstable_by_key(|&edge| {
        let ([right, down], [x, y]) = (direction(edge), edge[0]);
        ([right, down], down * x + right * y, right * x + down * y)
    });
    open.dedup_by(|later, side| {
        let continues = side[1] == later[0] && direction(*side) == direction(*later);
        side[1] = if continues { later[1] } else { side[1] };
        continues
    });
    let follows_grid = |&side: &[Point; 2]| {
        direction(side).contains(&0) && side.as_flattened().iter().all(|steps| steps.trailing_zeros() >= shift)
    };
    ensure!(!open.is_empty() && open.iter().all(follows_grid), "the mesh's outline does not follow the grid's lines");
    open.sort_unstable_by_key(|side| (super::by_row(side[0]), side[1]));
    Ok(open.into_iter().map(|side| side.map(|point| point.map(|steps| steps >> shift))).collect())
}
