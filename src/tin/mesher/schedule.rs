//! The rounds of work that each effort does.

use std::sync::atomic::{AtomicBool, Ordering};

use super::Effort;
use super::draft::{Draft, Tiling};
use super::goal::Goal;
use super::patch::Patch;
use super::thin::Zeal;

/// The side, in samples, of the tiles that are first refined alone. Their heights then stay in the cache.
const TILE: usize = 256;
/// Faces in a later patch: enough that few vertices are shared, and few enough to keep every thread busy.
const PATCH_FACES: [f64; 2] = [1500.0, 6000.0];
/// With fewer faces than this in a tile, most vertices are there only for the seams.
const SPARSE_TILE: usize = 16;
/// Shifted tilings that may fail to free a broken edge before the mesh is refined in one piece.
const REFINING_ROUNDS: usize = 4;

const LIGHT: Zeal = Zeal { relax: false, targets: 1, slack: 1.15, passes: 2, tries: 1 };
const FIRM: Zeal = Zeal { relax: false, targets: 2, slack: 1.4, passes: 4, tries: 1 };
const HARD: Zeal = Zeal { relax: true, targets: 2, slack: 1.7, passes: 6, tries: 2 };
/// One thinning pass a round, the first in the round that refines.
const PASSES: [Zeal; 8] = [LIGHT, LIGHT, FIRM, HARD, HARD, HARD, HARD, HARD];

/// The thinning passes of an effort.
pub(super) fn passes(goal: &Goal, effort: Effort) -> &'static [Zeal] {
    let count = match effort {
        Effort::Fast => 0,
        Effort::Default => 2,
        Effort::Best => PASSES.len(),
    };
    // Contours are simplified by thinning, so no effort can do without it.
    &PASSES[..if goal.corridor > 0.0 { (count + 2).min(PASSES.len()) } else { count }]
}

pub(super) struct Schedule<'a> {
    goal: &'a Goal<'a>,
    passes: &'static [Zeal],
    progress: &'a (dyn Fn(f64) + Sync),
    /// The first round's tiles, if the seed has seams along them.
    tiles: Option<Tiling>,
    rounds: usize,
}

impl<'a> Schedule<'a> {
    pub fn new(goal: &'a Goal, effort: Effort, progress: &'a (dyn Fn(f64) + Sync)) -> Self {
        Self { goal, passes: passes(goal, effort), progress, tiles: None, rounds: 0 }
    }

    /// Equal tiles for the first round, between which the seed must have seams.
    pub fn start_on_tiles(&mut self) -> Tiling {
        let size = self.cells().map(|cells| cells.div_ceil(cells.div_ceil(TILE)));
        *self.tiles.insert(Tiling { size, shift: [0; 2] })
    }

    pub fn run(mut self, seed: Draft) -> Draft {
        let weight = |zeal: &Zeal| f64::from(1 + zeal.passes * zeal.tries);
        let total = 2.0 + self.passes.iter().map(weight).sum::<f64>();
        let (first, rest) = self.passes.split_first().map_or((None, self.passes), |(first, rest)| (Some(first), rest));

        // A sample on an edge between two patches cannot become a vertex. Seams keep the bound; other edges must
        // wait for another tiling.
        let (mut draft, is_broken) = (seed, AtomicBool::new(true));
        while is_broken.swap(false, Ordering::Relaxed) {
            let tiling = self.tiles.unwrap_or_else(|| self.tiling(&draft));
            let is_last = self.tiles.is_some() || self.rounds == REFINING_ROUNDS;
            let tiling = if self.rounds == REFINING_ROUNDS { self.whole() } else { tiling };
            let thinning = first.filter(|_| self.rounds == 0);
            let share = if self.rounds == 0 { (2.0 + first.map_or(0.0, weight)) / total } else { 0.0 };
            draft = self.round(draft, tiling, share, |patch| {
                is_broken.fetch_or(!patch.refine() && !is_last, Ordering::Relaxed);
                thinning.inspect(|&&zeal| patch.thin(zeal));
            });
        }
        let mut before = draft.faces.len();
        if self.tiles.is_some_and(|tiles| before < SPARSE_TILE * tiles.count(self.cells())) {
            before *= 2;
        }
        for zeal in rest {
            before = draft.faces.len();
            let tiling = self.tiling(&draft);
            draft = self.round(draft, tiling, weight(zeal) / total, |patch| patch.thin(*zeal));
        }
        // On a plain, or along smooth contours, a pass leaves much that another can take.
        while 10 * draft.faces.len() < 7 * before {
            before = draft.faces.len();
            let tiling = self.tiling(&draft);
            draft = self.round(draft, tiling, 0.0, |patch| patch.thin(LIGHT));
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
        Tiling { size: self.cells().map(|cells| cells + 1), shift: [0; 2] }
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
        Tiling { size: [side; 2], shift: [0.754_877_666, 0.569_840_291].map(shift) }
    }
}
