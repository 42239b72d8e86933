//! Closes the seam and the poles of a grid in longitude and latitude.
//!
//! The mesh's two sides have different vertices, so they cannot be welded; a strip of triangles bridges the gap
//! between them, and a fan caps each pole. Where samples lie on the seam or on a pole there is no gap, so half a sample
//! is first trimmed off. That loses no sample but repeats: the last column is the first, and a pole's row is one point.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::frame::Cylinder;
use super::mesh::{Vertex, bounds, drop_unused, edges, fan};
use crate::dem::Grid;

/// Gaps narrower than this many samples count as none.
const TOUCHING: f64 = 0.01;
/// The widest gap that is closed, in samples: a global grid's own, and two missing rows or columns.
const WIDEST_GAP: f64 = 3.0 + TOUCHING;

/// What is to be closed once the mesh has been split.
pub(super) struct Seams {
    /// The columns of the mesh's two sides.
    seam: Option<[f64; 2]>,
    /// The row where the mesh ends, and the pole that caps it.
    caps: Vec<(f64, Vertex)>,
}

impl Seams {
    pub fn trim(cylinder: Cylinder, grid: &Grid, vertices: &mut Vec<Vertex>, triangles: &mut Vec<[u32; 3]>) -> Self {
        let [low, high] = bounds(vertices.iter().copied());
        let gap = low[0] + cylinder.period - high[0];
        let last = if gap < TOUCHING { low[0] + cylinder.period - 0.5 } else { high[0] };
        // On a grid of a few columns, a gap of three is not a seam but the rest of the world.
        let wraps = gap <= WIDEST_GAP && grid.wraps() || gap < TOUCHING;
        let mut caps = Vec::new();
        for (end, pole, outward) in [(low[1], cylinder.poles[0], -1.0), (high[1], cylinder.poles[1], 1.0)] {
            let gap = (pole - end) * outward;
            if gap < TOUCHING || wraps && gap <= WIDEST_GAP {
                let rim = vertices.iter().filter(|vertex| vertex[1] == end);
                let height = rim.clone().map(|vertex| vertex[2]).sum::<f64>() / rim.count() as f64;
                caps.push((if gap < TOUCHING { pole - outward / 2.0 } else { end }, [low[0], pole, height], outward));
            }
        }
        cut_off(vertices, triangles, 0, last, 1.0);
        caps.iter().for_each(|&(row, _, outward)| cut_off(vertices, triangles, 1, row, outward));
        Self { seam: wraps.then_some([low[0], last]), caps: caps.iter().map(|&(row, pole, _)| (row, pole)).collect() }
    }

    pub fn close(self, vertices: &mut Vec<Vertex>, triangles: &mut Vec<[u32; 3]>) {
        if let Some([first, last]) = self.seam {
            let [after, before] =
                [first, last].map(|column| chains(vertices, edges_on(vertices, triangles, 0, column)));
            let row = |index: u32| vertices[index as usize][1];
            // No-data can break either side into several chains; only rows that both sides have are bridged.
            for left in &before {
                for right in &after {
                    let from = row(left[0]).max(row(right[0]));
                    let to = row(left[left.len() - 1]).min(row(right[right.len() - 1]));
                    if from < to {
                        let shared = |chain: &[u32]| {
                            chain.partition_point(|&v| row(v) < from)..chain.partition_point(|&v| row(v) <= to)
                        };
                        bridge(&left[shared(left)], &right[shared(right)], row, triangles);
                    }
                }
            }
        }
        for (row, pole) in self.caps {
            let rim = edges_on(vertices, triangles, 1, row);
            triangles.extend(rim.iter().map(|&[a, b]| [b, a, vertices.len() as u32]));
            vertices.extend((!rim.is_empty()).then_some(pole));
        }
    }
}

/// Removes what lies beyond a line of constant column (`axis` 0) or row (1), on the side that `outward` points to.
fn cut_off(vertices: &mut Vec<Vertex>, triangles: &mut Vec<[u32; 3]>, axis: usize, line: f64, outward: f64) {
    let beyond = |vertex: &Vertex| (vertex[axis] - line) * outward;
    if !vertices.iter().any(|vertex| beyond(vertex) > 0.0) {
        return;
    }
    let (mut crossings, mut kept) = (FxHashMap::default(), Vec::with_capacity(triangles.len()));
    let mut polygon = Vec::new();
    for &triangle in triangles.iter() {
        polygon.clear();
        for [from, to] in edges(triangle) {
            let ends = [from.min(to), from.max(to)];
            let [a, b] = ends.map(|end| vertices[end as usize]);
            polygon.extend((beyond(&vertices[from as usize]) <= 0.0).then_some(from));
            if beyond(&a) * beyond(&b) < 0.0 {
                polygon.push(*crossings.entry(ends).or_insert_with(|| {
                    let share = (line - a[axis]) / (b[axis] - a[axis]);
                    vertices.push([0, 1, 2].map(|k| if k == axis { line } else { a[k] + share * (b[k] - a[k]) }));
                    vertices.len() as u32 - 1
                }));
            }
        }
        kept.extend(fan(&polygon));
    }
    *triangles = kept;
    drop_unused(vertices, triangles);
}

/// The directed edges along a line that bounds the mesh.
fn edges_on(vertices: &[Vertex], triangles: &[[u32; 3]], axis: usize, line: f64) -> Vec<[u32; 2]> {
    let on_line: Vec<bool> = vertices.par_iter().map(|vertex| vertex[axis] == line).collect();
    let all = triangles.par_iter().flat_map_iter(|&triangle| edges(triangle));
    all.filter(|edge| edge.iter().all(|&end| on_line[end as usize])).collect()
}

/// Joins edges along a column into runs of vertices in row order.
fn chains(vertices: &[Vertex], mut edges: Vec<[u32; 2]>) -> Vec<Vec<u32>> {
    let by_row = |a: &u32, b: &u32| vertices[*a as usize][1].total_cmp(&vertices[*b as usize][1]);
    edges.iter_mut().for_each(|edge| edge.sort_by(by_row));
    edges.sort_by(|a, b| by_row(&a[0], &b[0]));
    let runs = edges.chunk_by(|a, b| a[1] == b[0]);
    runs.map(|run| [run[0][0]].into_iter().chain(run.iter().map(|edge| edge[1])).collect()).collect()
}

/// Fills the strip between two chains, always stepping to the nearer of the next two vertices.
fn bridge(mut left: &[u32], mut right: &[u32], row: impl Fn(u32) -> f64, triangles: &mut Vec<[u32; 3]>) {
    loop {
        match (left, right) {
            (&[a, next, ..], &[b, ref rest @ ..]) if rest.first().is_none_or(|&other| row(next) <= row(other)) => {
                triangles.push([a, b, next]);
                left = &left[1..];
            }
            (&[a, ..], &[b, next, ..]) => {
                triangles.push([a, b, next]);
                right = &right[1..];
            }
            _ => return,
        }
    }
}
