//! Binary STL: separate triangles in single precision, with no origin to measure from.

use std::io::{self, Write};

use nalgebra::Vector3;
use rayon::prelude::*;

use super::frame::Placement;
use super::mesh::Mesh;
use super::record::Record;
use super::stream::{CHUNK, write_chunks};
use crate::Result;
use crate::error::ensure;

/// Refuses a frame whose coordinates are so large that single precision would scramble neighbouring samples.
pub(super) fn check(placement: &Placement) -> Result<()> {
    let centre = placement.centre();
    let step = placement.place(centre).amax() * f64::from(f32::EPSILON);
    let cell = placement.cell_size(centre);
    ensure!(
        step <= cell[0].max(cell[1]) / 4.0,
        "STL's single precision cannot hold this grid so far from the origin; use the local frame, or another format"
    );
    Ok(())
}

pub(super) struct Facets<'a> {
    mesh: &'a Mesh<'a>,
    positions: Vec<[f32; 3]>,
    count: usize,
}

impl<'a> Facets<'a> {
    pub fn new(mesh: &'a Mesh<'a>) -> Self {
        let mut facets = Self { mesh, positions: mesh.positions().map(|p| p.cast::<f32>().into()).collect(), count: 0 };
        facets.count = (0..mesh.triangles.len()).into_par_iter().filter_map(|index| facets.corners(index)).count();
        facets
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// Readers join corners by position. Where rounding has merged two, leaving their facets out keeps a solid closed.
    fn corners(&self, index: usize) -> Option<[[f32; 3]; 3]> {
        let [a, b, c] = self.mesh.face(index).map(|corner| self.positions[corner as usize]);
        (a != b && b != c && c != a).then_some([a, b, c])
    }

    pub fn write(&self, record: &Record, out: &mut (impl Write + Send)) -> io::Result<()> {
        write!(out, "{:<80.80}", record.first_line())?;
        out.write_all(&(self.count as u32).to_le_bytes())?;
        write_chunks(out, self.mesh.triangles.len(), CHUNK, |range, bytes| {
            for corners in range.filter_map(|index| self.corners(index)) {
                let [a, b, c] = corners.map(|corner| Vector3::from(corner).cast::<f64>());
                let normal = (b - a).cross(&(c - a)).try_normalize(0.0).unwrap_or_default().cast::<f32>();
                let vectors = [normal.into(), corners[0], corners[1], corners[2]];
                bytes.extend_from_slice(vectors.map(|v| v.map(f32::to_le_bytes)).as_flattened().as_flattened());
                bytes.extend_from_slice(&[0, 0]);
            }
        })
    }
}
