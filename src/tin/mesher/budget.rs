//! The search for the smallest bound that a number of triangles can keep.

use super::{Effort, Mesher};
use crate::error::ensure;
use crate::{Dem, Result, Tin};

/// The search stops at a mesh with this share of the triangles allowed.
const NEAR: f64 = 0.98;
/// Meshes built at the asked effort. Two or three are usual.
const MAX_TRIALS: usize = 24;

pub(super) fn search(mesher: &Mesher, dem: &Dem, most: usize, progress: &(dyn Fn(f64) + Sync)) -> Result<Tin> {
    let [low, high] = dem.range().map(f64::from);
    // With this bound any surface through the outline will do.
    let loosest = 2.0 * (high - low).max(1e-3);
    // The cheap effort finds the scale, for a budget that is larger by about what the others save on it.
    let (mut bound, mut fewest) = (loosest / 32.0, usize::MAX);
    if mesher.effort > Effort::Fast {
        let quick = search(&mesher.clone().effort(Effort::Fast), dem, most.saturating_mul(2), &|_| {});
        bound = quick.ok().and_then(|tin| tin.bound).unwrap_or(loosest);
    }
    let (mut too_tight, mut best) = (None::<f64>, None::<Tin>);
    for trial in 0..MAX_TRIALS {
        let tin = mesher.build(dem, bound, progress)?;
        let (count, fits) = (tin.triangles.len(), tin.triangles.len() <= most);
        fewest = fewest.min(count);
        if fits {
            best = Some(tin);
        } else {
            too_tight = Some(bound);
        }
        let loose_enough = best.as_ref().and_then(|tin| tin.bound);
        let is_narrow = too_tight.zip(loose_enough).is_some_and(|(tight, loose)| loose < tight * 1.004);
        if is_narrow || if fits { count as f64 >= NEAR * most as f64 || bound == 0.0 } else { bound >= loosest } {
            break;
        }
        // Triangles go about as the bound to the power -1 on smooth ground, and -2 on rough. Square roots, unlike
        // powers, round alike everywhere.
        let ratio = count as f64 / (most as f64 * (1.0 + NEAR) / 2.0);
        let guess = bound * (ratio * ratio.sqrt()).sqrt().clamp(0.2, 8.0);
        bound = match (too_tight, loose_enough) {
            (Some(0.0), Some(loose)) => loose / 4.0,
            (Some(tight), Some(loose)) if trial % 3 == 2 || guess <= tight || guess >= loose => (tight * loose).sqrt(),
            // The count has levelled off below the budget, as it does when most samples are vertices.
            (None, _) if trial >= 8 || most >= 2 * dem.heights().len() => 0.0,
            (_, None) if trial >= 8 || bound == 0.0 => (bound * 4.0).clamp(loosest / 1e6, loosest),
            _ => guess.min(loosest),
        };
    }
    ensure!(best.is_some(), "too few triangles: {most} allowed, and the outline, with any contours, takes {fewest}");
    Ok(best.expect("checked above"))
}
