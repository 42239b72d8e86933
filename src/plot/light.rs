//! Maps of how much of a day each sample is lit.

use super::figure::Figure;
use super::key::Key;
use super::maps::{DIVERGING, GREY, no_data};
use super::shade::{block_size, fold_blocks};
use super::view::View;
use super::{Colour, axis};
use crate::dem::Grid;
use crate::export::relief::ramp;

/// From night to full sunlight, ever lighter.
const SUNLIGHT: [Colour; 5] = [[6, 8, 28], [52, 58, 124], [150, 108, 128], [236, 170, 84], [255, 250, 206]];
/// Changes beyond this many percent of the day get the end colours.
const CHANGE_REACH: f64 = 25.0;

pub(crate) fn lit_fractions(grid: &Grid, fractions: &[f32]) -> Figure {
    let bar = ("Sunlit (% of the day)", [0.0, 100.0], &SUNLIGHT[..]);
    percentages("each sample's lit fraction".into(), grid, fractions, bar)
}

/// A mesh's lit fractions less the grid's.
pub(crate) fn lit_changes(grid: &Grid, changes: &[f32], bound: Option<f64>) -> Figure {
    let within = bound.map_or(String::new(), |bound| format!(" on a mesh within {} m", axis::amount(bound)));
    let bar = ("Mesh − grid (% of the day)", [-CHANGE_REACH, CHANGE_REACH], &DIVERGING[..]);
    percentages(format!("change in lit fraction{within}"), grid, changes, bar)
}

fn percentages(
    subject: String,
    grid: &Grid,
    shares: &[f32],
    bar: (&'static str, [f64; 2], &'static [Colour]),
) -> Figure {
    let (view, (_, [low, high], colours)) = (View::new(grid), bar);
    let block = block_size(&view, f64::ceil);
    let add = |(sum, count): (f32, f32), share: f32| (sum + share, count + 1.0);
    let (size, blocks) = fold_blocks(view.samples(), block, shares, (0.0, 0.0), add);
    let panel = view.panel(|place| {
        let [x, y] = [0, 1].map(|k| (((place[k] + 0.5) / block[k] as f64) as usize).min(size[k] - 1));
        let (sum, count) = blocks[y * size[0] + x];
        if count == 0.0 { GREY } else { ramp(colours, (100.0 * f64::from(sum / count) - low) / (high - low)) }
    });
    let entries = no_data(blocks.iter().any(|block| block.1 == 0.0), GREY).into_iter().collect();
    Figure::new(subject, vec![panel], Key { entries, bar: Some(bar) })
}
