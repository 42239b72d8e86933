//! Rows of named values, and their CSV.

use std::path::Path;

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::columns;
use crate::Result;
use crate::output::write_whole;

#[derive(Clone, Debug, Default)]
pub(super) struct Row(Map<String, Value>);

impl Row {
    /// A number keeps six digits, which hides the last bits of the system's `atan`. One that is not finite is empty.
    pub fn set(&mut self, column: &str, value: impl Serialize) -> &mut Self {
        let value = json!(value);
        let rounded = value.as_f64().filter(|_| value.is_f64()).map(|number| round_to(6, number).into());
        self.0.insert(column.into(), rounded.unwrap_or(value));
        self
    }

    pub fn number(&self, column: &str) -> Option<f64> {
        self.0.get(column)?.as_f64()
    }

    pub fn text(&self, column: &str) -> String {
        self.0.get(column).map(text_of).unwrap_or_default()
    }

    /// The least and the greatest of a time that was taken more than once.
    pub fn spread(&self, column: &str) -> Option<[f64; 2]> {
        let [count, least, greatest] = ["count", "min", "max"].map(|suffix| self.number(&format!("{column}_{suffix}")));
        (count? > 1.0).then_some([least?, greatest?])
    }

    pub fn columns(&self) -> impl Iterator<Item = &String> {
        self.0.keys()
    }
}

pub(super) fn text_of(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Number(number) if number.is_f64() => number.as_f64().unwrap_or(f64::NAN).to_string(),
        other => other.to_string(),
    }
}

/// The nearest number with so many significant digits.
pub(super) fn round_to(digits: usize, number: f64) -> f64 {
    format!("{number:.*e}", digits - 1).parse().unwrap_or(number)
}

/// Each value once, in the order in which they first come.
pub(super) fn distinct<T: Clone + Eq + std::hash::Hash>(values: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = std::collections::HashSet::new();
    values.into_iter().filter(|value| seen.insert(value.clone())).collect()
}

/// Gives each row its figures as shares of those of the `grid` run on the same samples and threads.
pub(super) fn add_shares_of_grid(rows: &mut [Row]) {
    let grids: Vec<Row> = rows.iter().filter(|row| row.text("method") == "grid").cloned().collect();
    for row in rows.iter_mut().filter(|row| row.text("method") != "grid") {
        let is_like = |grid: &&Row| ["dataset", "side", "threads"].iter().all(|key| grid.text(key) == row.text(key));
        let Some(grid) = grids.iter().find(is_like) else { continue };
        for (share, column) in columns::shares_of_grid() {
            if let Some((own, whole)) = row.number(column).zip(grid.number(column)) {
                row.set(share, own / whole);
            }
        }
    }
}

pub(super) fn write_csv(path: &Path, rows: &[Row]) -> Result<u64> {
    let mut header = distinct(rows.iter().flat_map(Row::columns));
    header.sort_by_key(|column| columns::rank(column));
    let cell = |row: &Row, column: &str| match row.0.get(column) {
        // A spreadsheet would run this as a formula.
        Some(Value::String(text)) if text.starts_with(['=', '+', '-', '@', '\t', '\r']) => format!("'{text}"),
        _ => row.text(column),
    };
    write_whole(path, |out| {
        let mut csv = csv::Writer::from_writer(out);
        csv.write_record(&header)?;
        rows.iter().try_for_each(|row| csv.write_record(header.iter().map(|column| cell(row, column))))?;
        csv.flush()
    })
}
