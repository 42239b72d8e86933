//! The arguments that say where and how a mesh is written.

use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use lunatin::dem::Grid;
use lunatin::export::{self, Format, Frame, Options, Texture, Written};
use lunatin::{Error, Result, Tin};

use crate::input::has_ltin_name;
use crate::report::{Report, count};

/// Parses a frame's name, and lists the names in `--help`.
pub fn frame_parser() -> impl TypedValueParser<Value = Frame> {
    PossibleValuesParser::new(Frame::ALL.map(Frame::name)).try_map(|name| name.parse::<Frame>())
}

#[derive(Args)]
pub struct Target {
    /// The file to write; its extension picks the format
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,
    /// The mesh's coordinates: column and row, the DEM's own, true metres from its centre, or body-centred
    /// [default: body for a global DEM, else local]
    #[arg(long, value_parser = frame_parser(), help_heading = "Mesh output")]
    frame: Option<Frame>,
    /// Multiply the written heights by this [default: 1]
    #[arg(long, visible_alias = "exaggerate", value_name = "TIMES", help_heading = "Mesh output")]
    exaggeration: Option<f64>,
    /// Add walls and a floor, for printing (.stl, .ply, .obj)
    #[arg(long, help_heading = "Mesh output")]
    solid: bool,
    /// How far the floor lies below the lowest point, in the frame's units [default: 2% of the width]
    #[arg(long, value_name = "M", requires = "solid", help_heading = "Mesh output")]
    thickness: Option<f64>,
    /// Colour a .glb by height, or drape a PNG or JPEG image that covers the same ground as the DEM
    #[arg(long, value_name = "relief|IMAGE", help_heading = "Mesh output")]
    texture: Option<PathBuf>,
}

impl Target {
    fn options(&self) -> Result<Options> {
        let texture = |name: &PathBuf| if name == "relief" { Ok(Texture::relief()) } else { Texture::draped(name) };
        Ok(Options {
            frame: self.frame,
            exaggeration: self.exaggeration.unwrap_or(1.0),
            solid: self.solid,
            thickness: self.thickness,
            texture: self.texture.as_ref().map(texture).transpose()?,
        })
    }

    /// The mesh format that the output's name asks for, or else an error that says `wanted`.
    pub fn format(&self, wanted: &str) -> Result<Format> {
        Format::of(&self.output).map_err(|_| Error::Invalid(wanted.into()).in_file(&self.output))
    }

    /// Refuses, before the work starts, an output that no mesh of this grid could be written to.
    pub fn check(&self, grid: &Grid) -> Result<()> {
        if has_ltin_name(&self.output) {
            return self.check_is_not_a_mesh();
        }
        self.options()?
            .check(self.format("a TIN's name must end in .ltin, .ply, .obj, .glb or .stl")?, grid)
            .map_err(|error| error.in_file(&self.output))
    }

    /// Refuses the flags that only a mesh can follow, for an output that is something else.
    pub fn check_is_not_a_mesh(&self) -> Result<()> {
        if self.frame.is_some() || self.exaggeration.is_some() || self.solid || self.texture.is_some() {
            let cause = "--frame, --exaggeration, --solid and --texture are for .ply, .obj, .glb and .stl files";
            return Err(Error::Invalid(cause.into()).in_file(&self.output));
        }
        Ok(())
    }

    /// Writes the mesh, and reports the file. Returns its size.
    pub fn write(&self, tin: &Tin, report: &mut Report) -> Result<u64> {
        if has_ltin_name(&self.output) {
            self.check_is_not_a_mesh()?;
            let bytes = tin.save(&self.output)?;
            let bits = 8.0 * bytes as f64 / tin.vertices().len() as f64;
            report.key("bytes", bytes).key("bits_per_vertex", bits);
            report.row(
                "Wrote",
                format_args!("{}: {} bytes, {bits:.1} bits a vertex", self.output.display(), count(bytes)),
            );
            return Ok(bytes);
        }
        let written = export::write(tin, &self.output, &self.options()?)?;
        let Written { bytes, frame, vertices, triangles, .. } = written;
        report.key("bytes", bytes).key("frame", frame.name());
        report.key("vertices_written", vertices).key("triangles_written", triangles);
        report.row("Wrote", format_args!("{}: {} bytes, {frame} frame", self.output.display(), count(bytes)));
        if (vertices, triangles) != (tin.vertices().len(), tin.triangles().len()) {
            report.row("As written", format_args!("{} vertices, {} triangles", count(vertices), count(triangles)));
        }
        if let Some(sag) = written.sag {
            let total = tin.guaranteed_error().map(|bound| bound + sag);
            report.key("sag", sag).key("total_error", total);
            match total {
                Some(total) => report.row("Total error", format_args!("at most {total:.2} m, with {sag:.2} m of sag")),
                None => report.row("Sag", format_args!("at most {sag:.2} m")),
            };
        }
        if let Some(misses) = written.cache_misses {
            report.key("cache_misses_per_triangle", misses);
            report.row("Vertex cache", format_args!("{misses:.2} misses a triangle"));
        }
        Ok(bytes)
    }
}
