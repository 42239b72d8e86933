//! A TIN on its way to a file.

use std::borrow::Cow;
use std::iter::successors;

use nalgebra::Vector3;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::frame::Placement;
use crate::Tin;

/// Column, row and height.
pub(super) type Vertex = [f64; 3];

/// A mesh in grid space and its placement. It borrows the TIN until it is edited, so that a plain write copies nothing.
pub(crate) struct Mesh<'a> {
    tin: &'a Tin,
    edited: Option<Vec<Vertex>>,
    /// Counter-clockwise in grid space.
    pub triangles: Cow<'a, [[u32; 3]]>,
    pub placement: Placement<'a>,
}

impl<'a> Mesh<'a> {
    pub fn new(tin: &'a Tin, placement: Placement<'a>) -> Self {
        Self { tin, edited: None, triangles: tin.triangles().into(), placement }
    }

    pub fn vertex_count(&self) -> usize {
        self.edited.as_ref().map_or(self.tin.vertices().len(), Vec::len)
    }

    #[inline]
    pub fn vertex(&self, index: usize) -> Vertex {
        self.edited.as_ref().map_or_else(|| self.tin.vertex(index as u32), |vertices| vertices[index])
    }

    /// A vertex in the file's frame.
    #[inline]
    pub fn position(&self, index: usize) -> Vector3<f64> {
        self.placement.place(self.vertex(index))
    }

    pub fn positions(&self) -> impl IndexedParallelIterator<Item = Vector3<f64>> {
        (0..self.vertex_count()).into_par_iter().map(|index| self.position(index))
    }

    /// A triangle, counter-clockwise from above in the file's frame.
    #[inline]
    pub fn face(&self, index: usize) -> [u32; 3] {
        let [a, b, c] = self.triangles[index];
        if self.placement.mirrored { [a, c, b] } else { [a, b, c] }
    }

    pub fn edit(&mut self) -> (&mut Vec<Vertex>, &mut Vec<[u32; 3]>) {
        (self.edited.get_or_insert_with(|| self.tin.vertices().collect()), self.triangles.to_mut())
    }
}

/// A triangle's three directed edges.
pub(crate) fn edges([a, b, c]: [u32; 3]) -> [[u32; 2]; 3] {
    [[a, b], [b, c], [c, a]]
}

/// Twice the signed area in grid space.
pub(super) fn area([a, b, c]: [Vertex; 3]) -> f64 {
    (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
}

/// The least and the greatest of each coordinate.
pub(super) fn bounds(points: impl IntoIterator<Item = [f64; 3]>) -> [[f64; 3]; 2] {
    points.into_iter().fold([[f64::INFINITY; 3], [f64::NEG_INFINITY; 3]], |[low, high], point| {
        [[0, 1, 2].map(|k| low[k].min(point[k])), [0, 1, 2].map(|k| high[k].max(point[k]))]
    })
}

/// Removes the vertices that no triangle uses, keeping the order of the others.
pub(super) fn drop_unused(vertices: &mut Vec<Vertex>, triangles: &mut [[u32; 3]]) {
    let mut renamed = vec![u32::MAX; vertices.len()];
    triangles.as_flattened().iter().for_each(|&index| renamed[index as usize] = 0);
    let mut count = 0;
    for (old, new) in renamed.iter_mut().enumerate().filter(|(_, new)| **new == 0) {
        vertices[count] = vertices[old];
        *new = count as u32;
        count += 1;
    }
    vertices.truncate(count);
    triangles.as_flattened_mut().iter_mut().for_each(|index| *index = renamed[*index as usize]);
}

/// For each vertex, a list that holds every triangle around it, and perhaps some that a split has since moved away.
pub(super) struct Incidence {
    /// Each vertex's latest link, and for each link its triangle and the link before.
    latest: Vec<u32>,
    links: Vec<[u32; 2]>,
}

impl Incidence {
    const END: u32 = u32::MAX;

    pub fn new(triangles: &[[u32; 3]], vertex_count: usize) -> Self {
        let mut incidence = Self { latest: Vec::new(), links: Vec::with_capacity(3 * triangles.len()) };
        incidence.note(triangles, 0..triangles.len() as u32, vertex_count);
        incidence
    }

    /// Takes in triangles that are new or have changed.
    pub fn note(&mut self, triangles: &[[u32; 3]], changed: impl Iterator<Item = u32>, vertex_count: usize) {
        self.latest.resize(vertex_count, Self::END);
        for index in changed {
            for corner in triangles[index as usize] {
                let before = std::mem::replace(&mut self.latest[corner as usize], self.links.len() as u32);
                self.links.push([index, before]);
            }
        }
    }

    /// The triangles that may lie on some edges, in order.
    pub fn along(&self, edges: &[[u32; 2]]) -> Vec<u32> {
        let link = |at: u32| self.links.get(at as usize);
        let around = |&[_, end]: &[u32; 2]| successors(link(self.latest[end as usize]), move |last| link(last[1]));
        let mut found: Vec<_> = edges.iter().flat_map(around).map(|link| link[0]).collect();
        found.sort_unstable();
        found.dedup();
        found
    }
}

/// The triangles with two corners among the ends of some edges, in order.
pub(super) fn touching(triangles: &[[u32; 3]], edges: &[[u32; 2]], vertex_count: usize) -> Vec<u32> {
    let mut is_end = vec![0u8; vertex_count];
    edges.as_flattened().iter().for_each(|&end| is_end[end as usize] = 1);
    let ends = |index: u32| triangles[index as usize].iter().map(|&corner| is_end[corner as usize]).sum::<u8>();
    (0..triangles.len() as u32).into_par_iter().filter(|&index| ends(index) >= 2).collect()
}

/// Splits each of `cuts` (lower index first) in the triangles on both sides of it, so that no crack opens.
/// Cut `k` falls at vertex `first + k`. A triangle with several is cut at the one that ranks highest first.
/// `near` must hold every triangle on a cut. Returns the triangles that changed.
pub(super) fn split(
    triangles: &mut Vec<[u32; 3]>,
    cuts: &[[u32; 2]],
    first: usize,
    near: Vec<u32>,
    rank: impl Fn([u32; 2], u32) -> f64 + Sync,
) -> Vec<u32> {
    let numbered: FxHashMap<[u32; 2], u32> = cuts.iter().copied().zip(first as u32..).collect();
    let cut_of = |[a, b]: [u32; 2]| numbered.get(&[a.min(b), a.max(b)]).copied();
    let bisect = |triangle: [u32; 3]| {
        let cut = (0..3).filter_map(|k| {
            let [a, b, apex] = [k, k + 1, k + 2].map(|k| triangle[k % 3]);
            cut_of([a, b]).map(|middle| (rank([a, b], middle), [[a, middle, apex], [middle, b, apex]]))
        });
        cut.max_by(|x, y| x.0.total_cmp(&y.0)).map(|(_, halves)| halves)
    };
    let is_cut = |&index: &u32| edges(triangles[index as usize]).into_iter().any(|edge| cut_of(edge).is_some());
    let mut changed: Vec<u32> = near.into_par_iter().filter(is_cut).collect();
    let mut next = 0;
    while let Some(&index) = changed.get(next) {
        match bisect(triangles[index as usize]) {
            Some([kept, added]) => {
                triangles[index as usize] = kept;
                changed.push(triangles.len() as u32);
                triangles.push(added);
            }
            None => next += 1,
        }
    }
    changed
}

/// Each edge once, lower index first, sorted.
pub(crate) fn distinct_edges(edges: impl ParallelIterator<Item = [u32; 2]>) -> Vec<[u32; 2]> {
    let mut cuts: Vec<_> = edges.map(|[a, b]| [a.min(b), a.max(b)]).collect();
    cuts.par_sort_unstable_by_key(|&[low, high]| u64::from(low) << 32 | u64::from(high));
    cuts.dedup();
    cuts
}
