//! `lunatin info`: what a file holds.

use std::path::PathBuf;

use lunatin::contour::{Containment, Tree};
use lunatin::dem::Grid;
use lunatin::export::{Format, MeshFile};
use lunatin::{Error, Result, Tin};
use rayon::prelude::*;

use crate::input::is_tin;
use crate::levels::describe_contours;
use crate::report::{Report, count};
use crate::source::{Source, warn};
use crate::table::{describe_guarantee, significant};

#[derive(clap::Args)]
pub struct Info {
    /// The file to describe
    file: PathBuf,
    #[command(flatten)]
    source: Source,
}

impl Info {
    pub fn run(&self) -> Result<Report> {
        if is_tin(&self.file)? {
            return self.describe_tin();
        }
        let file = self.source.header(&self.file)?;
        // A file that is too large to hold is still described, so that the user can choose a part of it.
        let dem = file.ensure_fits().is_ok().then(|| file.read()).transpose()?;
        let about = dem.as_ref().map_or_else(|| file.about(), |dem| dem.about().clone());
        warn(&self.file, &about);

        let mut report = Report::default();
        report.key("kind", "dem").key("format", about.format).key("sample_type", &about.sample_type);
        report.row("Format", format_args!("{}, {}", about.format, about.sample_type));
        describe_grid(&mut report, file.grid());
        let window = file.window();
        report.key("window", [window.column, window.row, window.columns, window.rows]);
        if let Some(dem) = &dem {
            let [low, high] = dem.range();
            let holes = |heights: &[f32]| heights.iter().map(|height| u32::from(height.is_nan())).sum::<u32>() as usize;
            let (missing, all) = (dem.heights().par_chunks(1 << 16).map(holes).sum::<usize>(), dem.heights().len());
            report.row("Heights", format_args!("{low} to {high} m")).key("min", low).key("max", high);
            report.row("No data", format_args!("{} of {} samples", count(missing), count(all)));
            report.key("valid", all - missing).key("no_data", missing);
        } else {
            report.row("Heights", "not read: too many to hold in memory; take a part with --window or --bounds");
        }
        about.notes.iter().for_each(|note| _ = report.row("Note", note));
        let sources: Vec<_> = about.sources.iter().map(|path| path.to_string_lossy()).collect();
        report.key("notes", &about.notes).key("warnings", &about.warnings).key("sources", sources);
        Ok(report)
    }

    fn describe_tin(&self) -> Result<Report> {
        if self.source != Source::default() {
            return Err(Error::Invalid("this is a TIN, and the flags given are for a DEM".into()).in_file(&self.file));
        }
        let bytes = self.file.metadata().map_err(|cause| Error::Io { path: self.file.clone(), cause })?.len();
        let mut report = Report::default();
        let describe_counts = |report: &mut Report, format: &str, vertices: usize, triangles: usize| {
            report.key("kind", "tin").key("format", format).key("bytes", bytes);
            report.key("vertices", vertices).key("triangles", triangles);
            let bits = significant(8.0 * bytes as f64 / vertices.max(1) as f64);
            report.row("Format", format_args!("{format}, {} bytes, {bits} bits a vertex", count(bytes)));
            report.row("Mesh", format_args!("{} vertices, {} triangles", count(vertices), count(triangles)));
        };
        if let Ok(format) = Format::of(&self.file) {
            let file = MeshFile::open(&self.file)?;
            let format = format!("{format:?}").to_lowercase();
            describe_counts(&mut report, &format, file.positions().len(), file.triangles().len());
            let frame = file.frame().map(|frame| frame.name());
            report.row("Frame", frame.unwrap_or("not recorded")).key("frame", frame);
            describe_guarantee(&mut report, file.guaranteed_error());
            file.grid().inspect(|grid| describe_grid(&mut report, grid));
            return Ok(report);
        }
        let tin = Tin::open(&self.file)?;
        describe_counts(&mut report, "ltin", tin.vertices().len(), tin.triangles().len());
        describe_guarantee(&mut report, tin.guaranteed_error());
        tin.contours().inspect(|lines| describe_contours(&mut report, lines, &Tree::new(lines, Containment::Exact)));
        describe_grid(&mut report, tin.grid());
        let extreme = |pick: fn(f64, f64) -> f64| tin.vertices().map(|vertex| vertex[2]).fold(f64::NAN, pick);
        let (low, high) = (extreme(f64::min), extreme(f64::max));
        report
            .row("Heights", format_args!("{} to {} m", round(low, 3), round(high, 3)))
            .key("min", low)
            .key("max", high);
        Ok(report)
    }
}

/// Adds a grid's size and place to a report.
fn describe_grid(report: &mut Report, grid: &Grid) {
    let georef = &grid.georef;
    report.row("Grid", format_args!("{} columns × {} rows", count(grid.columns), count(grid.rows)));
    report.key("columns", grid.columns).key("rows", grid.rows);
    let body = georef.body();
    let shape = body.map(|body| match [body.equatorial_radius, body.polar_radius].map(|radius| round(radius, 3)) {
        [a, b] if a == b => format!("{}, a sphere of {a} m", body.name),
        [a, b] => format!("{}, an ellipsoid of {a} by {b} m", body.name),
    });
    report.row("Body", shape.as_deref().unwrap_or("not stated")).key("body", body.map(|body| &body.name));
    report.key("radii", body.map(|body| [body.equatorial_radius, body.polar_radius]));
    report.row("Projection", georef.crs()).key("projection", georef.crs().to_string());
    report.key("epsg", georef.epsg()).key("wkt", georef.wkt()).key("transform", georef.transform());
    report.key("global", grid.is_global());
    if georef.transform().is_none() {
        report.row("Spacing", "not stated, so 1 m; give it with --pixel-size");
        return;
    }
    let spacing = georef.spacing(grid.centre());
    let [across, down] = spacing.map(|metres| round(metres, 3));
    report.row("Spacing", format_args!("{across} × {down} m at the centre")).key("spacing", spacing);
    let (bounds, in_degrees) = (grid.bounds(), georef.to_lon_lat([0.0; 2]).is_some());
    let [west, south, east, north] = bounds.map(|edge| round(edge, if in_degrees { 4 } else { 3 }));
    let global = if grid.is_global() { " (global)" } else { "" };
    match in_degrees {
        true => report.row("Bounds", format_args!("{west}° to {east}° E, {south}° to {north}° N{global}")),
        false => report.row("Bounds", format_args!("x {west} to {east}, y {south} to {north}")),
    };
    report.key("bounds", bounds).key("bounds_in_degrees", in_degrees);
}

fn round(value: f64, decimals: i32) -> f64 {
    (value * 10f64.powi(decimals)).round() / 10f64.powi(decimals) + 0.0
}
