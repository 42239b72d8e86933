//! `lunatin contours`: a DEM's contours as GeoJSON.

use std::path::PathBuf;

use lunatin::contour::{Contours, Tree};
use lunatin::{Error, Result, export};

use crate::check_output;
use crate::levels::{LevelArgs, describe_contours};
use crate::report::{Report, count};
use crate::source::Source;

#[derive(clap::Args)]
pub struct Trace {
    /// The DEM to trace
    dem: PathBuf,
    /// The .geojson or .json file to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    levels: LevelArgs,
    #[command(flatten)]
    source: Source,
}

impl Trace {
    pub fn run(&self) -> Result<Report> {
        let extension = self.output.extension().unwrap_or_default().to_ascii_lowercase();
        if extension != "geojson" && extension != "json" {
            return Err(Error::Invalid("contours are written as .geojson or .json".into()).in_file(&self.output));
        }
        let dem = self.source.open(&self.dem)?;
        check_output(&self.output, dem.sources())?;
        let levels = self.levels.levels(&dem);
        let contours = Contours::trace(&dem, levels).map_err(|error| error.in_file(&self.dem))?;
        let tree = Tree::new(&contours, self.levels.containment);
        let bytes = export::write_geojson(&contours, &tree, &self.output)?;

        let (points, mut report) = (contours.point_count(), Report::default());
        describe_contours(&mut report, &contours, &tree);
        report.key("points", points).key("bytes", bytes);
        report.row("Points", count(points));
        report.row("Wrote", format_args!("{}: {} bytes", self.output.display(), count(bytes)));
        Ok(report)
    }
}
