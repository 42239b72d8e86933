//! Uncompressed samples at regular strides: the one reader behind PDS, ISIS, NumPy, SRTM and plain TIFF.

use super::blocks::{Blocks, Piece};
use super::input::Input;
use super::sample::Sample;
use crate::error::ensure;
use crate::{Error, Result};

/// Bytes that one read asks for: enough to hide the system call, few enough to stay in cache.
const READ_BYTES: u64 = 1 << 17;

/// Where the samples of a rectangle are, in bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    pub sample: Sample,
    pub start: u64,
    pub column_stride: u64,
    pub row_stride: u64,
}

impl Layout {
    /// Rows that follow each other with no gap.
    pub fn packed(sample: Sample, start: u64, columns: usize) -> Self {
        let column_stride = sample.bytes as u64;
        Self { sample, start, column_stride, row_stride: column_stride.saturating_mul(columns as u64) }
    }

    /// Bytes from the start of a rectangle's first sample to the end of its last.
    pub fn span(&self, columns: usize, rows: usize) -> u64 {
        let [across, down] = [(columns, self.column_stride), (rows, self.row_stride)]
            .map(|(count, stride)| stride.saturating_mul(count.saturating_sub(1) as u64));
        across.saturating_add(down).saturating_add(self.sample.bytes as u64)
    }

    /// Rows that make a worthwhile read.
    pub fn rows_per_read(&self) -> usize {
        (READ_BYTES / self.row_stride.max(1)).max(1) as usize
    }

    /// Fills a piece from the rectangle's given column and row on.
    pub fn read(&self, input: &Input, [column, row]: [usize; 2], piece: &mut Piece) -> Result<()> {
        let start = self.start + row as u64 * self.row_stride + column as u64 * self.column_stride;
        if self.is_transposed() {
            let (converter, mut buffer) = (piece.converter, Vec::new());
            return piece.fill_by_columns(|column, heights| {
                let at = start + column as u64 * self.column_stride;
                let bytes = input.view(at, self.span(1, heights.len()) as usize, &mut buffer)?;
                converter.row(self.sample, bytes, self.row_stride as usize, heights);
                Ok(())
            });
        }
        let (columns, buffer) = (piece.rows[0].len(), &mut piece.scratch[0]);
        // Reading through a gap between rows is cheaper than another system call only if the gap is short.
        let together =
            if self.row_stride.saturating_sub(self.span(columns, 1)) < 4096 { self.rows_per_read() } else { 1 };
        for (i, rows) in piece.rows.chunks_mut(together).enumerate() {
            let at = start + (i * together) as u64 * self.row_stride;
            let bytes = input.view(at, self.span(columns, rows.len()) as usize, buffer)?;
            for (j, heights) in rows.iter_mut().enumerate() {
                let bytes = &bytes[j * self.row_stride as usize..];
                piece.converter.row(self.sample, bytes, self.column_stride as usize, heights);
            }
        }
        Ok(())
    }

    fn is_transposed(&self) -> bool {
        self.column_stride > self.row_stride
    }
}

/// A raster of uncompressed samples, whole or in tiles that follow each other row by row.
pub(crate) struct Raw {
    input: Input,
    /// Of the first tile.
    layout: Layout,
    tile: [usize; 2],
    tiles_across: usize,
}

impl Raw {
    pub fn new(input: Input, layout: Layout, size: [usize; 2]) -> Result<Self> {
        Self::tiled(input, layout, size, size)
    }

    pub fn tiled(input: Input, layout: Layout, size: [usize; 2], tile: [usize; 2]) -> Result<Self> {
        ensure!(!size.contains(&0) && !tile.contains(&0), "the grid or its tiles have no samples");
        ensure!(layout.column_stride.min(layout.row_stride) > 0, "the grid has no bands");
        let tiles_across = size[0].div_ceil(tile[0]);
        let tiles = tiles_across.checked_mul(size[1].div_ceil(tile[1])).ok_or(Error::invalid("too many tiles"))?;
        input.require(layout.start, layout.span(tile[0], tile[1]).saturating_mul(tiles as u64))?;
        Ok(Self { input, layout, tile, tiles_across })
    }

    fn is_tiled(&self) -> bool {
        self.tiles_across > 1
    }
}

impl Blocks for Raw {
    fn block_size(&self) -> [usize; 2] {
        match () {
            () if self.is_tiled() => self.tile,
            () if self.layout.is_transposed() => [64, 2048],
            () => [self.tile[0], self.layout.rows_per_read().max(16)],
        }
    }

    fn read(&self, piece: &mut Piece) -> Result<()> {
        // A single column of tiles is laid out like plain rows.
        if !self.is_tiled() {
            return self.layout.read(&self.input, [piece.column, piece.row], piece);
        }
        let [columns, rows] = self.tile;
        let index = piece.row / rows * self.tiles_across + piece.column / columns;
        let start = self.layout.start + index as u64 * self.layout.span(columns, rows);
        Layout { start, ..self.layout }.read(&self.input, [piece.column % columns, piece.row % rows], piece)
    }
}
