//! A TIN on its way to a file.

use std::borrow::Cow;

use nalgebra::Vector3;
use rayon::prelude::*;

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

    pub fn faces(&self) -> Vec<[u32; 3]> {
        (0..self.triangles.len()).map(|index| self.face(index)).collect()
    }

    pub fn edit(&mut self) -> (&mut Vec<Vertex>, &mut Vec<[u32; 3]>) {
        (self.edited.get_or_insert_with(|| self.tin.vertices().collect()), self.triangles.to_mut())
    }
}

/// A triangle's three directed edges.
pub(crate) fn edges([a, b, c]: [u32; 3]) -> [[u32; 2]; 3] {
    [[a, b], [b, c], [c, a]]
}

/// A convex polygon's triangles.
pub(super) fn fan(corners: &[u32]) -> impl Iterator<Item = [u32; 3]> {
    corners.windows(2).skip(1).map(|side| [corners[0], side[0], side[1]])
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

/// The directed edges that have a triangle on one side only.
pub(crate) fn outline(triangles: &[[u32; 3]], vertex_count: usize) -> Vec<[u32; 2]> {
    // Round an inner vertex, each neighbour comes once before it and once after, so their hashes cancel. That
    // leaves few edges to sort.
    let scramble = |bits: u64| (bits ^ bits >> 31).wrapping_mul(0x9E37_79B9_7F4A_7C15).swap_bytes();
    let mut balance = vec![0u64; vertex_count];
    for &triangle in triangles {
        let hashes = triangle.map(|vertex| scramble(scramble(vertex.into())));
        for k in 0..3 {
            let sum = &mut balance[triangle[k] as usize];
            *sum = sum.wrapping_add(hashes[(k + 1) % 3]).wrapping_sub(hashes[(k + 2) % 3]);
        }
    }
    let all = triangles.par_iter().flat_map_iter(|&triangle| edges(triangle));
    let mut outer: Vec<_> = all.filter(|edge| edge.iter().all(|&end| balance[end as usize] != 0)).collect();
    let key = |&[a, b]: &[u32; 2]| [a.min(b), a.max(b)];
    outer.par_sort_unstable_by_key(key);
    outer.chunk_by(|a, b| key(a) == key(b)).filter(|twins| twins.len() == 1).map(|lone| lone[0]).collect()
}
