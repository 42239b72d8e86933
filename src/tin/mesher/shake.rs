//! A random walk among the meshes that keep the bound, by Metropolis's rule.
//!
//! Descent soon sticks where no vertex can go. The walk leaves such a place, so that thinning finds more; and when
//! bytes count, it drifts toward what the file codes cheaply.

use super::Minimize;
use super::cheapen::own_grain;
use super::draft::Role;
use super::fit::Score;
use super::patch::Patch;
use super::relax::{Placement, WAYS};
use crate::lattice::{Point, between, cross, dot, orient};
use crate::tin::scan::area_and_slope;
use crate::tin::topology::{NONE, next, previous};

/// Steps that a vertex tries in a sweep. Few are taken.
const TRIES: u32 = 8;
/// A step that need not keep to a coarse lattice reaches this share of the way to the neighbours.
const STRIDE: f64 = 0.05;
/// What a vertex saves on a lattice twice as coarse: two bits, less the cost of saying so.
const BITS_A_GRAIN: f32 = 1.7;
/// Diagonals that pass further apart than this, in bounds, seldom both keep the bound.
const WIDEST_GAP: f64 = 1.5;

/// About what the file spends on the edge from a to b, with c on its left and d on its right. One that is plainly
/// Delaunay is free; the facing angles' cotangents add up to less than zero for one that is not.
#[inline(always)]
fn edge_bits([a, b, c, d]: [Point; 4]) -> f32 {
    let cotangent = |at, from, to| {
        let (u, v) = (between(at, from), between(at, to));
        dot(u, v) as f32 / cross(u, v) as f32
    };
    (1.2 - 2.1 * (cotangent(c, a, b) + cotangent(d, b, a))).clamp(0.0, 5.0)
}

/// What a vertex's steps are drawn from.
struct Stance {
    axes: [bool; 2],
    /// The logarithm of the lattice that suits it.
    wanted: u32,
    /// The mean gradient of its faces, and the samples between it and its neighbours.
    slope: [f64; 2],
    spacing: f64,
}

impl Stance {
    fn grain(&self, point: Point) -> u32 {
        own_grain(point, self.axes).min(self.wanted)
    }
}

impl Patch<'_> {
    /// Lets every vertex wander and every edge turn, `sweeps` times over. `temperature` is in bits.
    pub fn shake(&mut self, sweeps: u32, temperature: f32) {
        for _ in 0..sweeps {
            (0..self.vertices.len() as u32).for_each(|vertex| self.wander(vertex, temperature));
            for edge in 0..self.mesh.edges.len() as u32 {
                if self.mesh.from(edge) != NONE && edge < self.mesh.twin(edge) {
                    self.turn(edge, temperature);
                }
            }
            self.commit();
        }
    }

    /// The bits that a step may lose. They are exponential, by the rough logarithm in a float's own bits, which is the
    /// same on every machine.
    fn allowance(&mut self, temperature: f32) -> f32 {
        let uniform = (self.random(1 << 20) + 1) as f32 / (1 << 20) as f32;
        temperature * (1f32.to_bits() - uniform.to_bits()) as f32 / (1 << 23) as f32
    }

    /// The bits of the edges that would change if the fan's vertex were at a point.
    fn fan_bits(&mut self, vertex: u32, point: Point) -> f32 {
        let home = std::mem::replace(&mut self.mesh.points[vertex as usize], point);
        let bits = |edge| self.mesh.quad(edge).map_or(0.0, |quad| edge_bits(quad.map(|v| self.mesh.point(v))));
        let sum = self.fan.iter().map(|&edge| bits(edge) + bits(next(edge))).sum();
        self.mesh.points[vertex as usize] = home;
        sum
    }

    /// Sets the ring and its tent round a vertex.
    fn stance(&mut self, vertex: u32) -> Stance {
        self.ring.clear();
        self.extend_ring(vertex, NONE);
        let home = self.mesh.point(vertex);
        self.raise_tent(vertex, home, self.vertex(vertex).height);
        let (mut area, mut slope) = (0.0, [0.0; 2]);
        for triangle in &self.triangles {
            let ([a, b, c], [z, p, q]) = (triangle.corners, triangle.heights);
            let [own, x, y] = area_and_slope([b[0] - a[0], b[1] - a[1], p - z], [c[0] - a[0], c[1] - a[1], q - z]);
            (area, slope) = (area + own, [slope[0] + x, slope[1] + y]);
        }
        Stance {
            axes: if self.vertex(vertex).role == Role::Corner { [false; 2] } else { self.axes(vertex) },
            wanted: self.wanted_grain(home),
            slope: slope.map(|along| along / area),
            spacing: (area / self.ring.len() as f64).sqrt(),
        }
    }

    /// A nearby point that folds no triangle, with a height that disturbs the fan little; or just another height.
    fn draw_step(&mut self, stance: &Stance, home: Point, height: f64) -> Option<(Point, f64)> {
        let (goal, kind) = (self.goal, self.random(8));
        let (step, jitter) = (goal.step.unwrap_or(0.0), f64::from(self.random(256)) / 255.0 - 0.5);
        if kind == 0 || stance.axes == [false; 2] {
            let rise = step.max(goal.bound / 10.0).copysign(jitter);
            return Some((home, goal.allowed_height(goal.ground(home), height + rise)));
        }
        let (offset, grain) = if goal.minimize == Minimize::Bytes {
            // Only by a finer lattice can it pass some places.
            let grain = stance.grain(home).saturating_sub(u32::from(kind <= 2));
            (WAYS[self.random(8) as usize], grain.max(self.finest))
        } else {
            let reach = (stance.spacing * STRIDE * f64::from(goal.subdivision >> self.finest)) as u32 + 1;
            ([(); 2].map(|_| self.random(2 * reach + 1) as i32 - reach as i32), self.finest)
        };
        let point = goal.offset(home, [0, 1].map(|axis| offset[axis] * i32::from(stance.axes[axis])), grain);
        if self.folds(point) {
            return None;
        }
        let ([from, to], ground) = ([home, point].map(|end| goal.in_samples(end)), goal.ground(point));
        let with_fan = stance.slope[0] * (to[0] - from[0]) + stance.slope[1] * (to[1] - from[1]);
        let rise = (with_fan + ground - goal.ground(home)) / 2.0 + step * jitter;
        Some((point, goal.allowed_height(ground, height + rise)))
    }

    fn wander(&mut self, vertex: u32, temperature: f32) {
        if matches!(self.vertex(vertex).role, Role::Line | Role::Fixed) || self.mesh.leaving[vertex as usize] == NONE {
            return;
        }
        let (stance, mut first) = (self.stance(vertex), 0);
        for _ in 0..TRIES {
            let now @ (home, _) = (self.mesh.point(vertex), self.vertex(vertex).height);
            let Some((point, height)) = self.draw_step(&stance, home, now.1).filter(|&step| step != now) else {
                continue;
            };
            let place = self.goal.in_samples(point);
            self.triangles.iter_mut().for_each(|triangle| (triangle.corners[0], triangle.heights[0]) = (place, height));
            // The face that refused the last step is the likeliest to refuse this one.
            let mut faces = (first..self.triangles.len()).chain(0..first);
            if let Some(refusing) = faces.find(|&face| !self.samples.holds(&self.triangles[face])) {
                first = refusing;
                continue;
            }
            if self.goal.minimize == Minimize::Bytes && point != home {
                let finer = BITS_A_GRAIN * (stance.grain(home) as f32 - stance.grain(point) as f32);
                if finer + self.fan_bits(vertex, point) - self.fan_bits(vertex, home) > self.allowance(temperature) {
                    continue;
                }
            }
            if !self.tent_strays(vertex, Placement { point, height, score: Score::default() }) {
                self.shift(vertex, point, height);
            }
        }
    }

    fn turn(&mut self, edge: u32, temperature: f32) {
        let Some(quad @ [from, to, left, right]) = self.mesh.quad(edge) else { return };
        let [a, b, c, d] = quad.map(|vertex| self.mesh.point(vertex));
        // Each corner's weight where the diagonals cross.
        let weights = [orient(d, b, c), orient(c, a, d), orient(b, a, d), orient(a, b, c)].map(|area| area as f64);
        let parts = [0, 1, 2, 3].map(|k| weights[k] * self.vertex(quad[k]).height);
        let gap = (parts[0] + parts[1] - parts[2] - parts[3]) / (weights[0] + weights[1]);
        if weights[0] <= 0.0 || weights[1] <= 0.0 || gap.abs() > WIDEST_GAP * self.goal.bound {
            return;
        }
        if self.goal.minimize == Minimize::Bytes {
            let (twin, mut dearer) = (self.mesh.twin(edge), edge_bits([d, c, a, b]) - edge_bits([a, b, c, d]));
            for (side, apex) in [(next(edge), d), (previous(edge), d), (next(twin), c), (previous(twin), c)] {
                if let Some(old @ [p, q, _, beyond]) = self.mesh.quad(side).map(|quad| quad.map(|v| self.mesh.point(v)))
                {
                    dearer += edge_bits([p, q, apex, beyond]) - edge_bits(old);
                }
            }
            if dearer > self.allowance(temperature) {
                return;
            }
        }
        let triangles = [self.triangle([right, to, left]), self.triangle([left, from, right])];
        if triangles.iter().all(|new| self.samples.holds(new)) && !triangles.iter().any(|new| self.strays(new)) {
            self.flip(edge, None);
        }
    }
}
