//! Heights and slopes at about a picture's resolution, and the light on them.

use rayon::prelude::*;

use super::axis::round_up;
use super::view::View;
use crate::dem::{Georef, Grid};
use crate::{Dem, Result, Tin};

/// The root-mean-square slope that shading aims for. Gentler terrain is exaggerated toward it.
/// Terrain that would be all black and white, at over four times this, is softened.
const LIVELY_SLOPE: f64 = 0.28;

/// Height, and its rise for each metre to the right and downward; NaN where there is no data.
type Node = [f32; 3];

pub(super) struct Relief {
    size: [usize; 2],
    nodes: Vec<Node>,
    /// The column and row of the first node, and the samples from each node to the next.
    first: [f64; 2],
    step: [f64; 2],
    /// What slopes are multiplied by: a round number, for the legend to state.
    pub exaggeration: f32,
    pub range: [f64; 2],
}

/// The samples that share a pixel along each axis, as `round` makes them whole.
pub(super) fn block_size(view: &View, round: fn(f64) -> f64) -> [usize; 2] {
    [0, 1].map(|k| round(view.samples()[k] as f64 / f64::from(view.size[k])).max(1.0) as usize)
}

/// Folds the valid values in each block of a grid.
pub(super) fn fold_blocks<T: Copy + Send + Sync>(
    [columns, rows]: [usize; 2],
    block: [usize; 2],
    values: &[f32],
    start: T,
    fold: impl Fn(T, f32) -> T + Sync,
) -> ([usize; 2], Vec<T>) {
    let size = [columns.div_ceil(block[0]), rows.div_ceil(block[1])];
    let mut folded = vec![start; size[0] * size[1]];
    folded.par_chunks_mut(size[0]).enumerate().for_each(|(y, line)| {
        for row in y * block[1]..rows.min((y + 1) * block[1]) {
            for (state, values) in line.iter_mut().zip(values[row * columns..][..columns].chunks(block[0])) {
                *state = values.iter().copied().filter(|value| !value.is_nan()).fold(*state, &fold);
            }
        }
    });
    (size, folded)
}

impl Relief {
    pub fn of_dem(dem: &Dem, view: &View) -> Self {
        let (block, heights) = (block_size(view, f64::round), dem.heights());
        let add = |(sum, count): (f32, f32), height| (sum + height, count + 1.0);
        let (size, sums) = fold_blocks(view.samples(), block, heights, (0.0, 0.0), add);
        let means: Vec<f32> = sums.into_iter().map(|(sum, count)| sum / count).collect();
        let step = block.map(|samples| samples as f64);
        Self::new(size, &means, step.map(|step| (step - 1.0) / 2.0), step, dem.range(), view)
    }

    /// Samples the mesh once a pixel, however large its grid, so that its facets show.
    pub fn of_tin(tin: &Tin, view: &View) -> Result<Self> {
        let size = view.size.map(|pixels| pixels as usize);
        let step = [0, 1].map(|k| (view.samples()[k] - 1) as f64 / (size[k] - 1) as f64);
        let scaled: Vec<_> = tin.vertices().map(|[x, y, z]| [x / step[0], y / step[1], z]).collect();
        let pixels = Grid { columns: size[0], rows: size[1], georef: Georef::default() };
        let surface = Tin::from_mesh(pixels, &scaled, tin.triangles().to_vec())?.to_dem()?;
        Ok(Self::new(size, surface.heights(), [0.0; 2], step, surface.range(), view))
    }

    fn new(size: [usize; 2], heights: &[f32], first: [f64; 2], step: [f64; 2], range: [f32; 2], view: &View) -> Self {
        let run = [0, 1].map(|k| (step[k] * view.spacing[k]) as f32 * view.directions()[k]);
        let node = |index: usize| {
            let rise = |k: usize, position: usize, stride: usize| {
                let before = if position > 0 { heights[index] - heights[index - stride] } else { f32::NAN };
                let after = if position + 1 < size[k] { heights[index + stride] - heights[index] } else { f32::NAN };
                [(before + after) / 2.0, before, after].into_iter().find(|rise| rise.is_finite()).unwrap_or(0.0)
                    / run[k]
            };
            [heights[index], rise(0, index % size[0], 1), rise(1, index / size[0], size[0])]
        };
        let nodes: Vec<Node> = (0..heights.len()).into_par_iter().map(node).collect();
        let valid = nodes.iter().filter(|node| !node[0].is_nan());
        let (sum, count) = valid.fold((0.0, 0.0), |(sum, n), [_, x, y]| (sum + f64::from(x * x + y * y), n + 1.0));
        let wanted = if sum > 0.0 { LIVELY_SLOPE / (sum / count).sqrt() } else { 1.0 };
        Self {
            size,
            nodes,
            first,
            step,
            exaggeration: if wanted < 0.25 { round_up(2.0 * wanted.max(1e-4)) } else { wanted.round().clamp(1.0, 1e3) }
                as f32,
            range: range.map(f64::from),
        }
    }

    pub fn has_gaps(&self) -> bool {
        self.nodes.iter().any(|node| node[0].is_nan())
    }

    /// At a column and row: the height as a share of the range, and the light, which is 1 on level ground.
    pub fn at(&self, place: [f64; 2]) -> Option<(f64, f32)> {
        let [x, y] = [0, 1].map(|k| ((place[k] - self.first[k]) / self.step[k]).clamp(0.0, self.size[k] as f64 - 1.0));
        let (column, row) = (x as usize, y as usize);
        let (right, down) = ((x - column as f64) as f32, (y - row as f64) as f32);
        let (mut sum, mut total) = ([0f32; 3], 0.0);
        for (dy, across) in [(0, 1.0 - down), (1, down)] {
            for (dx, weight) in [(0, across * (1.0 - right)), (1, across * right)] {
                let node =
                    self.nodes[(row + dy).min(self.size[1] - 1) * self.size[0] + (column + dx).min(self.size[0] - 1)];
                if !node[0].is_nan() {
                    (sum, total) = ([0, 1, 2].map(|k| sum[k] + weight * node[k]), total + weight);
                }
            }
        }
        let [height, right, down] = sum.map(|sum| sum / total);
        let [right, down] = [right, down].map(|rise| rise * self.exaggeration);
        // Lambert's law for a light at the top left, 45° up.
        let light =
            (1.0 + (right + down) * std::f32::consts::FRAC_1_SQRT_2) / (1.0 + right * right + down * down).sqrt();
        let [low, high] = self.range;
        (total >= 0.5)
            .then(|| (if high > low { (f64::from(height) - low) / (high - low) } else { 0.5 }, light.max(0.0)))
    }
}
