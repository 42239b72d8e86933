//! Mesh files, read back into grid space.

mod gltf;
mod obj;
mod ply;
mod stl;

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::frame::{Cylinder, Placement};
use super::mesh::{Vertex, area, bounds, drop_unused};
use super::record::Record;
use super::{Format, Frame};
use crate::dem::{Georef, Grid, MAX_SIDE};
use crate::error::ensure;
use crate::{Error, Result, Tin};

const CUT_SHORT: &str = "the file is cut short";
/// Samples by which double precision, or six decimals in a text file, can move a vertex off a grid line.
const LEAST_SNAP: f64 = 1e-6;

/// Reads a mesh file into the space of the grid that it was made from: see [`MeshFile::into_tin`].
pub fn read<'a>(path: impl AsRef<Path>, grid: impl Into<Option<&'a Grid>>, frame: Option<Frame>) -> Result<Tin> {
    MeshFile::open(path)?.into_tin(grid.into(), frame)
}

/// What a format's parser finds.
#[derive(Debug, Default)]
struct Contents {
    positions: Vec<[f64; 3]>,
    triangles: Vec<[u32; 3]>,
    record: Option<Record>,
    /// How far single precision may have moved a position along each axis; zero for doubles.
    rounding: [f64; 3],
}

impl Contents {
    /// Notes that the positions, as they are now, were stored in single precision.
    fn in_single_precision(self) -> Self {
        let [low, high] = bounds(self.positions.iter().copied());
        Self { rounding: [0, 1, 2].map(|k| high[k].max(-low[k]) * f64::from(f32::EPSILON)), ..self }
    }
}

/// A mesh file as it is stored: any that [`write`](super::write()) wrote, or PLY, OBJ or binary STL from elsewhere.
#[derive(Debug)]
pub struct MeshFile {
    path: PathBuf,
    contents: Contents,
}

impl MeshFile {
    /// Reads a file in the format that its extension names. Memory is in proportion to the file's size.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let parse = match Format::of(path)? {
            Format::Ply => ply::parse,
            Format::Obj => obj::parse,
            Format::Glb => gltf::parse,
            Format::Stl => stl::parse,
        };
        let check = |contents: Contents| {
            let count = contents.positions.len();
            ensure!(!contents.triangles.is_empty(), "the file holds no triangles");
            let known = contents.triangles.as_flattened().par_iter().all(|&index| (index as usize) < count);
            ensure!(known, "a face names a vertex that is not among the file's {count}");
            let finite = contents.positions.as_flattened().par_iter().all(|value| value.abs() < 1e30);
            ensure!(finite, "a vertex has a coordinate that is not a number, or is absurdly large");
            Ok(Self { path: path.into(), contents })
        };
        let bytes = std::fs::read(path).map_err(|cause| Error::io(path, cause))?;
        parse(&bytes).and_then(check).map_err(|error| error.in_file(path))
    }

    /// The vertices in the file's frame, z up. For STL, the distinct corners.
    pub fn positions(&self) -> &[[f64; 3]] {
        &self.contents.positions
    }

    /// The triangles, those that close a globe or a solid included.
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.contents.triangles
    }

    /// The frame, if the file records it.
    pub fn frame(&self) -> Option<Frame> {
        Some(self.contents.record.as_ref()?.frame)
    }

    /// What heights were multiplied by.
    pub fn exaggeration(&self) -> f64 {
        self.contents.record.as_ref().map_or(1.0, |record| record.exaggeration)
    }

    /// The guaranteed error of the TIN that was written, if the file records it.
    pub fn guaranteed_error(&self) -> Option<f64> {
        self.contents.record.as_ref()?.bound
    }

    /// The sag left in the body frame, if the file records it.
    pub fn sag(&self) -> Option<f64> {
        self.contents.record.as_ref()?.sag
    }

    /// The grid that the mesh was made from. STL has no room to record it.
    pub fn grid(&self) -> Option<&Grid> {
        self.contents.record.as_ref()?.grid.as_ref()
    }

    /// Undoes the frame and the exaggeration, and leaves out whatever was added to close a globe or a solid.
    ///
    /// `grid` and `frame` are needed only where the file does not record them. Triangles come back flat in grid space,
    /// so the body frame's [sag](Self::sag) is not part of the result.
    pub fn into_tin(self, grid: Option<&Grid>, frame: Option<Frame>) -> Result<Tin> {
        let path = self.path.clone();
        self.restore(grid, frame).map_err(|error| error.in_file(path))
    }

    fn settle(&self, grid: Option<&Grid>, frame: Option<Frame>) -> Result<(Grid, Frame)> {
        if let (Some(recorded), Some(given)) = (self.frame(), frame) {
            ensure!(recorded == given, "the file is in the {recorded} frame, not the {given} frame");
        }
        let Some(frame) = self.frame().or(frame) else {
            return Err(Error::invalid(
                "the file does not record its frame; say whether it is grid, map, local or body",
            ));
        };
        if let (Some(recorded), Some(given)) = (self.grid(), grid) {
            recorded.ensure_same(given)?;
        }
        if let Some(grid) = grid.or(self.grid()) {
            return Ok((grid.clone(), frame));
        }
        ensure!(frame == Frame::Grid, "the file does not record its grid; name the DEM that it was made from");
        let [columns, rows, _] = bounds(self.positions().iter().copied())[1].map(|last| (last.ceil() + 1.0) as usize);
        ensure!([columns, rows].iter().all(|side| (2..=MAX_SIDE).contains(side)), "x and y are not columns and rows");
        Ok((Grid { columns, rows, georef: Georef::default() }, frame))
    }

    fn restore(self, grid: Option<&Grid>, frame: Option<Frame>) -> Result<Tin> {
        let (grid, frame) = self.settle(grid, frame)?;
        let placement = Placement::new(&grid, frame, self.exaggeration())?;
        let Contents { positions: mut vertices, mut triangles, record, rounding } = self.contents;
        let rounding =
            rounding[..if frame == Frame::Body { 3 } else { 2 }].iter().fold(0.0, |most, &axis| axis.max(most));
        let last = [grid.columns, grid.rows].map(|samples| samples as f64 - 1.0);
        vertices.par_iter_mut().for_each(|vertex| {
            *vertex = placement.unplace(*vertex);
            // The strip that closes a seam ends half a sample before the first column, which is also a turn further on.
            if let Some(cylinder) = placement.cylinder.filter(|_| vertex[0] < -0.25) {
                vertex[0] += cylinder.period;
            }
            // Rounding must not pull the outline off the samples that it runs through.
            let cell = if rounding > 0.0 { placement.cell_size(*vertex) } else { [1.0; 2] };
            if !placement.cylinder.is_some_and(|cylinder| cylinder.is_pole(*vertex)) {
                for k in 0..2 {
                    let line = vertex[k].round_ties_even();
                    if (vertex[k] - line).abs() <= LEAST_SNAP.max(rounding / cell[k]) {
                        vertex[k] = line + 0.0;
                    }
                }
            }
        });
        if let Some(cylinder) = placement.cylinder {
            unroll(cylinder, last, &mut vertices, &mut triangles);
        }

        let area_of = |triangle: &[u32; 3]| area(triangle.map(|index| vertices[index as usize]));
        let clockwise =
            if record.is_some() { placement.mirrored } else { triangles.iter().map(area_of).sum::<f64>() < 0.0 };
        // Walls have no area and a floor faces down. A sliver that rounding turned over lies under its neighbours.
        let mut covered = 0.0;
        triangles.retain_mut(|triangle| {
            if clockwise {
                triangle.swap(1, 2);
            }
            let area = area_of(triangle);
            covered += area.max(0.0) / 2.0;
            area > 0.0
        });
        drop_unused(&mut vertices, &mut triangles);
        let on_grid = |vertex: &Vertex| (0..2).all(|k| (0.0..=last[k]).contains(&vertex[k]));
        let (columns, rows) = (grid.columns, grid.rows);
        ensure!(
            !triangles.is_empty() && vertices.par_iter().all(on_grid),
            "taken in the {frame} frame, the mesh does not lie on the {columns} × {rows} grid"
        );
        ensure!(covered <= 1.01 * last[0] * last[1], "its triangles overlap, so it is not one height for each place");
        let mut tin = Tin::from_mesh(grid, &vertices, triangles)?;
        // Rounding to single precision voids the guarantee, if only just.
        tin.bound = record.and_then(|record| record.bound).filter(|_| rounding == 0.0);
        Ok(tin)
    }
}

/// Opens a globe at its seam and poles. What bridged them is kept only where the grid has samples there.
fn unroll(cylinder: Cylinder, last: [f64; 2], vertices: &mut Vec<Vertex>, triangles: &mut Vec<[u32; 3]>) {
    let mut unrolled = Vec::new();
    triangles.retain(|triangle| {
        let mut corners = triangle.map(|index| vertices[index as usize]);
        let columns = cylinder.unwrap(corners);
        let pole = corners.iter().position(|&corner| cylinder.is_pole(corner));
        if pole.is_none() && columns == corners.map(|corner| corner[0]) {
            return true;
        }
        corners.iter_mut().zip(columns).for_each(|(corner, column)| corner[0] = column);
        if corners.iter().all(|corner| corner[0] <= last[0] && (0.0..=last[1]).contains(&corner[1])) {
            corners.rotate_left(pole.unwrap_or(0));
            let [apex, a, b] = corners;
            let over = |corner: Vertex| [corner[0], apex[1], apex[2]];
            // A pole is a whole row of the grid, so its triangle opens into a quadrilateral.
            unrolled.extend(if pole.is_some() { vec![over(a), a, b, over(a), b, over(b)] } else { corners.to_vec() });
        }
        false
    });
    let first = vertices.len() as u32;
    triangles.extend((0..unrolled.len() as u32 / 3).map(|k| [0, 1, 2].map(|corner| first + 3 * k + corner)));
    vertices.extend(unrolled);
}
