//! Charts of an experiment's rows.

use serde::Deserialize;

use super::columns::heading;
use super::plan::{OneOrMore, slug};
use super::table::{Row, distinct};
use crate::Result;
use crate::error::ensure;
use crate::plot::Figure;
use crate::plot::chart::{self, Chart, Point};

/// More would be too many to read.
const MAX_PANELS: usize = 60;

/// A `[[figure]]`. It has a panel for each value of `panels` and each pair of `x` and `y`; with no `x`, it has bars.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct FigurePlan {
    pub name: String,
    title: Option<String>,
    #[serde(default)]
    x: OneOrMore<String>,
    y: OneOrMore<String>,
    series: Option<String>,
    panels: Option<String>,
    #[serde(default)]
    pub labels: OneOrMore<String>,
    #[serde(default)]
    pub datasets: OneOrMore<String>,
    rule: Option<f64>,
}

impl FigurePlan {
    /// For an experiment that asks for none.
    pub fn usual() -> Vec<Self> {
        let one = |column: &str| OneOrMore(vec![column.into()]);
        ["triangles", "bytes"]
            .map(|y| Self { name: y.into(), x: one("max_error"), y: one(y), ..Self::default() })
            .into()
    }

    pub fn columns(&self) -> impl Iterator<Item = &String> {
        self.x.0.iter().chain(&self.y.0).chain(&self.series).chain(&self.panels)
    }

    pub fn check(&self) -> Result<()> {
        ensure!(!slug(&self.name).is_empty(), "a figure's name needs a letter or a digit");
        ensure!(self.rule.is_none_or(f64::is_finite), "a figure's rule must be a finite number");
        Ok(())
    }

    pub fn file(&self) -> String {
        slug(&self.name) + ".svg"
    }

    pub fn title(&self) -> String {
        let list = |columns: &[String]| columns.iter().map(|column| heading(column)).collect::<Vec<_>>().join(", ");
        let against =
            if self.x.0.is_empty() { String::new() } else { format!(" against {}", list(&self.x.0).to_lowercase()) };
        self.title.clone().unwrap_or(list(&self.y.0) + &against)
    }

    /// `None` if no row has its columns.
    pub fn draw(&self, rows: &[Row]) -> Option<Figure> {
        let by = self.series.as_deref().unwrap_or("label");
        let split = self.panels.as_deref().unwrap_or(if by == "dataset" { "label" } else { "dataset" });
        let has = |row: &Row, columns: &[String]| columns.iter().any(|column| row.number(column).is_some());
        let is_shown = |row: &&Row| {
            let is_chosen = self.labels.admits(&row.text("label")) && self.datasets.admits(&row.text("dataset"));
            is_chosen && has(row, &self.y.0) && (self.x.0.is_empty() || has(row, &self.x.0))
        };
        let rows: Vec<&Row> = rows.iter().filter(is_shown).collect();
        let values = |column: &str| {
            let mut values = distinct(rows.iter().map(|row| row.text(column)));
            values.sort_by_key(|value| self.labels.0.iter().position(|label| column == "label" && label == value));
            values
        };
        let (series, groups) = (values(by), values(split));
        let index = |names: &[String], row: &Row, column| names.iter().position(|name| *name == row.text(column));
        let point = |row: &Row, x: Option<f64>, y: &str| {
            Some(Point { series: index(&series, row, by)?, x: x?, y: row.number(y)?, spread: row.spread(y) })
        };
        let chart = |title: &str, [x, y]: [&str; 2], mut points: Vec<Point>| {
            points.sort_by(|a, b| a.x.total_cmp(&b.x));
            let labels = [x, y].map(|column| heading(column).into());
            (!points.is_empty()).then(|| Chart { title: title.into(), labels, points, rule: self.rule })
        };
        let mut charts = Vec::new();
        if self.x.0.is_empty() {
            for y in &self.y.0 {
                let bar = |row: &&Row| point(row, index(&groups, row, split).map(|group| group as f64), y);
                charts.extend(chart("", ["", y], rows.iter().filter_map(bar).collect()));
            }
            return chart::bars(&self.title(), &series, &groups, &charts);
        }
        let pairs = self.y.0.iter().flat_map(|y| self.x.0.iter().map(move |x| [x.as_str(), y]));
        for (group, [x, y]) in groups.iter().flat_map(|group| pairs.clone().map(move |pair| (group, pair))) {
            let own = rows.iter().filter(|row| row.text(split) == *group);
            // An exact run has no place on a logarithmic axis of error.
            let points = own.filter_map(|row| point(row, row.number(x).filter(|&x| x > 0.0), y));
            let title = if groups.len() > 1 || split == "dataset" { group } else { "" };
            charts.extend(chart(title, [x, y], points.collect()));
        }
        charts.truncate(MAX_PANELS);
        chart::curves(&self.title(), &series, &charts)
    }
}
