//! Moves that keep the number of vertices and lower the cost: a new height, a new place, a flipped edge.

use super::draft::Role;
use super::fit::{Score, Trial};
use super::patch::Patch;
use super::thin::Zeal;
use crate::lattice::{Point, orient};
use crate::tin::scan::whole;
use crate::tin::topology::NONE;

/// Heights tried for one place. The cost is convex in the height, so two or three are usual.
const HEIGHT_TRIALS: usize = 8;

pub(super) const WAYS: [[i32; 2]; 8] = [[1, 0], [0, 1], [-1, 0], [0, -1], [1, 1], [-1, 1], [-1, -1], [1, -1]];

/// A place and height for a vertex, and how its fan then fits.
#[derive(Clone, Copy)]
pub(super) struct Placement {
    pub point: Point,
    pub height: f64,
    pub score: Score,
}

impl Patch<'_> {
    /// Appends the edges that face a vertex to the ring, but for those that end at `except`.
    pub fn extend_ring(&mut self, vertex: u32, except: u32) {
        self.mesh.fan(vertex, &mut self.fan);
        let rims = self.fan.iter().map(|&edge| [self.mesh.to(edge), self.mesh.apex(edge)]);
        self.ring.extend(rims.filter(|rim| !rim.contains(&except)));
    }

    /// Whether joining the ring to a point would fold a triangle.
    #[inline(always)]
    pub fn folds(&self, point: Point) -> bool {
        !self.ring.iter().all(|&[a, b]| orient(point, self.mesh.point(a), self.mesh.point(b)) > 0)
    }

    /// Joins the ring to `vertex` as if it were at a point and height. Returns false if a triangle would fold.
    pub fn raise_tent(&mut self, vertex: u32, point: Point, height: f64) -> bool {
        if self.folds(point) {
            return false;
        }
        self.triangles.clear();
        for &[a, b] in &self.ring {
            let mut triangle = self.triangle([vertex, a, b]);
            (triangle.corners[0], triangle.heights[0]) = (self.goal.in_samples(point), height);
            self.triangles.push(triangle);
        }
        true
    }

    /// Whether any triangle between the ring and a placement of `vertex` strays.
    pub fn tent_strays(&mut self, vertex: u32, placement: Placement) -> bool {
        self.raise_tent(vertex, placement.point, placement.height);
        self.triangles.iter().any(|triangle| self.strays(triangle))
    }

    /// The score of the ring joined to a vertex as it stands.
    pub fn try_as_is(&mut self, vertex: u32) -> Option<Placement> {
        let (point, height) = (self.mesh.point(vertex), self.vertex(vertex).height);
        let fits = self.raise_tent(vertex, point, height);
        fits.then(|| Placement { point, height, score: self.samples.gather(&self.triangles).score })
    }

    /// The best height for `vertex` at a point, joined to the ring. The search starts `lift` above the ground.
    pub fn try_point(&mut self, vertex: u32, point: Point, lift: f64) -> Option<Placement> {
        // A point that folds no triangle is inside the ring, and so on a valid sample.
        if !self.raise_tent(vertex, point, 0.0) {
            return None;
        }
        let ground = self.goal.ground(point);
        let start = self.goal.allowed_height(ground, ground + lift);
        self.triangles.iter_mut().for_each(|triangle| triangle.heights[0] = start);
        let trial = self.samples.gather(&self.triangles);
        Some(self.best_height(point, start, trial))
    }

    /// Walks downhill over the allowed heights from `start`, at which the samples were gathered.
    fn best_height(&self, point: Point, start: f64, mut trial: Trial) -> Placement {
        let (ground, mut height) = (self.goal.ground(point), start);
        let (step, mut behind) = (self.goal.step.unwrap_or(0.0), f64::NAN);
        for _ in 0..HEIGHT_TRIALS {
            // Newton's step on an eighth power falls short.
            let rise = self.samples.rise(trial) * 1.5;
            if rise.abs() < step / 2.0 && (trial.score.holds() || trial.score.worst > 2.0) {
                break;
            }
            let ahead = self.goal.allowed_height(ground, height + rise.abs().max(step).copysign(rise));
            if ahead == height || ahead == behind {
                break;
            }
            let next = self.samples.raised(ahead - start);
            if !next.score.beats(trial.score) {
                break;
            }
            (behind, height, trial) = (height, ahead, next);
        }
        Placement { point, height, score: trial.score }
    }

    /// The axes that a vertex inside the ring may move along.
    pub fn axes(&self, vertex: u32) -> [bool; 2] {
        let (home, side) = (self.mesh.point(vertex), self.mesh.point(self.ring[0][0]));
        [0, 1].map(|axis| self.vertex(vertex).role == Role::Free || side[axis] != home[axis])
    }

    /// Gives a vertex its best height, and tries up to `tries` other places for it. Returns whether it changed.
    pub fn relax_vertex(&mut self, vertex: u32, tries: u32) -> bool {
        let role = self.vertex(vertex).role;
        if matches!(role, Role::Line | Role::Fixed) || self.mesh.leaving[vertex as usize] == NONE {
            return false;
        }
        self.ring.clear();
        self.extend_ring(vertex, NONE);
        let (home, height) = (self.mesh.point(vertex), self.vertex(vertex).height);
        self.raise_tent(vertex, home, height);
        let trial = self.samples.gather(&self.triangles);
        let mut best = self.best_height(home, height, trial);
        if best.height != height && self.tent_strays(vertex, best) {
            best = Placement { point: home, height, score: trial.score };
        }

        if role != Role::Corner && tries > 0 {
            let axes = self.axes(vertex);
            let grain = self.grain(home, axes);
            let per_sample = f64::from(self.goal.subdivision) / f64::from(1 << grain);
            let [right, down] = self.samples.step(best.height - height, axes).map(|samples| samples * per_sample);
            let lift = best.height - self.goal.ground(home);
            let length = right.abs().max(down.abs());
            let mut reach = (2.5 * length).clamp(1.0, 1e4);
            let (mut guided, mut last) = (length > 0.1, home);
            for _ in 0..tries {
                let offset = if guided {
                    [right, down].map(|along| whole(along / length * reach) as i32)
                } else {
                    let turn = self.random(8) as usize;
                    let far = 1 + self.random((self.samples.span() * per_sample / 32.0) as u32 + 1) as i32;
                    [0, 1].map(|axis| WAYS[turn][axis] * far * i32::from(axes[axis]))
                };
                let from = if guided { home } else { best.point };
                let point = self.goal.offset(from, offset, grain);
                let placement = if point == last || point == home { None } else { self.try_point(vertex, point, lift) };
                last = point;
                match placement {
                    Some(placement) if placement.score.beats(best.score) && !self.tent_strays(vertex, placement) => {
                        (best, reach) = (placement, reach * 2.0);
                    }
                    _ if guided && best.point == home && reach >= 1.5 => reach /= 2.5,
                    _ => guided = false,
                }
                reach = reach.max(1.0);
            }
        }
        let changed = (best.point, best.height) != (home, height);
        if changed {
            self.shift(vertex, best.point, best.height);
        }
        changed
    }

    /// Flips an edge if its two faces then fit better.
    pub fn relax_edge(&mut self, edge: u32) -> bool {
        let Some(quad @ [a, b, left, right]) = self.mesh.quad(edge).filter(|_| self.may_flip) else { return false };
        let point = |vertex| self.mesh.point(vertex);
        if orient(point(right), point(b), point(left)) <= 0 || orient(point(left), point(a), point(right)) <= 0 {
            return false;
        }
        let mut before = self.score(edge / 3).and(self.score(self.mesh.twin(edge) / 3));
        before.cost *= self.handicap(quad);
        let triangles = [self.triangle([right, b, left]), self.triangle([left, a, right])];
        let first = self.samples.score(&triangles[0]);
        if !first.beats(before) {
            return false;
        }
        let second = self.samples.score(&triangles[1]);
        let better = first.and(second).beats(before) && !triangles.iter().any(|triangle| self.strays(triangle));
        if better {
            self.flip(edge, Some([first, second]));
        }
        better
    }

    /// One pass over the edges between chosen points, then over those vertices. Each move is checked: a face at the
    /// very bound may be just over it by another rounding, and a move from there would look only to the cost.
    pub fn relax(&mut self, is_chosen: impl Fn(Point) -> bool) {
        let chosen: Vec<bool> = self.mesh.points.iter().map(|&point| is_chosen(point)).collect();
        let (check, mut work) = (Zeal { targets: 0, slack: 1.0, passes: 0, tries: 0 }, Vec::new());
        for edge in 0..self.mesh.edges.len() as u32 {
            let is_due = |vertex: u32| chosen.get(vertex as usize) == Some(&true);
            let is_due = is_due(self.mesh.from(edge)) && is_due(self.mesh.to(edge)) && edge < self.mesh.twin(edge);
            if is_due && self.relax_edge(edge) {
                self.settle(check, &mut work);
            }
        }
        for vertex in 0..self.vertices.len() as u32 {
            if chosen[vertex as usize] && self.relax_vertex(vertex, 2) {
                self.settle(check, &mut work);
            }
        }
    }
}
