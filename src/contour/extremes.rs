//! The peak or pit inside each leaf of the containment tree.

use rayon::prelude::*;

use super::{BSpline, Contour, Contours, Ground, Levels, Tree};
use crate::Dem;
use crate::buckets::Buckets;
use crate::lattice::{Point, in_samples};

/// A fitted height is a whole number of these parts of the interval, and never on a level.
pub(crate) const HEIGHT_STEPS: i32 = 64;
/// Points taken from the leaf itself, and from the contours around it. More improve the fit by little.
const RING_POINTS: usize = 12;
const NEARBY_POINTS: usize = 24;
/// The finest lattice, of 4 × 4 cells, is then about as fine as the ring.
const SPLINE_LEVELS: u32 = 3;
/// Samples at which the surface is tried before the best is climbed from.
const PROBES: usize = 16;
/// The side of a bucket of contour points, in samples.
const BUCKET: i32 = 4;

/// A peak or a pit, on a sample inside a leaf ring.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Extreme {
    /// The leaf's index in [`Contours`].
    pub ring: usize,
    /// [`Ground::High`] for a peak.
    pub ground: Ground,
    /// The sample's column.
    pub column: usize,
    /// The sample's row.
    pub row: usize,
    /// Metres above the datum, within one interval of the ring.
    pub height: f64,
}

/// Estimates each leaf's peak or pit from the contours alone, as the paper does.
///
/// A ring has one height, so it is fitted together with the nearest points of the contours around it. The DEM, which
/// must be the one that the contours were traced on, only rules out places at or beyond a hole inside the ring; a
/// leaf with no other place gets no extreme.
pub fn fit_extremes(dem: &Dem, contours: &Contours, tree: &Tree) -> Vec<Extreme> {
    let index = PointIndex::new(contours);
    let fit = |points: &mut Vec<[f64; 3]>, &ring: &usize| {
        let leaf = Leaf::new(dem, contours, ring)?;
        index.gather(leaf.ring, points);
        let surface = BSpline::fit(points, SPLINE_LEVELS);
        leaf.summit(contours.levels(), |x, y| surface.height(x, y))
    };
    tree.leaves().par_iter().map_init(Vec::new, fit).flatten_iter().collect()
}

/// The same from one surface through every contour point, down to cells of a sample or two: the costly way that
/// fitting the leaves alone avoids.
pub fn fit_extremes_globally(dem: &Dem, contours: &Contours, tree: &Tree) -> Vec<Extreme> {
    let points = contours.iter().flat_map(|line| line.points().map(move |[x, y]| [x, y, line.level().into()]));
    let surface = BSpline::fit(&points.collect::<Vec<_>>(), dem.columns().max(dem.rows()).ilog2() + 1);
    let fit = |&ring: &usize| {
        let level = f64::from(contours.line(ring).level());
        Leaf::new(dem, contours, ring)?.summit(contours.levels(), |x, y| surface.height(x, y) - level)
    };
    tree.leaves().par_iter().filter_map(fit).collect()
}

/// The highest or lowest sample in each leaf: the truth that [`fit_extremes`] estimates.
pub fn true_extremes(dem: &Dem, contours: &Contours, tree: &Tree) -> Vec<Extreme> {
    let find = |&ring: &usize| {
        let leaf = Leaf::new(dem, contours, ring)?;
        let height = |[column, row]: [usize; 2]| f64::from(dem.sample(column, row));
        let (_, place) = highest(leaf.places.iter().copied(), |place| leaf.sign() * height(place))?;
        Some(leaf.extreme(place, height(place)))
    };
    tree.leaves().par_iter().filter_map(find).collect()
}

fn highest(places: impl Iterator<Item = [usize; 2]>, value: impl Fn([usize; 2]) -> f64) -> Option<(f64, [usize; 2])> {
    places.map(|place| (value(place), place)).max_by(|a, b| a.0.total_cmp(&b.0))
}

struct Leaf<'a> {
    index: usize,
    ring: Contour<'a>,
    ground: Ground,
    /// The samples that can take the extreme, by row and then by column.
    places: Vec<[usize; 2]>,
}

impl<'a> Leaf<'a> {
    fn new(dem: &Dem, contours: &'a Contours, index: usize) -> Option<Self> {
        let ring = contours.line(index);
        let ground = ring.ground()?;
        let band = f64::from(ring.level() - i32::from(ground == Ground::Low));
        let inside = ring.samples_inside().into_iter().flat_map(|(row, columns)| columns.map(move |x| [x, row]));
        let mut places: Vec<_> = inside.collect();
        let in_band = |&[column, row]: &[usize; 2]| contours.levels().band(dem.sample(column, row)) == band;
        // A hole in the ring has an outline, and may have open lines that lead into other bands.
        if !places.iter().all(in_band) {
            let is_clear = |x: usize, y: usize| (y - 1..=y + 1).flat_map(move |y| &dem.row(y)[x - 1..=x + 1]);
            places.retain(|place| in_band(place) && is_clear(place[0], place[1]).all(|height| !height.is_nan()));
        }
        Some(Self { index, ring, ground, places })
    }

    fn sign(&self) -> f64 {
        if self.ground == Ground::High { 1.0 } else { -1.0 }
    }

    fn extreme(&self, [column, row]: [usize; 2], height: f64) -> Extreme {
        Extreme { ring: self.index, ground: self.ground, column, row, height }
    }

    /// The extreme of a surface whose heights are intervals above the ring, kept inside the ring's band.
    fn summit(&self, levels: Levels, surface: impl Fn(f64, f64) -> f64) -> Option<Extreme> {
        let (relief, place) = self.climb(|[column, row]| self.sign() * surface(column as f64, row as f64))?;
        let steps = (relief * f64::from(HEIGHT_STEPS)).round().clamp(1.0, f64::from(HEIGHT_STEPS - 1));
        let steps = f64::from(self.ring.level()) * f64::from(HEIGHT_STEPS) + self.sign() * steps;
        Some(self.extreme(place, levels.base() + steps * (levels.interval() / f64::from(HEIGHT_STEPS))))
    }

    /// The summit of a smooth function over the leaf: the best of a few probes, then uphill in shrinking strides.
    fn climb(&self, value: impl Fn([usize; 2]) -> f64) -> Option<(f64, [usize; 2])> {
        let gap = self.places.len().div_ceil(PROBES).max(1);
        let mut best = highest(self.places.iter().copied().skip(gap / 2).step_by(gap), &value)?;
        let mut stride = if gap > 1 { gap.isqrt() as isize } else { 0 };
        while stride > 0 {
            let [x, y] = best.1;
            let around = [[stride, 0], [-stride, 0], [0, stride], [0, -stride]].into_iter();
            let around = around.map(|[right, down]| [x.wrapping_add_signed(right), y.wrapping_add_signed(down)]);
            let inside = |&[x, y]: &[usize; 2]| self.places.binary_search_by_key(&[y, x], |p| [p[1], p[0]]).is_ok();
            match highest(around.filter(inside), &value) {
                Some(better) if better.0 > best.0 => best = better,
                _ => stride /= 2,
            }
        }
        Some(best)
    }
}

/// Every second contour point with its level, by place.
struct PointIndex {
    buckets: Buckets<(Point, i32)>,
    size: [usize; 2],
    subdivision: i32,
}

impl PointIndex {
    fn new(contours: &Contours) -> Self {
        let size = [contours.grid.columns, contours.grid.rows].map(|samples| samples.div_ceil(BUCKET as usize));
        let shift = (BUCKET * contours.subdivision).ilog2();
        let key = move |[x, y]: Point| (y >> shift) as usize * size[0] + (x >> shift) as usize;
        let points = contours
            .iter()
            .flat_map(|line| line.lattice_points().iter().step_by(2).map(move |&p| (key(p), (p, line.level()))));
        Self { buckets: Buckets::new(size[0] * size[1], points), size, subdivision: contours.subdivision }
    }

    /// Points of a ring and around it, with heights in intervals above the ring.
    fn gather(&self, ring: Contour, points: &mut Vec<[f64; 3]>) {
        let [low, high] = ring.rectangle().map(|corner| corner.map(i64::from));
        let side = (high[0] - low[0]).max(high[1] - low[1]);
        let first_margin = (side / 8).max(i64::from(self.subdivision / 2));
        // The nearest points of the next level give the slope. On a plain they may be far away, and then say little.
        for margin in [1, 2, 4, 8, 16].map(|factor| factor * first_margin) {
            points.clear();
            self.gather_window([low.map(|x| x - margin), high.map(|x| x + margin)], ring.level(), points);
            if points.len() >= 3 {
                break;
            }
        }
        let (mut seen, found) = (0, points.len().max(NEARBY_POINTS));
        points.retain(|_| {
            seen += 1;
            seen * NEARBY_POINTS / found != (seen - 1) * NEARBY_POINTS / found
        });
        let gap = ring.points().len().div_ceil(RING_POINTS);
        points.extend(ring.points().step_by(gap).map(|[x, y]| [x, y, 0.0]));
    }

    /// Points in a window that are off a level, from a bounded number of tries.
    fn gather_window(&self, [low, high]: [[i64; 2]; 2], level: i32, points: &mut Vec<[f64; 3]>) {
        let shift = (BUCKET * self.subdivision).ilog2();
        let bucket = |at: [i64; 2], axis: usize| ((at[axis].max(0) >> shift) as usize).min(self.size[axis] - 1);
        let rows = (bucket(low, 1)..=bucket(high, 1)).map(|row| row * self.size[0]);
        let runs = rows.map(|first| self.buckets.span(first + bucket(low, 0)..first + bucket(high, 0) + 1));
        let gap = runs.clone().map(<[_]>::len).sum::<usize>().div_ceil(8 * NEARBY_POINTS).max(1);
        for &(point, other) in runs.flatten().step_by(gap) {
            if other != level && (0..2).all(|axis| (low[axis]..=high[axis]).contains(&point[axis].into())) {
                let [x, y] = in_samples(point, self.subdivision);
                points.push([x, y, f64::from(other - level)]);
            }
        }
    }
}
