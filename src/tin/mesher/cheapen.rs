//! Moves that make the `.ltin` file smaller: a vertex onto a coarser lattice, an edge back to the Delaunay one.

use super::Minimize;
use super::draft::Role;
use super::patch::Patch;
use super::thin::Zeal;
use crate::lattice::{Point, in_circle, orient};
use crate::tin::topology::NONE;

/// Vertices should be from this many steps of their own lattice apart, to twice as many.
const GRAINS_APART: f64 = 1.7;
/// A Delaunay edge is preferred unless the other has this many times less cost.
const DELAUNAY_BIAS: f32 = 3.0;

/// The logarithm of the coarsest lattice that a point is on along some axes.
#[inline(always)]
pub(super) fn own_grain([x, y]: Point, axes: [bool; 2]) -> u32 {
    ((x * i32::from(axes[0])) | (y * i32::from(axes[1]))).trailing_zeros()
}

impl Patch<'_> {
    /// The logarithm of the lattice, in steps, that suits a vertex inside the ring. The file spends two bits on each
    /// halving, and a vertex among large triangles gains little from it.
    pub fn wanted_grain(&self, point: Point) -> u32 {
        if self.goal.minimize == Minimize::Triangles {
            return self.finest;
        }
        let doubled_area: i64 =
            self.ring.iter().map(|&[a, b]| orient(point, self.mesh.point(a), self.mesh.point(b))).sum();
        // Each vertex has two triangles to itself.
        let area = doubled_area as f64 / self.ring.len() as f64;
        (((area / (GRAINS_APART * GRAINS_APART)) as u64).max(1).ilog2() / 2).max(self.finest)
    }

    /// The coarsest lattice, up to the wanted one, that a point is on along the axes that it may move on.
    pub fn grain(&self, point: Point, axes: [bool; 2]) -> u32 {
        own_grain(point, axes).clamp(self.finest, self.wanted_grain(point))
    }

    /// Moves each vertex toward its wanted lattice, where repair can keep the bound.
    pub fn coarsen(&mut self, zeal: Zeal) {
        let mut work = Vec::new();
        for vertex in 0..self.vertices.len() as u32 {
            if !matches!(self.vertex(vertex).role, Role::Free | Role::Side) {
                continue;
            }
            while self.mesh.leaving[vertex as usize] != NONE && self.coarsen_once(vertex, zeal, &mut work) {}
        }
    }

    fn coarsen_once(&mut self, vertex: u32, zeal: Zeal, work: &mut Vec<u32>) -> bool {
        self.ring.clear();
        self.extend_ring(vertex, NONE);
        let (home, axes) = (self.mesh.point(vertex), self.axes(vertex));
        let grain = self.grain(home, axes);
        if grain == self.wanted_grain(home) {
            return false;
        }
        let lift = self.vertex(vertex).height - self.goal.ground(home);
        let odd = [0, 1].map(|axis| (home[axis] & 1 << grain) * i32::from(axes[axis]));
        let ways = [[1, 1], [-1, -1], [1, -1], [-1, 1]].into_iter().take(if odd.contains(&0) { 2 } else { 4 });
        let placements = ways.filter_map(|way| self.try_point(vertex, [0, 1].map(|k| home[k] + way[k] * odd[k]), lift));
        let Some(best) = placements.min_by(|a, b| a.score.worst.total_cmp(&b.score.worst)) else { return false };
        if best.score.worst > zeal.slack * zeal.slack || self.tent_strays(vertex, best) {
            return false;
        }
        self.shift(vertex, best.point, best.height);
        // A repair that moved the vertex again may have left it no coarser, which is no reason to go on.
        self.settle(zeal, work) && self.mesh.point(vertex) == best.point
    }

    /// What to multiply an edge's cost by before comparing it with the other diagonal's.
    pub fn handicap(&self, quad: [u32; 4]) -> f32 {
        match self.goal.minimize {
            Minimize::Triangles => 1.0,
            Minimize::Bytes if self.is_delaunay(quad) => DELAUNAY_BIAS.recip(),
            Minimize::Bytes => DELAUNAY_BIAS,
        }
    }

    fn is_delaunay(&self, quad: [u32; 4]) -> bool {
        let [a, b, left, right] = quad.map(|vertex| self.mesh.point(vertex));
        !in_circle(a, b, left, right)
    }

    /// Flips edges to the Delaunay ones, which the file need not list, where repair can keep the bound.
    pub fn unflip(&mut self, zeal: Zeal) {
        let mut work = Vec::new();
        self.may_flip = false;
        for edge in 0..self.mesh.edges.len() as u32 {
            if self.mesh.from(edge) != NONE
                && edge < self.mesh.twin(edge)
                && let Some(quad @ [a, b, left, right]) = self.mesh.quad(edge)
                && !self.is_delaunay(quad)
            {
                let triangles = [self.triangle([right, b, left]), self.triangle([left, a, right])];
                let scores = triangles.map(|triangle| self.samples.score(&triangle));
                if scores[0].and(scores[1]).worst <= zeal.slack * zeal.slack
                    && !triangles.iter().any(|t| self.strays(t))
                {
                    self.flip(edge, Some(scores));
                    self.settle(zeal, &mut work);
                }
            }
        }
        self.may_flip = true;
    }
}
