//! The constrained Delaunay triangulation of lattice points, by insertion and flips in exact integers.
//!
//! The tie rule of [`in_circle`] makes the result unique. The `.ltin` format relies on that.

use std::collections::VecDeque;

use super::topology::{Edge, Mark, NONE, Topology, next, previous};
use crate::lattice::{Point, in_circle, morton, orient};

/// Each round inserts this many times as many points as the last.
const ROUND_GROWTH: usize = 4;
/// Steps and flips allowed for each point. Terrain takes about ten; the limit bounds the time that a crafted file
/// can cost.
const WORK_A_POINT: u64 = 2_000;

/// Why a triangulation does not exist.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Conflict {
    #[error("two vertices are in the same place")]
    Duplicate,
    #[error("a vertex is outside the grid")]
    Outside,
    #[error("two lines cross or touch")]
    Crossing,
    #[error("the outline does not close")]
    Leak,
    #[error("the vertices are too tangled to triangulate")]
    Tangled,
}

impl From<Conflict> for crate::Error {
    fn from(conflict: Conflict) -> Self {
        Self::invalid(conflict)
    }
}

/// A triangulation of a rectangle. Those corners of the rectangle that are not among the points come after them.
pub(crate) struct Delaunay {
    pub mesh: Topology,
    suspects: Vec<u32>,
    work_left: u64,
}

impl Delaunay {
    /// Triangulates points in the rectangle from the origin to `extent`.
    pub fn new(extent: Point, mut points: Vec<Point>) -> Result<Self, Conflict> {
        let rectangle = [[0, 0], [extent[0], 0], extent, [0, extent[1]]];
        let mut corners = [NONE; 4];
        let mut order = Vec::with_capacity(points.len());
        // Neighbours along the curve need only be near, so the keys are cut to share a word with the index.
        let shift = (32 - extent[0].max(extent[1]).leading_zeros()).saturating_sub(16);
        for (index, &point) in points.iter().enumerate() {
            if point[0] as u32 > extent[0] as u32 || point[1] as u32 > extent[1] as u32 {
                return Err(Conflict::Outside);
            }
            match rectangle.iter().position(|&corner| corner == point) {
                Some(k) if corners[k] == NONE => corners[k] = index as u32,
                _ => order.push(morton(point.map(|steps| steps >> shift)) << 32 | index as u64),
            }
        }
        order.sort_unstable();
        for (corner, point) in corners.iter_mut().zip(rectangle).filter(|(corner, _)| **corner == NONE) {
            *corner = points.len() as u32;
            points.push(point);
        }

        let [a, b, c, d] = corners;
        let mut edges = Vec::with_capacity(6 * points.len());
        let start = [(a, NONE), (b, 5), (d, NONE), (b, NONE), (c, NONE), (d, 1)];
        edges.extend(start.map(|(from, twin)| Edge { from, twin, mark: Mark::Free }));
        let mut leaving = vec![NONE; points.len()];
        [(a, 0), (b, 1), (c, 4), (d, 2)].into_iter().for_each(|(corner, edge)| leaving[corner as usize] = edge);
        let work_left = WORK_A_POINT * (points.len() as u64 + 1000);
        let mut this = Self { mesh: Topology { points, edges, leaving }, suspects: Vec::new(), work_left };

        // A thin sample goes in first, then ever denser ones: few flips, and each walk starts next to its goal.
        // Each is picked at random from a few in a row, since every fourth point of a grid would be whole rows.
        let (mut rounds, mut random) = (vec![order.into_iter().map(|key| key as u32).collect::<Vec<_>>()], 1u32);
        while let Some(denser) = rounds.last_mut().filter(|round| round.len() >= ROUND_GROWTH) {
            let pick = |few: &mut [u32]| {
                random = random.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
                std::mem::replace(&mut few[(random >> 24) as usize % ROUND_GROWTH], NONE)
            };
            let thinner = denser.chunks_exact_mut(ROUND_GROWTH).map(pick).collect();
            rounds.push(thinner);
        }
        for round in rounds.into_iter().rev() {
            let mut near = a;
            for vertex in round.into_iter().filter(|&vertex| vertex != NONE) {
                this.insert(vertex, std::mem::replace(&mut near, vertex))?;
            }
        }
        Ok(this)
    }

    /// Counts steps against the limit.
    #[inline(always)]
    pub fn spend(&mut self, steps: u64) -> Result<(), Conflict> {
        self.work_left = self.work_left.checked_sub(steps).ok_or(Conflict::Tangled)?;
        Ok(())
    }

    fn insert(&mut self, vertex: u32, near: u32) -> Result<(), Conflict> {
        let mesh = &mut self.mesh;
        let point = mesh.point(vertex);
        let mut edge = mesh.leaving[near as usize];
        let mut behind = orient(mesh.point(near), mesh.point(mesh.to(edge)), point);
        if behind < 0 {
            (edge, behind) = (mesh.twin(edge), -behind);
        }
        let (mut a, mut b, mut steps) = (mesh.point(mesh.from(edge)), mesh.point(mesh.to(edge)), 0);
        // Walk across faces with the point on or left of `edge`. In a Delaunay triangulation this cannot loop.
        let (right, left) = loop {
            let c = mesh.point(mesh.apex(edge));
            let (right, left) = (orient(b, c, point), orient(c, a, point));
            steps += 1;
            if right < 0 && right <= left {
                (edge, a, behind) = (mesh.twin(next(edge)), c, 1);
            } else if left < 0 {
                (edge, b, behind) = (mesh.twin(previous(edge)), c, 1);
            } else {
                break (right, left);
            }
        };
        match (behind, right, left) {
            (1.., 1.., 1..) => self.suspects.extend(mesh.split_face(edge, vertex)),
            (0, 1.., 1..) => self.suspects.extend(mesh.split_edge(edge, vertex)),
            (1.., 0, 1..) => self.suspects.extend(mesh.split_edge(next(edge), vertex)),
            (1.., 1.., 0) => self.suspects.extend(mesh.split_edge(previous(edge), vertex)),
            _ => return Err(Conflict::Duplicate),
        }
        while let Some(edge) = self.suspects.pop() {
            while edge != NONE && mesh.twin(edge) != NONE {
                let twin = mesh.twin(edge);
                let [a, b, d] = [edge, twin, previous(twin)].map(|side| mesh.point(mesh.from(side)));
                if !in_circle(a, b, point, d) {
                    break;
                }
                mesh.flip(edge);
                self.suspects.push(next(twin));
                steps += 1;
            }
        }
        self.spend(steps)
    }

    /// Makes `a`–`b` an edge with a mark that is not free.
    pub fn constrain(&mut self, a: u32, b: u32, mark: Mark) -> Result<(), Conflict> {
        if let Some(edge) = self.edge_between(a, b) {
            self.mesh.mark(edge, mark);
            return Ok(());
        }
        // Sloan's method: flip the edges in the way, putting off those whose two faces are not convex.
        let mut in_the_way = self.edges_across(a, b)?;
        let (start, end) = (self.mesh.point(a), self.mesh.point(b));
        let mut made = Vec::new();
        while let Some([from, to]) = in_the_way.pop_front() {
            self.spend(1)?;
            let edge = self.edge_between(from, to).ok_or(Conflict::Crossing)?;
            let corners = self.mesh.quad(edge).ok_or(Conflict::Crossing)?;
            let [p, q, left, right] = corners.map(|corner| self.mesh.point(corner));
            if orient(right, q, left) <= 0 || orient(left, p, right) <= 0 {
                in_the_way.push_back([from, to]);
                continue;
            }
            self.mesh.flip(edge);
            if orient(start, end, left).signum() * orient(start, end, right).signum() < 0 {
                in_the_way.push_back([corners[2], corners[3]]);
            } else {
                made.push([corners[2], corners[3]]);
            }
        }
        for [from, to] in made {
            let edge = self.edge_between(from, to).ok_or(Conflict::Crossing)?;
            if [from, to] == [a, b] || [to, from] == [a, b] {
                self.mesh.mark(edge, mark);
            }
            self.suspects.push(edge);
        }
        self.restore()
    }

    /// Constrains the other diagonal of a free edge whose two faces are convex.
    pub fn constrain_by_flip(&mut self, edge: u32, mark: Mark) -> Result<(), Conflict> {
        let twin = self.mesh.twin(edge);
        self.mesh.flip(edge);
        self.mesh.mark(previous(edge), mark);
        self.suspects.extend([edge, next(edge), twin, next(twin)]);
        self.restore()
    }

    /// Flips the suspect edges, and those that this unsettles, until all are Delaunay.
    fn restore(&mut self) -> Result<(), Conflict> {
        while let Some(edge) = self.suspects.pop() {
            if let Some([p, q, left, right]) = self.mesh.quad(edge).map(|quad| quad.map(|v| self.mesh.point(v)))
                && in_circle(p, q, left, right)
            {
                let twin = self.mesh.twin(edge);
                self.mesh.flip(edge);
                self.suspects.extend([edge, next(edge), twin, next(twin)]);
                self.spend(1)?;
            }
        }
        Ok(())
    }

    /// The edge from `a` to `b` or, on the rectangle's boundary, from `b` to `a`.
    pub fn edge_between(&mut self, a: u32, b: u32) -> Option<u32> {
        // Trying both ends, for ever more turns, costs what the one with fewer edges does: that is linear in all.
        let (mesh, mut most) = (&self.mesh, 16);
        loop {
            for (from, to) in [(a, b), (b, a)] {
                let turns = std::cell::Cell::new(0);
                let edge = mesh.find_leaving(from, |edge| {
                    turns.set(turns.get() + 1);
                    mesh.to(edge) == to
                        || (mesh.apex(edge) == to && mesh.twin(previous(edge)) == NONE)
                        || turns.get() > most
                });
                self.work_left = self.work_left.saturating_sub(turns.get());
                if turns.get() <= most {
                    let edge = edge.map(|edge| if mesh.to(edge) == to { edge } else { previous(edge) })?;
                    return Some(if mesh.from(edge) == a || mesh.twin(edge) == NONE { edge } else { mesh.twin(edge) });
                }
            }
            most *= 4;
        }
    }

    /// The ends of each edge that the segment from `a` to `b` crosses.
    fn edges_across(&self, a: u32, b: u32) -> Result<VecDeque<[u32; 2]>, Conflict> {
        let mesh = &self.mesh;
        let (start, end) = (mesh.point(a), mesh.point(b));
        let side = |vertex| orient(start, end, mesh.point(vertex));
        let opens_toward = |edge| side(mesh.to(edge)) < 0 && side(mesh.apex(edge)) > 0;
        let mut edge = next(mesh.find_leaving(a, opens_toward).ok_or(Conflict::Crossing)?);
        let mut crossed = VecDeque::new();
        loop {
            let [right, left, _, beyond] = mesh.quad(edge).ok_or(Conflict::Crossing)?;
            crossed.push_back([right, left]);
            edge = match side(beyond) {
                0 if beyond == b => return Ok(crossed),
                0 => return Err(Conflict::Crossing),
                1.. => next(mesh.twin(edge)),
                _ => previous(mesh.twin(edge)),
            };
        }
    }

    /// The edge of most segments that are edges already, and `NONE` for the others. One pass in the order of memory
    /// is several times quicker than turning round each vertex, unless the segments are few.
    fn find_edges(&self, segments: &[[u32; 2]]) -> Vec<u32> {
        if 16 * segments.len() < self.mesh.points.len() {
            return vec![NONE; segments.len()];
        }
        let (mut onward, mut found) = (vec![[NONE; 2]; self.mesh.points.len()], vec![NONE; segments.len()]);
        segments.iter().zip(0..).for_each(|(&[a, b], segment)| onward[a as usize] = [b, segment]);
        for face in 0..self.mesh.face_count() {
            let corners = self.mesh.face(face).corners;
            for k in 0..3 {
                let [to, segment] = onward[corners[k] as usize];
                if to == corners[(k + 1) % 3] {
                    found[segment as usize] = 3 * face + k as u32;
                }
            }
        }
        found
    }

    /// Constrains the directed `outline` and the `lines`. Returns the outline's edges, until the next flip moves them.
    pub fn constrain_all(
        &mut self,
        outline: &[[u32; 2]],
        lines: impl IntoIterator<Item = [u32; 2]>,
    ) -> Result<Vec<u32>, Conflict> {
        let segments: Vec<[u32; 2]> = lines.into_iter().chain(outline.iter().copied()).collect();
        let (found, on_lines) = (self.find_edges(&segments), segments.len() - outline.len());
        let mark = |segment: usize| if segment < on_lines { Mark::Line } else { Mark::Outline };
        for (segment, &edge) in found.iter().enumerate().filter(|&(_, &edge)| edge != NONE) {
            self.mesh.mark(edge, mark(segment));
        }
        for (segment, &[a, b]) in segments.iter().enumerate().filter(|&(segment, _)| found[segment] == NONE) {
            self.constrain(a, b, mark(segment))?;
            self.spend(1)?;
        }
        let edge = |(&[a, b], &edge): (&[u32; 2], &u32)| {
            let has_stayed = edge != NONE && [self.mesh.from(edge), self.mesh.to(edge)] == [a, b];
            let edge = if has_stayed { Some(edge) } else { self.edge_between(a, b) };
            edge.filter(|&edge| self.mesh.from(edge) == a).ok_or(Conflict::Leak)
        };
        outline.iter().zip(&found[on_lines..]).map(edge).collect()
    }

    /// As [`constrain_all`](Self::constrain_all), and returns the faces on the outline's left.
    pub fn enclose(
        &mut self,
        outline: &[[u32; 2]],
        lines: impl IntoIterator<Item = [u32; 2]>,
    ) -> Result<Vec<u32>, Conflict> {
        let outline = self.constrain_all(outline, lines)?;
        let mut inside = vec![false; self.mesh.face_count() as usize];
        let mut pending: Vec<u32> = outline.iter().map(|edge| edge / 3).collect();
        while let Some(face) = pending.pop() {
            if std::mem::replace(&mut inside[face as usize], true) {
                continue;
            }
            for edge in self.mesh.edges[3 * face as usize..][..3].iter().filter(|edge| edge.mark != Mark::Outline) {
                if !*inside.get(edge.twin as usize / 3).ok_or(Conflict::Leak)? {
                    pending.push(edge.twin / 3);
                }
            }
        }
        if outline.iter().any(|&edge| inside.get(self.mesh.twin(edge) as usize / 3) == Some(&true)) {
            return Err(Conflict::Leak);
        }
        Ok((0..self.mesh.face_count()).filter(|&face| inside[face as usize]).collect())
    }
}
