//! `lunatin convert`: a DEM or a TIN, as a raster or a mesh.

use lunatin::{Dem, Error, Result, Tin};

use crate::input::{Input, Terrain, has_ltin_name};
use crate::report::{Report, count};
use crate::target::Target;

#[derive(clap::Args)]
pub struct Convert {
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    input: Input,
}

impl Convert {
    pub fn run(&self) -> Result<Report> {
        let (output, mut report) = (&self.target.output, Report::default());
        let named = |error: Error| error.in_file(&self.input.file);
        if Dem::can_save(output) {
            self.target.check_is_not_a_mesh()?;
            let dem = match self.input.open(output)? {
                Terrain::Dem(dem) => dem,
                Terrain::Tin(tin, _) => tin.to_dem().map_err(named)?,
            };
            let bytes = dem.save(output)?;
            report.key("columns", dem.columns()).key("rows", dem.rows()).key("bytes", bytes);
            report.row("Grid", format_args!("{} columns × {} rows", count(dem.columns()), count(dem.rows())));
            report.row("Wrote", format_args!("{}: {} bytes", output.display(), count(bytes)));
            return Ok(report);
        }
        if !has_ltin_name(output) {
            self.target.format("the name must end in .ltin, .ply, .obj, .glb or .stl, or for a raster .tif or .npy")?;
        }
        let tin = match self.input.open(output)? {
            Terrain::Dem(dem) => self.target.check(dem.grid()).and_then(|()| Tin::from_grid(&dem).map_err(named))?,
            Terrain::Tin(tin, _) => tin,
        };
        let (vertices, triangles) = (tin.vertices().len(), tin.triangles().len());
        report.key("vertices", vertices).key("triangles", triangles);
        report.row("Mesh", format_args!("{} vertices, {} triangles", count(vertices), count(triangles)));
        self.target.write(&tin, &mut report)?;
        Ok(report)
    }
}
