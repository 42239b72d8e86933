//! The whole mesh between rounds of work, and its division into patches.
//!
//! A round cuts the mesh along the edges nearest a square tiling, works on each patch alone with the shared vertices
//! held still, and joins the results. The next round shifts the tiling. The cuts depend on the data alone, so the
//! mesh is the same on any number of threads, and a patch is small enough to stay in the cache.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::goal::Goal;
use super::patch::Patch;
use crate::Tin;
use crate::buckets::Buckets;
use crate::contour::Contours;
use crate::lattice::Point;
use crate::tin::topology::{Face, NONE, Topology};

/// What the mesher may do to a vertex.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// Anything.
    Free,
    /// On a straight side of the outline: it may slide along that, or go.
    Side,
    /// A corner of the outline: only its height may change.
    Corner,
    /// Inside a contour: it may only go.
    Line,
    /// Nothing.
    Fixed,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Vertex {
    pub height: f64,
    /// Its index among the traced contour points, or `NONE`.
    pub source: u32,
    pub role: Role,
    pub on_outline: bool,
}

#[derive(Default)]
pub(super) struct Draft {
    pub points: Vec<Point>,
    pub vertices: Vec<Vertex>,
    pub faces: Vec<Face>,
}

/// Tiles of `size` samples, the first of which starts `shift` samples before the grid.
#[derive(Clone, Copy)]
pub(super) struct Tiling {
    pub size: [usize; 2],
    pub shift: [usize; 2],
    /// Whether the mesh has edges along their sides, which keep the bound.
    pub has_seams: bool,
}

impl Tiling {
    /// How many tiles cover a grid.
    pub fn count(self, cells: [usize; 2]) -> usize {
        (0..2).map(|axis| (cells[axis] + self.shift[axis]).div_ceil(self.size[axis])).product()
    }
}

/// A patch after its round. Its corners number the `shared` vertices of the old draft first, then its own.
struct Piece {
    shared: Vec<u32>,
    own: Draft,
}

/// The owner of a vertex that several patches use.
const SHARED: u32 = NONE - 1;

impl Draft {
    /// The number of tiles, each face's tile, and each vertex's unless it is shared.
    fn assign(&self, goal: &Goal, tiling: Tiling) -> (usize, Vec<u32>, Vec<u32>) {
        let samples = [goal.dem.columns(), goal.dem.rows()];
        let tiles = [0, 1].map(|axis| (samples[axis] + tiling.shift[axis]).div_ceil(tiling.size[axis]));
        let tile_of = |face: &Face| {
            let [column, row] = [0, 1].map(|axis| {
                // By centroids, the slivers of a strip would alternate between two tiles, and none could be changed.
                let [a, b, c] = face.corners.map(|vertex| self.points[vertex as usize][axis] as u32);
                ((a.min(b).min(c) + a.max(b).max(c)) >> (1 + goal.subdivision.ilog2())) + tiling.shift[axis] as u32
            });
            row / tiling.size[1] as u32 * tiles[0] as u32 + column / tiling.size[0] as u32
        };
        let keys: Vec<u32> = self.faces.par_iter().map(tile_of).collect();
        let mut owners = vec![NONE; self.points.len()];
        for (face, &key) in self.faces.iter().zip(&keys) {
            for owner in face.corners.map(|vertex| vertex as usize) {
                owners[owner] = if owners[owner] == NONE || owners[owner] == key { key } else { SHARED };
            }
        }
        (tiles[0] * tiles[1], keys, owners)
    }

    /// Runs a job on every patch of a tiling. The job also gets the patch's share of the faces.
    pub fn round(self, goal: &Goal, mut tiling: Tiling, job: impl Fn(&mut Patch, f64) + Sync) -> Self {
        // Where triangles are longer than tiles, as between far contours, too few vertices could move.
        let (tiles, keys, owners) = loop {
            let (tiles, keys, owners) = self.assign(goal, tiling);
            if tiling.has_seams || 5 * owners.iter().filter(|&&owner| owner == SHARED).count() <= owners.len() {
                break (tiles, keys, owners);
            }
            tiling.size = tiling.size.map(|size| 2 * size);
        };
        let patches = Buckets::new(tiles, keys.iter().map(|&key| key as usize).zip(0u32..));
        drop(keys);

        let work = |tile: usize| {
            let faces = patches.get(tile);
            let (mut patch, shared) = self.cut(goal, faces, &owners);
            job(&mut patch, faces.len() as f64 / self.faces.len() as f64);
            Piece::new(&patch, shared)
        };
        let occupied: Vec<usize> = (0..tiles).filter(|&tile| !patches.get(tile).is_empty()).collect();
        let pieces: Vec<Piece> = occupied.into_par_iter().with_max_len(1).map(work).collect();
        Self { faces: Vec::new(), ..self }.join(pieces)
    }

    /// Fills an empty mesh. What is left of the contours that the draft was seeded with comes first, in their order.
    pub fn into_tin(self, mut tin: Tin, contours: Option<Contours>) -> Tin {
        tin.triangles = self.faces.into_iter().map(|face| face.corners).collect();
        let Some(Contours { levels, mut lines, .. }) = contours else {
            let heights = self.vertices.iter().map(|vertex| vertex.height).collect();
            return Tin { points: self.points, heights, ..tin };
        };
        let mut order: Vec<(u32, u32)> = self.vertices.iter().map(|vertex| vertex.source).zip(0..).collect();
        order.par_sort_unstable();
        let mut numbers = vec![0; order.len()];
        for (&(_, vertex), number) in order.iter().zip(0..) {
            numbers[vertex as usize] = number;
            tin.points.push(self.points[vertex as usize]);
            tin.heights.push(self.vertices[vertex as usize].height);
        }
        tin.triangles.as_flattened_mut().iter_mut().for_each(|corner| *corner = numbers[*corner as usize]);
        let first_from = |source: u32| order.partition_point(|kept| kept.0 < source) as u32;
        lines.iter_mut().for_each(|line| line.points = first_from(line.points.start)..first_from(line.points.end));
        Tin { contours: Some((levels, lines)), ..tin }
    }

    /// A patch of some faces, and the draft's numbers for its first vertices, which are the shared ones.
    fn cut<'a>(&self, goal: &'a Goal, faces: &[u32], owners: &[u32]) -> (Patch<'a>, Vec<u32>) {
        let faces = faces.iter().map(|&face| self.faces[face as usize]);
        let (mut numbers, mut order) = (FxHashMap::with_capacity_and_hasher(faces.len(), <_>::default()), Vec::new());
        let mut number = |vertex: u32| {
            *numbers.entry(vertex).or_insert_with(|| {
                order.push(vertex);
                order.len() as u32 - 1
            })
        };
        let shared = faces.clone().flat_map(|face| face.corners).filter(|&vertex| owners[vertex as usize] == SHARED);
        let shared = shared.map(|vertex| number(vertex) as usize + 1).max().unwrap_or(0);
        let faces: Vec<Face> = faces.map(|face| Face { corners: face.corners.map(&mut number), ..face }).collect();

        let mut vertices: Vec<Vertex> = order.iter().map(|&vertex| self.vertices[vertex as usize]).collect();
        vertices[..shared].iter_mut().for_each(|vertex| vertex.role = Role::Fixed);
        let points = order.iter().map(|&vertex| self.points[vertex as usize]).collect();
        order.truncate(shared);
        (Patch::new(goal, Topology::join(points, faces.into_iter()), vertices), order)
    }

    fn join(self, pieces: Vec<Piece>) -> Self {
        let (mut joined, mut numbers) = (Self::default(), vec![NONE; self.points.len()]);
        joined.faces.reserve_exact(pieces.iter().map(|piece| piece.own.faces.len()).sum());
        joined.points.reserve_exact(pieces.iter().map(|piece| piece.own.points.len() + piece.shared.len()).sum());
        joined.vertices.reserve_exact(joined.points.capacity());
        for Piece { mut shared, own } in pieces {
            for vertex in &mut shared {
                let old = *vertex as usize;
                if numbers[old] == NONE {
                    numbers[old] = joined.points.len() as u32;
                    joined.points.push(self.points[old]);
                    joined.vertices.push(self.vertices[old]);
                }
                *vertex = numbers[old];
            }
            let first = joined.points.len() as u32;
            let number = |v: u32| shared.get(v as usize).copied().unwrap_or_else(|| first + v - shared.len() as u32);
            joined.faces.extend(own.faces.iter().map(|face| Face { corners: face.corners.map(number), ..*face }));
            joined.points.extend(own.points);
            joined.vertices.extend(own.vertices);
        }
        joined
    }
}

impl Piece {
    fn new(patch: &Patch, shared: Vec<u32>) -> Self {
        let (mesh, mut own) = (&patch.mesh, Draft::default());
        let mut numbers: Vec<u32> = (0..shared.len() as u32).collect();
        for vertex in shared.len()..mesh.points.len() {
            numbers.push((shared.len() + own.points.len()) as u32);
            if mesh.leaving[vertex] != NONE {
                own.points.push(mesh.points[vertex]);
                own.vertices.push(patch.vertices[vertex]);
            }
        }
        let faces = (0..mesh.face_count()).map(|face| mesh.face(face)).filter(|face| face.corners[0] != NONE);
        own.faces = faces.map(|face| Face { corners: face.corners.map(|v| numbers[v as usize]), ..face }).collect();
        own.faces.shrink_to_fit();
        Self { shared, own }
    }
}
