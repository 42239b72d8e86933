//! `lunatin compare`: a written mesh, measured afresh against its DEM.

use std::path::PathBuf;
use std::time::Instant;

use lunatin::export::Frame;
use lunatin::measure::time_queries;
use lunatin::render::Scene;
use lunatin::{Dem, Error, Result, Tin, compare};

use crate::input::{is_tin, read_tin};
use crate::report::Report;
use crate::source::Source;
use crate::table::{self, significant};
use crate::target::frame_parser;

#[derive(clap::Args)]
pub struct Compare {
    /// The DEM that the TIN stands for
    dem: PathBuf,
    /// A .ltin, .ply, .obj, .glb or .stl file
    tin: PathBuf,
    /// The frame that a mesh from another program is in
    #[arg(long, value_name = "FRAME", value_parser = frame_parser())]
    from_frame: Option<Frame>,
    #[command(flatten)]
    source: Source,
}

fn timed<T>(job: impl FnOnce() -> Result<T>) -> Result<(T, f64)> {
    let start = Instant::now();
    Ok((job()?, start.elapsed().as_secs_f64()))
}

fn duration(seconds: f64) -> String {
    let units = [("s", 1.0), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9)];
    let unit = units.into_iter().find(|unit| seconds >= unit.1);
    unit.map_or("0".into(), |(name, size)| format!("{} {name}", significant(seconds / size)))
}

/// The quicker of two frames, since the first also pays for fresh memory.
fn time_drawing(dem: &Dem, tin: &Tin) -> Result<f64> {
    let scene = Scene::new(tin, Some(Frame::Local), 1.0)?.with_range(dem.range());
    Ok(scene.time_frame()?.min(scene.time_frame()?))
}

impl Compare {
    pub fn run(&self) -> Result<Report> {
        if is_tin(&self.dem)? {
            return Err(Error::Invalid("this is a TIN; name the DEM first, then the TIN".into()).in_file(&self.dem));
        }
        let (dem, grid_load) = timed(|| self.source.open(&self.dem))?;
        let (tin, tin_load) = timed(|| read_tin(&self.tin, Some(dem.grid()), self.from_frame))?;
        let measured = compare(&dem, &tin).map_err(|error| error.in_file(&self.tin))?;
        let bytes = self.tin.metadata().map_err(|cause| Error::Io { path: self.tin.clone(), cause })?.len();
        let queries = time_queries(&dem, &tin);

        let mut report = Report::default();
        table::describe_guarantee(&mut report, tin.guaranteed_error());
        table::describe(&mut report, &dem, &measured, bytes);
        let times = [
            ("Load", "load", [grid_load, tin_load]),
            ("Build index", "index", [0.0, queries.tin_index]),
            ("Query a height", "query", [queries.grid_query, queries.tin_query]),
        ];
        let drawing = Tin::from_grid(&dem).and_then(|grid| Ok([time_drawing(&dem, &grid)?, time_drawing(&dem, &tin)?]));
        let drawn = drawing.as_ref().ok().map(|&seconds| ("Draw a frame", "draw", seconds));
        for (label, key, [grid, tin]) in times.into_iter().chain(drawn) {
            table::line(&mut report, label, [grid, tin], duration);
            report.key(&format!("grid_{key}_seconds"), grid).key(&format!("tin_{key}_seconds"), tin);
        }
        // A grid too large to draw in full is still worth comparing.
        if let Err(cause) = drawing {
            report.row("Draw a frame", format_args!("not timed: {cause}"));
        }
        Ok(report)
    }
}
