//! Which face of a tile a sample lies under, and how far from it.
//!
//! A sample is measured twice. Cesium's `sampleTerrain` interpolates heights in longitude and latitude; what it draws
//! are flat triangles in space, which a ray from the body's centre meets lower down, and a little to one side. Samples
//! come in rows, so each is found by a short walk from the face of the one before.

use nalgebra::Vector3;

use super::quantized::{Mesh, STEPS};
use super::witness::Witness;
use crate::dem::up_at;
use crate::tin::topology::{NONE, Topology};

/// Barycentric weights down to this count as inside, so that rounding loses no sample between two triangles.
const INSIDE: f64 = -1e-9;
/// Only in a Delaunay triangulation is a walk sure to end. After so many steps, every face is tried.
const LONGEST_WALK: usize = 2000;

/// A face as seen along rays: those of the map, which are (u, v, 1), or those from the body's centre.
#[derive(Clone, Copy, Default)]
struct View {
    /// Their products with a ray are the sum of the corners' weights, then the second's weight and the third's.
    forms: [Vector3<f64>; 3],
    /// Over that sum, this is the distance along the ray. It is negative for a face that is turned over in space, as a
    /// sliver beside a long chord can be.
    volume: f64,
}

#[derive(Clone, Copy, Default)]
struct Facet {
    /// On the map, and in space.
    views: [View; 2],
    /// Its product with a ray of the map is the height there.
    plane: Vector3<f64>,
}

/// A sample's faces on the map and in space, and the larger of its heights above them.
#[derive(Clone, Copy, Default)]
pub(super) struct Reading {
    pub faces: [u32; 2],
    pub error: f64,
    /// Whether that is the one in space.
    pub in_space: bool,
}

pub(super) struct Facets {
    /// Of the sphere that sag is reckoned on.
    radius: f64,
    /// Each vertex's unit vector from the body's centre.
    rays: Vec<Vector3<f64>>,
    all: Vec<Facet>,
    turned_over: Vec<u32>,
}

impl View {
    /// Möller and Trumbore's intersection, for rays that all start at the origin.
    fn of([origin, second, third]: [Vector3<f64>; 3]) -> Self {
        let (u, v) = (second - origin, third - origin);
        Self { forms: [u.cross(&v), v.cross(&origin), origin.cross(&u)], volume: u.cross(&v).dot(&origin) }
    }

    /// How far inside each edge a ray is, and the sum of those.
    #[inline(always)]
    fn sides(&self, ray: &Vector3<f64>) -> ([f64; 3], f64) {
        let [sum, b, c] = [self.forms[0].dot(ray), self.forms[1].dot(ray), self.forms[2].dot(ray)];
        ([c, sum - b - c, b], sum)
    }

    /// Whether a ray meets the face from either side.
    #[inline(always)]
    fn holds(&self, ray: &Vector3<f64>) -> bool {
        let ([a, b, c], sum) = self.sides(ray);
        let least = INSIDE * sum * sum;
        (a * sum > least) & (b * sum > least) & (c * sum > least) & (self.volume * sum > 0.0)
    }
}

impl Facets {
    pub fn new(mesh: &Mesh, radius: f64) -> Self {
        let mut facets = Self { radius, rays: Vec::new(), all: Vec::new(), turned_over: Vec::new() };
        facets.update(mesh, 0..mesh.topology.face_count());
        facets
    }

    /// Takes note of faces that are new or have changed.
    pub fn update(&mut self, mesh: &Mesh, faces: impl Iterator<Item = u32>) {
        let Topology { points, .. } = &mesh.topology;
        self.rays.extend(points[self.rays.len()..].iter().map(|&point| up_at(mesh.degrees(point))));
        self.all.resize(mesh.topology.face_count() as usize, Facet::default());
        for face in faces {
            let corners = mesh.topology.face(face).corners.map(|vertex| vertex as usize);
            let heights = corners.map(|vertex| mesh.height(vertex));
            let map = View::of(corners.map(|k| Vector3::new(points[k][0].into(), points[k][1].into(), 1.0)));
            let positions = [0, 1, 2].map(|k| self.rays[corners[k]] * (self.radius + heights[k]));
            let (space, [sum, b, c]) = (View::of(positions), map.forms);
            let plane = (sum * heights[0] + b * (heights[1] - heights[0]) + c * (heights[2] - heights[0])) / sum.z;
            self.all[face as usize] = Facet { views: [map, space], plane };
        }
        self.turned_over.clear();
        self.turned_over
            .extend((0..self.all.len() as u32).filter(|&face| self.all[face as usize].views[1].volume < 0.0));
    }

    /// Measures a sample, looking for it from a face that is near.
    #[inline(always)]
    pub fn read(&self, mesh: &Topology, witness: &Witness, near: u32) -> Reading {
        let [u, v] = witness.place.map(|steps| steps.clamp(0.0, STEPS.into()));
        let (place, ray, height) = (Vector3::new(u, v, 1.0), Vector3::from(witness.ray), f64::from(witness.height));
        let face =
            self.walk::<0>(mesh, &place, near).unwrap_or_else(|| self.holding::<0>(&place).next().unwrap_or(near));
        let is_on_map = (u - witness.place[0]).abs() + (v - witness.place[1]).abs() < 1e-6;
        let error = if is_on_map { height - self.all[face as usize].plane.dot(&place) } else { 0.0 };

        let mut reading = Reading { faces: [face; 2], error, in_space: false };
        let mut meet = |face: u32| {
            let View { forms, volume } = &self.all[face as usize].views[1];
            let error = self.radius + height - volume / forms[0].dot(&ray);
            if error.abs() > reading.error.abs() {
                (reading.faces[1], reading.error, reading.in_space) = (face, error, true);
            } else if !reading.in_space {
                reading.faces[1] = face;
            }
        };
        let is_folded = self.turned_over.iter().any(|&face| self.all[face as usize].views[1].holds(&ray));
        match self.walk::<1>(mesh, &ray, face).filter(|_| !is_folded) {
            Some(NONE) => {}
            Some(face) => meet(face),
            None => self.holding::<1>(&ray).for_each(meet),
        }
        reading
    }

    /// The face that a ray meets, or `NONE` if it passes beside the tile. `None` if the walk goes round in circles.
    #[inline(always)]
    fn walk<const VIEW: usize>(&self, mesh: &Topology, ray: &Vector3<f64>, mut face: u32) -> Option<u32> {
        for step in 0..LONGEST_WALK {
            let (sides, sum) = self.all[face as usize].views[VIEW].sides(ray);
            let least = INSIDE * sum;
            if (sides[0] > least) & (sides[1] > least) & (sides[2] > least) {
                return Some(face);
            }
            // Taking the edges in a changing order gets out of most circles.
            let turn = (step * step / 3) % 3;
            let edges = [turn, (turn + 1) % 3, (turn + 2) % 3].into_iter().filter(|&k| sides[k] <= least);
            match edges.map(|k| mesh.twin(3 * face + k as u32)).find(|&twin| twin != NONE) {
                Some(twin) => face = twin / 3,
                None => return (VIEW == 1 && sum > 0.0).then_some(NONE),
            }
        }
        None
    }

    #[cold]
    fn holding<const VIEW: usize>(&self, ray: &Vector3<f64>) -> impl Iterator<Item = u32> {
        (0..self.all.len() as u32).filter(move |&face| self.all[face as usize].views[VIEW].holds(ray))
    }
}
