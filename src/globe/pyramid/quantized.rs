//! Cesium's quantized-mesh 1.0: a mesh on its lattice of positions and heights, and its bytes.

use nalgebra::Vector3;

use crate::dem::{Body, up_at};
use crate::export::cache::reorder;
use crate::globe::tile::Tile;
use crate::lattice::Point;
use crate::tin::topology::{NONE, Topology};

/// Steps across a tile, and from its least height to its greatest.
pub(super) const STEPS: i32 = 32767;
/// With more vertices than this, indices take 32 bits.
const SHORT_INDICES: usize = 1 << 16;
const NORMALS_EXTENSION: u8 = 1;
/// In radii, the occlusion point of a tile so wide that no point's horizon covers it.
const FAR: f64 = 1e4;

/// The heights that a tile can hold.
#[derive(Clone, Copy)]
pub(super) struct Scale {
    /// As the header has them.
    ends: [f32; 2],
    /// Metres in a step, before the ends were rounded. Every height is a multiple of it.
    pub unit: f64,
}

pub(super) struct Mesh {
    pub tile: Tile,
    pub topology: Topology,
    pub scale: Scale,
    pub levels: Vec<u16>,
}

impl Scale {
    /// A scale that spans two heights and, if it can, holds every multiple of `grain`. Neighbours that both can then
    /// decode a shared vertex to the very same height.
    pub fn new([low, high]: [f64; 2], grain: f64) -> Self {
        let least = (high - low) / f64::from(STEPS - 1);
        let unit = if least <= grain { grain / (grain / least).floor() } else { least };
        let low = (low / unit).floor() * unit;
        Self { ends: [low as f32, (low + f64::from(STEPS) * unit) as f32], unit }
    }

    pub fn level(self, height: f64) -> u16 {
        let [low, high] = self.ends.map(f64::from);
        ((height - low) / (high - low) * f64::from(STEPS)).round().clamp(0.0, STEPS.into()) as u16
    }
}

impl Mesh {
    pub fn degrees(&self, point: Point) -> [f64; 2] {
        let bounds = self.tile.bounds();
        [0, 1].map(|axis| bounds[axis] + f64::from(point[axis]) / f64::from(STEPS) * self.tile.width())
    }

    /// A vertex's height as a reader finds it.
    pub fn height(&self, vertex: usize) -> f64 {
        let [low, high] = self.scale.ends.map(f64::from);
        low + (high - low) * (f64::from(self.levels[vertex]) * (1.0 / f64::from(STEPS)))
    }

    pub fn set_height(&mut self, vertex: usize, height: f64) {
        self.levels[vertex] = self.scale.level(height);
    }

    /// Adds a vertex that is in no face yet, and has no height.
    pub fn push(&mut self, point: Point) -> u32 {
        self.topology.points.push(point);
        self.topology.leaving.push(NONE);
        self.levels.push(0);
        self.levels.len() as u32 - 1
    }

    /// The file, and the number of vertices in it. `side_normal` gives the normals that neighbours share.
    pub fn encode(&self, body: &Body, side_normal: impl Fn(Point) -> Vector3<f64>) -> (Vec<u8>, usize) {
        let faces: Vec<_> = (0..self.topology.face_count()).map(|face| self.topology.face(face).corners).collect();
        let (mut triangles, _) = reorder(&faces, self.levels.len());
        // Vertices are numbered by first use, and an index counts down from the next new number.
        let (mut order, mut numbers, mut codes) = (Vec::new(), vec![NONE; self.levels.len()], Vec::new());
        for corner in triangles.as_flattened_mut() {
            let (vertex, highest) = (*corner as usize, order.len() as u32);
            if numbers[vertex] == NONE {
                numbers[vertex] = highest;
                order.push(vertex);
            }
            *corner = numbers[vertex];
            codes.push(highest - *corner);
        }
        let points: Vec<Point> = order.iter().map(|&vertex| self.topology.points[vertex]).collect();
        let is_on_side = |point: &Point| point.iter().any(|steps| [0, STEPS].contains(steps));
        let position =
            |&vertex: &usize| body.above(up_at(self.degrees(self.topology.points[vertex])), self.height(vertex));
        let positions: Vec<_> = order.iter().map(position).collect();
        let mut normals = vec![Vector3::zeros(); order.len()];
        for corners in &triangles {
            let [a, b, c] = corners.map(|corner| positions[corner as usize]);
            corners.iter().for_each(|&corner| normals[corner as usize] += (b - a).cross(&(c - a)));
        }
        for (k, normal) in normals.iter_mut().enumerate() {
            if is_on_side(&points[k]) || normal.dot(&positions[k]) <= 0.0 {
                *normal = side_normal(points[k]);
            }
        }
        // CesiumJS's code paths disagree on the width of the indices at exactly this count.
        if order.len() == SHORT_INDICES {
            let spare = points.iter().position(|point| !is_on_side(point)).unwrap_or(0);
            order.push(order[spare]);
            normals.push(normals[spare]);
        }

        let (mut out, width) = (self.header(body, &positions), if order.len() > SHORT_INDICES { 4 } else { 2 });
        out.extend((order.len() as u32).to_le_bytes());
        for axis in 0..3 {
            let mut previous = 0;
            for &vertex in &order {
                let value = self.topology.points[vertex].get(axis).copied().unwrap_or(self.levels[vertex].into());
                let change = value - std::mem::replace(&mut previous, value);
                out.extend((((change << 1) ^ (change >> 31)) as u16).to_le_bytes());
            }
        }
        out.resize(out.len().next_multiple_of(width), 0);
        let mut list = |count: usize, indices: &[u32]| {
            out.extend((count as u32).to_le_bytes());
            indices.iter().for_each(|index| out.extend_from_slice(&index.to_le_bytes()[..width]));
        };
        list(triangles.len(), &codes);
        for (axis, side) in [(0, 0), (1, 0), (0, STEPS), (1, STEPS)] {
            let mut on_side: Vec<u32> =
                (0..points.len() as u32).filter(|&k| points[k as usize][axis] == side).collect();
            on_side.sort_unstable_by_key(|&k| points[k as usize]);
            list(on_side.len(), &on_side);
        }
        out.push(NORMALS_EXTENSION);
        out.extend((2 * normals.len() as u32).to_le_bytes());
        out.extend(normals.into_iter().flat_map(octahedral));
        (out, order.len())
    }

    fn header(&self, body: &Body, positions: &[Vector3<f64>]) -> Vec<u8> {
        let [least, most] = positions.iter().fold([positions[0]; 2], |[least, most], p| [least.inf(p), most.sup(p)]);
        let centre = (least + most) / 2.0;
        let radius = positions.iter().map(|p| (p - centre).norm_squared()).fold(0.0, f64::max).sqrt();

        // In the space where the body is a unit sphere: the nearest point over the tile's middle that is hidden only
        // if every vertex is.
        let radii = Vector3::new(body.equatorial_radius, body.equatorial_radius, body.polar_radius);
        let up = centre.component_div(&radii).normalize();
        let cosine = |position: &Vector3<f64>| {
            let scaled = position.component_div(&radii);
            let (way, horizon) = (scaled.normalize(), scaled.norm().max(1.0).recip());
            way.dot(&up) * horizon - way.cross(&up).norm() * (1.0 - horizon * horizon).sqrt()
        };
        let occlusion = up / positions.iter().map(cosine).fold(1.0, f64::min).max(FAR.recip());

        let mut out: Vec<u8> = centre.iter().flat_map(|value| value.to_le_bytes()).collect();
        out.extend(self.scale.ends.iter().flat_map(|end| end.to_le_bytes()));
        out.extend(centre.iter().chain([&radius]).chain(&occlusion).flat_map(|value| value.to_le_bytes()));
        out
    }
}

/// A direction as a point on an unfolded octahedron (Cigolle and others, 2014).
fn octahedral(normal: Vector3<f64>) -> [u8; 2] {
    let [x, y, z] = (normal / normal.abs().sum()).into();
    let folded = if z < 0.0 { [(1.0 - y.abs()).copysign(x), (1.0 - x.abs()).copysign(y)] } else { [x, y] };
    folded.map(|value: f64| ((value + 1.0) * 127.5 + 0.5) as u8)
}
