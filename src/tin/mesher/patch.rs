//! Part of the mesh under edit: its topology, each face's score, and a journal to undo from.

use super::draft::Vertex;
use super::fit::{Samples, Score, Triangle};
use super::goal::Goal;
use super::stray::strays;
use crate::lattice::Point;
use crate::tin::scan::Cover;
use crate::tin::topology::{Edge, Mark, NONE, Topology, next, previous};

/// The score of a face that has changed since it was scanned.
const STALE: Score = Score { cost: -1.0, worst: -1.0 };

pub(super) struct Patch<'a> {
    pub goal: &'a Goal<'a>,
    pub mesh: Topology,
    pub vertices: Vec<Vertex>,
    pub samples: Samples<'a>,
    scores: Vec<Score>,
    /// Faces and vertices as they were before each edit since [`commit`](Self::commit).
    old_faces: Vec<(u32, [Edge; 3], Score)>,
    old_vertices: Vec<(u32, Point, f64)>,
    /// Working space, kept to spare allocations.
    pub fan: Vec<u32>,
    pub ring: Vec<[u32; 2]>,
    pub triangles: Vec<Triangle>,
    random: u64,
    /// The logarithm of the least move, in lattice steps.
    pub finest: u32,
    pub may_flip: bool,
}

impl<'a> Patch<'a> {
    pub fn new(goal: &'a Goal, mesh: Topology, vertices: Vec<Vertex>) -> Self {
        Self {
            goal,
            finest: goal.subdivision.ilog2(),
            may_flip: true,
            vertices,
            samples: Samples::new(goal),
            scores: vec![STALE; mesh.face_count() as usize],
            old_faces: Vec::new(),
            old_vertices: Vec::new(),
            fan: Vec::new(),
            ring: Vec::new(),
            triangles: Vec::new(),
            random: mesh.edges.len() as u64,
            mesh,
        }
    }

    /// Goes over to sixteenth powers, with which a repair looks to little but the samples that break the bound.
    pub fn steepen(&mut self) {
        if !std::mem::replace(&mut self.samples.is_steep, true) {
            self.scores.fill(STALE);
        }
    }

    /// A number below `count`, from a generator seeded by the patch itself.
    pub fn random(&mut self, count: u32) -> u32 {
        self.random = self.random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (((self.random >> 32) * u64::from(count)) >> 32) as u32
    }

    #[inline(always)]
    pub fn vertex(&self, vertex: u32) -> Vertex {
        self.vertices[vertex as usize]
    }

    #[inline(always)]
    pub fn triangle(&self, [a, b, c]: [u32; 3]) -> Triangle {
        let place = |vertex| self.goal.in_samples(self.mesh.point(vertex));
        let [u, v, w] = [self.vertex(a), self.vertex(b), self.vertex(c)];
        // Samples on the outline have no face beyond them to be counted in.
        let cover = if u.on_outline | v.on_outline | w.on_outline { Cover::Closed } else { Cover::HalfOpen };
        Triangle { corners: [place(a), place(b), place(c)], heights: [u.height, v.height, w.height], cover }
    }

    pub fn strays(&self, triangle: &Triangle) -> bool {
        // Three samples in line are not quite in line on a globe's lattice, and would make a wall.
        let [a, b, c] = triangle.corners;
        let is_wall = || (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]) < 0.25;
        self.goal.curved.is_some() && is_wall() || strays(self.goal.dem, triangle, self.goal.bound)
    }

    #[inline(always)]
    pub fn score(&mut self, face: u32) -> Score {
        if self.scores[face as usize].cost < 0.0 {
            self.scores[face as usize] = match self.mesh.face(face).corners {
                [NONE, ..] => Score::default(),
                corners => self.samples.score(&self.triangle(corners)),
            };
        }
        self.scores[face as usize]
    }

    /// The faces edited since the last commit, from the `first` edit on, with repeats.
    pub fn edited(&self, first: usize) -> impl ExactSizeIterator<Item = u32> {
        self.old_faces[first..].iter().map(|old| old.0)
    }

    pub fn commit(&mut self) {
        self.old_faces.clear();
        self.old_vertices.clear();
    }

    /// Takes back every edit since the last commit. Insertions cannot be undone.
    pub fn undo(&mut self) {
        while let Some((face, edges, score)) = self.old_faces.pop() {
            for (slot, edge) in (3 * face..).zip(edges) {
                self.mesh.put(slot, edge);
                self.mesh.leaving[edge.from as usize] = slot;
            }
            self.scores[face as usize] = score;
        }
        while let Some((vertex, point, height)) = self.old_vertices.pop() {
            (self.mesh.points[vertex as usize], self.vertices[vertex as usize].height) = (point, height);
        }
    }

    /// Journals the face of an edge, which is about to change.
    #[inline(always)]
    fn touch(&mut self, edge: u32) {
        let face = edge / 3;
        let edges = [self.mesh.edge(3 * face), self.mesh.edge(3 * face + 1), self.mesh.edge(3 * face + 2)];
        self.old_faces.push((face, edges, std::mem::replace(&mut self.scores[face as usize], STALE)));
    }

    /// Flips an edge. `scores`, if known, are those of the new faces of the edge and of its twin.
    pub fn flip(&mut self, edge: u32, scores: Option<[Score; 2]>) {
        let sides = [edge, self.mesh.twin(edge)];
        for (side, score) in sides.into_iter().zip(scores.unwrap_or([STALE; 2])) {
            self.touch(side);
            self.scores[side as usize / 3] = score;
        }
        self.mesh.flip(edge);
    }

    pub fn shift(&mut self, vertex: u32, point: Point, height: f64) {
        self.mesh.fan(vertex, &mut self.fan);
        (0..self.fan.len()).for_each(|k| self.touch(self.fan[k]));
        self.old_vertices.push((vertex, self.mesh.point(vertex), self.vertex(vertex).height));
        (self.mesh.points[vertex as usize], self.vertices[vertex as usize].height) = (point, height);
    }

    /// Adds a vertex on an edge, or inside that edge's face. Returns the edges that face it, padded with `NONE`.
    pub fn insert(&mut self, edge: u32, on_edge: bool, point: Point, vertex: Vertex) -> [u32; 4] {
        let number = self.vertices.len() as u32;
        self.vertices.push(vertex);
        self.mesh.points.push(point);
        self.mesh.leaving.push(NONE);
        let rims = if on_edge {
            self.mesh.split_edge(edge, number)
        } else {
            let [a, b, c] = self.mesh.split_face(edge, number);
            [a, b, c, NONE]
        };
        self.scores.resize(self.mesh.face_count() as usize, STALE);
        rims.into_iter().filter(|&rim| rim != NONE).for_each(|rim| self.touch(rim));
        rims
    }

    /// For the face of an edge that leaves a vertex: if `target` is its corner, the two edges that merging the vertex
    /// into `target` would fold together, the one away from the vertex first.
    pub fn folded(&self, edge: u32, target: u32) -> Option<[u32; 2]> {
        let spoke = if self.mesh.to(edge) == target { previous(edge) } else { edge };
        (self.mesh.to(edge) == target || self.mesh.apex(edge) == target).then_some([next(edge), spoke])
    }

    /// Merges a vertex into a neighbour.
    pub fn collapse(&mut self, vertex: u32, target: u32) {
        self.mesh.fan(vertex, &mut self.fan);
        (0..self.fan.len()).for_each(|k| self.touch(self.fan[k]));
        for k in 0..self.fan.len() {
            if let Some([outer, _]) = self.folded(self.fan[k], target)
                && self.mesh.twin(outer) != NONE
            {
                self.touch(self.mesh.twin(outer));
            }
        }
        for k in 0..self.fan.len() {
            let edge = self.fan[k];
            let Some([outer, spoke]) = self.folded(edge, target).map(|pair| pair.map(|side| self.mesh.edge(side)))
            else {
                self.mesh.edges[edge as usize].from = target;
                continue;
            };
            let kept = spoke.twin;
            self.mesh.put(kept, Edge { twin: outer.twin, ..self.mesh.edge(kept) });
            self.mesh.mark(kept, if outer.mark == Mark::Free { spoke.mark } else { outer.mark });
            self.mesh.leaving[outer.from as usize] = kept;
            let end = self.mesh.from(previous(edge));
            self.mesh.leaving[end as usize] = next(kept);
            self.mesh.edges[edge as usize / 3 * 3..][..3].iter_mut().for_each(|side| side.from = NONE);
        }
        self.mesh.leaving[vertex as usize] = NONE;
    }
}
