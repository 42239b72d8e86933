//! The table of a TIN against its grid.

use lunatin::Dem;
use lunatin::measure::Comparison;

use crate::report::{Report, count};

/// Adds a line with the grid's figure, the TIN's, and the second as a share of the first.
pub fn line(report: &mut Report, label: &str, [grid, tin]: [f64; 2], show: impl Fn(f64) -> String) {
    let ratio = match tin / grid {
        ratio if !ratio.is_finite() => String::new(),
        ratio if ratio < 1.0 => format!("{}%", significant(100.0 * ratio)),
        ratio => format!("{}×", significant(ratio)),
    };
    report.row(label, format_args!("{:>14} {:>14} {ratio:>12}", show(grid), show(tin)));
}

/// A number to three significant digits, or to the unit if it has more.
pub fn significant(number: f64) -> String {
    let decimals = if number > 0.0 { (2.0 - number.log10().floor()).clamp(0.0, 9.0) } else { 0.0 };
    format!("{number:.*}", decimals as usize)
}

/// Adds the counts, sizes and errors of a TIN whose file has `bytes`.
pub fn describe(report: &mut Report, dem: &Dem, measured: &Comparison, bytes: u64) {
    let Comparison { samples, uncovered, grid_triangles, vertices, triangles, max_error, rmse, .. } = *measured;
    let raw_bytes = (dem.heights().len() * dem.stored_bytes_per_sample()) as u64;
    let source_bytes: u64 = dem.sources().iter().filter_map(|path| path.metadata().ok()).map(|file| file.len()).sum();
    report.key("vertices", vertices).key("triangles", triangles).key("bytes", bytes);
    report.key("max_error", max_error).key("rmse", rmse);
    report.key("samples", samples).key("uncovered", uncovered).key("grid_triangles", grid_triangles);
    report.key("raw_bytes", raw_bytes).key("source_bytes", source_bytes);

    let whole = |number: f64| count(number as u64);
    report.line("").row("", format_args!("{:>14} {:>14} {:>12}", "Grid", "TIN", "TIN / grid"));
    line(report, "Points", [samples as f64, vertices as f64], whole);
    line(report, "Triangles", [grid_triangles as f64, triangles as f64], whole);
    line(report, "Bytes, raw", [raw_bytes as f64, bytes as f64], whole);
    line(report, "Bytes, as read", [source_bytes as f64, bytes as f64], whole);
    for (label, metres) in [("Maximum error", max_error), ("RMSE", rmse)] {
        line(report, label, [0.0, metres], |metres| if metres > 0.0 { format!("{metres:.3} m") } else { "0".into() });
    }
    if uncovered > 0 {
        report.row("Not covered", format_args!("{} valid samples lie under no triangle", count(uncovered)));
    }
}

pub fn describe_guarantee(report: &mut Report, bound: Option<f64>) {
    report.key("guaranteed_error", bound);
    // Rounded up, so that what is printed still holds.
    let text = bound.map(|metres| format!("every sample within {} m", ((metres * 1e6 - 1e-6).ceil() + 0.0) / 1e6));
    report.row("Guarantee", text.as_deref().unwrap_or("none recorded"));
}
