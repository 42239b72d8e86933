//! `lunatin compress`: a DEM to a TIN.

use std::path::PathBuf;

use lunatin::contour::{Contours, Tree, fit_extremes};
use lunatin::tin::{Effort, Mesher, Minimize, Triangulator};
use lunatin::{Dem, Result, Tin, compare};

use crate::levels::{LevelArgs, describe_contours};
use crate::progress::Stages;
use crate::report::{Report, count};
use crate::source::{Source, warn};
use crate::target::Target;
use crate::{check_output, table};

#[derive(Clone, Copy)]
enum Bound {
    Metres(f64),
    Percent(f64),
}

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("limit").args(["max_error", "max_triangles"])))]
pub struct Compress {
    /// The DEM to compress
    dem: PathBuf,
    #[command(flatten)]
    target: Target,
    /// The error that no sample may exceed: metres, or a percentage of the height range. With --interval, simplified
    /// contours are kept as edges; without it, the mesh is free
    #[arg(long, value_name = "M|P%", value_parser = bound, allow_hyphen_values = true, help_heading = "Mesher")]
    max_error: Option<Bound>,
    /// The triangles allowed, in place of --max-error; the error is then as small as they can make it
    #[arg(long, value_name = "N", help_heading = "Mesher")]
    max_triangles: Option<usize>,
    /// How long to work
    #[arg(long, value_enum, default_value_t, requires = "limit", help_heading = "Mesher")]
    effort: Effort,
    /// What to keep small
    #[arg(long, value_enum, value_name = "WHAT", default_value_t, requires = "limit", help_heading = "Mesher")]
    minimize: Minimize,
    /// Give each vertex its sample's own height, for some more triangles
    #[arg(long, requires = "limit", help_heading = "Mesher")]
    heights_on_dem: bool,
    #[command(flatten)]
    levels: LevelArgs,
    /// What builds Kim and Park's constrained Delaunay triangulation
    #[arg(long, value_enum, value_name = "NAME", default_value_t, conflicts_with = "limit", help_heading = "Contours")]
    triangulator: Triangulator,
    #[command(flatten)]
    source: Source,
}

fn bound(text: &str) -> std::result::Result<Bound, &'static str> {
    let number = text.strip_suffix('%').unwrap_or(text).trim().parse().ok();
    let number = number.filter(|number: &f64| number.is_finite() && *number >= 0.0);
    let kind = if text.ends_with('%') { Bound::Percent } else { Bound::Metres };
    number.map(|number| kind(number.abs())).ok_or("give metres from 0 up, such as 10, or a percentage, such as 0.5%")
}

impl Compress {
    pub fn run(&self) -> Result<Report> {
        let (mut report, mut stages) = (Report::default(), Stages::new());
        let dem = stages.run("read", 0.05, || {
            let file = self.source.header(&self.dem)?;
            check_output(&self.target.output, &file.about().sources)?;
            self.target.check(file.grid())?;
            file.read()
        })?;
        stages.suspend(|| warn(&self.dem, dem.about()));

        let tin = match self.mesher(&dem) {
            Some(mesher) => self.within_bound(&dem, &mesher, &mut stages, &mut report),
            None => self.kim_and_park(&dem, &mut stages, &mut report),
        };
        let tin = tin.map_err(|error| error.in_file(&self.dem))?;
        table::describe_guarantee(&mut report, tin.guaranteed_error());
        // Writing is mostly the system's work on one thread, which leaves the others free to measure.
        let both = || rayon::join(|| self.target.write(&tin, &mut report), || compare(&dem, &tin));
        let (bytes, measured) = stages.run("write", 0.2, both);
        table::describe(&mut report, &dem, &measured?, bytes?);
        stages.report(report.line(""));
        Ok(report)
    }

    /// The mesher that the flags ask for, if any.
    fn mesher(&self, dem: &Dem) -> Option<Mesher> {
        let [low, high] = dem.range().map(f64::from);
        let mut mesher = match self.max_error {
            Some(Bound::Metres(metres)) => Mesher::within(metres),
            Some(Bound::Percent(percent)) => Mesher::within((high - low) * percent / 100.0),
            None => Mesher::at_most(self.max_triangles?),
        };
        if self.levels.interval.or(self.levels.base).is_some() {
            mesher = mesher.keep_contours(self.levels.levels(dem));
        }
        if self.heights_on_dem {
            mesher = mesher.heights_on_dem();
        }
        Some(mesher.effort(self.effort).minimize(self.minimize))
    }

    fn within_bound(&self, dem: &Dem, mesher: &Mesher, stages: &mut Stages, report: &mut Report) -> Result<Tin> {
        let tin = stages.run_in_parts("mesh", 0.75, |advance| mesher.mesh_with_progress(dem, advance))?;
        if let Some(contours) = tin.contours() {
            report.row("Method", "simplified contours, and the vertices that the bound needs").key("method", "both");
            describe_contours(report, &contours, &Tree::new(&contours, self.levels.containment));
        } else if tin.vertices().len() == dem.heights().len() {
            report.row("Method", "every sample is a vertex").key("method", "free");
        } else {
            report.row("Method", "free mesh").key("method", "free");
        }
        Ok(tin)
    }

    fn kim_and_park(&self, dem: &Dem, stages: &mut Stages, report: &mut Report) -> Result<Tin> {
        let contours = stages.run("contours", 0.1, || Contours::trace(dem, self.levels.levels(dem)))?;
        let tree = stages.run("tree", 0.05, || Tree::new(&contours, self.levels.containment));
        let extremes = stages.run("extremes", 0.1, || fit_extremes(dem, &contours, &tree));
        report.row("Method", "contours, peaks and pits (Kim and Park)").key("method", "contours");
        describe_contours(report, &contours, &tree);
        report.row("Peaks and pits", count(extremes.len())).key("extremes", extremes.len());
        stages.run("triangulate", 0.5, || self.triangulator.triangulate(dem, &contours, &extremes))
    }
}
