//! The outline, as closed walks along rows and columns in turn.

use rustc_hash::FxHashMap;

use super::coder::{Coder, Numbers};
use super::moved;
use crate::Result;
use crate::error::ensure;
use crate::lattice::Point;

/// Codes `count` directed sides on the grid from the origin to `last`; a count of zero is the grid's own border.
pub(super) fn code<C: Coder>(
    coder: &mut C,
    last: Point,
    count: usize,
    sides: &[[Point; 2]],
) -> Result<Vec<[Point; 2]>> {
    if count == 0 {
        return Ok(border(last));
    }
    let key = |[start, end]: [Point; 2]| (start, usize::from(start[0] == end[0]));
    // Where two cells touch at a corner, two sides leave it along the same axis.
    let mut leaving = FxHashMap::<_, Vec<Point>>::default();
    sides.iter().for_each(|&side| leaving.entry(key(side)).or_default().push(side[1]));
    let mut starts = sides.iter().map(|&side| key(side)).filter(|start| start.1 == 0);

    let (mut jumps, mut lengths) = ([(); 2].map(|_| Numbers::new()), [(); 4].map(|_| Numbers::new()));
    let (mut coded, mut first) = (Vec::new(), [0, 0]);
    while coded.len() < count {
        let wanted = starts.find(|start| !leaving[start].is_empty()).map_or(first, |start| start.0);
        for axis in 0..2 {
            first[axis] =
                moved(first[axis], jumps[axis].signed(coder, (wanted[axis] - first[axis]).into()), last[axis])?;
        }
        let (mut at, mut forward) = (first, [true; 2]);
        for axis in (0..2).cycle() {
            let wanted = leaving.get_mut(&(at, axis)).and_then(Vec::pop).unwrap_or(at);
            let length = lengths[2 * axis + usize::from(forward[axis])].signed(coder, (wanted[axis] - at[axis]).into());
            ensure!(length != 0 && coded.len() < count, "the outline does not close");
            coder.check()?;
            let start = at;
            (at[axis], forward[axis]) = (moved(at[axis], length, last[axis])?, length > 0);
            coded.push([start, at]);
            if axis == 1 && at == first {
                break;
            }
        }
    }
    Ok(coded)
}

pub(super) fn border([right, bottom]: Point) -> Vec<[Point; 2]> {
    let corners = [[0, 0], [right, 0], [right, bottom], [0, bottom]];
    (0..4).map(|k| [corners[k], corners[(k + 1) % 4]]).collect()
}
