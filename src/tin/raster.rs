//! A mesh's height at every sample of its grid.

use rayon::prelude::*;

use super::Tin;
use super::scan::{Cover, Plane, Scan};
use crate::buckets::Buckets;
use crate::dem::{Grid, ensure_room};
use crate::{Dem, Result};

/// Samples in a strip of rows, which then stays in the cache while its triangles are drawn.
const STRIP_SAMPLES: usize = 1 << 16;
/// A triangle is set up once for each strip that it reaches, so a wide grid's strips have this many rows, up to this
/// many times the usual samples.
const MIN_STRIP_ROWS: usize = 16;

impl Tin {
    /// The mesh's height at every sample of its grid, with no-data where no triangle lies.
    ///
    /// # Errors
    /// The mesh covers no sample, or its grid is too large for memory.
    pub fn to_dem(&self) -> Result<Dem> {
        let Grid { columns, rows, .. } = self.grid;
        let what = format!("a raster of {columns} × {rows} samples");
        ensure_room(4 * columns as u64 * rows as u64, &what, "keep it as a mesh")?;
        let mut heights = vec![0.0; self.grid.columns * self.grid.rows];
        let strips = heights.par_chunks_mut(self.strip_rows() * self.grid.columns);
        self.draw_strips(strips, |_, surface, strip| strip.iter_mut().zip(surface).for_each(|(z, &h)| *z = h as f32));
        Dem::on_grid(self.grid.clone(), heights)
    }

    pub(crate) fn strip_rows(&self) -> usize {
        let least = (MIN_STRIP_ROWS * STRIP_SAMPLES / self.grid.columns).min(MIN_STRIP_ROWS);
        (STRIP_SAMPLES / self.grid.columns).max(least).next_power_of_two()
    }

    /// Draws each strip of [`strip_rows`](Self::strip_rows), and hands over its first row, its heights (NaN where
    /// uncovered) and its item of `strips`.
    pub(crate) fn draw_strips<S, T: Send>(
        &self,
        strips: impl IndexedParallelIterator<Item = S>,
        take: impl Fn(usize, &[f64], S) -> T + Sync + Send,
    ) -> Vec<T> {
        let (columns, rows, shift) = (self.grid.columns, self.grid.rows, self.strip_rows().ilog2());
        let count = strips.len();
        let reached = |triangle: &[u32; 3]| {
            let rows = Scan::rows_of(self.corners(triangle), Cover::Closed);
            if rows.is_empty() { 0..0 } else { rows.start as usize >> shift..((rows.end as usize - 1) >> shift) + 1 }
        };
        let sort = |chunk: &[[u32; 3]]| {
            let mut pairs = Vec::with_capacity(chunk.len() * 5 / 4);
            chunk.iter().for_each(|triangle| reached(triangle).for_each(|strip| pairs.push((strip, *triangle))));
            Buckets::new(count, pairs.into_iter())
        };
        let chunks: Vec<_> = self.triangles.par_chunks(count.max(1 << 10) * 32).map(sort).collect();

        let draw = |surface: &mut Vec<f64>, (strip, item): (usize, S)| {
            let (first, end) = (strip << shift, rows.min((strip + 1) << shift));
            surface.clear();
            surface.resize((end - first) * columns, f64::NAN);
            for triangle in chunks.iter().flat_map(|chunk| chunk.get(strip)) {
                let corners = self.corners(triangle);
                let scan = Scan::new(corners, Cover::Closed);
                let plane = Plane::through(corners, triangle.map(|vertex| self.heights[vertex as usize]));
                let rows = scan.rows.start.max(first as i32)..scan.rows.end.min(end as i32);
                if let Some(samples) = Scan::by_columns(corners, rows.len()) {
                    for [x, y] in samples.filter(|[_, y]| rows.contains(y)) {
                        surface[(y as usize - first) * columns + x as usize] = plane.at(x.into(), y.into());
                    }
                    continue;
                }
                for row in rows {
                    let span = scan.columns(row);
                    let start = plane.at(span.start.into(), row.into());
                    let cells = &mut surface[(row as usize - first) * columns + span.start as usize..][..span.len()];
                    cells.iter_mut().zip(0..).for_each(|(z, step)| *z = start + f64::from(step) * plane.gradient[0]);
                }
            }
            take(first, surface, item)
        };
        strips.enumerate().map_init(Vec::new, draw).collect()
    }
}
