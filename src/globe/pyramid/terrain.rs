//! One terrain tile, from its ground to its bytes.

use super::Level;
use super::between::Between;
use super::ground::Ground;
use super::mosaic::Mosaic;
use super::plan::{COARSE_SHARE, Plan};
use super::quantized::{Mesh, Scale};
use super::settle::settle;
use super::side::Sides;
use super::witness::{Promise, witnesses};
use crate::error::ensure;
use crate::tin::Effort;
use crate::tin::topology::{NONE, Topology};
use crate::{Dem, Result};

/// Heights that a vertex may take within the tolerance. Fewer compress better, and cost triangles.
const HEIGHT_CHOICES: f64 = 8.0;
/// The share of the tolerance that the mesher gets. The rest covers what it only approximates.
const MESHER_SHARE: f64 = 0.998;
/// The shares of Cesium's error that a mesh is mended to, at outliers and from the surface through the averaged cells.
/// Other samples are within [`COARSE_SHARE`] of that surface.
const OUTLIER_SHARE: f64 = 0.8;
const AVERAGED_SHARE: f64 = 0.9 - COARSE_SHARE;

/// Returns the file, and its figures.
pub(super) fn terrain(
    plan: &Plan,
    ground: &Ground,
    [mosaic, seam]: [&Mosaic; 2],
    effort: Effort,
) -> Result<(Vec<u8>, Level)> {
    let (tile, body, [columns, rows]) = (ground.tile, &plan.body, ground.size());
    let (tolerance, witnesses) = (plan.tiles[&tile].tolerance, witnesses(plan, tile, mosaic));
    // No chord of an ellipsoid sags more than it would on this sphere.
    let radius = body.equatorial_radius.max(body.polar_radius).powi(2) / body.equatorial_radius.min(body.polar_radius);
    let grain = (plan.tolerances[usize::from(tile.level)][0] / HEIGHT_CHOICES).log2().floor().exp2();
    let sides = Sides { plan, tile, mosaic, seam, grain, radius };
    let border = sides.vertices();

    let dem = Dem::new(columns, rows, ground.heights.iter().map(|&z| if z.is_nan() { 0.0 } else { z }).collect())?;
    let heights = witnesses.iter().map(|witness| witness.height).chain(dem.range()).map(f64::from);
    let heights = heights.chain(border.iter().map(|vertex| vertex.1));
    let [low, high] = heights.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], z| [low.min(z), high.max(z)]);
    // Readers may decode in single precision.
    let rounding = 2.0 * f64::from(f32::EPSILON) * (low.abs().max(high.abs()) + tolerance);
    // A vertex that misses its sample on a steep slope makes up for it in height.
    let room = tolerance + (high - low) / 128.0;
    let scale = Scale::new([low - room, high + room], grain);
    let step = scale.unit * (tolerance / HEIGHT_CHOICES / scale.unit).floor().max(1.0);
    let bound = (MESHER_SHARE * tolerance - 2.0 * rounding).max(0.501 * step);

    let (topology, heights) = ground.lattice(radius).mesh(&dem, &border, [bound, step], effort)?;
    let faces = (0..topology.face_count()).map(|face| topology.face(face)).filter(|face| face.corners[0] != NONE);
    let topology = Topology::join(topology.points.clone(), faces);
    let mut mesh = Mesh { tile, topology, scale, levels: heights.into_iter().map(|z| scale.level(z)).collect() };
    let assumed = plan.assumed_error(tile.level);
    let promised = plan.max_error.min(assumed);
    let bounds = [promised, promised, OUTLIER_SHARE * assumed, AVERAGED_SHARE * assumed].map(|z| z - rounding);
    let between = Between::new(mosaic, tile.bounds(), bounds[Promise::Averaged as usize]);
    let errors = settle(&mut mesh, witnesses, between, bounds, radius);
    ensure!(
        errors[Promise::Exact as usize] <= promised,
        "an error of {promised} m is finer than the format can hold in tile {tile}, which is left with {:.3} m",
        errors[Promise::Exact as usize]
    );

    let apart = errors[Promise::Averaged as usize];
    let unproven = if apart > bounds[Promise::Averaged as usize] { apart + COARSE_SHARE * assumed } else { 0.0 };
    let (bytes, vertices) = mesh.encode(body, |point| sides.normal(point));
    let level = Level {
        tiles: 1,
        vertices: vertices as u64,
        triangles: mesh.topology.face_count().into(),
        bytes: bytes.len() as u64,
        tolerance,
        max_error: errors[Promise::Exact as usize],
        resampled_error: errors[Promise::Resampled as usize],
        outlier_error: errors[Promise::Coarse as usize].max(unproven),
        ..Level::default()
    };
    Ok((bytes, level))
}
