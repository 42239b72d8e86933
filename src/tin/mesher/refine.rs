//! Greedy insertion (Garland and Heckbert): the worst sample becomes a vertex until the bound holds.

use super::draft::{Role, Vertex};
use super::patch::Patch;
use super::thin::Zeal;
use crate::lattice::{in_circle, orient};
use crate::tin::topology::{Mark, NONE, next};

/// A face whose error is under this many bounds may be mended by its own corners, without a new one.
const MENDABLE: f32 = 1.3;
const MEND: Zeal = Zeal { targets: 0, slack: MENDABLE, passes: 1, tries: 0 };

/// Faces over the bound, the worst first to within a few percent. That is as good as a heap's order, and quicker.
#[derive(Default)]
struct Queue {
    stacks: Vec<Vec<(u32, f32)>>,
    /// No stack from here on holds anything.
    top: usize,
}

impl Queue {
    fn push(&mut self, face: u32, worst: f32) {
        let rank = (worst.to_bits().wrapping_sub(1f32.to_bits()) >> 19) as usize;
        self.top = self.top.max(rank + 1);
        self.stacks.resize_with(self.top.max(self.stacks.len()), Vec::new);
        self.stacks[rank].push((face, worst));
    }

    fn pop(&mut self) -> Option<(u32, f32)> {
        self.top = self.stacks[..self.top].iter().rposition(|stack| !stack.is_empty())? + 1;
        self.stacks[self.top - 1].pop()
    }
}

impl Patch<'_> {
    /// Inserts vertices until the bound holds. Returns whether it does, which an edge on the patch's rim may prevent.
    pub fn refine(&mut self) -> bool {
        let (mut queue, mut suspects, mut holds) = (Queue::default(), Vec::new(), true);
        let (mut faces, mut mends) = (Vec::from_iter(0..self.mesh.face_count()), 0);
        loop {
            for face in faces.drain(..) {
                let score = self.score(face);
                if !score.holds() {
                    queue.push(face, score.worst);
                }
            }
            let Some((face, worst)) = queue.pop() else { return holds };
            // A face that has changed since has a newer entry.
            if self.score(face).worst != worst {
                continue;
            }
            // Two faces could mend at each other's cost for ever, so mends are rationed.
            if worst < MENDABLE * MENDABLE && mends < 8 * self.vertices.len() {
                mends += 1;
                self.repair(Some(face), MEND, &mut suspects);
                suspects.clear();
            }
            if !self.score(face).holds() {
                match self.split(face, &mut suspects) {
                    Some(_) => faces.push(face),
                    None => holds = false,
                }
            }
            faces.extend(self.edited(0));
            faces.sort_unstable();
            faces.dedup();
            self.commit();
        }
    }

    /// Inserts a face's worst sample, with Delaunay flips round it.
    fn split(&mut self, face: u32, suspects: &mut Vec<u32>) -> Option<u32> {
        let (mesh, goal) = (&self.mesh, self.goal);
        let side = |edge: u32, point| orient(mesh.point(mesh.from(edge)), mesh.point(mesh.to(edge)), point);
        // The face that takes a sample's vertex, and the edge that it lies on, if any. Vertices, and edges that cannot
        // be split, keep the bound already; an excess there is only rounding.
        let host = |sample: [i32; 2]| {
            let point = goal.point_of(sample);
            // On a globe's lattice, a sample next to an edge may have its vertex on the far side.
            let crossed = (3 * face..3 * face + 3).find(|&edge| side(edge, point) < 0);
            let face = crossed
                .map_or(Some(face), |edge| Some(mesh.twin(edge)).filter(|&twin| twin != NONE).map(|twin| twin / 3))?;
            let mut touched = (3 * face..3 * face + 3).filter(|&edge| side(edge, point) <= 0);
            let splits = |edge: u32| match mesh.edge(edge) {
                edge if edge.mark == Mark::Free => edge.twin != NONE,
                edge => edge.mark == Mark::Outline,
            };
            let under = touched.next();
            let is_usable = touched.next().is_none() && under.is_none_or(|edge| side(edge, point) == 0 && splits(edge));
            is_usable.then_some((face, under))
        };
        let triangle = self.triangle(mesh.face(face).corners);
        let sample = self.samples.worst_sample(&triangle, |sample| host(sample).is_some())?;
        let (point, (face, under)) = (goal.point_of(sample), host(sample)?);

        let on_outline = under.is_some_and(|edge| mesh.twin(edge) == NONE);
        let (role, ground) = (if on_outline { Role::Side } else { Role::Free }, self.goal.ground(point));
        let vertex = Vertex { height: self.goal.allowed_height(ground, ground), source: NONE, role, on_outline };
        suspects.extend(self.insert(under.unwrap_or(3 * face), under.is_some(), point, vertex));
        while let Some(edge) = suspects.pop() {
            while edge != NONE
                && let Some([a, b, _, beyond]) = self.mesh.quad(edge).map(|quad| quad.map(|v| self.mesh.point(v)))
                && in_circle(a, b, point, beyond)
            {
                suspects.push(next(self.mesh.twin(edge)));
                self.flip(edge, None);
            }
        }
        Some(self.vertices.len() as u32 - 1)
    }
}
