//! The bytes before the coded data: everything that says what the data is and how much of it there is.

use super::heights::MAX_STEPS;
use super::plane::FRACTION;
use crate::dem::{Georef, Grid};
use crate::error::ensure;
use crate::lattice::MAX_COORDINATE;
use crate::varint::{self, unzigzag, zigzag};
use crate::{Error, Levels, Result};

/// Half-edges are numbered in 32 bits, six to a vertex.
const MAX_VERTICES: u64 = 700_000_000;
/// The most samples on a side of any DEM.
const MAX_SIDE: u64 = (1 << 22) - 1;

/// Heights `base + k × step`, for whole k.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Ladder {
    pub base: f64,
    pub step: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct ContourHeader {
    pub levels: Levels,
    pub points: usize,
    /// Whether lines go from cell to cell.
    pub traced: bool,
    /// Level zero and the interval on the ladder, with `FRACTION` bits below a step. They only guide predictions.
    pub on_ladder: [i64; 2],
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Header {
    pub grid: Grid,
    pub bound: Option<f64>,
    /// The lattice has 2^shift steps to a sample, and loose vertices are on every 2^grain-th.
    pub shift: u32,
    pub grain: u32,
    pub ladder: Ladder,
    /// Whether any height is off the ladder.
    pub has_raw: bool,
    /// Whether the triangulation is the constrained Delaunay one, and so is not coded.
    pub is_delaunay: bool,
    /// The outline's sides; zero for the grid's own border.
    pub sides: usize,
    /// Vertices that are neither on a contour nor corners of the outline.
    pub loose: usize,
    pub contours: Option<ContourHeader>,
}

impl Header {
    /// No fewer than the mesh's vertices.
    pub fn most_vertices(&self) -> usize {
        self.sides.max(4) + self.loose + self.contours.map_or(0, |contours| contours.points)
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        let traced = self.contours.is_some_and(|contours| contours.traced);
        let flags = [self.bound.is_some(), self.has_raw, self.is_delaunay, self.contours.is_some(), traced];
        let has_lattice = self.shift != 0 || self.grain != 0;
        let flags = flags.into_iter().chain([has_lattice, self.ladder.base.to_bits() != 0]);
        out.push(flags.rev().fold(0, |bits, flag| bits << 1 | u8::from(flag)));
        [self.grid.columns, self.grid.rows, self.sides, self.loose].into_iter().for_each(|n| put(out, n as u64));
        if has_lattice {
            out.extend([self.shift as u8, self.grain as u8]);
        }
        let base = Some(self.ladder.base).filter(|base| base.to_bits() != 0);
        self.bound.into_iter().chain(base).chain([self.ladder.step]).for_each(|real| put_real(out, real));
        if let Some(ContourHeader { levels, points, on_ladder, .. }) = self.contours {
            put(out, points as u64);
            [levels.base(), levels.interval()].into_iter().for_each(|real| put_real(out, real));
            on_ladder.into_iter().for_each(|steps| put(out, zigzag(steps)));
        }
        self.grid.georef.encode(out);
    }

    pub fn read(bytes: &mut &[u8]) -> Result<Self> {
        let flags = take(bytes, 127)?;
        let [has_bound, has_raw, is_delaunay, has_contours, traced, has_lattice, has_base] =
            std::array::from_fn(|bit| flags >> bit & 1 == 1);
        let (columns, rows) = (take(bytes, MAX_SIDE)? as usize, take(bytes, MAX_SIDE)? as usize);
        let (sides, loose) = (take(bytes, MAX_VERTICES)? as usize, take(bytes, MAX_VERTICES)? as usize);
        let (shift, grain) = if has_lattice { (take(bytes, 29)? as u32, take(bytes, 29)? as u32) } else { (0, 0) };
        let fits = columns.min(rows) >= 2 && (columns.max(rows) as i64 - 1) << shift < MAX_COORDINATE;
        ensure!(fits, "a grid of {columns} × {rows} samples with 2^{shift} steps to a sample is out of range");
        let bound = has_bound.then(|| take_real(bytes)).transpose()?;
        let base = if has_base { take_real(bytes)? } else { 0.0 };
        let ladder = Ladder { base, step: take_real(bytes)? };
        let mut contours = None;
        if has_contours {
            let points = take(bytes, MAX_VERTICES)? as usize;
            let (base, interval) = (take_real(bytes)?, take_real(bytes)?);
            ensure!(interval > 0.0 && shift > 0, "the contours have no interval or no lattice");
            let mut signed = || take(bytes, (MAX_STEPS as u64) << (FRACTION + 1)).map(unzigzag);
            let (levels, on_ladder) = (Levels::every(interval).with_base(base), [signed()?, signed()?]);
            contours = Some(ContourHeader { levels, points, traced, on_ladder });
        }
        ensure!(ladder.step > 0.0 && bound.is_none_or(|bound| bound >= 0.0), "a step or a bound is negative");
        let grid = Grid { columns, rows, georef: Georef::decode(bytes)? };
        let header = Self { grid, bound, shift, grain, ladder, has_raw, is_delaunay, sides, loose, contours };
        ensure!(header.most_vertices() as u64 <= MAX_VERTICES, "it has over {MAX_VERTICES} vertices");
        Ok(header)
    }
}

pub(super) fn put(out: &mut Vec<u8>, value: u64) {
    out.extend(varint::encode(value));
}

pub(super) fn take(bytes: &mut &[u8], most: u64) -> Result<u64> {
    let value = varint::take(bytes).ok_or_else(|| Error::invalid("the header ends too soon"))?;
    ensure!(value <= most, "a number in the header is out of range");
    Ok(value)
}

/// With its bytes reversed, a round number is a small one.
fn put_real(out: &mut Vec<u8>, value: f64) {
    put(out, value.to_bits().swap_bytes());
}

fn take_real(bytes: &mut &[u8]) -> Result<f64> {
    let value = f64::from_bits(take(bytes, u64::MAX)?.swap_bytes());
    // Small enough that no height overflows.
    ensure!(value.abs() <= 1e100, "a number in the header is out of range");
    Ok(value)
}
