//! `lunatin plot`: a figure of a DEM or a TIN.

use std::borrow::Cow;
use std::path::PathBuf;

use lunatin::contour::{Contours, Tree, fit_extremes};
use lunatin::plot::{self, Figure};
use lunatin::tin::Triangulator;
use lunatin::{Dem, Error, Result, Tin};

use crate::input::{Input, Terrain};
use crate::levels::LevelArgs;
use crate::report::{Report, count};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    /// Open and closed contours over a hillshade, with the peaks and pits
    Contours,
    /// The containment tree of the closed contours
    Tree,
    /// Every edge of the mesh
    Mesh,
    /// The file's own surface, lit and coloured by height
    Hillshade,
    /// The mesh, lit and coloured as its DEM's hillshade is
    MeshHillshade,
    /// The mesh less the DEM at every sample
    Error,
}

#[derive(clap::Args)]
pub struct Plot {
    /// The .svg or .png file to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// What to draw. A DEM's mesh is that of its contours [default: contours for a DEM, mesh for a TIN]
    #[arg(long, value_enum)]
    kind: Option<Kind>,
    /// What the heading starts with [default: the file's name]
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    levels: LevelArgs,
}

impl Plot {
    pub fn run(&self) -> Result<Report> {
        plot::check_name(&self.output)?;
        let figure = self.draw(&self.input.open(&self.output)?).map_err(|error| error.in_file(&self.input.file))?;
        let name = self.input.file.file_name().unwrap_or_default().to_string_lossy();
        let bytes = figure.titled(self.title.as_deref().unwrap_or(&name)).save(&self.output)?;
        let mut report = Report::default();
        report.key("bytes", bytes).row("Wrote", format_args!("{}: {} bytes", self.output.display(), count(bytes)));
        Ok(report)
    }

    fn draw(&self, terrain: &Terrain) -> Result<Figure> {
        let (dem, usual) = match terrain {
            Terrain::Dem(dem) => (Some(dem), Kind::Contours),
            Terrain::Tin(_, dem) => (dem.as_ref(), Kind::Mesh),
        };
        match (self.kind.unwrap_or(usual), terrain) {
            (Kind::Contours, _) => {
                let (dem, contours, tree) = self.contours(terrain)?;
                Ok(plot::contours(&dem, &contours, &fit_extremes(&dem, &contours, &tree)))
            }
            (Kind::Tree, _) => self.contours(terrain).map(|(_, contours, tree)| plot::tree(&contours, &tree)),
            (Kind::Mesh, _) => plot::mesh(&*self.mesh(terrain)?),
            (Kind::Hillshade, Terrain::Dem(dem)) => Ok(plot::hillshade(dem)),
            (Kind::Hillshade | Kind::MeshHillshade, _) => plot::mesh_hillshade(&*self.mesh(terrain)?, dem),
            (Kind::Error, _) => {
                let dem =
                    dem.ok_or_else(|| Error::Invalid("an error map needs the DEM too; name it with --dem".into()))?;
                plot::error_map(dem, &*self.mesh(terrain)?)
            }
        }
    }

    /// The contours that a TIN was built on, unless it has none or others are asked for, and the ground under them.
    fn contours<'a>(&self, terrain: &'a Terrain) -> Result<(Cow<'a, Dem>, Contours, Tree)> {
        let (dem, own) = match terrain {
            Terrain::Dem(dem) => (Cow::Borrowed(dem), None),
            Terrain::Tin(tin, Some(dem)) => (Cow::Borrowed(dem), tin.contours()),
            Terrain::Tin(tin, None) => (Cow::Owned(tin.to_dem()?), tin.contours()),
        };
        let own = own.filter(|_| self.levels.interval.is_none() && self.levels.base.is_none());
        let contours = own.map_or_else(|| Contours::trace(&dem, self.levels.levels(&dem)), Ok)?;
        let tree = Tree::new(&contours, self.levels.containment);
        Ok((dem, contours, tree))
    }

    fn mesh<'a>(&self, terrain: &'a Terrain) -> Result<Cow<'a, Tin>> {
        if let Terrain::Tin(tin, _) = terrain {
            return Ok(Cow::Borrowed(tin));
        }
        let (dem, contours, tree) = self.contours(terrain)?;
        Triangulator::default().triangulate(&dem, &contours, &fit_extremes(&dem, &contours, &tree)).map(Cow::Owned)
    }
}
