//! A triangulation that can be edited: half-edges in flat arrays, three to a face.

use crate::lattice::Point;

/// No edge or vertex.
pub(crate) const NONE: u32 = u32::MAX;

/// What an edge stands for. Only free edges flip.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Mark {
    #[default]
    Free,
    /// Part of a contour, or any other edge that must stay.
    Line,
    /// Part of the border, or of the outline of no-data.
    Outline,
    /// Part of a border that the caller gave, which takes no new vertex.
    Locked,
}

/// One side of an edge, running counter-clockwise round its face.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    pub from: u32,
    pub twin: u32,
    pub mark: Mark,
}

/// A face outside any topology: its corners, and the mark of the edge that leaves each.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Face {
    pub corners: [u32; 3],
    pub marks: [Mark; 3],
}

#[derive(Clone, Default)]
pub(crate) struct Topology {
    pub points: Vec<Point>,
    /// Face f has edges 3f to 3f + 2. A deleted face's edges come from `NONE`.
    pub edges: Vec<Edge>,
    /// An edge that leaves each vertex; `NONE` if it is in no face.
    pub leaving: Vec<u32>,
}

#[inline(always)]
pub(crate) fn next(edge: u32) -> u32 {
    if edge % 3 == 2 { edge - 2 } else { edge + 1 }
}

#[inline(always)]
pub(crate) fn previous(edge: u32) -> u32 {
    if edge.is_multiple_of(3) { edge + 2 } else { edge - 1 }
}

impl Topology {
    /// Joins faces along the edges that they share. No side is joined twice, even where faces overlap.
    pub fn join(points: Vec<Point>, faces: impl Iterator<Item = Face>) -> Self {
        let sides = |face: Face| [0, 1, 2].map(|k| Edge { from: face.corners[k], twin: NONE, mark: face.marks[k] });
        let mut mesh = Self { edges: faces.flat_map(sides).collect(), leaving: vec![NONE; points.len()], points };
        let mut degrees = vec![0u32; mesh.points.len()];
        mesh.edges.iter().for_each(|edge| degrees[edge.from as usize] += 1);
        // An edge waits for its twin in a linked list at the end that has fewer edges. A hub may have a million.
        let (mut latest, mut earlier) = (vec![NONE; degrees.len()], vec![(NONE, [NONE; 2]); mesh.edges.len()]);
        for edge in 0..mesh.edges.len() as u32 {
            let (from, to) = (mesh.from(edge), mesh.to(edge));
            let host = if (degrees[from as usize], from) < (degrees[to as usize], to) { from } else { to } as usize;
            let mut back = latest[host];
            while back != NONE && earlier[back as usize].1 != [to, from] {
                back = earlier[back as usize].0;
            }
            match back {
                NONE => earlier[edge as usize] = (std::mem::replace(&mut latest[host], edge), [from, to]),
                _ => earlier[back as usize].1 = [NONE; 2],
            }
            mesh.put(edge, Edge { twin: back, ..mesh.edge(edge) });
            mesh.leaving[from as usize] = edge;
        }
        mesh
    }

    #[inline(always)]
    pub fn edge(&self, edge: u32) -> Edge {
        self.edges[edge as usize]
    }

    #[inline(always)]
    pub fn from(&self, edge: u32) -> u32 {
        self.edge(edge).from
    }

    #[inline(always)]
    pub fn to(&self, edge: u32) -> u32 {
        self.from(next(edge))
    }

    /// The corner that faces an edge.
    #[inline(always)]
    pub fn apex(&self, edge: u32) -> u32 {
        self.from(previous(edge))
    }

    #[inline(always)]
    pub fn twin(&self, edge: u32) -> u32 {
        self.edge(edge).twin
    }

    #[inline(always)]
    pub fn point(&self, vertex: u32) -> Point {
        self.points[vertex as usize]
    }

    pub fn face_count(&self) -> u32 {
        self.edges.len() as u32 / 3
    }

    #[inline(always)]
    pub fn face(&self, face: u32) -> Face {
        let [a, b, c] = self.edges[3 * face as usize..][..3] else { unreachable!("the slice has three edges") };
        Face { corners: [a.from, b.from, c.from], marks: [a.mark, b.mark, c.mark] }
    }

    /// The ends of an edge that may flip, then the corners to its left and right.
    #[inline(always)]
    pub fn quad(&self, edge: u32) -> Option<[u32; 4]> {
        let Edge { from, twin, mark } = self.edge(edge);
        (mark == Mark::Free && twin != NONE).then(|| [from, self.from(twin), self.apex(edge), self.apex(twin)])
    }

    /// Marks both sides of an edge.
    pub fn mark(&mut self, edge: u32, mark: Mark) {
        for side in [edge, self.twin(edge)] {
            if side != NONE {
                self.edges[side as usize].mark = mark;
            }
        }
    }

    /// Writes an edge and points its twin back at it.
    #[inline(always)]
    pub fn put(&mut self, slot: u32, edge: Edge) {
        self.edges[slot as usize] = edge;
        if edge.twin != NONE {
            self.edges[edge.twin as usize].twin = slot;
        }
    }

    /// The edges that leave a vertex, counter-clockwise; on the boundary, from the one with no twin.
    #[inline(always)]
    pub fn fan(&self, vertex: u32, edges: &mut Vec<u32>) {
        edges.clear();
        let start = self.leaving[vertex as usize];
        let mut edge = start;
        while edge != NONE {
            edges.push(edge);
            edge = self.twin(previous(edge));
            if edge == start {
                return;
            }
        }
        let found = edges.len();
        while found > 0 && self.twin(if edge == NONE { start } else { edge }) != NONE {
            edge = next(self.twin(if edge == NONE { start } else { edge }));
            edges.push(edge);
        }
        edges[found..].reverse();
        edges.rotate_left(found);
    }

    /// The first edge leaving a vertex that passes a test.
    #[inline(always)]
    pub fn find_leaving(&self, vertex: u32, test: impl Fn(u32) -> bool) -> Option<u32> {
        let start = self.leaving[vertex as usize];
        let mut edge = start;
        while edge != NONE {
            if test(edge) {
                return Some(edge);
            }
            edge = self.twin(previous(edge));
            if edge == start {
                return None;
            }
        }
        edge = start;
        while edge != NONE && self.twin(edge) != NONE {
            edge = next(self.twin(edge));
            if test(edge) {
                return Some(edge);
            }
        }
        None
    }

    /// Turns an edge to the other diagonal of its two faces. The diagonal is then at `previous(edge)`; `edge` and
    /// `next(twin)` face the corner that `edge` faced.
    #[inline(always)]
    pub fn flip(&mut self, edge: u32) {
        let twin = self.twin(edge);
        let (left, right) = (previous(edge), previous(twin));
        let (moved_left, moved_right) = (self.edge(left), self.edge(right));
        let (a, b) = (self.from(edge), self.from(twin));
        self.put(edge, moved_right);
        self.put(twin, moved_left);
        self.edges[left as usize] = Edge { from: moved_left.from, twin: right, mark: Mark::Free };
        self.edges[right as usize] = Edge { from: moved_right.from, twin: left, mark: Mark::Free };
        self.leaving[a as usize] = next(twin);
        self.leaving[b as usize] = next(edge);
    }

    /// Moves the edge in `slot` to a new face with `vertex`. Returns its new slot; the spokes are not yet joined.
    #[inline(always)]
    fn sprout(&mut self, slot: u32, to: u32, vertex: u32) -> u32 {
        let (first, rim) = (self.edges.len() as u32, self.edge(slot));
        let spoke = |from| Edge { from, twin: NONE, mark: Mark::Free };
        self.edges.extend_from_slice(&[rim, spoke(to), spoke(vertex)]);
        self.put(first, rim);
        self.leaving[rim.from as usize] = first;
        first
    }

    /// Puts a vertex inside the face of `edge`. Returns the three edges that face it.
    #[inline(always)]
    pub fn split_face(&mut self, edge: u32, vertex: u32) -> [u32; 3] {
        let (second, third) = (next(edge), previous(edge));
        let (a, b, c) = (self.from(edge), self.from(second), self.from(third));
        let (after, before) = (self.sprout(second, c, vertex), self.sprout(third, a, vertex));
        self.put(second, Edge { from: b, twin: after + 2, mark: Mark::Free });
        self.put(third, Edge { from: vertex, twin: before + 1, mark: Mark::Free });
        self.put(after + 1, Edge { from: c, twin: before + 2, mark: Mark::Free });
        self.leaving[vertex as usize] = third;
        [edge, after, before]
    }

    /// Puts a vertex on an edge, whose halves keep its mark. Returns the edges that face the vertex; the last two
    /// are `NONE` on the boundary.
    pub fn split_edge(&mut self, edge: u32, vertex: u32) -> [u32; 4] {
        let Edge { twin, mark, .. } = self.edge(edge);
        // A side keeps the half that starts at its own origin; the other half is the last edge of a new face.
        let halve = |mesh: &mut Self, side: u32| {
            let rim = mesh.sprout(next(side), mesh.apex(side), vertex);
            mesh.put(next(side), Edge { from: vertex, twin: rim + 1, mark: Mark::Free });
            mesh.edges[rim as usize + 2].mark = mark;
            rim
        };
        let rim = halve(self, edge);
        self.leaving[vertex as usize] = rim + 2;
        if twin == NONE {
            return [previous(edge), rim, NONE, NONE];
        }
        let other_rim = halve(self, twin);
        self.put(edge, Edge { twin: other_rim + 2, ..self.edge(edge) });
        self.put(twin, Edge { twin: rim + 2, ..self.edge(twin) });
        [previous(edge), rim, previous(twin), other_rim]
    }
}
