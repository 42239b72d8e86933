//! Meshes and contours as files for other programs, and meshes read back from them.
//!
//! ```
//! use lunatin::export::{self, Frame, Options};
//! use lunatin::{Dem, Tin};
//!
//! let dem = Dem::from_fn(4, 3, |column, row| (column * row) as f32)?;
//! let tin = Tin::from_grid(&dem)?;
//! # let folder = tempfile::tempdir().unwrap();
//! # let path = folder.path().join("slope.glb");
//! let written = export::write(&tin, &path, &Options { exaggeration: 5.0, ..Options::default() })?;
//! assert_eq!((written.frame, written.triangles), (Frame::Local, 12));
//!
//! let again = export::read(&path, dem.grid(), None)?;
//! assert_eq!(again.triangles().len(), 12);
//! # Ok::<(), lunatin::Error>(())
//! ```
//!
//! [`place`] gives a renderer the same vertices and triangles with no file between.

pub(crate) mod cache;
pub(crate) mod frame;
mod geojson;
mod gltf;
pub(crate) mod mesh;
mod obj;
mod ply;
mod read;
mod record;
pub(crate) mod relief;
pub(crate) mod sag;
mod seam;
mod solid;
mod stl;
mod stream;
mod texture;

use std::path::Path;

use rayon::prelude::*;

pub use frame::Frame;
pub use geojson::write_geojson;
pub use read::{MeshFile, read};
pub use texture::Texture;

use crate::dem::Grid;
use crate::error::ensure;
use crate::output::write_whole;
use crate::{Error, Result, Tin};
use frame::Placement;
use mesh::Mesh;
use record::Record;

/// A mesh file's format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Binary PLY, in doubles.
    Ply,
    /// Wavefront OBJ, with every digit of a double.
    Obj,
    /// Binary glTF 2.0, with normals, ordered for the vertex cache.
    Glb,
    /// Binary STL.
    Stl,
}

impl Format {
    /// The format that a file's extension names, in either letter case.
    pub fn of(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("ply") => Ok(Self::Ply),
            Some("obj") => Ok(Self::Obj),
            Some("glb") => Ok(Self::Glb),
            Some("stl") => Ok(Self::Stl),
            _ => Err(Error::invalid("a mesh file's name must end in .ply, .obj, .glb or .stl").in_file(path)),
        }
    }
}

/// How to write a mesh.
#[derive(Clone, Debug)]
pub struct Options {
    /// Where to place it; `None` for [`Frame::default_for`] its grid.
    pub frame: Option<Frame>,
    /// What to multiply heights by.
    pub exaggeration: f64,
    /// Whether to add walls and a floor, so that the mesh encloses a volume. Not for glTF.
    pub solid: bool,
    /// How far the floor lies below the lowest vertex, in the file's units; `None` for 2% of the mesh's width.
    pub thickness: Option<f64>,
    /// What to colour it with. For glTF only.
    pub texture: Option<Texture>,
}

impl Default for Options {
    fn default() -> Self {
        Self { frame: None, exaggeration: 1.0, solid: false, thickness: None, texture: None }
    }
}

impl Options {
    /// Refuses what cannot be written for any mesh of this grid, so that a caller can fail before building one.
    pub fn check(&self, format: Format, grid: &Grid) -> Result<()> {
        ensure!(!self.solid || format != Format::Glb, "a solid is for printing: write it as .stl, .ply or .obj");
        ensure!(self.texture.is_none() || format == Format::Glb, "only a .glb file can carry a texture");
        let placement = self.placement(grid)?;
        if format == Format::Stl { stl::check(&placement) } else { Ok(()) }
    }

    fn placement<'a>(&self, grid: &'a Grid) -> Result<Placement<'a>> {
        let thickness = self.thickness.unwrap_or(1.0);
        ensure!(thickness > 0.0 && thickness <= 1e12, "the thickness must be above 0 and at most 1e12");
        Placement::new(grid, self.frame.unwrap_or(Frame::default_for(grid)), self.exaggeration)
    }

    /// The mesh in its frame, and the sag left in it.
    fn shape<'a>(&self, tin: &'a Tin) -> Result<(Mesh<'a>, Option<f64>)> {
        ensure!(!tin.triangles().is_empty(), "the mesh has no triangles");
        let mut mesh = Mesh::new(tin, self.placement(tin.grid())?);
        let is_curved = mesh.placement.frame == Frame::Body;
        let sag = is_curved.then(|| sag::curve(&mut mesh, tin.guaranteed_error())).transpose()?;
        if self.solid {
            solid::enclose(&mut mesh, self.thickness)?;
        }
        Ok((mesh, sag))
    }
}

/// A renderer's buffers, from [`place`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Placed {
    /// Each vertex in the frame, z up or toward the north pole.
    pub positions: Vec<[f64; 3]>,
    /// Indices into `positions`, counter-clockwise from above.
    pub triangles: Vec<[u32; 3]>,
    /// Where the mesh was placed.
    pub frame: Frame,
    /// As [`Written::sag`].
    pub sag: Option<f64>,
}

/// The vertices and triangles that [`write()`] would put in a PLY file. A texture is ignored.
///
/// ```
/// use lunatin::export::{self, Frame, Options};
/// use lunatin::{Dem, tin::Mesher};
///
/// let tin = Mesher::within(3000.0).mesh(&Dem::open("datasets/moon.tif")?)?;
/// let globe = export::place(&tin, &Options::default())?;
/// assert_eq!(globe.frame, Frame::Body);
/// let mut radii = globe.positions.iter().map(|[x, y, z]| (x * x + y * y + z * z).sqrt());
/// assert!(radii.all(|metres| (metres - 1_737_400.0).abs() < 15_000.0));
/// # Ok::<(), lunatin::Error>(())
/// ```
pub fn place(tin: &Tin, options: &Options) -> Result<Placed> {
    let (mesh, sag) = options.shape(tin)?;
    let positions = mesh.positions().map(Into::into).collect();
    Ok(Placed { positions, triangles: mesh.faces(), frame: mesh.placement.frame, sag })
}

/// What [`write()`] wrote.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Written {
    /// The file's size.
    pub bytes: u64,
    /// Where the mesh was placed.
    pub frame: Frame,
    /// Vertices written, those that the body frame or a solid adds included.
    pub vertices: usize,
    /// Triangles written, likewise.
    pub triangles: usize,
    /// In the body frame, the metres by which a flat triangle may miss the curved surface that it stands for.
    pub sag: Option<f64>,
    /// For glTF, the vertices that a 16-entry first-in, first-out cache misses for each triangle: 3 at worst, and
    /// 0.5 for an endless cache.
    pub cache_misses: Option<f64>,
}

/// Writes a mesh in the format that the extension names. Faces point up, or outward in the body frame.
pub fn write(tin: &Tin, path: impl AsRef<Path>, options: &Options) -> Result<Written> {
    let path = path.as_ref();
    write_as(Format::of(path)?, tin, path, options).map_err(|error| error.in_file(path))
}

fn write_as(format: Format, tin: &Tin, path: &Path, options: &Options) -> Result<Written> {
    options.check(format, tin.grid())?;
    let (mesh, sag) = options.shape(tin)?;
    let frame = mesh.placement.frame;
    let record = Record {
        frame,
        exaggeration: options.exaggeration,
        bound: tin.guaranteed_error(),
        sag,
        grid: Some(tin.grid().clone()),
    };
    let (mut vertices, mut triangles, mut cache_misses) = (mesh.vertex_count(), mesh.triangles.len(), None);
    let bytes = match format {
        Format::Ply => write_whole(path, |out| ply::write(&mesh, &record, out))?,
        Format::Obj => write_whole(path, |out| obj::write(&mesh, &record, out))?,
        Format::Stl => {
            let facets = stl::Facets::new(&mesh);
            triangles = facets.count();
            write_whole(path, |out| facets.write(&record, out))?
        }
        Format::Glb => {
            let model = gltf::Model::new(&mesh, &record, options.texture.as_ref())?;
            (vertices, cache_misses) = (model.vertex_count(), Some(model.cache_misses));
            write_whole(path, |out| model.write(out))?
        }
    };
    Ok(Written { bytes, frame, vertices, triangles, sag, cache_misses })
}
