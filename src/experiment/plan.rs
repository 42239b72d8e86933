//! An experiment's file.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::clock::Clock;
use super::columns;
use super::datasets::read_toml;
use super::daylight::DayPlan;
use super::figure::FigurePlan;
use super::picture::ViewPlan;
use super::ratio::RatioPlan;
use super::subject::Subject;
use super::table::distinct;
use super::trial::{MAX_TRIALS, Sweep, Trial};
use crate::Result;
use crate::error::ensure;

/// An experiment that has been read and checked.
#[derive(Clone, Debug)]
pub struct Experiment {
    pub(super) path: PathBuf,
    /// The file's stem, which names the folder of results.
    pub(super) name: String,
    pub(super) title: String,
    pub(super) about: String,
    pub(super) subjects: Vec<Subject>,
    pub(super) trials: Vec<Trial>,
    pub(super) clock: Clock,
    pub(super) view: ViewPlan,
    pub(super) day: DayPlan,
    /// Of the summary's table.
    pub(super) columns: Vec<String>,
    pub(super) ratios: Vec<RatioPlan>,
    pub(super) figures: Vec<FigurePlan>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    title: Option<String>,
    #[serde(default)]
    about: String,
    datasets: OneOrMore<toml::Value>,
    repeats: Option<u16>,
    patience: Option<f64>,
    #[serde(default)]
    view: ViewPlan,
    #[serde(default)]
    day: DayPlan,
    columns: Option<Vec<String>>,
    run: Vec<Sweep>,
    #[serde(default)]
    ratio: Vec<RatioPlan>,
    figure: Option<Vec<FigurePlan>>,
}

/// A list that may be written as its only item.
#[derive(Clone, Debug)]
pub(super) struct OneOrMore<T>(pub Vec<T>);

impl<T> Default for OneOrMore<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for OneOrMore<T> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let items = match toml::Value::deserialize(deserializer)? {
            toml::Value::Array(items) => items,
            item => vec![item],
        };
        let each =
            |item| T::deserialize(item).map_err(|cause: toml::de::Error| serde::de::Error::custom(cause.message()));
        items.into_iter().map(each).collect::<std::result::Result<_, _>>().map(Self)
    }
}

impl OneOrMore<String> {
    /// An empty list leaves nothing out.
    pub fn admits(&self, name: &str) -> bool {
        self.0.is_empty() || self.0.iter().any(|listed| listed == name)
    }
}

impl Experiment {
    /// Reads an experiment. Its paths are taken from the file's own folder.
    ///
    /// # Errors
    /// A key, a value, a column or a label is unknown, or a parameter does not belong to its method.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::new(path, read_toml(path)?).map_err(|error| error.in_file(path))
    }

    fn new(path: &Path, file: File) -> Result<Self> {
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        ensure!(!name.starts_with('.'), "the results are named after this file, so its name must not start with a dot");
        let mut trials = Vec::new();
        for (index, sweep) in file.run.iter().enumerate() {
            let numbered = |error| crate::Error::Invalid(format!("[[run]] number {}: {error}", index + 1));
            trials.extend(sweep.expand().map_err(numbered)?);
            ensure!(trials.len() <= MAX_TRIALS, "an experiment may have {MAX_TRIALS} combinations of parameters");
        }
        let folder = path.parent().unwrap_or(Path::new(""));
        let usual_columns =
            "step side threads interval bound vertices triangles bytes max_error rmse build_seconds".split(' ');
        let experiment = Self {
            path: path.into(),
            title: file.title.unwrap_or(name.clone()),
            name,
            about: file.about,
            subjects: file.datasets.0.into_iter().map(|entry| Subject::new(entry, folder)).collect::<Result<_>>()?,
            trials,
            clock: Clock::new(file.repeats, file.patience)?,
            view: file.view,
            day: file.day,
            columns: file.columns.unwrap_or(usual_columns.map(Into::into).collect()),
            ratios: file.ratio,
            figures: file.figure.unwrap_or_else(FigurePlan::usual),
        };
        experiment.check().map(|()| experiment)
    }

    /// Finds now what would otherwise spoil the end of a long run.
    fn check(&self) -> Result<()> {
        ensure!(!self.subjects.is_empty() && !self.trials.is_empty(), "an experiment needs a dataset and a [[run]]");
        ensure_distinct("datasets", self.subjects.iter().map(|subject| &subject.name))?;
        ensure_distinct("figures", self.figures.iter().map(|figure| &figure.name))?;
        let of_trials = self.trials.iter().flat_map(|trial| &trial.datasets.0);
        let of_trials = of_trials.chain(self.ratios.iter().flat_map(|ratio| &ratio.datasets.0));
        for name in of_trials.chain(self.figures.iter().flat_map(|figure| &figure.datasets.0)) {
            ensure!(self.subjects.iter().any(|subject| subject.name == *name), "{name:?} is not among the datasets");
        }
        let of_ratios = self.ratios.iter().flat_map(|ratio| ratio.of.0.iter().chain(&ratio.to.0));
        let labels = distinct(self.trials.iter().map(|trial| &trial.label));
        for label in of_ratios.chain(self.figures.iter().flat_map(|figure| &figure.labels.0)) {
            ensure!(labels.contains(&label), "no run has the label {label:?}; there are {labels:?}");
        }
        let of_ratios = self.ratios.iter().flat_map(|ratio| ratio.column.0.iter().chain(&ratio.at.0));
        let of_figures = self.figures.iter().flat_map(FigurePlan::columns);
        self.columns.iter().chain(of_ratios).chain(of_figures).try_for_each(|column| columns::check(column))?;
        self.figures.iter().try_for_each(FigurePlan::check)?;
        self.day.times(crate::sky::World::Moon)?;
        self.view.view().check()
    }

    /// What its folder of results is called.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The same experiment on other datasets, each a name or a path. Every run and figure takes them all.
    pub fn on(mut self, datasets: &[String]) -> Result<Self> {
        let subject = |name: &String| Subject::new(name.as_str().into(), Path::new(""));
        self.subjects = datasets.iter().map(subject).collect::<Result<_>>()?;
        self.trials.iter_mut().for_each(|trial| trial.datasets.0.clear());
        self.ratios.iter_mut().for_each(|ratio| ratio.datasets.0.clear());
        self.figures.iter_mut().for_each(|figure| figure.datasets.0.clear());
        self.check().map(|()| self)
    }
}

fn ensure_distinct<'a>(what: &str, names: impl Iterator<Item = &'a String>) -> Result<()> {
    let mut seen = std::collections::HashSet::new();
    for name in names {
        ensure!(seen.insert(slug(name)), "two {what} are called {name:?}; give each its own name");
    }
    Ok(())
}

/// Text as part of a file's name.
pub(super) fn slug(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_lowercase().chars().take(50).collect()
}
