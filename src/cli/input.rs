//! A file that may be either a DEM or a TIN.

use std::path::{Path, PathBuf};

use lunatin::codec::is_ltin;
use lunatin::dem::Grid;
use lunatin::export::{self, Format, Frame};
use lunatin::{Dem, Error, Result, Tin};

use crate::check_output;
use crate::source::Source;
use crate::target::frame_parser;

#[derive(clap::Args)]
pub struct Input {
    /// A DEM, or a TIN
    pub file: PathBuf,
    /// The DEM that the TIN was made from; needed where the file does not record its grid, as STL cannot
    #[arg(long, value_name = "DEM", help_heading = "Reading a TIN")]
    dem: Option<PathBuf>,
    /// The frame that a mesh from another program is in
    #[arg(long, value_name = "FRAME", value_parser = frame_parser(), help_heading = "Reading a TIN")]
    from_frame: Option<Frame>,
    #[command(flatten)]
    source: Source,
}

#[expect(clippy::large_enum_variant, reason = "a run holds one")]
pub enum Terrain {
    Dem(Dem),
    /// With its DEM, if that was named.
    Tin(Tin, Option<Dem>),
}

pub fn has_ltin_name(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ltin"))
}

pub fn is_tin(path: &Path) -> Result<bool> {
    Ok(Format::of(path).is_ok() || has_ltin_name(path) || path.is_file() && is_ltin(path)?)
}

/// Reads a TIN in any format, and refuses one of another `grid`.
pub fn read_tin(path: &Path, grid: Option<&Grid>, frame: Option<Frame>) -> Result<Tin> {
    if Format::of(path).is_ok() {
        return export::read(path, grid, frame);
    }
    let refuse = |cause: &str| Err(Error::Invalid(cause.into()).in_file(path));
    if frame.is_some() {
        return refuse("--from-frame is for .ply, .obj, .glb and .stl files");
    }
    if path.is_file() && !is_tin(path)? {
        return refuse("this is not a TIN: a .ltin, .ply, .obj, .glb or .stl file");
    }
    let tin = Tin::open(path)?;
    grid.map_or(Ok(()), |grid| tin.grid().ensure_same(grid)).map_err(|error| error.in_file(path))?;
    Ok(tin)
}

impl Input {
    /// Reads the files, and refuses an `output` that is one of them.
    pub fn open(&self, output: &Path) -> Result<Terrain> {
        let refuse = |cause: &str| Err(Error::Invalid(cause.into()).in_file(&self.file));
        check_output(output, [&self.file])?;
        let open =
            |path: &Path| self.source.open(path).and_then(|dem| check_output(output, dem.sources()).map(|()| dem));
        if !is_tin(&self.file)? {
            return match self.dem.is_some() || self.from_frame.is_some() {
                true => refuse("--dem and --from-frame are for a TIN, and this is not one"),
                false => open(&self.file).map(Terrain::Dem),
            };
        }
        if self.dem.is_none() && self.source != Source::default() {
            return refuse("this is a TIN, and the flags for reading a DEM apply only to one named with --dem");
        }
        let dem = self.dem.as_deref().map(open).transpose()?;
        Ok(Terrain::Tin(read_tin(&self.file, dem.as_ref().map(Dem::grid), self.from_frame)?, dem))
    }
}
