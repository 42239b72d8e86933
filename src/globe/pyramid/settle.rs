//! The guarantee: measuring a tile as a reader will decode it, and mending it where it misses a sample.
//!
//! A sample is measured twice. Cesium's `sampleTerrain` interpolates heights in longitude and latitude; what it draws
//! are flat triangles in space, which a ray from the body's centre meets lower down. Both must be within the bound.

use nalgebra::Vector3;

use super::quantized::{Mesh, STEPS, direction};
use super::witness::{Promise, Witness};
use crate::buckets::Buckets;
use crate::lattice::{Point, distance_squared, in_circle, orient};
use crate::tin::topology::{NONE, next};

/// Times that the mesh is changed for one sample before it is left as it is.
const ATTEMPTS: u8 = 24;
/// An error of up to this many bounds is mended in place. A larger one needs new edges round it as well.
const SLIGHT: f64 = 1.3;
/// Barycentric weights down to this count as inside, so that rounding loses no sample between two triangles.
const INSIDE: f64 = -1e-9;

pub(super) struct Settler<'a> {
    mesh: &'a mut Mesh,
    radius: f64,
    /// The latitude of the tile's south side, and the angle of a step.
    south: f64,
    radians: f64,
    /// For each promise.
    bounds: [f64; 4],
    /// Buckets on a side of the tile.
    side: usize,
    witnesses: &'a [Witness],
    buckets: Buckets<u32>,
    attempts: Vec<u8>,
    /// Each vertex's unit vector from the body's centre.
    rays: Vec<Vector3<f64>>,
}

/// A sample that a face misses: by how many bounds, by how many metres it is above, and whether only in space.
#[derive(Clone, Copy)]
struct Miss {
    witness: u32,
    excess: f64,
    error: f64,
    in_space: bool,
}

impl<'a> Settler<'a> {
    pub fn new(mesh: &'a mut Mesh, witnesses: &'a [Witness], bounds: [f64; 4], radius: f64) -> Self {
        let side = witnesses.len().isqrt().clamp(1, 256);
        let key = |witness: &Witness| bucket(witness.place[1], side) * side + bucket(witness.place[0], side);
        let buckets = Buckets::new(side * side, witnesses.iter().map(key).zip(0..));
        let [south, radians] = [mesh.tile.bounds()[1], mesh.tile.width() / f64::from(STEPS)].map(f64::to_radians);
        Self {
            mesh,
            radius,
            south,
            radians,
            bounds,
            side,
            witnesses,
            buckets,
            attempts: vec![0; witnesses.len()],
            rays: Vec::new(),
        }
    }

    /// Returns the largest error that is left for each promise.
    pub fn settle(mut self) -> [f64; 4] {
        let (mut errors, mut faces) = (Vec::new(), Vec::from_iter(0..self.mesh.topology.face_count()));
        while !faces.is_empty() && !self.witnesses.is_empty() {
            let mut changed = Vec::new();
            for face in faces {
                let unplaced = self.mesh.topology.points[self.rays.len()..].iter();
                self.rays.extend(unplaced.map(|&point| Vector3::from(direction(self.mesh.degrees(point)))));
                errors.resize(self.mesh.topology.face_count() as usize, [0.0; 4]);
                if let Some(miss) = self.measure(face, &mut errors[face as usize]) {
                    self.mend(face, miss, &mut changed);
                    changed.push(face);
                }
            }
            changed.sort_unstable();
            changed.dedup();
            faces = changed;
        }
        errors.into_iter().fold([0.0; 4], |worst, face: [f64; 4]| [0, 1, 2, 3].map(|k| worst[k].max(face[k])))
    }

    /// Finds a face's largest error for each promise. Returns its worst miss that may still be mended.
    fn measure(&self, face: u32, errors: &mut [f64; 4]) -> Option<Miss> {
        let corners = self.mesh.topology.face(face).corners.map(|vertex| vertex as usize);
        let points = corners.map(|vertex| self.mesh.topology.points[vertex].map(f64::from));
        let heights = corners.map(|vertex| self.mesh.height(vertex));
        let [a, b, c] = points;
        let scale = 1.0 / ((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]));
        let [to_b, to_c] = [[c[1] - a[1], a[0] - c[0]], [a[1] - b[1], b[0] - a[0]]].map(|w| w.map(|w| w * scale));

        // Möller and Trumbore's intersection, for rays that all start at the centre.
        let [origin, second, third] = [0, 1, 2].map(|k| self.rays[corners[k]] * (self.radius + heights[k]));
        let (u, v) = (second - origin, third - origin);
        let (normal, across_b, across_c) = (u.cross(&v), v.cross(&origin), origin.cross(&u));
        let volume = normal.dot(&origin);

        let mut worst: Option<Miss> = None;
        *errors = [0.0; 4];
        self.near(points, |index| {
            let Witness { place, ray, height, promise } = self.witnesses[index as usize];
            let (x, y, ray) = (place[0] - a[0], place[1] - a[1], Vector3::from(ray));
            let is_inside = |b: f64, c: f64| (b >= INSIDE) & (c >= INSIDE) & (1.0 - b - c >= INSIDE);
            let (b, c) = (x * to_b[0] + y * to_b[1], x * to_c[0] + y * to_c[1]);
            let flat = f64::from(height) - (heights[0] + b * (heights[1] - heights[0]) + c * (heights[2] - heights[0]));
            let flat = if is_inside(b, c) { flat } else { 0.0 };
            let per = 1.0 / normal.dot(&ray);
            let round = self.radius + f64::from(height) - volume * per;
            let round = if is_inside(across_b.dot(&ray) * per, across_c.dot(&ray) * per) { round } else { 0.0 };
            let (size, bound) = (flat.abs().max(round.abs()), self.bounds[promise as usize]);
            errors[promise as usize] = errors[promise as usize].max(size);
            if size > bound && self.attempts[index as usize] < ATTEMPTS && worst.is_none_or(|w| size > w.excess * bound)
            {
                let in_space = flat.abs() <= bound;
                worst = Some(Miss {
                    witness: index,
                    excess: size / bound,
                    error: if in_space { round } else { flat },
                    in_space,
                });
            }
        });
        worst
    }

    /// Visits the witnesses that may lie under a triangle, on the map or in space.
    #[inline(always)]
    fn near(&self, mut points: [[f64; 2]; 3], mut visit: impl FnMut(u32)) {
        for (first, second) in [(0, 1), (1, 2), (0, 1)] {
            let (p, q) = (points[first], points[second]);
            (points[first], points[second]) = if p[1] <= q[1] { (p, q) } else { (q, p) };
        }
        let [a, b, c] = points;
        let (west, east) = (a[0].min(b[0]).min(c[0]), a[0].max(b[0]).max(c[0]));
        // A chord drifts sideways from the straight line on the map, by less than this.
        let radians = self.radians;
        let latitude = |v: f64| (self.south + v * radians).abs();
        let from_pole = std::f64::consts::FRAC_PI_2 - latitude(a[1]).max(latitude(c[1]));
        let turn = ((c[1] - a[1]) * radians / from_pole.max(1e-300)).min(1.0);
        let drift = [(east - west) * turn + 1e-3, (east - west).powi(2) * radians / 8.0 + 1e-3];

        let slope = |p: [f64; 2], q: [f64; 2]| (q[0] - p[0]) / (q[1] - p[1]).max(1e-9);
        let (long, lower, upper) = (slope(a, c), slope(a, b), slope(b, c));
        let height = f64::from(STEPS) / self.side as f64;
        for row in bucket(a[1] - drift[1], self.side)..=bucket(c[1] + drift[1], self.side) {
            let from = (row as f64 * height - drift[1]).max(a[1]).min(c[1]);
            let to = ((row + 1) as f64 * height + drift[1]).max(a[1]).min(c[1]);
            let bent = |v: f64| b[0] + (v - b[1]) * if v < b[1] { lower } else { upper };
            let ends = [a[0] + (from - a[1]) * long, a[0] + (to - a[1]) * long, bent(from), bent(to)];
            let middle = bent(b[1].max(from).min(to));
            let (least, most) = ends.into_iter().fold((middle, middle), |(least, most), u| (least.min(u), most.max(u)));
            let (first, last) = (bucket(least - drift[0], self.side), bucket(most + drift[0], self.side));
            for &index in self.buckets.span(row * self.side + first..row * self.side + last + 1) {
                visit(index);
            }
        }
    }

    /// Changes the mesh for a miss, and lists the faces that then need measuring.
    fn mend(&mut self, face: u32, miss: Miss, changed: &mut Vec<u32>) {
        let witness = self.witnesses[miss.witness as usize];
        let attempt = self.attempts[miss.witness as usize];
        self.attempts[miss.witness as usize] += 1;
        let point = witness.place.map(|steps| (steps.round() as i32).clamp(1, STEPS - 1));
        let Some(host) = self.locate(face, point) else { return };
        let [corners, missing] = [host, face].map(|face| self.mesh.topology.face(face).corners);
        let vertex = match corners.into_iter().find(|&vertex| self.mesh.topology.point(vertex) == point) {
            None => {
                // The least change that mends a slight miss is the least likely to cause another.
                let is_slight = miss.excess < SLIGHT || witness.promise == Promise::Coarse;
                let short = if is_slight { 0.75 * miss.error / miss.excess } else { 0.0 };
                Some(self.insert(host, point, f64::from(witness.height) - short, miss.excess >= SLIGHT, changed))
            }
            Some(vertex) if miss.in_space && (attempt % 2 == 1 || !missing.contains(&vertex)) => {
                self.halve(face, changed)
            }
            Some(vertex) => {
                // The vertex is up to half a step from its sample, and makes up for the slope in between.
                // Beside the tile's side it is further, and has less say.
                let is_beside = witness.place.iter().any(|steps| !(0.5..f64::from(STEPS) - 0.5).contains(steps));
                let rise = miss.error * if is_beside { 1.0 + f64::from(attempt) / 4.0 } else { 1.0 };
                self.mesh.set_height(vertex as usize, self.mesh.height(vertex as usize) + rise);
                Some(vertex)
            }
        };
        let mut fan = Vec::new();
        vertex.inspect(|&vertex| self.mesh.topology.fan(vertex, &mut fan));
        changed.extend(fan.into_iter().map(|edge| edge / 3));
    }

    /// The face that holds a point, which is nearly always the one given or next to it.
    fn locate(&self, near: u32, point: Point) -> Option<u32> {
        let mesh = &self.mesh.topology;
        let beside = (3 * near..3 * near + 3).map(|edge| mesh.twin(edge)).filter(|&twin| twin != NONE);
        let mut faces = [near].into_iter().chain(beside.map(|twin| twin / 3)).chain(0..mesh.face_count());
        faces.find(|face| (3 * face..3 * face + 3).all(|edge| self.leftness(edge, point) >= 0))
    }

    fn leftness(&self, edge: u32, point: Point) -> i64 {
        let mesh = &self.mesh.topology;
        orient(mesh.point(mesh.from(edge)), mesh.point(mesh.to(edge)), point)
    }

    /// Splits a face's longest inner edge without changing its heights, which brings its chords nearer to the map.
    fn halve(&mut self, face: u32, changed: &mut Vec<u32>) -> Option<u32> {
        let mesh = &self.mesh.topology;
        let ends = |edge: u32| [mesh.from(edge), mesh.to(edge)].map(|vertex| vertex as usize);
        let length = |&edge: &u32| distance_squared(mesh.points[ends(edge)[0]], mesh.points[ends(edge)[1]]);
        let [a, b] = ends((3 * face..3 * face + 3).filter(|&edge| mesh.twin(edge) != NONE).max_by_key(length)?);
        let point = [0, 1].map(|axis| ((mesh.points[a][axis] + mesh.points[b][axis]) / 2).clamp(1, STEPS - 1));
        let host = self.locate(face, point)?;
        let is_new = mesh.face(host).corners.iter().all(|&vertex| mesh.point(vertex) != point);
        let height = (self.mesh.height(a) + self.mesh.height(b)) / 2.0;
        is_new.then(|| self.insert(host, point, height, false, changed))
    }

    /// Adds a vertex to a face. Edges round it flip by Delaunay's rule if `reshape`, or to avoid a needle.
    fn insert(&mut self, face: u32, point: Point, height: f64, reshape: bool, changed: &mut Vec<u32>) -> u32 {
        let under = (3 * face..3 * face + 3).find(|&edge| self.leftness(edge, point) == 0);
        let vertex = self.mesh.push(point, height);
        let mesh = &mut self.mesh.topology;
        let mut suspects = match under {
            Some(edge) => mesh.split_edge(edge, vertex).to_vec(),
            None => mesh.split_face(3 * face, vertex).to_vec(),
        };
        while let Some(edge) = suspects.pop() {
            while edge != NONE
                && let Some([a, b, _, beyond]) = mesh.quad(edge).map(|quad| quad.map(|vertex| mesh.point(vertex)))
                && (reshape || orient(a, b, point).pow(2) < 16 * distance_squared(a, b))
                && in_circle(a, b, point, beyond)
            {
                suspects.push(next(mesh.twin(edge)));
                changed.push(mesh.twin(edge) / 3);
                mesh.flip(edge);
            }
        }
        vertex
    }
}

#[inline(always)]
fn bucket(steps: f64, side: usize) -> usize {
    ((steps * (side as u32 as f64 * (1.0 / f64::from(STEPS)))) as u32 as usize).min(side - 1)
}
