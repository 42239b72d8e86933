//! Bends a mesh around its body.
//!
//! A TIN is flat in grid space, so on the body each triangle stands for a curved patch. Edges are halved until the flat
//! triangle stays near that patch. The distance is taken in three dimensions: near a pole an edge along a parallel
//! bows sideways far more than it sinks, and can pass over a sliver's third corner and turn it face down.

use nalgebra::Vector3;
use rayon::prelude::*;

use super::mesh::{Incidence, Mesh, Vertex, area, bounds, distinct_edges, edges, split, touching};
use super::seam::Seams;
use crate::Result;
use crate::error::ensure;

/// A quadratic patch strays at most 4/3 as far as the middles of its edges do; the rest allows for higher terms.
const PATCH_OVER_EDGE: f64 = 1.4;
/// The most sag, in radii, whatever the bound: it keeps edges under 5°, where patches are close to quadratic.
const MOST_SAG: f64 = 1e-3;
/// The most longitude along one edge, in turns. Beside a pole an edge could otherwise circle it without sagging.
const MOST_TURN: f64 = 1.0 / 16.0;
/// The most triangles that splitting may add: about 8 GiB of memory.
const MOST_ADDED: usize = 1 << 27;
/// The shortest edge that is halved to undo a fold, in radians: 2 cm on the Moon. Below it rounding decides the facing.
const SHORTEST: f64 = 1e-8;
/// Rounds that scan every triangle for those on a cut. Undoing a fold can fold the next sliver of a fan, and so on for
/// hundreds of small rounds, which use an index instead.
const SCANNED_ROUNDS: usize = 12;

/// Splits edges until the sag is under a tenth of `bound`, and closes the seam and the poles. Returns the sag left.
pub(crate) fn curve(mesh: &mut Mesh, bound: Option<f64>) -> Result<f64> {
    let placement = mesh.placement.clone();
    let (vertices, triangles) = mesh.edit();
    let (radius, [low, high]) = (placement.radius, bounds(vertices.iter().copied()));
    placement.check_depth(low[2])?;
    let allowed = match bound {
        Some(bound) if bound > 0.0 => bound / 10.0,
        // What the grid's own cells would sag, with room to spare, so that a full-grid mesh stays as it is.
        _ => {
            let angle = placement.cell_size(placement.centre()).iter().sum::<f64>() / radius;
            radius * angle * angle / 4.0 + (high[2] - low[2]) * angle / 2.0
        }
    };
    let allowed = allowed.min(MOST_SAG * radius);

    let seams = placement.cylinder.map(|cylinder| Seams::trim(cylinder, placement.grid, vertices, triangles));
    let most_columns = placement.cylinder.map_or(f64::INFINITY, |cylinder| cylinder.period * MOST_TURN);
    let mut ups: Vec<Vector3<f64>> = vertices.par_iter().map(|&vertex| placement.up(vertex)).collect();

    let most = triangles.len() + MOST_ADDED;
    let too_many =
        || format!("a sag under {allowed} m takes over {most} triangles; allow more error, or use another frame");
    // No triangle that passes covers more of the sphere than this.
    let largest = 3f64.sqrt() / 4.0 * 8.0 * allowed / PATCH_OVER_EDGE * radius;
    let covered = triangles.iter().step_by(triangles.len() / 4096 + 1).map(|triangle| {
        let corners = triangle.map(|index| vertices[index as usize]);
        let [width, height] = placement.cell_size([0, 1, 2].map(|k| corners.iter().map(|c| c[k] / 3.0).sum()));
        area(corners) / 2.0 * width * height * (triangles.len() / 4096 + 1) as f64
    });
    // A sample can overrate the area, but the grid's own extent cannot be exceeded.
    let extent =
        (high[0] - low[0]) * (high[1] - low[1]) * placement.cell_size(placement.centre()).iter().product::<f64>();
    ensure!(covered.sum::<f64>().min(extent) / largest <= most as f64, "{}", too_many());

    let mut sag = 0f64;
    let mut fresh: Vec<u32> = (0..triangles.len() as u32).collect();
    let mut incidence = None;
    for round in 0.. {
        let position = |index: u32| placement.above(ups[index as usize], vertices[index as usize][2]);
        let judge = |&index: &u32| {
            let triangle = triangles[index as usize];
            let sags = edges(triangle).map(|[a, b]| {
                let ends = [a, b].map(|end| vertices[end as usize]);
                let wanted = placement.above(placement.up(middle(ends)), middle(ends)[2]);
                let sag = PATCH_OVER_EDGE * (wanted - (position(a) + position(b)) / 2.0).norm();
                if (ends[0][0] - ends[1][0]).abs() > most_columns { f64::INFINITY } else { sag }
            });
            let mut cut = sags.map(|sag| sag >= allowed);
            let [a, b, c] = triangle.map(|index| ups[index as usize]);
            let outward = (b - a).cross(&(c - a)).dot(&a) * if placement.mirrored { -1.0 } else { 1.0 };
            let folded = outward <= 0.0 && area(triangle.map(|index| vertices[index as usize])) > 0.0;
            if folded && cut == [false; 3] {
                let lengths = [b - a, c - b, a - c].map(|side| side.norm_squared());
                cut =
                    lengths.map(|length| length > SHORTEST * SHORTEST && lengths.iter().all(|&other| length >= other));
            }
            (cut, if cut == [false; 3] { sags[0].max(sags[1]).max(sags[2]) as f32 } else { 0.0 })
        };
        let verdicts: Vec<([bool; 3], f32)> = fresh.par_iter().map(judge).collect();
        sag = verdicts.iter().fold(sag, |most, verdict| most.max(verdict.1.into()));
        let cuts = distinct_edges(fresh.par_iter().zip(verdicts).flat_map_iter(|(&index, (cut, _))| {
            edges(triangles[index as usize]).into_iter().zip(cut).filter_map(|(edge, cut)| cut.then_some(edge))
        }));
        if cuts.is_empty() {
            break;
        }
        ensure!(triangles.len() + 2 * cuts.len() <= most, "{}", too_many());
        let first = vertices.len();
        let added: Vec<Vertex> = cuts.par_iter().map(|cut| middle(cut.map(|end| vertices[end as usize]))).collect();
        ups.par_extend(added.par_iter().map(|&vertex| placement.up(vertex)));
        vertices.extend(added);
        let length = |ends: [u32; 2], middle: u32| ends.map(|end| (ups[end as usize] - ups[middle as usize]).norm());
        let near = match round {
            ..SCANNED_ROUNDS => touching(triangles, &cuts, first),
            _ => incidence.get_or_insert_with(|| Incidence::new(triangles, first)).along(&cuts),
        };
        fresh = split(triangles, &cuts, first, near, |ends, middle| length(ends, middle).iter().sum());
        if let Some(incidence) = &mut incidence {
            incidence.note(triangles, fresh.iter().copied(), vertices.len());
        }
    }
    if let Some(seams) = seams {
        seams.close(vertices, triangles);
    }
    ensure!(!triangles.is_empty(), "the mesh lies beyond a pole; use another frame");
    Ok(sag.min(allowed))
}

fn middle([a, b]: [Vertex; 2]) -> Vertex {
    [0, 1, 2].map(|k| (a[k] + b[k]) / 2.0)
}
