//! The fewest triangles within an error bound. `docs/mesher.md` explains the method.

mod border;
mod budget;
mod cheapen;
mod corridor;
pub(crate) mod curved;
mod dense;
mod draft;
mod fit;
mod goal;
mod patch;
mod refine;
mod relax;
mod round;
mod schedule;
mod seed;
mod shake;
mod stray;
mod thin;
#[cfg(feature = "globe")]
mod tile;

use fearless_simd::Level;

pub use border::Border;
use dense::Dense;
use goal::Goal;
use schedule::Schedule;
use seed::Seed;

use crate::contour::Contours;
use crate::error::ensure;
use crate::{Dem, Levels, Result, Tin};

/// How long the mesher works. Each effort goes on from where the one before it stops.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[derive(serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effort {
    /// Insert vertices until the bound holds
    Fast,
    /// Then remove those that their neighbours can stand in for
    #[default]
    Default,
    /// Then go on moving and removing them, about twenty times as long; for bytes, fifty
    Best,
}

/// What the mesher keeps small.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[derive(serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Minimize {
    /// The number of triangles
    #[default]
    Triangles,
    /// The size of the .ltin file, for more triangles; on very rough ground every sample becomes a vertex
    Bytes,
}

#[derive(Clone, Copy, Debug)]
enum Limit {
    Error(f64),
    Triangles(usize),
}

/// Builds a mesh whose error at every sample is within a bound, with as few triangles as it can.
///
/// ```
/// use lunatin::tin::{Effort, Mesher};
/// use lunatin::{Dem, compare};
///
/// let dem = Dem::open("datasets/moon.tif")?;
/// let tin = Mesher::within(2000.0).effort(Effort::Fast).mesh(&dem)?;
/// assert!(compare(&dem, &tin)?.max_error <= 2000.0);
/// # Ok::<(), lunatin::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Mesher {
    limit: Limit,
    effort: Effort,
    minimize: Minimize,
    levels: Option<Levels>,
    heights_on_dem: bool,
    border: Option<Border>,
    simd: Level,
}

impl Mesher {
    /// No sample will be more than `max_error` metres from the mesh. Zero reproduces the grid.
    pub fn within(max_error: f64) -> Self {
        let (effort, minimize, limit) = (Effort::default(), Minimize::default(), Limit::Error(max_error));
        Self { limit, effort, minimize, levels: None, heights_on_dem: false, border: None, simd: Level::new() }
    }

    /// The smallest bound that a number of triangles can keep, which [`Tin::guaranteed_error`] then gives. The search
    /// builds several meshes, and nearly always ends within 2% under the number.
    pub fn at_most(triangles: usize) -> Self {
        Self { limit: Limit::Triangles(triangles), ..Self::within(0.0) }
    }

    /// How long to work.
    pub fn effort(self, effort: Effort) -> Self {
        Self { effort, ..self }
    }

    /// What to keep small.
    pub fn minimize(self, minimize: Minimize) -> Self {
        Self { minimize, ..self }
    }

    /// Keeps the contours as edges at their exact heights. They are simplified, without crossing, as far as the
    /// terrain under them stays within the bound and within half an interval of their level. A ring goes only if all
    /// the terrain inside it does too.
    pub fn keep_contours(self, levels: Levels) -> Self {
        Self { levels: Some(levels), ..self }
    }

    /// Gives each vertex its sample's own height. Otherwise heights are free, which takes fewer triangles.
    pub fn heights_on_dem(self) -> Self {
        Self { heights_on_dem: true, ..self }
    }

    /// Allows only these vertices on the grid's border, so that neighbouring tiles meet exactly.
    pub fn border(self, border: Border) -> Self {
        Self { border: Some(border), ..self }
    }

    /// Builds the mesh. It covers exactly the cells with four valid corners, and is the same on any machine and any
    /// number of threads.
    ///
    /// # Errors
    /// The bound is negative, no cell is whole, the border breaks the bound or comes with contours, the outline or
    /// the contours need more triangles than are allowed, or the mesh would not fit in memory.
    pub fn mesh(&self, dem: &Dem) -> Result<Tin> {
        self.mesh_with_progress(dem, |_| {})
    }

    /// As [`mesh`](Self::mesh), and calls `progress`, from any thread, with each further share of the work that is
    /// done. The shares add up to about 1 for each mesh that is built.
    ///
    /// # Errors
    /// As [`mesh`](Self::mesh).
    pub fn mesh_with_progress(&self, dem: &Dem, progress: impl Fn(f64) + Sync) -> Result<Tin> {
        dem.ensure_a_whole_cell()?;
        ensure!(self.levels.is_none() || self.border.is_none(), "contours end on the border, so it cannot be locked");
        match self.limit {
            Limit::Error(max_error) => self.build(dem, max_error, &progress),
            Limit::Triangles(most) => budget::search(self, dem, most, &progress),
        }
    }

    fn build(&self, dem: &Dem, max_error: f64, progress: &(dyn Fn(f64) + Sync)) -> Result<Tin> {
        ensure!((0.0..=1e30).contains(&max_error), "the maximum error must be from 0 to 1e30 m, not {max_error:?}");
        let contours = self.levels.map(|levels| Contours::trace(dem, levels)).transpose()?;
        let goal = Goal::new(self, dem, max_error, contours.as_ref());
        let contours = contours.map(|contours| corridor::drop_shallow_rings(dem, contours, goal.corridor));
        goal.ensure_fits(contours.as_ref())?;

        let (mut seed, mut schedule) = (Seed::new(&goal), Schedule::new(&goal, self.effort, progress));
        match (&self.border, &contours) {
            (Some(border), _) => seed.lock(border)?,
            (_, Some(contours)) => seed.add_contours(contours),
            _ if goal.is_exact() => {}
            _ => seed.add_seams(schedule.start_on_tiles()),
        }
        let is_free = self.border.is_none() && contours.is_none() && matches!(self.limit, Limit::Error(_));
        let may_keep_all = self.minimize == Minimize::Bytes && is_free && (!self.heights_on_dem || max_error == 0.0);
        let dense = may_keep_all.then(|| Dense::new(&goal, max_error));
        let break_even = dense.as_ref().map_or(usize::MAX, |dense| dense.break_even);
        let draft = if goal.is_exact() {
            seed.add_samples();
            (seed.vertex_count() <= break_even).then(|| seed.triangulate(max_error)).transpose()?
        } else {
            let draft = schedule.run(seed.triangulate(max_error)?, break_even.saturating_mul(2));
            Some(draft).filter(|draft| draft.points.len() <= break_even)
        };
        let Some(draft) = draft else {
            return Ok(Tin { bound: Some(max_error), ..dense.expect("it set the limit").mesh(dem)? });
        };
        Ok(draft.into_tin(Tin::empty(dem.grid().clone(), goal.subdivision, Some(max_error)), contours))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_instruction_set_gives_the_same_mesh() {
        let moon = Dem::open("datasets/moon.tif").unwrap();
        let cases = [(90, 500.0, Effort::Default), (30, 1200.0, Effort::Best)];
        let cases = cases.into_iter().flat_map(|case| [Minimize::Triangles, Minimize::Bytes].map(|what| (case, what)));
        for ((rows, bound, effort), minimize) in cases {
            let dem = Dem::from_fn(300, rows, |x, y| moon.sample(x, y + 200)).unwrap();
            let mesher = Mesher::within(bound).effort(effort).minimize(minimize);
            let [scalar, vector] =
                [Level::fallback(), Level::new()].map(|simd| Mesher { simd, ..mesher.clone() }.mesh(&dem).unwrap());
            assert!(scalar.vertices().eq(vector.vertices()) && scalar.triangles() == vector.triangles());
        }
    }
}
