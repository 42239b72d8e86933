//! One pass over a source before any tile is made: where it has data, how high that is, and a checksum.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::source::{self, Source};
use crate::dem::{EMPTY, union};
use crate::error::ensure;
use crate::globe::tile::{self, Tile};
use crate::{Error, Result};

/// Samples on a side of the blocks that are placed as one.
const BLOCK: usize = 32;
/// Tiles in a source's deepest level. Each takes about 100 bytes to plan.
const MAX_TILES: usize = 8 << 20;

pub(super) struct Survey {
    /// The tiles of the source's deepest level that hold data, and its range in each.
    pub tiles: FxHashMap<Tile, [f32; 2]>,
    pub range: [f32; 2],
    /// Area on the ground, and its sums with height and with the square of height.
    pub moments: [f64; 3],
    /// Of the heights and their places.
    pub checksum: u32,
}

/// The first and last column and row of a block's valid samples, and their range.
#[derive(Clone, Copy)]
struct Block {
    corners: [[usize; 2]; 2],
    range: [f32; 2],
}

impl Survey {
    /// `progress` hears of each further number of samples that have been read.
    pub fn of(source: &Source, progress: impl Fn(usize)) -> Result<Self> {
        let (grid, mut checksum) = (&source.grid, crc32fast::Hasher::new());
        format!("{grid:?}").hash(&mut checksum);
        let mut survey = Self { tiles: FxHashMap::default(), range: EMPTY, moments: [0.0; 3], checksum: 0 };
        // For each column of the band of blocks: its range, and a bit for each row that is valid.
        let mut ranges = EMPTY.map(|start| vec![start; grid.columns]);
        let mut valid = vec![0u32; grid.columns];
        source.rows(0..grid.columns as i64, 0..grid.rows as i64, |row, heights| {
            let (row, [lows, highs]) = (row as usize, &mut ranges);
            checksum.update(bytemuck::cast_slice(heights));
            for (((low, high), valid), &height) in lows.iter_mut().zip(&mut *highs).zip(&mut valid).zip(heights) {
                *low = if height < *low { height } else { *low };
                *high = if height > *high { height } else { *high };
                *valid |= u32::from(!height.is_nan()) << (row % BLOCK);
            }
            if row % BLOCK == BLOCK - 1 || row + 1 == grid.rows {
                for start in (0..grid.columns).step_by(BLOCK) {
                    let columns = (start..grid.columns.min(start + BLOCK)).filter(|&column| valid[column] != 0);
                    let (Some(first), Some(last)) = (columns.clone().next(), columns.clone().next_back()) else {
                        continue;
                    };
                    let rows = columns.clone().fold(0, |rows, column| rows | valid[column]);
                    let [top, bottom] = [rows.trailing_zeros(), rows.ilog2()].map(|k| row - row % BLOCK + k as usize);
                    let range = columns.fold(EMPTY, |range, column| union(range, [lows[column], highs[column]]));
                    survey.add(source, Block { corners: [[first, top], [last, bottom]], range });
                }
                lows.fill(EMPTY[0]);
                highs.fill(EMPTY[1]);
                valid.fill(0);
                progress((row % BLOCK + 1) * grid.columns);
            }
        })?;
        survey.checksum = checksum.finalize();
        survey.check().map_err(|error: Error| error.in_file(&source.path))?;
        Ok(survey)
    }

    fn check(&self) -> Result<()> {
        ensure!(!self.tiles.is_empty(), "no sample between the poles has a valid height");
        ensure!(
            self.tiles.len() <= MAX_TILES,
            "it needs over {MAX_TILES} tiles in one level; take a part with --bounds"
        );
        Ok(())
    }

    fn add(&mut self, source: &Source, Block { corners, range }: Block) {
        let Some([west, south, east, north]) = bounds(source, corners.map(|corner| corner.map(|k| k as f64))) else {
            return;
        };
        if self.tiles.len() > MAX_TILES || !(south <= 90.001 && north >= -90.001) {
            return;
        }
        // Samples on the very side of a tile are in the tile beyond as well.
        let span = |from: f64, to: f64| {
            let [from, to] = [from, to].map(|degrees| degrees / tile::width(source.depth));
            (from - 1e-9).floor() as i64..=(to + 1e-9).floor() as i64
        };
        let (level, rows) = (source.depth, 1i64 << source.depth);
        for y in span(south + 90.0, north + 90.0) {
            for x in span(west + 180.0, east + 180.0).take(MAX_TILES + 1) {
                let tile = Tile { level, y: y.clamp(0, rows - 1) as u32, x: x.rem_euclid(2 * rows) as u32 };
                self.tiles.entry(tile).and_modify(|known| *known = union(*known, range)).or_insert(range);
            }
        }
        self.range = union(self.range, range);
        let samples = (corners[1][0] + 1 - corners[0][0]) * (corners[1][1] + 1 - corners[0][1]);
        let [across, down] = source.grid.georef.spacing(corners[0].map(|samples| samples as f64));
        let (area, [low, high]) = (samples as f64 * across.max(1e-9) * down, range.map(f64::from));
        let powers = [1.0, (low + high) / 2.0, (low * low + low * high + high * high) / 3.0];
        self.moments = [0, 1, 2].map(|k| self.moments[k] + area * powers[k]);
    }
}

/// West, south, east and north of a block.
fn bounds(source: &Source, corners: [[f64; 2]; 2]) -> Option<[f64; 4]> {
    let Some(axes) = source.axes else { return source::bounds(&source.projection, corners, 2) };
    let [x, y] = [0, 1].map(|axis| corners.map(|corner| axes.degrees(axis, corner[axis])));
    Some([x[0].min(x[1]), y[0].min(y[1]), x[0].max(x[1]), y[0].max(y[1])])
}
