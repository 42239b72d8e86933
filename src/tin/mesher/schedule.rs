//! The order of the work on a whole mesh: refinement, then rounds of thinning, each on a new tiling.

use std::sync::atomic::{AtomicBool, Ordering};

use super::Effort;
use super::draft::{Draft, Tiling};
use super::goal::Goal;
use super::patch::Patch;
use super::round::Round;

/// The side, in samples, of the tiles that are first refined alone. Their heights then stay in the cache.
const TILE: usize = 256;
/// Faces in a later patch: enough that few vertices are shared, and few enough to keep every thread busy.
const PATCH_FACES: [f64; 2] = [900.0, 6000.0];
/// With fewer faces than this in a tile, most vertices are there only for the seams.
const SPARSE_TILE: usize = 16;
/// Shifted tilings that may fail to free a broken edge before the mesh is refined in one piece.
const REFINING_ROUNDS: usize = 4;

pub(super) struct Schedule<'a> {
    goal: &'a Goal<'a>,
    /// The first is done with the refinement, while the tile is in the cache.
    plan: Vec<Round>,
    progress: &'a (dyn Fn(f64) + Sync),
    /// The first round's tiles, if the seed has seams along them.
    tiles: Option<Tiling>,
    rounds: usize,
}

impl<'a> Schedule<'a> {
    pub fn new(goal: &'a Goal, effort: Effort, progress: &'a (dyn Fn(f64) + Sync)) -> Self {
        Self { goal, plan: Round::plan(goal, effort), progress, tiles: None, rounds: 0 }
    }

    /// Equal tiles for the first round, between which the seed must have seams.
    pub fn start_on_tiles(&mut self) -> Tiling {
        let size = self.cells().map(|cells| cells.div_ceil(cells.div_ceil(TILE)));
        *self.tiles.insert(Tiling { size, shift: [0; 2], has_seams: true })
    }

    /// Runs the rounds. If the first leaves over `hopeless` vertices, it is also the last.
    pub fn run(mut self, seed: Draft, hopeless: usize) -> Draft {
        let total = 2.0 + self.plan.iter().map(Round::weight).sum::<f64>();
        let mut draft = self.refine(seed, 1.0 - self.plan.iter().skip(1).map(Round::weight).sum::<f64>() / total);
        if draft.points.len() > hopeless {
            return draft;
        }
        let mut is_loose = self.tiles.is_some_and(|tiles| draft.faces.len() < SPARSE_TILE * tiles.count(self.cells()));
        // On a plain, or along smooth contours, a round leaves much that one more can take.
        for number in 1.. {
            let (before, tiling, planned) = (draft.faces.len(), self.tiling(&draft), self.plan.get(number).copied());
            let Some(round) = planned.or(is_loose.then_some(Round::EXTRA)) else { break };
            let share = planned.map_or(0.0, |round| round.weight() / total);
            // The seams were held still until now, and would show as straight lines.
            let seams = self.tiles.filter(|_| number == 1).map(|tiles| tiles.size.map(|size| size as i32));
            draft = self.round(draft, tiling, share, |patch| {
                if let (Some(size), goal) = (seams, patch.goal) {
                    patch.relax(|point| (0..2).any(|axis| goal.sample_of(point)[axis] % size[axis] == 0));
                }
                round.run(patch);
            });
            is_loose = 10 * draft.faces.len() < 7 * before;
        }
        draft
    }

    /// Brings every sample within the bound. One on an edge between two patches cannot become a vertex: seams keep
    /// the bound from the start, and any other edge must wait for another tiling.
    fn refine(&mut self, mut draft: Draft, mut share: f64) -> Draft {
        let is_broken = AtomicBool::new(true);
        while is_broken.swap(false, Ordering::Relaxed) {
            let is_last = self.rounds == REFINING_ROUNDS;
            let first = self.plan.first().copied().filter(|_| self.rounds == 0);
            let tiling = self.tiles.unwrap_or_else(|| if is_last { self.whole() } else { self.tiling(&draft) });
            let may_wait = !is_last && self.tiles.is_none();
            draft = self.round(draft, tiling, std::mem::take(&mut share), |patch| {
                is_broken.fetch_or(!patch.refine() && may_wait, Ordering::Relaxed);
                if let Some(round) = first {
                    patch.thin(round.zeal);
                }
            });
        }
        draft
    }

    fn round(&mut self, draft: Draft, tiling: Tiling, share: f64, job: impl Fn(&mut Patch) + Sync) -> Draft {
        self.rounds += 1;
        draft.round(self.goal, tiling, |patch, part| {
            job(patch);
            (self.progress)(share * part);
        })
    }

    fn cells(&self) -> [usize; 2] {
        [self.goal.dem.columns() - 1, self.goal.dem.rows() - 1]
    }

    fn whole(&self) -> Tiling {
        Tiling { size: self.cells().map(|cells| cells + 1), shift: [0; 2], has_seams: false }
    }

    /// Tiles of a fair number of faces, shifted by Roberts's sequence so that no two rounds cut in the same place.
    fn tiling(&self, draft: &Draft) -> Tiling {
        let ([columns, rows], count) = (self.cells(), draft.faces.len() as f64);
        let faces = (count / 8.0).clamp(PATCH_FACES[0], PATCH_FACES[1]);
        if count <= faces {
            return self.whole();
        }
        let area = (columns * rows) as f64 * faces / count;
        let side = area.sqrt().max(area / columns.min(rows) as f64) as usize + 1;
        let shift = |step: f64| ((self.rounds as f64 * step).fract() * side as f64) as usize;
        Tiling { size: [side; 2], shift: [0.754_877_666, 0.569_840_291].map(shift), has_seams: false }
    }
}
