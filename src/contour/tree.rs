//! The containment tree of closed contours.

use std::sync::OnceLock;

use geo::coordinate_position::{CoordPos, coord_pos_relative_to_ring};
use geo::indexed::IntervalTreeMultiPolygon;
use geo::{Contains, Coord, LineString, Polygon};
use rayon::prelude::*;
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{Envelope, RTree, RTreeObject};

use super::{Contour, Contours};

/// A ring this long is indexed by row, since it may be asked about thousands of others.
const INDEXED_FROM: usize = 2048;

/// How one ring is judged to lie in another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[derive(serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Containment {
    /// Candidates by bounding rectangle, confirmed on the rings themselves
    #[default]
    Exact,
    /// The paper's rule, by bounding rectangle alone: a C-shaped ring adopts the rings in its bay
    Rectangle,
}

/// Which ring lies directly in which. Lines are named by their index in [`Contours`]; open lines are in no tree.
#[derive(Clone, Debug)]
pub struct Tree {
    parents: Vec<Option<u32>>,
    leaves: Vec<usize>,
}

/// A ring prepared for exact point queries, in integers.
enum Region {
    Plain(LineString<i64>),
    Indexed(IntervalTreeMultiPolygon<i64>),
}

impl Region {
    fn new(ring: Contour) -> Self {
        let points = ring.lattice_points();
        let outline: LineString<i64> = points.iter().chain(&points[..1]).map(|point| point.map(i64::from)).collect();
        match points.len() {
            ..INDEXED_FROM => Self::Plain(outline),
            _ => Self::Indexed(IntervalTreeMultiPolygon::new(&Polygon::new(outline, vec![]).into())),
        }
    }

    /// Rings never touch, so one point decides.
    fn holds(&self, ring: Contour) -> bool {
        let point = Coord::from(ring.lattice_points()[0].map(i64::from));
        match self {
            Self::Plain(outline) => coord_pos_relative_to_ring(point, outline) == CoordPos::Inside,
            Self::Indexed(index) => index.contains(&point),
        }
    }
}

impl Tree {
    /// Gives each ring the smallest ring that contains it as its parent.
    pub fn new(contours: &Contours, rule: Containment) -> Self {
        let boxed = |index: usize| {
            let [low, high] = contours.line(index).rectangle().map(|corner| corner.map(f64::from));
            GeomWithData::new(Rectangle::from_corners(low, high), index)
        };
        let is_ring = |&index: &usize| contours.lines[index].closed;
        let rectangles = RTree::bulk_load((0..contours.len()).into_par_iter().filter(is_ring).map(boxed).collect());
        let regions: Vec<OnceLock<Box<Region>>> = (0..contours.len()).map(|_| OnceLock::new()).collect();

        let parent = |candidates: &mut Vec<(f64, usize)>, index: usize| {
            let inner = Some(index).filter(is_ring).map(boxed)?.envelope();
            // Of rings inside one another, the outer has the strictly larger rectangle.
            let around = rectangles.locate_all_at_point(inner.lower()).map(|ring| (ring.envelope(), ring.data));
            let larger = around.filter(|(outer, _)| outer.contains_envelope(&inner) && *outer != inner);
            candidates.clear();
            candidates.extend(larger.map(|(outer, ring)| (outer.area(), ring)));
            candidates.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            let region = |outer: usize| regions[outer].get_or_init(|| Box::new(Region::new(contours.line(outer))));
            let confirmed =
                |&outer: &usize| rule == Containment::Rectangle || region(outer).holds(contours.line(index));
            candidates.iter().map(|&(_, outer)| outer).find(confirmed).map(|outer| outer as u32)
        };
        let parents: Vec<Option<u32>> = (0..contours.len()).into_par_iter().map_init(Vec::new, parent).collect();

        let mut is_leaf: Vec<bool> = contours.lines.iter().map(|line| line.closed).collect();
        parents.iter().flatten().for_each(|&parent| is_leaf[parent as usize] = false);
        Self { parents, leaves: (0..contours.len()).filter(|&index| is_leaf[index]).collect() }
    }

    /// The ring directly around a ring; `None` for an outermost ring and for an open line.
    pub fn parent(&self, line: usize) -> Option<usize> {
        self.parents[line].map(|parent| parent as usize)
    }

    /// The rings that hold no other, in ascending order.
    pub fn leaves(&self) -> &[usize] {
        &self.leaves
    }
}
