//! Cast shadows: how high the mesh's horizon stands toward the Sun, and how much of the disc is left above it.
//!
//! The horizon is found in the vertical plane through the Sun, by descending a tree of boxes. Only boxes that reach
//! above the disc's lower edge are opened, and the search ends once the upper edge is hidden.

use std::f64::consts::FRAC_PI_2;

use rayon::prelude::*;

use super::camera::toward;
use super::{Scene, Sun, Vector};
use crate::sky::disc::clear_of_edge;

/// Children of a node, tested together in vector lanes.
const FAN: usize = 4;
/// The most triangles in a leaf.
const LEAF: usize = 6;
/// A point is lifted by this share of the scene's size, so that rounding cannot put it under its own triangle.
const LIFT: f64 = 1e-11;

/// A complete four-way tree: the children of node n are 4n + 1 onward, and leaves share the triangles out evenly.
pub(super) struct Boxes {
    nodes: Vec<Node>,
    triangles: Vec<[u32; 3]>,
    leaves: usize,
    lift: f64,
}

/// The boxes of a node's children, by axis.
#[derive(Clone, Copy, Default)]
struct Node {
    centres: [[f32; FAN]; 3],
    halves: [[f32; FAN]; 3],
}

type Bounds = [Vector; 2];
const NOTHING: Bounds = [Vector::new(f64::MAX, f64::MAX, f64::MAX), Vector::new(f64::MIN, f64::MIN, f64::MIN)];

fn union([low, high]: Bounds, other: Bounds) -> Bounds {
    [low.inf(&other[0]), high.sup(&other[1])]
}

/// Halves the triangles of `leaves` along the axis in which they spread most, down to single leaves.
fn arrange(items: &mut [([f32; 3], [u32; 3])], leaves: [usize; 2], start: &(impl Fn(usize) -> usize + Sync)) {
    let middle = (leaves[0] + leaves[1]) / 2;
    if middle == leaves[0] || items.len() < 2 {
        return;
    }
    let spread = |axis: usize| {
        let some = items.iter().step_by(items.len() / 64 + 1).map(|item| item.0[axis]);
        some.clone().fold(f32::MIN, f32::max) - some.fold(f32::MAX, f32::min)
    };
    let (spreads, half) = ([0, 1, 2].map(spread), start(middle) - start(leaves[0]));
    let axis = (0..3).max_by(|&a, &b| spreads[a].total_cmp(&spreads[b])).unwrap_or(0);
    items.select_nth_unstable_by(half, |a, b| a.0[axis].total_cmp(&b.0[axis]));
    let (lower, upper) = items.split_at_mut(half);
    rayon::join(|| arrange(lower, [leaves[0], middle], start), || arrange(upper, [middle, leaves[1]], start));
}

impl Boxes {
    pub fn new(scene: &Scene) -> Self {
        let count = scene.triangles.len();
        let leaves = std::iter::successors(Some(FAN), |n| Some(n * FAN)).find(|n| n * LEAF >= count).unwrap_or(FAN);
        let item = |&triangle: &[u32; 3]| (scene.corners(triangle).iter().sum::<Vector>().cast().into(), triangle);
        let mut items: Vec<([f32; 3], [u32; 3])> = scene.triangles.par_iter().map(item).collect();
        arrange(&mut items, [0, leaves], &|leaf| leaf * count / leaves);
        let size = scene.positions.iter().fold(0f64, |size, position| size.max(position.amax()));
        let mut triangles: Vec<_> = items.into_iter().map(|item| item.1).collect();
        triangles.shrink_to_fit();
        let boxes = Self { nodes: Vec::new(), triangles, leaves, lift: LIFT * size };

        let mut nodes = vec![Node::default(); (leaves - 1) / (FAN - 1)];
        let of_leaf =
            |leaf| boxes.leaf(leaf).iter().flat_map(|&t| scene.corners(t)).map(|p| [p, p]).fold(NOTHING, union);
        // From the lowest level up. A level of n nodes has (n − 1) / 3 before it.
        let mut below: Option<Vec<Bounds>> = None;
        for count in std::iter::successors(Some(leaves / FAN), |&count| (count > 1).then_some(count / FAN)) {
            let fill = |(index, node): (usize, &mut Node)| {
                let child = |k: usize| below.as_ref().map_or_else(|| of_leaf(FAN * index + k), |b| b[FAN * index + k]);
                let children = std::array::from_fn(child);
                // The margin covers the rounding of the test, which is in single precision.
                *node = Node::new(&children, 5e-7 * size);
                children.into_iter().fold(NOTHING, union)
            };
            below = Some(nodes[(count - 1) / (FAN - 1)..][..count].par_iter_mut().enumerate().map(fill).collect());
        }
        Self { nodes, ..boxes }
    }

    fn leaf(&self, leaf: usize) -> &[[u32; 3]] {
        let start = |leaf: usize| (leaf * self.triangles.len()) >> self.leaves.trailing_zeros();
        &self.triangles[start(leaf)..start(leaf + 1)]
    }

    /// The steepest slope from `origin` to the mesh in the direction `ahead`, held between two limits.
    fn horizon(&self, scene: &Scene, origin: Vector, [ahead, up]: [Vector; 2], [mut slope, most]: [f64; 2]) -> f64 {
        let aside = ahead.cross(&up);
        let single = |vector: Vector| -> [f32; 3] { vector.cast().into() };
        let (from, mut over) = (single(origin), single(up - ahead * slope));
        let (ahead_f32, aside_f32) = (single(ahead), single(aside));
        // Each level leaves at most three siblings waiting.
        let (mut stack, mut waiting) = ([0u32; 64], 1);
        while waiting > 0 {
            waiting -= 1;
            let index = stack[waiting] as usize;
            if let Some(node) = self.nodes.get(index) {
                let open = node.reaches(from, ahead_f32, aside_f32, over);
                for (k, open) in open.into_iter().enumerate() {
                    stack[waiting] = (FAN * index + 1 + k) as u32;
                    waiting += usize::from(open);
                }
                continue;
            }
            for &triangle in self.leaf(index - self.nodes.len()) {
                let [a, b, c] = scene.corners(triangle);
                let corners = [a - origin, b - origin, c - origin];
                let sides = [aside.dot(&corners[0]), aside.dot(&corners[1]), aside.dot(&corners[2])];
                for (j, k) in [(0, 1), (1, 2), (2, 0)] {
                    if sides[j] * sides[k] <= 0.0 && sides[j] != sides[k] {
                        let crossing = corners[j].lerp(&corners[k], sides[j] / (sides[j] - sides[k]));
                        let (run, rise) = (ahead.dot(&crossing), up.dot(&crossing));
                        if run > 0.0 && rise > slope * run {
                            slope = rise / run;
                            over = single(up - ahead * slope);
                        }
                    }
                }
            }
            if slope >= most {
                return most;
            }
        }
        slope
    }

    /// The share of a disc in the direction `sun`, `radius` radians wide, that a point of the mesh sees.
    pub fn sunlight(&self, scene: &Scene, point: Vector, sun: Vector, radius: f64) -> f64 {
        let up = scene.up(point);
        let Some(ahead) = (sun - up * up.dot(&sun)).try_normalize(1e-9) else { return up.dot(&sun).max(0.0).round() };
        let (elevation, radius) = (up.dot(&sun).asin(), radius.max(1e-9));
        let limits = [elevation - radius, elevation + radius].map(|edge| edge.clamp(1e-6 - FRAC_PI_2, FRAC_PI_2).tan());
        match self.horizon(scene, point + up * self.lift, [ahead, up], limits) {
            slope if slope >= limits[1] => 0.0,
            slope if slope <= limits[0] => 1.0,
            slope => clear_of_edge((elevation - slope.atan()) / radius),
        }
    }
}

impl Node {
    /// An empty box gets NaN for its size.
    fn new(children: &[Bounds; FAN], margin: f64) -> Self {
        let by_axis = |value: &dyn Fn(f64, f64) -> f64| {
            [0, 1, 2].map(|axis| children.map(|[low, high]| value(low[axis], high[axis]) as f32))
        };
        let half = |low: f64, high: f64| if low <= high { (high - low) / 2.0 + margin } else { f64::NAN };
        Self { centres: by_axis(&|low, high| (low + high) / 2.0), halves: by_axis(&half) }
    }

    /// Which children lie partly ahead of a point, across its vertical plane, and on the `over` side of a line of sight.
    #[inline(always)]
    fn reaches(&self, from: [f32; 3], ahead: [f32; 3], aside: [f32; 3], over: [f32; 3]) -> [bool; FAN] {
        let mut open = [false; FAN];
        for (k, open) in open.iter_mut().enumerate() {
            let [x, y, z] = [self.centres[0][k] - from[0], self.centres[1][k] - from[1], self.centres[2][k] - from[2]];
            let centre = |axis: [f32; 3]| x * axis[0] + y * axis[1] + z * axis[2];
            let half = |axis: [f32; 3]| {
                self.halves[0][k] * axis[0].abs()
                    + self.halves[1][k] * axis[1].abs()
                    + self.halves[2][k] * axis[2].abs()
            };
            *open =
                (centre(aside).abs() <= half(aside)) & (centre(ahead) >= -half(ahead)) & (centre(over) >= -half(over));
        }
        open
    }
}

impl Scene<'_> {
    /// The share of the Sun's disc that is seen from each column, row and height, given where the Sun stands as seen
    /// from the column and row `from`. Heights should be on the mesh or above it; only the mesh casts shadows.
    ///
    /// ```
    /// use lunatin::render::{Scene, Sun};
    /// use lunatin::{Dem, Tin};
    ///
    /// // A wall 10 m high, with the Sun 45° up behind it.
    /// let tin = Tin::from_grid(&Dem::from_fn(30, 3, |column, _| if column == 0 { 10.0 } else { 0.0 })?)?;
    /// let sun = Sun { azimuth: 270.0, elevation: 45.0, ..Sun::default() };
    /// let lit = Scene::new(&tin, None, 1.0)?.sunlight(&[[9.0, 1.0, 0.0], [11.0, 1.0, 0.0]], sun, [0.0, 1.0]);
    /// assert_eq!(lit, [0.0, 1.0]);
    /// # Ok::<(), lunatin::Error>(())
    /// ```
    pub fn sunlight(&self, points: &[[f64; 3]], sun: Sun, from: [f64; 2]) -> Vec<f32> {
        let (boxes, direction) = (self.boxes(), self.compass(from) * toward(sun.azimuth, sun.elevation));
        let radius = sun.diameter.to_radians() / 2.0;
        points.par_iter().map(|&point| boxes.sunlight(self, self.position(point), direction, radius) as f32).collect()
    }
}
