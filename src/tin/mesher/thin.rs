//! Removing vertices: collapse an edge, let the neighbours take up the error, and undo if they cannot.

use super::corridor::chord_stays;
use super::draft::Role;
use super::patch::Patch;
use super::relax::Placement;
use crate::tin::scan::{area_and_slope, greater};
use crate::tin::topology::{Mark, NONE, previous};

/// A pass of repair must leave no more than this share of the excess, or the repair is given up.
const PROGRESS: f32 = 0.8;
/// A merge that moves the surface by a mean square of under this, in bounds, is as good as any other such.
const NEGLIGIBLE: f32 = 1e-5;

/// How hard to try for each vertex.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Zeal {
    /// Neighbours to try merging into: one or two.
    pub targets: usize,
    /// The error, in bounds, that a collapse may leave for repair.
    pub slack: f32,
    /// Passes of repair.
    pub passes: u32,
    /// Places that a vertex tries in a pass.
    pub tries: u32,
}

impl Patch<'_> {
    /// Tries to remove each vertex, those that matter least first.
    pub fn thin(&mut self, zeal: Zeal) {
        self.thin_below(zeal, f32::INFINITY);
    }

    /// The same, but passes over merges that would move the surface by a mean square of over `most` squared bounds.
    pub fn thin_below(&mut self, zeal: Zeal, most: f32) {
        let (mut order, mut work) = (Vec::new(), Vec::new());
        for vertex in 0..self.vertices.len() as u32 {
            // Taken in a row, vertices that hardly matter would grow one edge step by step, and scan it at each. So
            // every second one goes first, then every fourth.
            let number = Some(self.vertex(vertex).source).filter(|&source| source != NONE).unwrap_or(vertex);
            let rank = |change: f32| if change < NEGLIGIBLE { number.trailing_zeros() } else { change.to_bits() };
            order.extend(
                self.rank_targets(vertex)
                    .next()
                    .filter(|first| first.0 <= most)
                    .map(|(change, _)| (rank(change), vertex)),
            );
        }
        order.sort_unstable();
        for (_, vertex) in order {
            let targets = self.rank_targets(vertex).take(zeal.targets).filter(|&(change, _)| change <= most);
            let merges = targets.filter_map(|(_, target)| Some((target, self.try_merge(vertex, target)?)));
            let Some((target, placement)) = merges.min_by(|a, b| a.1.score.worst.total_cmp(&b.1.score.worst)) else {
                continue;
            };
            if placement.score.worst > zeal.slack * zeal.slack {
                continue;
            }
            self.merged_ring(vertex, target);
            if self.tent_strays(target, placement) {
                continue;
            }
            self.collapse(vertex, target);
            if self.may_reshape(target) {
                self.shift(target, placement.point, placement.height);
            }
            if placement.score.holds() { self.commit() } else { _ = self.settle(zeal, &mut work) }
        }
    }

    /// Keeps the edits since the last commit if the bound can be repaired, and undoes them if not.
    pub fn settle(&mut self, zeal: Zeal, work: &mut Vec<u32>) -> bool {
        let holds = self.repair(None, zeal, work);
        if holds {
            self.commit()
        } else {
            self.undo()
        }
        holds
    }

    /// The two best neighbours that a vertex may merge into, after how far each is from the planes of its faces.
    fn rank_targets(&mut self, vertex: u32) -> impl Iterator<Item = (f32, u32)> + use<> {
        let (role, mut best) = (self.vertex(vertex).role, [u64::MAX; 2]);
        let unpack = |best: [u64; 2]| {
            best.into_iter().filter(|&key| key != u64::MAX).map(|key| (f32::from_bits((key >> 32) as u32), key as u32))
        };
        if matches!(role, Role::Corner | Role::Fixed) || self.mesh.leaving[vertex as usize] == NONE {
            return unpack(best);
        }
        self.mesh.fan(vertex, &mut self.fan);
        let mesh = &self.mesh;
        let (home, height) = (self.goal.in_samples(mesh.point(vertex)), self.vertex(vertex).height);
        let spoke = |end: u32| {
            let [x, y] = self.goal.in_samples(mesh.point(end));
            [x - home[0], y - home[1], self.vertex(end).height - height]
        };
        // The area-weighted mean and covariance of the faces' gradients make a quadric round the vertex.
        let (mut area, mut mean, mut moments, mut u) = (0.0, [0.0; 2], [0.0; 3], spoke(mesh.to(self.fan[0])));
        for &edge in &self.fan {
            let v = spoke(mesh.apex(edge));
            let [weight, x, y] = area_and_slope(u, v);
            let scale = weight.recip();
            (area, mean, u) = (area + weight, [mean[0] + x, mean[1] + y], v);
            moments = [moments[0] + scale * x * x, moments[1] + scale * x * y, moments[2] + scale * y * y];
        }
        let scale = 1.0 / (area * self.goal.bound.powi(2));
        let mut offer = |target: u32| {
            let [x, y, z] = spoke(target);
            let spread = moments[0] * x * x + 2.0 * moments[1] * x * y + moments[2] * y * y;
            let change = (area * z * z - 2.0 * z * (mean[0] * x + mean[1] * y) + spread) * scale;
            // On a plain, nearest first keeps any one fan from growing huge.
            let change = (greater(change, 0.0) + 1e-12 * (x * x + y * y)) as f32;
            let offered = u64::from(change.to_bits()) << 32 | u64::from(target);
            best = [best[0].min(offered), best[1].min(best[0].max(offered))];
        };
        for &edge in &self.fan {
            if role == Role::Free || mesh.edge(edge).mark != Mark::Free {
                offer(mesh.to(edge));
            }
            if mesh.twin(previous(edge)) == NONE {
                offer(mesh.apex(edge));
            }
        }
        unpack(best)
    }

    /// Whether the target may take a new height when a vertex merges into it.
    fn may_reshape(&self, target: u32) -> bool {
        !matches!(self.vertex(target).role, Role::Line | Role::Fixed)
    }

    /// Sets the ring to the rim of the faces that a merge changes.
    fn merged_ring(&mut self, vertex: u32, target: u32) {
        self.ring.clear();
        if self.may_reshape(target) {
            self.extend_ring(target, vertex);
        }
        self.extend_ring(vertex, target);
    }

    /// Where the target would best be after a vertex merged into it; `None` if the mesh or a contour forbids that.
    fn try_merge(&mut self, vertex: u32, target: u32) -> Option<Placement> {
        self.merged_ring(vertex, target);
        let mesh = &self.mesh;
        for [outer, spoke] in self.fan.iter().filter_map(|&edge| self.folded(edge, target)) {
            let (outer, spoke) = (mesh.edge(outer), mesh.edge(spoke));
            if spoke.twin == NONE || (spoke.mark != Mark::Free && (outer.mark != Mark::Free || outer.twin == NONE)) {
                return None;
            }
        }
        let (from, to) = (mesh.point(vertex), mesh.point(target));
        let (roles, height) = ([vertex, target].map(|v| self.vertex(v).role), self.vertex(target).height);
        if roles[0] == Role::Line {
            let is_other_half = |&&edge: &&u32| mesh.edge(edge).mark == Mark::Line && mesh.to(edge) != target;
            let other = mesh.point(mesh.to(*self.fan.iter().find(is_other_half)?));
            let placement = self.try_as_is(target)?;
            let chord = [other, to].map(|end| self.goal.in_samples(end));
            return chord_stays(self.goal.dem, chord, height, self.goal.corridor).then_some(placement);
        }
        if !self.may_reshape(target) {
            return self.try_as_is(target);
        }
        let lift = height - self.goal.ground(to);
        if roles[0] == roles[1] {
            let axes = [0, 1].map(|axis| roles[0] == Role::Free || from[axis] != to[axis]);
            let grain = self.grain(to, axes);
            let halfway = self.goal.halfway([to, from], grain);
            let lift = (lift + self.vertex(vertex).height - self.goal.ground(from)) / 2.0;
            let middle = self.try_point(target, self.goal.offset(to, halfway, grain), lift);
            if halfway == [0, 0] || middle.is_some_and(|middle| middle.score.holds()) {
                return middle;
            }
            let end = self.try_point(target, to, lift);
            return middle.into_iter().chain(end).min_by(|a, b| a.score.worst.total_cmp(&b.score.worst));
        }
        self.try_point(target, to, lift)
    }

    /// Relaxes round the edited faces that break the bound. Returns whether none does any more.
    pub fn repair(&mut self, face: Option<u32>, zeal: Zeal, work: &mut Vec<u32>) -> bool {
        let (mut broken, mut seen, mut last) = (Vec::from_iter(face), 0, f32::INFINITY);
        for pass in 0.. {
            broken.extend(self.edited(seen));
            seen = self.edited(0).len();
            broken.sort_unstable();
            broken.dedup();
            broken.retain(|&face| !self.score(face).holds());
            let excess: f32 = broken.iter().map(|&face| self.score(face).worst.sqrt() - 1.0).sum();
            if broken.is_empty() || pass == zeal.passes || excess > last * PROGRESS {
                break;
            }
            last = excess;
            work.clear();
            for &face in &broken {
                for edge in 3 * face..3 * face + 3 {
                    work.push(self.mesh.from(edge));
                    if self.mesh.twin(edge) != NONE {
                        work.push(self.mesh.apex(self.mesh.twin(edge)));
                    }
                }
                let _ = (3 * face..3 * face + 3).any(|edge| self.relax_edge(edge));
            }
            work.sort_unstable();
            work.dedup();
            for &vertex in work.iter() {
                self.relax_vertex(vertex, zeal.tries);
            }
        }
        broken.is_empty()
    }
}
