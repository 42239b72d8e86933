//! Bends a mesh around its body.
//!
//! A TIN is flat in grid space, so on the body each triangle stands for a curved patch. Edges are cut until the flat
//! triangle stays near that patch. The distance is taken in three dimensions: near a pole an edge along a parallel
//! bows sideways far more than it sinks, and can pass over a sliver's third corner and turn it face down.
//!
//! The TIN's own edges are creases that must stay, so each is first cut into the fewest equal parts that will do. The
//! edges between them lie in one plane of grid space, and are kept Delaunay, so that few need cutting. Folds are
//! undone last.

use std::cmp::Reverse;
use std::f64::consts::TAU;

use nalgebra::Vector3;
use rayon::prelude::*;

use super::frame::Placement;
use super::mesh::{Mesh, Vertex, area, bounds, edges};
use super::seam::Seams;
use crate::Result;
use crate::error::ensure;
use crate::tin::topology::{Face, Mark, NONE, Topology, next};

/// Allows for a patch's terms above the quadratic.
const MARGIN: f64 = 1.04;
/// The most sag, in radii, whatever the bound: it keeps edges under 5°, where patches are close to quadratic.
const MOST_SAG: f64 = 1e-3;
/// The most longitude along one edge, in turns. Beside a pole an edge could otherwise circle it without sagging.
const MOST_TURN: f64 = 1.0 / 16.0;
/// The most triangles that splitting may add: about 10 GiB of memory.
const MOST_ADDED: usize = 1 << 27;
/// The shortest edge that is halved to undo a fold, in radians: 2 cm on the Moon. Below it rounding decides the facing.
const SHORTEST: f64 = 1e-8;
/// The least share of a quadrilateral that a flip may leave to one triangle. Points along a crease are in line.
const THINNEST: f64 = 1e-3;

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

    let ups = vertices.par_iter().map(|&vertex| placement.up(vertex)).collect();
    let mut patches = Patches { placement: &placement, allowed, most: triangles.len() + MOST_ADDED, vertices, ups };
    let as_it_is = triangles.par_iter().map(|&corners| patches.judge_sag_and_fold(corners).ok());
    let sag = match as_it_is.try_reduce(|| 0.0, |a, b| Some(a.max(b))) {
        Some(sag) => sag,
        None => patches.refine(triangles)?,
    };
    if let Some(seams) = seams {
        seams.close(vertices, triangles);
    }
    ensure!(!triangles.is_empty(), "the mesh lies beyond a pole; use another frame");
    Ok(sag)
}

/// Where to cut a triangle: a side, and the share of the way along it.
type Cut = (u32, f64);
/// A triangle's sag if it passes.
type Verdict = std::result::Result<f64, Cut>;

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Creases,
    Sag,
    Folds,
}

struct Patches<'a> {
    placement: &'a Placement<'a>,
    /// The sag, and the triangles.
    allowed: f64,
    most: usize,
    vertices: &'a mut Vec<Vertex>,
    /// The body's normal under each vertex.
    ups: Vec<Vector3<f64>>,
}

impl Patches<'_> {
    /// Cuts every triangle that needs it. Returns the sag left.
    fn refine(&mut self, triangles: &mut Vec<[u32; 3]>) -> Result<f64> {
        self.ensure_room(self.fewest_triangles(triangles))?;
        let faces = std::mem::take(triangles).into_iter().map(|corners| Face { corners, marks: [Mark::Line; 3] });
        // Vertices here lie off the lattice, so the topology's own points go unused.
        let mut mesh = Topology::join(vec![[0; 2]; self.vertices.len()], faces);
        let all = |mesh: &Topology| Vec::from_iter(0..mesh.face_count());
        self.settle(all(&mesh), &mut mesh, Stage::Creases)?;
        let sag = self.settle(all(&mesh), &mut mesh, Stage::Sag)?;
        let folded = all(&mesh).into_par_iter().filter(|&face| self.is_folded(mesh.face(face).corners)).collect();
        let sag = sag.max(self.settle(folded, &mut mesh, Stage::Folds)?);
        *triangles = (0..mesh.face_count()).map(|face| mesh.face(face).corners).collect();
        Ok(sag)
    }

    /// About how many triangles the area needs, however well they are laid.
    fn fewest_triangles(&self, triangles: &[[u32; 3]]) -> usize {
        let (placement, step) = (self.placement, triangles.len() / 4096 + 1);
        let covered = triangles.iter().step_by(step).map(|triangle| {
            let corners = triangle.map(|index| self.vertices[index as usize]);
            let [width, height] = placement.cell_size([0, 1, 2].map(|k| corners.iter().map(|c| c[k] / 3.0).sum()));
            area(corners) / 2.0 * width * height * step as f64
        });
        // A sample can overrate the area, but the mesh's own extent cannot be exceeded.
        let ([low, high], cell) = (bounds(self.vertices.iter().copied()), placement.cell_size(placement.centre()));
        let extent = (high[0] - low[0]) * (high[1] - low[1]) * cell[0] * cell[1];
        let largest = 1.5 * 3f64.sqrt() * placement.radius * self.allowed;
        (covered.sum::<f64>().min(extent) / largest) as usize
    }

    fn ensure_room(&self, triangles: usize) -> Result<()> {
        let Self { allowed, most, .. } = *self;
        ensure!(
            triangles <= most,
            "a sag under {allowed} m takes over {most} triangles; allow more error, or use another frame"
        );
        Ok(())
    }

    /// Judges faces on all threads and cuts them on one, until all pass. Returns the most that one has sagged.
    fn settle(&mut self, mut fresh: Vec<u32>, mesh: &mut Topology, stage: Stage) -> Result<f64> {
        let (mut sag, mut changed, mut rim) = (0f64, Vec::new(), Vec::new());
        let mut is_changed = vec![false; mesh.face_count() as usize];
        while !fresh.is_empty() {
            if stage == Stage::Folds {
                // A cut can fold the next sliver of a fan. Longest first, that dies out soonest.
                fresh.sort_by_cached_key(|&face| Reverse(self.longest_side(mesh.face(face).corners).1.to_bits()));
            }
            for batch in fresh.chunks(1 << 16) {
                let judge = |face: Face| match stage {
                    Stage::Creases => self.judge_creases(face),
                    Stage::Sag => self.judge_sag(face.corners),
                    Stage::Folds => self.judge_sag_and_fold(face.corners),
                };
                let verdicts: Vec<_> = batch.par_iter().map(|&face| mesh.face(face)).map(judge).collect();
                for (&face, verdict) in batch.iter().zip(verdicts) {
                    match verdict {
                        _ if is_changed[face as usize] => {}
                        Ok(own) => sag = sag.max(own),
                        Err((side, share)) => {
                            self.cut(mesh, 3 * face + side, share, &mut rim);
                            is_changed.resize(mesh.face_count() as usize, false);
                            let is_news = |&face: &u32| !std::mem::replace(&mut is_changed[face as usize], true);
                            changed.extend(rim.drain(..).map(|edge| edge / 3).filter(is_news));
                        }
                    }
                }
                self.ensure_room(is_changed.len())?;
            }
            fresh = std::mem::take(&mut changed);
            fresh.iter().for_each(|&face| is_changed[face as usize] = false);
        }
        Ok(sag)
    }

    /// Puts a vertex on an edge, and flips those that face it. `rim` gets an edge of each face that has changed.
    fn cut(&mut self, mesh: &mut Topology, edge: u32, share: f64, rim: &mut Vec<u32>) {
        let vertex = self.between([mesh.from(edge), mesh.to(edge)], share);
        mesh.leaving.push(NONE);
        rim.extend(mesh.split_edge(edge, self.vertices.len() as u32).into_iter().filter(|&edge| edge != NONE));
        self.vertices.push(vertex);
        self.ups.push(self.placement.up(vertex));
        // An edge along a parallel bends round the body's axis, so it sags more than its length on the ground says.
        let [width, height] = self.placement.cell_size(vertex);
        let on_equator =
            self.placement.cylinder.map_or(width, |cylinder| TAU * self.placement.radius / cylinder.period);
        let (metric, mut done) = ([width * on_equator, height * height], 0);
        while let Some(&edge) = rim.get(done) {
            if mesh.quad(edge).is_some_and(|quad| self.should_flip(quad, metric)) {
                rim.push(next(mesh.twin(edge)));
                mesh.flip(edge);
            } else {
                done += 1;
            }
        }
    }

    /// Delaunay's test, with `metric` for the squared lengths of a column's step and a row's.
    fn should_flip(&self, [a, b, left, right]: [u32; 4], metric: [f64; 2]) -> bool {
        let cotangent = |corners: [u32; 3]| {
            let [from, to, apex] = corners.map(|index| self.vertices[index as usize]);
            (0..2).map(|k| metric[k] * (from[k] - apex[k]) * (to[k] - apex[k])).sum::<f64>() / area([from, to, apex])
        };
        let [first, second] = [[a, right, left], [right, b, left]].map(|corners| self.area(corners));
        cotangent([a, b, left]) + cotangent([b, a, right]) < 0.0 && first.min(second) > THINNEST * (first + second)
    }

    fn judge_creases(&self, Face { corners, marks }: Face) -> Verdict {
        let sags = [0, 1, 2].map(|k| if marks[k] == Mark::Free { 0.0 } else { self.sag(edges(corners)[k]) });
        let (side, sag) = greatest(sags);
        if sag >= self.allowed { Err(self.even_cut(side, sag)) } else { Ok(sag) }
    }

    fn judge_sag(&self, corners: [u32; 3]) -> Verdict {
        let sags @ [a, b, c] = edges(corners).map(|edge| self.sag(edge));
        let ((side, most), sum) = (greatest(sags), a + b + c);
        // Sags go as squared lengths, and a triangle's as the squared diameter of the least circle that holds it.
        let sag = if 2.0 * most >= sum { most } else { 4.0 * a * b * c / (sum * sum - 2.0 * (a * a + b * b + c * c)) };
        if sag >= self.allowed { Err(self.even_cut(side, most)) } else { Ok(sag) }
    }

    fn judge_sag_and_fold(&self, corners: [u32; 3]) -> Verdict {
        let sag = self.judge_sag(corners)?;
        match self.longest_side(corners) {
            (side, SHORTEST..) if self.is_folded(corners) => Err((side, 0.5)),
            _ => Ok(sag),
        }
    }

    /// The cut nearest the middle among those that part an edge into the fewest equal pieces that pass.
    fn even_cut(&self, side: u32, sag: f64) -> Cut {
        let pieces = ((sag / self.allowed).sqrt().floor() + 1.0).clamp(2.0, 1024.0);
        (side, (pieces / 2.0).floor() / pieces)
    }

    /// How far an edge's middle is from the curve that it stands for.
    fn sag(&self, ends: [u32; 2]) -> f64 {
        let (placement, [a, b]) = (self.placement, ends.map(|end| self.vertices[end as usize]));
        if placement.cylinder.is_some_and(|cylinder| (a[0] - b[0]).abs() > cylinder.period * MOST_TURN) {
            return f64::INFINITY;
        }
        let middle = [0, 1, 2].map(|k| (a[k] + b[k]) / 2.0);
        let [a, b] = ends.map(|end| placement.above(self.ups[end as usize], self.vertices[end as usize][2]));
        MARGIN * (placement.above(placement.up(middle), middle[2]) - (a + b) / 2.0).norm()
    }

    /// And its length in radians.
    fn longest_side(&self, corners: [u32; 3]) -> (u32, f64) {
        greatest(edges(corners).map(|[a, b]| (self.ups[a as usize] - self.ups[b as usize]).norm()))
    }

    fn is_folded(&self, corners: [u32; 3]) -> bool {
        let [a, b, c] = corners.map(|index| self.ups[index as usize]);
        let outward = (b - a).cross(&(c - a)).dot(&a) * if self.placement.mirrored { -1.0 } else { 1.0 };
        outward <= 0.0 && self.area(corners) > 0.0
    }

    fn area(&self, corners: [u32; 3]) -> f64 {
        area(corners.map(|index| self.vertices[index as usize]))
    }

    /// A coordinate that the ends share stays exact, as the seam needs.
    fn between(&self, ends: [u32; 2], share: f64) -> Vertex {
        let [a, b] = ends.map(|end| self.vertices[end as usize]);
        [0, 1, 2].map(|k| a[k] + share * (b[k] - a[k]))
    }
}

/// The greatest of three sides' values, and which has it.
fn greatest(values: [f64; 3]) -> (u32, f64) {
    (0..).zip(values).fold((0, values[0]), |most, side| if side.1 > most.1 { side } else { most })
}
