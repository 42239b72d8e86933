//! Connectivity, as its differences from the constrained Delaunay triangulation.
//!
//! A front of finished triangles grows from the outline. Beyond each of its edges lies a Delaunay triangle, which is
//! either right or cut by a true edge from one end of the front's edge. That true edge is traced to its far end and
//! made a constraint, and the question is asked again.

use super::coder::{Coder, Model, bin, quarter_log};
use crate::Result;
use crate::buckets::Buckets;
use crate::error::ensure;
use crate::lattice::{Point, between, cross, distance_squared, dot, orient};
use crate::tin::delaunay::{Conflict, Delaunay};
use crate::tin::topology::{Mark, NONE, next, previous};

/// The corner that faces each directed edge of the mesh being written.
pub(super) struct Apexes(Buckets<[u32; 2]>);

/// A vertex with more edges than this has them sorted. The peak in a large ring may have thousands.
const HUB: usize = 16;

impl Apexes {
    pub fn new(vertices: usize, triangles: &[[u32; 3]]) -> Self {
        let turns = triangles.iter().flat_map(|&[a, b, c]| [(a, [b, c]), (b, [c, a]), (c, [a, b])]);
        let mut turns = Buckets::new(vertices, turns.map(|(from, rest)| (from as usize, rest)));
        for vertex in 0..vertices {
            if turns.get(vertex).len() > HUB {
                turns.get_mut(vertex).sort_unstable();
            }
        }
        Self(turns)
    }

    /// The other two corners of each face of a vertex.
    pub fn round(&self, vertex: u32) -> &[[u32; 2]] {
        self.0.get(vertex as usize)
    }

    pub fn get(&self, from: u32, to: u32) -> Option<u32> {
        let round = self.round(from);
        let first = if round.len() > HUB { round.partition_point(|rest| rest[0] < to) } else { 0 };
        round[first..].iter().take(HUB).find(|rest| rest[0] == to).map(|rest| rest[1])
    }
}

struct Front<'a, C> {
    coder: &'a mut C,
    delaunay: &'a mut Delaunay,
    /// Twice the logarithm of the lattice's subdivision, in quarters.
    unit: i32,
    cuts: Model<2, 128>,
    paths: Model<3, 64>,
}

/// Turns a triangulation into the true one. `outline` has the edges from which the front starts.
pub(super) fn code<C: Coder>(
    coder: &mut C,
    delaunay: &mut Delaunay,
    shift: u32,
    outline: &[[u32; 2]],
    truth: Option<&Apexes>,
) -> Result<Vec<[u32; 3]>> {
    let mut finished = vec![false; delaunay.mesh.face_count() as usize];
    let (mut triangles, mut pending) = (Vec::with_capacity(finished.len()), Vec::new());
    let mut front = Front { coder, delaunay, unit: 8 * shift as i32, cuts: Model::new(), paths: Model::new() };
    for &[a, b] in outline {
        let mut gate = front.delaunay.edge_between(a, b);
        while let Some(open) = gate {
            if !finished[open as usize / 3] {
                let edge = front.settle(open, truth)?;
                let mesh = &mut front.delaunay.mesh;
                finished[edge as usize / 3] = true;
                triangles.push([mesh.from(edge), mesh.to(edge), mesh.apex(edge)]);
                for side in [next(edge), previous(edge)] {
                    match mesh.edge(side).mark {
                        Mark::Outline => continue,
                        Mark::Free => mesh.mark(side, Mark::Locked),
                        _ => {}
                    }
                    pending.push(side);
                }
            }
            // A finished face never moves, but the one beyond it may have.
            gate = pending.pop().map(|side| front.delaunay.mesh.twin(side));
            ensure!(gate != Some(NONE), "{}", Conflict::Leak);
        }
        front.coder.check()?;
    }
    for &[a, b] in outline {
        let beyond = front.delaunay.edge_between(a, b).map_or(NONE, |edge| front.delaunay.mesh.twin(edge));
        ensure!(finished.get(beyond as usize / 3) != Some(&true), "{}", Conflict::Leak);
    }
    Ok(triangles)
}

/// How sharp the angle at `a` is, from 0 for nearly flat to 15 for nearly closed.
#[inline(always)]
fn sharpness(a: Point, b: Point, c: Point) -> usize {
    let (u, v) = (between(a, b), between(a, c));
    let steepness = bin((quarter_log(dot(u, v).unsigned_abs()) - quarter_log(cross(u, v).unsigned_abs()) + 8) / 3, 8);
    if dot(u, v) > 0 { 8 + steepness } else { 7 - steepness }
}

impl<C: Coder> Front<'_, C> {
    /// Makes the face of a constrained edge the true one. Returns where the edge then is.
    fn settle(&mut self, mut gate: u32, truth: Option<&Apexes>) -> Result<u32> {
        let (a, b) = (self.delaunay.mesh.from(gate), self.delaunay.mesh.to(gate));
        let wanted = truth.and_then(|truth| truth.get(a, b)).map(|apex| self.delaunay.mesh.point(apex));
        let mut asked = 0;
        while asked < 2 {
            let (mesh, turn, pivot) = (&self.delaunay.mesh, asked, [a, b][asked]);
            asked += 1;
            let facing = if turn == 0 { next(gate) } else { previous(gate) };
            let Some(quad) = mesh.quad(facing) else { continue };
            let [right, left, from, beyond] = quad.map(|vertex| mesh.point(vertex));
            let is_cut = wanted.is_some_and(|to| orient(from, right, to) > 0 && orient(from, left, to) < 0);
            let is_convex = orient(from, right, beyond) > 0 && orient(from, left, beyond) < 0;
            let (near, far) = (sharpness(from, right, left), sharpness(beyond, left, right));
            let length = quarter_log(distance_squared(right, left) as u64);
            let is_hemmed = mesh.edge(if turn == 0 { previous(gate) } else { next(gate) }).mark != Mark::Free;
            let state = usize::from(is_convex) * 4 + turn * 2 + usize::from(is_hemmed);
            let features = [(near + far) * 2 + usize::from(is_convex), bin((length - self.unit) / 4, 16) * 8 + state];
            let prior = 360 - 32 * (near + far) as i32 - if is_convex { 0 } else { 192 };
            if self.cuts.code(self.coder, prior, features, is_cut) {
                let end = self.trace(facing, wanted)?;
                if end == quad[3] {
                    self.delaunay.constrain_by_flip(facing, Mark::Locked)?;
                } else {
                    self.delaunay.constrain(pivot, end, Mark::Locked)?;
                }
                self.delaunay.spend(1)?;
                if [self.delaunay.mesh.from(gate), self.delaunay.mesh.to(gate)] != [a, b] {
                    gate = self.delaunay.edge_between(a, b).ok_or(Conflict::Leak)?;
                }
                asked = 0;
            }
        }
        Ok(gate)
    }

    /// Follows a true edge from the corner that faces `edge`, across it and onward. Returns its far end.
    fn trace(&mut self, mut edge: u32, wanted: Option<Point>) -> Result<u32> {
        let mesh = &self.delaunay.mesh;
        let [mut right, mut left, from] = [edge, next(edge), previous(edge)].map(|side| mesh.point(mesh.from(side)));
        for steps in 0.. {
            self.delaunay.spend(1)?;
            let mesh = &self.delaunay.mesh;
            let end = mesh.quad(edge).ok_or(Conflict::Crossing)?[3];
            let (point, twin) = (mesh.point(end), mesh.twin(edge));
            // A corner outside the wedge that the edge is known to run in leaves no choice.
            let passes_right = if orient(from, right, point) <= 0 {
                false
            } else if orient(from, left, point) >= 0 {
                true
            } else {
                let (to_right, to_left) = (sharpness(from, right, point), sharpness(from, point, left));
                let is_free = |side: u32| usize::from(mesh.edge(side).mark == Mark::Free);
                let exits = is_free(next(twin)) + 2 * is_free(previous(twin));
                let spread = sharpness(point, mesh.point(mesh.from(twin)), mesh.point(mesh.to(twin)));
                let features = [steps.min(3) * 4 + exits, to_right.min(to_left), spread];
                if self.paths.code(self.coder, 96, features, wanted == Some(point)) {
                    return Ok(end);
                }
                let features = [32 + exits, 32 + 15 + to_right - to_left, 32];
                self.paths.code(self.coder, 0, features, wanted.is_some_and(|to| orient(from, point, to) < 0))
            };
            if passes_right {
                edge = next(twin);
                left = if orient(from, left, point) < 0 { point } else { left };
            } else {
                edge = previous(twin);
                right = if orient(from, right, point) > 0 { point } else { right };
            }
        }
        Err(Conflict::Tangled.into())
    }
}
