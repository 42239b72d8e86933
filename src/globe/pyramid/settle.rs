//! The guarantee: measuring a tile as a reader will decode it, and mending it where it misses a sample.

use super::between::Between;
use super::facet::{Facets, Reading};
use super::quantized::{Mesh, STEPS};
use super::witness::{Promise, Witness};
use crate::lattice::{Point, distance_squared, in_circle, orient};
use crate::tin::topology::{NONE, next};

/// An error of up to this many bounds is mended in place. A larger one needs new edges round it as well.
const SLIGHT: f64 = 1.3;
/// The attempts for one sample that level the ground round it. The others change only the mesh nearest to it.
const LEVELLING: std::ops::Range<u8> = 3..5;
/// Attempts for one sample before it is left as it is.
const MOST_ATTEMPTS: u8 = 24;

/// Mends a mesh toward each promise's bound. Returns the largest error that is left for each.
pub(super) fn settle(
    mesh: &mut Mesh,
    mut witnesses: Vec<Witness>,
    mut between: Between,
    bounds: [f64; 4],
    radius: f64,
) -> [f64; 4] {
    let (mut facets, mut readings, mut attempts) = (Facets::new(mesh, radius), Vec::<Reading>::new(), Vec::new());
    // The faces that have not been tried between the nodes since they last changed.
    let mut untried = Vec::from_iter(0..mesh.topology.face_count());
    let (mut mender, mut misses) = (Mender { changed: vec![false; untried.len()], mesh }, Vec::new());
    loop {
        let (mesh, mut worst) = (&*mender.mesh, [0f64; 4]);
        readings.reserve(witnesses.len() - readings.len());
        attempts.resize(witnesses.len(), 0);
        for (index, witness) in witnesses.iter().enumerate() {
            match readings.get(index).map(|reading| reading.faces) {
                None => readings.push(facets.read(&mesh.topology, witness, readings.last().map_or(0, |r| r.faces[0]))),
                Some([map, space]) if mender.changed[map as usize] | mender.changed[space as usize] => {
                    readings[index] = facets.read(&mesh.topology, witness, map);
                }
                Some(_) => {}
            }
            let (size, promise) = (readings[index].error.abs(), witness.promise as usize);
            if size > worst[promise] {
                worst[promise] = size;
            }
            if size > bounds[promise] && attempts[index] < most_attempts(witness) {
                misses.push((size / bounds[promise], index));
            }
        }
        mender.changed.fill(false);
        if misses.is_empty() {
            untried.sort_unstable();
            untried.dedup();
            untried.drain(..).for_each(|face| between.call(mesh, face, &mut witnesses));
            if witnesses.len() == readings.len() {
                return worst;
            }
            continue;
        }
        // The worst miss of a face comes first, and its mend may well mend the others.
        misses.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        for (excess, index) in misses.drain(..) {
            if !readings[index].faces.iter().any(|&face| mender.changed[face as usize]) {
                mender.mend(&witnesses[index], readings[index], excess, attempts[index]);
                attempts[index] += 1;
            }
        }
        let changed = (0..).zip(&mender.changed).filter(|(_, is)| **is).map(|(face, _)| face);
        untried.extend(changed.clone());
        facets.update(mender.mesh, changed);
    }
}

fn is_coarse(witness: &Witness) -> bool {
    matches!(witness.promise, Promise::Coarse | Promise::Averaged)
}

fn is_beside_a_side(witness: &Witness) -> bool {
    witness.place.iter().any(|steps| !(1.0..=f64::from(STEPS - 1)).contains(steps))
}

/// Where levelling fails in a coarse tile, its samples are closer together than its steps, and nothing will hold them.
fn most_attempts(witness: &Witness) -> u8 {
    if is_coarse(witness) && !is_beside_a_side(witness) { LEVELLING.end + 1 } else { MOST_ATTEMPTS }
}

struct Mender<'a> {
    mesh: &'a mut Mesh,
    /// For each face, whether its samples need measuring again.
    changed: Vec<bool>,
}

impl Mender<'_> {
    /// Changes the mesh for a sample that it misses by `excess` bounds.
    fn mend(&mut self, witness: &Witness, reading: Reading, excess: f64, attempt: u8) {
        let (height, Reading { faces: [face, met], error, in_space }) = (f64::from(witness.height), reading);
        let inner = |place: [f64; 2]| place.map(|steps| (steps as i32).clamp(1, STEPS - 1));
        // The least change that mends a miss is the least likely to cause another.
        let short = if excess < SLIGHT || is_coarse(witness) { 0.75 * error / excess } else { 0.0 };
        if LEVELLING.contains(&attempt) {
            // However steep the ground is, a level square of the lattice holds the sample that lies in it.
            let [u, v] = witness.place;
            for point in [[u, v], [u + 1.0, v], [u, v + 1.0], [u + 1.0, v + 1.0]].map(inner) {
                match self.locate(face, point) {
                    Ok(vertex) => self.move_to(vertex, height - short),
                    Err(host) => self.insert(host, point, height - short, true),
                }
            }
            return;
        }
        let point = inner(witness.place.map(|steps| steps + 0.5));
        match self.locate(face, point) {
            Err(host) => self.insert(host, point, height - short, excess >= SLIGHT),
            Ok(vertex) if in_space && (attempt % 2 == 1 || !self.mesh.topology.face(met).corners.contains(&vertex)) => {
                self.halve(met);
            }
            Ok(vertex) => {
                // The vertex is up to half a step from its sample, and makes up for the slope in between. Beside the
                // tile's side it is further, and has less say.
                let rise =
                    if is_beside_a_side(witness) { error * (1.0 + f64::from(attempt) / 4.0) } else { error - short };
                self.move_to(vertex, self.mesh.height(vertex as usize) + rise);
            }
        }
    }

    /// Splits a face's longest inner edge without changing its heights, which brings its chords nearer to the map.
    fn halve(&mut self, face: u32) {
        let mesh = &self.mesh.topology;
        let inner = (3 * face..3 * face + 3).filter(|&edge| mesh.twin(edge) != NONE);
        let ends = inner.map(|edge| [mesh.from(edge), mesh.to(edge)].map(|vertex| vertex as usize));
        let Some([a, b]) = ends.max_by_key(|&[a, b]| distance_squared(mesh.points[a], mesh.points[b])) else { return };
        let point = [0, 1].map(|axis| ((mesh.points[a][axis] + mesh.points[b][axis]) / 2).clamp(1, STEPS - 1));
        if let Err(host) = self.locate(face, point) {
            self.insert(host, point, (self.mesh.height(a) + self.mesh.height(b)) / 2.0, false);
        }
    }

    fn move_to(&mut self, vertex: u32, height: f64) {
        self.mesh.set_height(vertex as usize, height);
        self.changed.resize(self.mesh.topology.face_count() as usize, true);
        let mut fan = Vec::new();
        self.mesh.topology.fan(vertex, &mut fan);
        fan.into_iter().for_each(|edge| self.changed[edge as usize / 3] = true);
    }

    /// The vertex at a point inside the tile, or else the face that holds it.
    fn locate(&self, near: u32, point: Point) -> Result<u32, u32> {
        let mesh = &self.mesh.topology;
        let crossed = |face: u32| (3 * face..3 * face + 3).find(|&edge| self.leftness(edge, point) < 0);
        // A walk could go round in circles.
        let walk = std::iter::successors(Some(near), |&face| Some(mesh.twin(crossed(face)?) / 3)).take(64);
        let face = walk.chain(0..mesh.face_count()).find(|&face| crossed(face).is_none());
        let face = face.expect("the faces cover the tile");
        mesh.face(face).corners.into_iter().find(|&vertex| mesh.point(vertex) == point).ok_or(face)
    }

    fn leftness(&self, edge: u32, point: Point) -> i64 {
        let mesh = &self.mesh.topology;
        orient(mesh.point(mesh.from(edge)), mesh.point(mesh.to(edge)), point)
    }

    /// Adds a vertex to a face. Edges round it flip by Delaunay's rule if `reshape`, or to avoid a needle.
    fn insert(&mut self, face: u32, point: Point, height: f64, reshape: bool) {
        let under = (3 * face..3 * face + 3).find(|&edge| self.leftness(edge, point) == 0);
        let vertex = self.mesh.push(point);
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
                mesh.flip(edge);
            }
        }
        // Every face that was split or flipped now has the vertex as a corner.
        self.move_to(vertex, height);
    }
}
