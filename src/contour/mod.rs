//! Contours, their containment tree, and the peaks and pits inside the innermost rings.
//!
//! These are the first four stages of Kim and Park's method; [`Triangulator`](crate::tin::Triangulator) is the fifth.
//!
//! ```
//! use lunatin::contour::{Containment, Contours, Ground, Tree, fit_extremes};
//! use lunatin::{Dem, Levels};
//!
//! // A synthetic hill, 95 m high.
//! let dem = Dem::from_fn(41, 41, |x, y| 95.0 * (-((x as f32 - 20.0).hypot(y as f32 - 20.0) / 9.0).powi(2)).exp())?;
//! let contours = Contours::trace(&dem, Levels::every(20.0))?;
//! assert!(contours.iter().all(|line| line.ground() == Some(Ground::High)));
//!
//! let tree = Tree::new(&contours, Containment::Exact);
//! let peaks = fit_extremes(&dem, &contours, &tree);
//! assert_eq!((contours.len(), peaks.len()), (4, 1));
//! assert!(peaks[0].height > 80.0);
//! # Ok::<(), lunatin::Error>(())
//! ```

mod bspline;
mod extremes;
mod levels;
mod march;
mod tree;

use std::ops::Range;

pub use bspline::BSpline;
pub(crate) use extremes::HEIGHT_STEPS;
pub use extremes::{Extreme, fit_extremes, fit_extremes_globally, true_extremes};
pub use levels::Levels;
pub use tree::{Containment, Tree};

use crate::dem::Grid;
use crate::lattice::{Point, in_samples, orient};

/// Every contour of a DEM. No two touch, and none touches itself.
#[derive(Clone, Debug)]
pub struct Contours {
    pub(crate) grid: Grid,
    pub(crate) levels: Levels,
    pub(crate) subdivision: i32,
    pub(crate) points: Vec<Point>,
    pub(crate) lines: Vec<Line>,
}

/// A run of points on one level.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Line {
    pub level: i32,
    pub closed: bool,
    pub points: Range<u32>,
}

impl Line {
    /// The indices of each segment's two ends.
    pub fn segments(&self) -> impl Iterator<Item = [u32; 2]> + Clone + use<> {
        let Range { start, end } = self.points;
        (start..end - u32::from(!self.closed)).map(move |i| [i, if i + 1 == end { start } else { i + 1 }])
    }
}

/// What lies just inside a ring.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ground {
    /// Ground above the ring's level: a hill.
    High,
    /// Ground below it: a hollow.
    Low,
}

/// One line of [`Contours`]. Higher ground is on its left, with the column as x and the row as y.
#[derive(Clone, Copy, Debug)]
pub struct Contour<'a> {
    contours: &'a Contours,
    line: &'a Line,
}

impl Contours {
    /// The grid that the contours were traced on.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// The levels that they follow.
    pub fn levels(&self) -> Levels {
        self.levels
    }

    /// Points lie on a lattice with this many steps from one sample to the next: 256, or more on steep terrain.
    pub fn subdivision(&self) -> u32 {
        self.subdivision as u32
    }

    /// How many lines there are.
    pub fn len(&self) -> usize {
        self.lines.len()
    }

    /// Whether no level crosses the terrain.
    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// How many of the lines are rings.
    pub fn closed_count(&self) -> usize {
        self.lines.iter().filter(|line| line.closed).count()
    }

    /// How many points the lines have together.
    pub fn point_count(&self) -> usize {
        self.points.len()
    }

    /// The line with an index below [`len`](Self::len).
    pub fn line(&self, index: usize) -> Contour<'_> {
        Contour { contours: self, line: &self.lines[index] }
    }

    /// Every line, the open ones first.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Contour<'_>> + Clone {
        self.lines.iter().map(|line| Contour { contours: self, line })
    }
}

impl<'a> Contour<'a> {
    /// The k of `base + k × interval`.
    pub fn level(&self) -> i32 {
        self.line.level
    }

    /// Metres above the datum.
    pub fn height(&self) -> f64 {
        self.contours.levels.height(self.line.level)
    }

    /// Whether the line is a ring. An open line ends on the border or at no-data.
    pub fn is_closed(&self) -> bool {
        self.line.closed
    }

    /// For a ring, whether it holds high or low ground.
    pub fn ground(&self) -> Option<Ground> {
        self.line.closed.then(|| if self.doubled_area() > 0 { Ground::High } else { Ground::Low })
    }

    /// The points as column and row. A ring does not repeat its first point.
    pub fn points(&self) -> impl ExactSizeIterator<Item = [f64; 2]> + DoubleEndedIterator + Clone + use<'a> {
        let subdivision = self.contours.subdivision;
        self.lattice_points().iter().map(move |&point| in_samples(point, subdivision))
    }

    pub(crate) fn lattice_points(&self) -> &'a [Point] {
        &self.contours.points[self.line.points.start as usize..self.line.points.end as usize]
    }

    /// Twice a ring's signed area, in lattice steps. Partial sums may wrap; the total cannot.
    fn doubled_area(&self) -> i64 {
        let points = self.lattice_points();
        points.windows(2).fold(0, |sum, pair| sum.wrapping_add(orient(points[0], pair[0], pair[1])))
    }

    /// The least and the greatest corner of the minimum bounding rectangle.
    fn rectangle(&self) -> [Point; 2] {
        self.lattice_points().iter().fold([[i32::MAX; 2], [i32::MIN; 2]], |[low, high], p| {
            [[low[0].min(p[0]), low[1].min(p[1])], [high[0].max(p[0]), high[1].max(p[1])]]
        })
    }

    /// The samples inside a traced ring, as runs of columns in a row.
    pub(crate) fn samples_inside(&self) -> Vec<(usize, Range<usize>)> {
        // A traced ring has a point wherever it crosses a row of samples, and never turns back there.
        let shift = self.contours.subdivision.ilog2();
        let on_rows = self.lattice_points().iter().filter(|[_, y]| y.trailing_zeros() >= shift);
        let mut crossings: Vec<_> = on_rows.map(|[x, y]| (y >> shift, (x >> shift) + 1)).collect();
        crossings.sort_unstable();
        crossings.chunks_exact(2).map(|pair| (pair[0].0 as usize, pair[0].1 as usize..pair[1].1 as usize)).collect()
    }
}
