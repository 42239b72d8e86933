//! What a mesh must achieve, and where its vertices may lie.

use fearless_simd::Level;

use super::curved::Curved;
use super::{Effort, Mesher, Minimize};
use crate::contour::Contours;
use crate::dem::ensure_memory;
use crate::lattice::{MAX_COORDINATE, Point, in_samples};
use crate::tin::scan::{nearest, whole};
use crate::{Dem, Result};

/// Peak memory for each vertex of the densest mesh on the way.
const BYTES_A_VERTEX: f64 = 200.0;

pub(super) struct Goal<'a> {
    pub dem: &'a Dem,
    pub simd: Level,
    pub subdivision: i32,
    /// The logarithm of the least move, in lattice steps, once the bound holds.
    pub finest: u32,
    pub minimize: Minimize,
    /// The promised error, less what the scan's single precision can get wrong. Zero if that would leave too little,
    /// and every sample is reproduced instead.
    pub bound: f64,
    /// Heights are whole multiples of this; `None` keeps them on the DEM.
    pub step: Option<f64>,
    /// How far the terrain under a simplified contour may be from its level; zero without contours.
    pub corridor: f64,
    /// For a tile of a globe, its lattice, in place of `subdivision`.
    pub curved: Option<&'a Curved>,
}

/// A step cut to nine bits, so that every multiple of it is exact.
pub(super) fn shortened(step: f64) -> f64 {
    f64::from_bits(step.to_bits() >> 44 << 44)
}

impl<'a> Goal<'a> {
    pub fn new(mesher: &Mesher, dem: &'a Dem, max_error: f64, contours: Option<&Contours>) -> Self {
        let largest = dem.range().into_iter().fold(0.0, |largest: f64, height| largest.max(height.abs().into()));
        // A bound beyond every height allows no fewer triangles, only wilder ones.
        let max_error = max_error.min(4.0 * largest.max(1.0));
        // The most that rounding can hide of an error: a few units in the last place of the largest height involved.
        let margin = 4.0 * f64::from(f32::EPSILON) * (largest + 4.0 * max_error) + 1e-12;
        let bound = if max_error > 4.0 * margin { max_error - margin } else { 0.0 };
        // Leaving the samples saves a tenth of the triangles where they are small, and costs the file six bits each.
        let is_free = contours.is_none() && !mesher.heights_on_dem && mesher.border.is_none() && bound > 0.0;
        let (subdivision, steps_in_bound) = match (mesher.minimize, mesher.effort) {
            (Minimize::Triangles, Effort::Best) if is_free => (8, 32.0),
            (Minimize::Triangles, _) => (1, 4.0),
            (Minimize::Bytes, _) => (1, 1.4),
        };
        Self {
            dem,
            simd: mesher.simd,
            subdivision: contours.map_or(subdivision, |contours| contours.subdivision),
            finest: contours.map_or(0, |contours| contours.subdivision.ilog2()),
            minimize: mesher.minimize,
            bound,
            step: Some(shortened(bound / steps_in_bound)).filter(|&step| step > 0.0 && !mesher.heights_on_dem),
            corridor: contours.map_or(0.0, |contours| bound.min(contours.levels.interval() / 2.0)),
            curved: None,
        }
    }

    pub fn is_exact(&self) -> bool {
        self.bound == 0.0
    }

    /// Refuses a mesh that cannot fit in memory. About as many samples become vertices as stand out from their
    /// neighbours by the bound, which a few thousand of them show.
    pub fn ensure_fits(&self, contours: Option<&Contours>) -> Result<()> {
        let heights = self.dem.heights();
        let probes = heights.windows(3).step_by((heights.len() / 4096) | 1);
        let bends = probes.clone().filter(|z| f64::from(z[0] - 2.0 * z[1] + z[2]).abs() >= 2.0 * self.bound).count();
        let vertices = (bends * heights.len() / probes.count()) + contours.map_or(0, Contours::point_count);
        ensure_memory((vertices as f64 * BYTES_A_VERTEX) as u64, &format!("a mesh of about {vertices} vertices"))
    }

    #[inline(always)]
    pub fn in_samples(&self, point: Point) -> [f64; 2] {
        self.curved.map_or_else(|| in_samples(point, self.subdivision), |curved| curved.in_samples(point))
    }

    /// Where a vertex on a sample lies.
    #[inline(always)]
    pub fn point_of(&self, sample: [i32; 2]) -> Point {
        self.curved.map_or_else(|| sample.map(|samples| samples * self.subdivision), |curved| curved.point_of(sample))
    }

    /// The inverse of [`point_of`](Self::point_of).
    #[inline(always)]
    pub fn sample_of(&self, point: Point) -> [i32; 2] {
        let shift = self.subdivision.trailing_zeros();
        self.curved.map_or_else(|| point.map(|steps| steps >> shift), |curved| curved.in_samples(point).map(nearest))
    }

    /// The [`offset`](Self::offset) that goes about halfway from one point to another.
    #[inline(always)]
    pub fn halfway(&self, ends: [Point; 2], grain: u32) -> [i32; 2] {
        let [from, to] = if self.curved.is_some() { ends.map(|end| self.sample_of(end)) } else { ends };
        [0, 1].map(|axis| (to[axis] - from[axis]) / (2 << grain))
    }

    /// The point some moves of 2^grain steps away from another; on a globe's tile, a move is a sample. Far outside
    /// the grid it saturates, and folds any fan.
    #[inline(always)]
    pub fn offset(&self, point: Point, grains: [i32; 2], grain: u32) -> Point {
        if let Some(curved) = self.curved {
            let [x, y] = self.sample_of(point);
            return curved.point_of([x + grains[0], y + grains[1]]);
        }
        let moved = |axis: usize| i64::from(point[axis]) + (i64::from(grains[axis]) << grain);
        [0, 1].map(|axis| moved(axis).clamp(-1, MAX_COORDINATE) as i32)
    }

    /// The DEM's height at a point in a whole cell.
    #[inline(always)]
    pub fn ground(&self, point: Point) -> f64 {
        if (point[0] | point[1]) & (self.subdivision - 1) != 0 {
            let [column, row] = self.in_samples(point);
            return self.dem.height(column, row).expect("vertices stay inside the outline");
        }
        let [column, row] = self.sample_of(point);
        self.dem.sample(column as usize, row as usize).into()
    }

    /// The allowed height nearest to `wish` for a vertex over ground of a given height. It is always within the bound
    /// of that ground, so refinement never needs a sample that is a vertex already.
    #[inline(always)]
    pub fn allowed_height(&self, ground: f64, wish: f64) -> f64 {
        let Some(step) = self.step else { return ground };
        let (per_step, floor) = (step.recip(), |steps: f64| whole(steps - 0.5));
        let (low, high) = (-floor((self.bound - ground) * per_step), floor((ground + self.bound) * per_step));
        // Adding zero turns -0 into the +0 that a decoder would make.
        whole(wish * per_step).max(low).min(high) * step + 0.0
    }
}
