//! Which triangle is nearest at each sample of a picture.

use std::ops::Range;

use rayon::prelude::*;

use super::camera::Lens;
use super::{Scene, Vector};
use crate::buckets::Buckets;
use crate::tin::scan::{Cover, Plane, Scan, whole};

/// Rows that one thread draws and shades at a time.
pub(super) const STRIP_ROWS: usize = 32;
/// The triangle of a sample that sees none.
pub(super) const SKY: u32 = u32::MAX;
/// Corners snap to this fraction of a sample, so that neighbours meet exactly.
const SNAP: f64 = 256.0;
/// Triangles that reach further from the picture's corner, in samples, are clipped: an `f32` holds snapped places to
/// here.
const GUARD_BAND: f64 = 65_000.0;
/// Metres in front of the eye at which triangles are cut off.
const NEAR: f64 = 1e-3;

/// x, y and the reciprocal of depth, which is linear across the picture. All are NaN for a corner that needs clipping.
type Corner = [f32; 3];

/// A scene's triangles, projected and sorted into strips.
pub(super) struct Raster<'a> {
    scene: &'a Scene<'a>,
    lens: &'a Lens,
    corners: Vec<Corner>,
    chunks: Vec<Buckets<u32>>,
}

fn corner(lens: &Lens, seen: Vector) -> Corner {
    let [x, y] = lens.project(seen);
    let snap = |at: f64| (whole(at * SNAP) / SNAP) as f32;
    let is_tame = seen.z >= NEAR / 2.0 && x.abs() < GUARD_BAND && y.abs() < GUARD_BAND;
    if is_tame { [snap(x), snap(y), (1.0 / seen.z) as f32] } else { [f32::NAN; 3] }
}

#[inline(always)]
fn places([a, b, c]: [Corner; 3]) -> [[f64; 2]; 3] {
    [[a[0].into(), a[1].into()], [b[0].into(), b[1].into()], [c[0].into(), c[1].into()]]
}

impl<'a> Raster<'a> {
    pub fn new(scene: &'a Scene, lens: &'a Lens) -> Self {
        let corners = scene.positions.par_iter().map(|&position| corner(lens, lens.see(position))).collect();
        let mut raster = Self { scene, lens, corners, chunks: Vec::new() };
        let (strips, chunk) = (lens.size[1].div_ceil(STRIP_ROWS), 1 << 15);
        let sort = |first: usize| {
            let mut pairs = Vec::new();
            for index in first as u32..scene.triangles.len().min(first + chunk) as u32 {
                let (mut top, mut bottom) = (i32::MAX, 0);
                raster.pieces(index, |piece| {
                    let [rows, columns] = raster.reach(piece);
                    if !rows.is_empty() && !columns.is_empty() {
                        (top, bottom) = (top.min(rows.start), bottom.max(rows.end));
                    }
                });
                pairs.extend((top as usize / STRIP_ROWS..(bottom as usize).div_ceil(STRIP_ROWS)).map(|s| (s, index)));
            }
            Buckets::new(strips, pairs.into_iter())
        };
        raster.chunks = (0..scene.triangles.len()).into_par_iter().step_by(chunk).map(sort).collect();
        raster
    }

    /// The picture's rows and columns within a triangle's bounding rectangle.
    #[inline(always)]
    fn reach(&self, piece: [Corner; 3]) -> [Range<i32>; 2] {
        let [a, b, c] = places(piece);
        let rows = Scan::rows_of([a, b, c], Cover::Closed);
        let columns = Scan::rows_of([[a[1], a[0]], [b[1], b[0]], [c[1], c[0]]], Cover::Closed);
        let [width, height] = [self.lens.size[0] as i32, self.lens.size[1] as i32];
        [rows.start.max(0)..rows.end.min(height), columns.start.max(0)..columns.end.min(width)]
    }

    /// Hands over a triangle as it is, or as the fan of its part in view.
    #[inline(always)]
    fn pieces(&self, index: u32, mut take: impl FnMut([Corner; 3])) {
        let triangle @ [a, b, c] = self.scene.triangles[index as usize];
        let corners = [self.corners[a as usize], self.corners[b as usize], self.corners[c as usize]];
        if !(corners[0][2] + corners[1][2] + corners[2][2]).is_nan() {
            return take(corners);
        }
        let outline = self.clip(triangle);
        (2..outline.len()).for_each(|k| take([outline[0], outline[k - 1], outline[k]]));
    }

    /// Sutherland and Hodgman's clipping, to the near plane and to a little outside the picture.
    #[inline(never)]
    fn clip(&self, triangle: [u32; 3]) -> Vec<Corner> {
        let [x, y] = self.lens.size.map(|side| (side as f64 / 2.0 + 2.0) / self.lens.focal_length);
        let planes =
            [([0., 0., 1.], NEAR), ([1., 0., x], 0.), ([-1., 0., x], 0.), ([0., 1., y], 0.), ([0., -1., y], 0.)];
        let planes = planes.map(|(normal, offset)| move |point: &Vector| Vector::from(normal).dot(point) - offset);
        let seen = self.scene.corners(triangle).map(|position| self.lens.see(position));
        if planes.iter().any(|inside| seen.iter().all(|point| inside(point) < 0.0)) {
            return Vec::new();
        }
        let outline = planes.iter().fold(seen.to_vec(), |outline, inside| {
            let mut kept = Vec::new();
            for (from, to) in outline.iter().zip(outline.iter().cycle().skip(1)) {
                let (before, after) = (inside(from), inside(to));
                kept.extend((before >= 0.0).then_some(*from));
                // This form gives the same point from either end, so the neighbour is cut at the same place.
                kept.extend(((before < 0.0) != (after < 0.0)).then(|| (to * before - from * after) / (before - after)));
            }
            kept
        });
        outline.into_iter().map(|seen| corner(self.lens, seen)).filter(|corner| !corner[2].is_nan()).collect()
    }

    /// Fills `nearest` with the reciprocal depth and the triangle of each sample in a strip.
    pub fn draw(&self, strip: usize, nearest: &mut Vec<(f32, u32)>) {
        let ([width, height], first) = (self.lens.size, strip * STRIP_ROWS);
        let end = height.min(first + STRIP_ROWS);
        nearest.clear();
        nearest.resize((end - first) * width, (0.0, SKY));
        for &index in self.chunks.iter().flat_map(|chunk| chunk.get(strip)) {
            self.pieces(index, |mut piece| {
                let [a, b, c] = places(piece);
                let area = (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);
                if area == 0.0 {
                    return;
                } else if area < 0.0 {
                    piece.swap(1, 2);
                }
                let scan = Scan::new(places(piece), Cover::Closed);
                let plane = Plane::through(places(piece), piece.map(|corner| corner[2].into()));
                for row in scan.rows.start.max(first as i32)..scan.rows.end.min(end as i32) {
                    let (span, samples) = (scan.columns(row), &mut nearest[(row as usize - first) * width..]);
                    for column in span.start.max(0)..span.end.min(width as i32) {
                        let closeness = plane.at(column.into(), row.into()) as f32;
                        if closeness > samples[column as usize].0 {
                            samples[column as usize] = (closeness, index);
                        }
                    }
                }
            });
        }
    }
}
