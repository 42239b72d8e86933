//! `lunatin tile`: DEMs as a pyramid of terrain and imagery.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use lunatin::Result;
use lunatin::globe::{Imagery, Pyramid, Shard, Tiler};
use lunatin::tin::Effort;

use crate::report::{Report, count};
use crate::source::Source;

/// How often progress is written where there is no terminal, as in a batch job's log.
const LOG_INTERVAL: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Cut {
    /// Global, regional or polar DEMs of one body; where they overlap, the finer wins
    #[arg(required = true, value_name = "DEM")]
    dems: Vec<PathBuf>,
    /// The largest error, in metres, of the deepest tiles at any sample
    #[arg(long, value_name = "M", allow_hyphen_values = true)]
    max_error: f64,
    /// The folder to write; a run that was stopped goes on where it left off
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// A grey or colour raster to drape, in place of colour relief; may be given more than once
    #[arg(long, value_name = "FILE")]
    imagery: Vec<PathBuf>,
    /// Write terrain only
    #[arg(long, conflicts_with = "imagery")]
    no_imagery: bool,
    /// How long to work on each tile's mesh
    #[arg(long, value_enum, default_value_t)]
    effort: Effort,
    /// Do only share I of N, counted from 0 or from 1; the last to end completes the pyramid
    #[arg(long, value_name = "I/N", default_value = "1/1")]
    shard: Shard,
    #[command(flatten)]
    source: Source,
}

impl Cut {
    pub fn run(&self) -> Result<Report> {
        let dems = self.dems.iter().map(|path| self.source.header(path)).collect::<Result<_>>()?;
        let imagery = match self.imagery.is_empty() {
            _ if self.no_imagery => Imagery::None,
            true => Imagery::Relief,
            false => Imagery::Pictures(self.imagery.clone()),
        };
        let (bar, logged) = (crate::progress::counter(), Mutex::new(Instant::now()));
        let progress = |what: &'static str, done: u64, total: u64| {
            let mut logged = logged.lock().unwrap_or_else(PoisonError::into_inner);
            bar.set_message(what);
            bar.set_length(total);
            bar.set_position(done);
            if bar.is_hidden() && logged.elapsed() > LOG_INTERVAL {
                eprintln!("lunatin: {} of {} {what}", count(done), count(total));
                *logged = Instant::now();
            }
        };
        let tiler = Tiler::within(self.max_error).effort(self.effort).imagery(imagery).shard(self.shard);
        let pyramid = tiler.tile_with_progress(dems, &self.output, progress);
        bar.finish_and_clear();
        Ok(self.report(&pyramid?))
    }

    fn report(&self, pyramid: &Pyramid) -> Report {
        let (mut report, total) = (Report::default(), pyramid.total());
        pyramid.warnings.iter().for_each(|warning| eprintln!("lunatin: warning: {warning}"));
        report.line("Level     Tiles      Triangles           Bytes   Meshed to   Cesium assumes");
        for (z, level) in pyramid.levels.iter().enumerate().filter(|(_, level)| level.tiles > 0) {
            let [tiles, triangles, bytes] = [level.tiles, level.triangles, level.bytes].map(count);
            let (tolerance, assumed) = (level.tolerance, level.assumed_error);
            report.line(format_args!(
                "{z:>5} {tiles:>9} {triangles:>14} {bytes:>15} {tolerance:>9.2} m {assumed:>14.2} m"
            ));
            if level.outlier_error > assumed {
                eprintln!("lunatin: warning: level {z} misses a sample by {:.2} m", level.outlier_error);
            }
        }
        report.row("Terrain", format_args!("{} tiles, {} bytes", count(total.tiles), count(total.bytes)));
        if total.images > 0 {
            report.row("Imagery", format_args!("{} tiles, {} bytes", count(total.images), count(total.image_bytes)));
        }
        let max_error = total.max_error.max(total.resampled_error);
        report.row("Max error", format_args!("{max_error:.3} m at the samples, with quantisation and chord sag"));
        if total.resampled_error > 0.0 {
            report.row("Resampled", format_args!("{:.3} m at the samples of projected DEMs", total.resampled_error));
        }
        if pyramid.kept > 0 {
            report.row("Resumed", format_args!("{} tiles were there already", count(pyramid.kept)));
        }
        match pyramid.missing {
            0 => report.row("Wrote", self.output.join("layer.json").display()),
            missing => report.row("Incomplete", format_args!("{} tiles are left to other shards", count(missing))),
        };
        report.key("tiles", total.tiles).key("vertices", total.vertices).key("triangles", total.triangles);
        report.key("bytes", total.bytes).key("images", total.images).key("image_bytes", total.image_bytes);
        report.key("max_error", max_error).key("resampled_error", total.resampled_error);
        report.key("kept", pyramid.kept).key("missing", pyramid.missing).key("levels", &pyramid.levels);
        report
    }
}
