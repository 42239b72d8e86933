//! The rounds of work that each effort does.

use std::sync::atomic::{AtomicBool, Ordering};

use super::draft::{Draft, Tiling};
use super::goal::Goal;
use super::patch::Patch;
use super::thin::Zeal;
use super::{Effort, Minimize};

/// The side, in samples, of the tiles that are first refined alone. Their heights then stay in the cache.
const TILE: usize = 256;
/// Faces in a later patch: enough that few vertices are shared, and few enough to keep every thread busy.
const PATCH_FACES: [f64; 2] = [900.0, 6000.0];
/// With fewer faces than this in a tile, most vertices are there only for the seams.
const SPARSE_TILE: usize = 16;
/// Shifted tilings that may fail to free a broken edge before the mesh is refined in one piece.
const REFINING_ROUNDS: usize = 4;

const LIGHT: Zeal = Zeal { targets: 1, slack: 1.15, passes: 2, tries: 1 };
const FIRM: Zeal = Zeal { targets: 2, slack: 1.4, passes: 4, tries: 1 };
const HARD: Zeal = Zeal { targets: 2, slack: 1.7, passes: 6, tries: 3 };

/// The zeal of each round of thinning. The first is done with the refinement, while the tile is in the cache.
fn zeal(round: usize) -> Zeal {
    [LIGHT, LIGHT, FIRM].get(round).copied().unwrap_or(HARD)
}

/// The rounds of thinning that an effort does.
fn thinnings(goal: &Goal, effort: Effort) -> usize {
    let count = match effort {
        Effort::Fast => 0,
        Effort::Default => 2,
        Effort::Best => 8,
    };
    // Contours are simplified by thinning, so no effort can do without it.
    count + if goal.corridor > 0.0 { 2 } else { 0 }
}

/// Does an effort's thinning on a mesh that is a single patch.
pub(super) fn thin_whole(patch: &mut Patch, effort: Effort) {
    let rounds = thinnings(patch.goal, effort);
    (0..rounds).for_each(|round| improve(patch, zeal(round), round + 1 == rounds));
}

pub(super) struct Schedule<'a> {
    goal: &'a Goal<'a>,
    thinnings: usize,
    progress: &'a (dyn Fn(f64) + Sync),
    /// The first round's tiles, if the seed has seams along them.
    tiles: Option<Tiling>,
    rounds: usize,
}

impl<'a> Schedule<'a> {
    pub fn new(goal: &'a Goal, effort: Effort, progress: &'a (dyn Fn(f64) + Sync)) -> Self {
        Self { goal, thinnings: thinnings(goal, effort), progress, tiles: None, rounds: 0 }
    }

    /// Equal tiles for the first round, between which the seed must have seams.
    pub fn start_on_tiles(&mut self) -> Tiling {
        let size = self.cells().map(|cells| cells.div_ceil(cells.div_ceil(TILE)));
        *self.tiles.insert(Tiling { size, shift: [0; 2], has_seams: true })
    }

    /// Runs the rounds. If the first leaves over `hopeless` vertices, it is also the last.
    pub fn run(mut self, seed: Draft, hopeless: usize) -> Draft {
        let weight = |round: usize| f64::from(1 + zeal(round).passes * zeal(round).tries);
        let total = 2.0 + (0..self.thinnings).map(weight).sum::<f64>();
        let mut draft = self.refine(seed, 1.0 - (1..self.thinnings).map(weight).sum::<f64>() / total);
        if draft.points.len() > hopeless {
            return draft;
        }
        let mut is_loose = self.tiles.is_some_and(|tiles| draft.faces.len() < SPARSE_TILE * tiles.count(self.cells()));
        // On a plain, or along smooth contours, a round leaves much that one more can take.
        for round in 1.. {
            let (before, tiling, is_planned) = (draft.faces.len(), self.tiling(&draft), round < self.thinnings);
            if !is_planned && !is_loose {
                break;
            }
            let (share, is_last) = (if is_planned { weight(round) / total } else { 0.0 }, round + 1 >= self.thinnings);
            let zeal = if is_planned { zeal(round) } else { LIGHT };
            draft = self.round(draft, tiling, share, |patch| improve(patch, zeal, is_last));
            is_loose = 10 * draft.faces.len() < 7 * before;
        }
        draft
    }

    /// Brings every sample within the bound. One on an edge between two patches cannot become a vertex: seams keep
    /// the bound from the start, and any other edge must wait for another tiling.
    fn refine(&mut self, mut draft: Draft, mut share: f64) -> Draft {
        let is_broken = AtomicBool::new(true);
        while is_broken.swap(false, Ordering::Relaxed) {
            let (is_last, thins) = (self.rounds == REFINING_ROUNDS, self.rounds == 0 && self.thinnings > 0);
            let tiling = self.tiles.unwrap_or_else(|| if is_last { self.whole() } else { self.tiling(&draft) });
            let may_wait = !is_last && self.tiles.is_none();
            draft = self.round(draft, tiling, std::mem::take(&mut share), |patch| {
                is_broken.fetch_or(!patch.refine() && may_wait, Ordering::Relaxed);
                if thins {
                    patch.thin(zeal(0));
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

/// One round's work on a patch that keeps the bound already.
fn improve(patch: &mut Patch, zeal: Zeal, is_last: bool) {
    let (is_hard, for_bytes) = (zeal == HARD, patch.goal.minimize == Minimize::Bytes);
    patch.finest = patch.goal.finest;
    if is_hard {
        patch.relax(2);
    }
    if for_bytes {
        patch.coarsen(zeal);
    } else if is_hard {
        patch.steepen();
    }
    patch.thin(zeal);
    if for_bytes && (is_hard || is_last) {
        patch.coarsen(zeal);
        patch.unflip(zeal);
    }
}
