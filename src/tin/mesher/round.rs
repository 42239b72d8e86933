//! The rounds of thinning that each effort does, and what a round does to a patch.

use super::goal::Goal;
use super::patch::Patch;
use super::thin::Zeal;
use super::{Effort, Minimize};

const LIGHT: Zeal = Zeal { targets: 1, slack: 1.15, passes: 2, tries: 1 };
const FIRM: Zeal = Zeal { targets: 2, slack: 1.6, passes: 5, tries: 2 };
const HARD: Zeal = Zeal { targets: 2, slack: 1.7, passes: 6, tries: 3 };
/// Among many rounds, one need not try merges that would move the surface by over the root of this, in bounds.
const HOPELESS: f32 = 11.0;

#[derive(Clone, Copy)]
pub(super) struct Round {
    pub zeal: Zeal,
    /// Sweeps of the random walk before thinning, and their temperature, which only bytes have.
    sweeps: u32,
    temperature: f32,
    is_last: bool,
}

impl Round {
    /// One that may follow any plan.
    pub const EXTRA: Self = Self { zeal: LIGHT, sweeps: 0, temperature: 0.0, is_last: true };

    pub fn plan(goal: &Goal, effort: Effort) -> Vec<Self> {
        let plain = |zeal| Self { zeal, is_last: false, ..Self::EXTRA };
        let mut rounds = if effort == Effort::Fast { vec![] } else { vec![plain(LIGHT); 2] };
        // Contours are simplified by thinning, so no effort can do without it.
        if goal.corridor > 0.0 {
            rounds.extend(if effort == Effort::Fast { [LIGHT; 2] } else { [FIRM, HARD] }.map(plain));
        }
        match (effort, goal.minimize) {
            (Effort::Best, Minimize::Triangles) => rounds.extend([Self { sweeps: 4, ..plain(HARD) }; 5]),
            (Effort::Best, Minimize::Bytes) => {
                let annealing =
                    |left: u8| Self { sweeps: 16, temperature: 0.35 + f32::from(left) / 9.0, ..plain(FIRM) };
                rounds.extend((0..18).rev().map(annealing).chain([plain(HARD)]));
            }
            _ => {}
        }
        rounds.last_mut().into_iter().for_each(|last| last.is_last = true);
        rounds
    }

    /// Its time, roughly, in any unit.
    pub fn weight(&self) -> f64 {
        f64::from(1 + self.zeal.passes * self.zeal.tries + self.sweeps)
    }

    /// Works on a patch that keeps the bound already.
    pub fn run(&self, patch: &mut Patch) {
        let (Self { zeal, sweeps, .. }, for_bytes) = (*self, patch.goal.minimize == Minimize::Bytes);
        patch.finest = patch.goal.finest;
        patch.shake(sweeps, self.temperature);
        if for_bytes && sweeps > 0 {
            return patch.thin_below(zeal, HOPELESS);
        }
        if zeal == HARD {
            patch.relax(|_| true);
        }
        if for_bytes {
            patch.coarsen(zeal);
        } else if zeal == HARD {
            patch.steepen();
        }
        patch.thin(zeal);
        if for_bytes && self.is_last {
            patch.coarsen(zeal);
            patch.unflip(zeal);
        }
    }
}
