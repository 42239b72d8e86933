//! The columns that a row may have, in the order of the table, and what an axis calls them.

use crate::{Error, Result};

const COLUMNS: &[(&str, &str)] = &[
    ("dataset", "Dataset"),
    ("label", "Run"),
    ("method", "Method"),
    ("effort", "Effort"),
    ("minimize", "Minimize"),
    ("heights_on_dem", "Heights on the DEM"),
    ("extremes", "Peaks and pits"),
    ("containment", "Containment"),
    ("step", "Step (samples)"),
    ("side", "Side (samples)"),
    ("threads", "Threads"),
    ("interval", "Interval (m)"),
    ("levels", "Levels"),
    ("bound", "Error bound (m)"),
    ("bound_percent", "Bound (% of height range)"),
    ("samples", "Samples"),
    ("vertices", "Points"),
    ("point_share", "Points / samples"),
    ("triangles", "Triangles"),
    ("bytes", "Bytes"),
    ("bits_per_sample", "Bits a sample"),
    ("max_error", "Maximum error (m)"),
    ("rmse", "RMSE (m)"),
    ("uncovered", "Samples not covered"),
    ("slope_error", "Slope RMSE (°)"),
    ("open", "Open contours"),
    ("closed", "Closed contours"),
    ("leaves", "Leaves"),
    ("missed_leaves", "Leaves missed"),
    ("wrong_parents", "Rings with the wrong parent"),
    ("flat_share", "Flat triangles / triangles"),
    ("peak_error", "Peak height RMSE / interval"),
    ("peak_offset", "Peak offset (samples)"),
    ("crater_error", "Known pit or peak: RMSE / interval"),
    ("crater_bias", "Known pit or peak: overshoot / interval"),
    ("lit_area", "Mean lit area (%)"),
    ("lit_area_error", "Worst lit-area error (%)"),
    ("light_error", "Light misplaced (% of area)"),
    ("lit_fraction_rmse", "Lit fraction RMSE (%)"),
    ("lit_fraction_error", "Worst lit fraction error (% of day)"),
    ("dark_area", "Never lit (% of area)"),
    ("dark_error", "Never-lit map wrong (%)"),
    ("best_site_loss", "Light lost at best site (% of day)"),
    ("peak_memory", "Peak memory (MB)"),
    ("build_seconds", "Build time (s)"),
    ("fit_seconds", "Peak fitting time (s)"),
    ("encode_seconds", "Encoding time (s)"),
    ("decode_seconds", "Decoding time (s)"),
    ("to_grid_seconds", "Decoding to a grid (s)"),
    ("index_seconds", "Indexing time (s)"),
    ("query_seconds", "Time for one height (s)"),
    ("draw_seconds", "Drawing time (s)"),
    ("vertices_vs_grid", "Points / grid's"),
    ("bytes_vs_grid", "Bytes / grid's"),
    ("decode_seconds_vs_grid", "Loading time / grid's"),
    ("query_seconds_vs_grid", "Query time / grid's"),
    ("draw_seconds_vs_grid", "Drawing time / grid's"),
];

/// Columns that are a share of the `grid` run's, and those that they are shares of.
pub(super) fn shares_of_grid() -> impl Iterator<Item = (&'static str, &'static str)> {
    COLUMNS.iter().filter_map(|column| Some((column.0, column.0.strip_suffix("_vs_grid")?)))
}

/// A column's place in the table. A time's spread goes with it, and others go last.
pub(super) fn rank(column: &str) -> usize {
    let time = ["_min", "_max", "_count"].into_iter().find_map(|suffix| column.strip_suffix(suffix));
    COLUMNS.iter().position(|known| known.0 == time.unwrap_or(column)).unwrap_or(COLUMNS.len())
}

pub(super) fn heading(column: &str) -> &str {
    COLUMNS.iter().find(|known| known.0 == column).map_or(column, |known| known.1)
}

pub(super) fn check(column: &str) -> Result<()> {
    let names: Vec<_> = COLUMNS.iter().map(|known| known.0).collect();
    match names.contains(&column) {
        true => Ok(()),
        false => Err(Error::Invalid(format!("there is no column {column:?}; there are {}", names.join(", ")))),
    }
}
