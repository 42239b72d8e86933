//! The outline of the cells with four valid corners: the area that every mesh covers.

use rayon::prelude::*;

use crate::Dem;
use crate::lattice::Point;

/// The straight sides of the covered area, in samples, each with that area on its left.
#[derive(Default)]
pub(crate) struct Outline {
    pub sides: Vec<[Point; 2]>,
}

/// Which cells of a row are whole, with one that is not at each end.
fn whole_cells(dem: &Dem, row: usize) -> Vec<bool> {
    let mut whole = vec![false; dem.columns() + 1];
    if row < dem.rows() - 1 {
        whole[1..].iter_mut().zip(dem.whole_cells(row)).for_each(|(cell, is_whole)| *cell = is_whole);
    }
    whole
}

impl Outline {
    pub fn of(dem: &Dem) -> Self {
        // A corner has an odd number of whole cells round it, or two that touch only there.
        let corners_in = |row: usize, above: &[bool], below: &[bool]| -> Vec<(Point, [bool; 4])> {
            if above == below {
                return Vec::new();
            }
            let around = |x: usize| ([x as i32, row as i32], [above[x], above[x + 1], below[x], below[x + 1]]);
            let is_corner = |&(_, [a, b, c, d]): &(Point, [bool; 4])| !(a == b && c == d || a == c && b == d);
            (0..dem.columns()).map(around).filter(is_corner).collect()
        };
        let strips = (0..dem.rows()).into_par_iter().step_by(64).flat_map_iter(|first| {
            let mut above = whole_cells(dem, first.wrapping_sub(1));
            (first..dem.rows().min(first + 64)).flat_map(move |row| {
                let below = whole_cells(dem, row);
                corners_in(row, &std::mem::replace(&mut above, below.clone()), &below)
            })
        });
        let mut corners: Vec<_> = strips.collect();

        // A side that leaves a corner along a row or a column ends at the next corner there.
        let mut sides = Vec::with_capacity(corners.len());
        for axis in 0..2 {
            corners.sort_by_key(|(point, _)| [point[1 - axis], point[axis]]);
            for pair in corners.windows(2) {
                let [(start, [_, up_right, down_left, down_right]), (end, _)] = [pair[0], pair[1]];
                match if axis == 0 { (down_right, up_right) } else { (down_left, down_right) } {
                    (true, false) => sides.push([start, end]),
                    (false, true) => sides.push([end, start]),
                    _ => {}
                }
            }
        }
        Self { sides }
    }

    /// Each corner once, in samples.
    pub fn corners(&self) -> Vec<Point> {
        let mut corners: Vec<Point> = self.sides.iter().map(|side| side[0]).collect();
        corners.sort_unstable_by_key(|&[x, y]| [y, x]);
        corners.dedup();
        corners
    }

    /// The outline as edges between the `candidates` that lie on it, which must include its corners.
    pub fn edges(&self, points: &[Point], subdivision: i32, candidates: impl Iterator<Item = u32>) -> Vec<[u32; 2]> {
        let key = |point: Point, axis: usize| [axis as i32, point[1 - axis], point[axis]];
        let keyed = |side: &[Point; 2]| {
            let axis = usize::from(side[0][0] == side[1][0]);
            let [start, end] = side.map(|corner| key(corner.map(|samples| samples * subdivision), axis));
            (start.min(end), start.max(end), start < end)
        };
        let mut sides: Vec<_> = self.sides.iter().map(keyed).collect();
        sides.sort_unstable();
        let mut found = Vec::new();
        for vertex in candidates {
            for key in [0, 1].map(|axis| key(points[vertex as usize], axis)) {
                // Where two cells touch at a corner, one side ends there and the next begins.
                let before = sides[..sides.partition_point(|side| side.0 <= key)].iter().enumerate().rev().take(2);
                found.extend(before.filter(|(_, side)| key <= side.1).map(|(side, _)| (side, key[2], vertex)));
            }
        }
        found.sort_unstable();
        let pairs = found.windows(2).filter(|pair| pair[0].0 == pair[1].0);
        pairs.map(|pair| if sides[pair[0].0].2 { [pair[0].2, pair[1].2] } else { [pair[1].2, pair[0].2] }).collect()
    }
}
