//! Public datasets, and experiments on them: datasets × methods × parameters, into tables and figures.
//!
//! `docs/experiments.md` describes an experiment's file. Within this module, `plan` and `trial` read it, `method`
//! builds what a trial asks for, `measure` fills its row, and `ratio`, `figure` and `summary` work from rows alone.
//!
//! ```
//! use lunatin::experiment::{Experiment, Lab};
//!
//! # let folder = tempfile::tempdir().unwrap();
//! # let (file, results) = (folder.path().join("bounds.toml"), folder.path());
//! let text = "datasets = ['grand_canyon'] \n [[run]] \n method = 'free' \n max_error = [200, 100]";
//! std::fs::write(&file, text).unwrap();
//! let outcome = Lab::default().run(&Experiment::open(&file)?, results, |_| {})?;
//! assert_eq!(outcome.runs, 2);
//! assert!(outcome.folder.join("runs.csv").is_file());
//! # Ok::<(), lunatin::Error>(())
//! ```

mod clock;
mod columns;
mod craters;
pub mod datasets;
mod daylight;
mod figure;
mod measure;
mod memory;
mod method;
mod packed;
mod peers;
mod picture;
mod plan;
mod ratio;
mod subject;
mod summary;
mod table;
mod trial;

use std::borrow::Cow;
use std::path::{Path, PathBuf};

pub use memory::probe_memory;
pub use plan::Experiment;

use crate::error::ensure;
use crate::{Dem, Error, Result};
use datasets::Store;
use peers::Peers;
use subject::Subject;
use summary::Record;
use table::Row;
use trial::Trial;

/// What experiments are run with.
#[derive(Clone, Debug, Default)]
pub struct Lab {
    /// Where named datasets are.
    pub store: Store,
    /// A Python that has the peers' packages. Without one, their runs are left out.
    pub python: Option<PathBuf>,
    /// The `lunatin` command, which is started anew to measure peak memory. Without it, memory is left out.
    pub program: Option<PathBuf>,
}

/// What [`Lab::run`] did.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Outcome {
    /// Where the results are.
    pub folder: PathBuf,
    /// Rows in the table.
    pub runs: usize,
    /// What was left out, and why.
    pub notes: Vec<String>,
    /// Each ratio, in words.
    pub ratios: Vec<String>,
}

/// An experiment under way.
struct Session<'a> {
    lab: &'a Lab,
    experiment: &'a Experiment,
    /// Results are written here, and moved into place when all are done.
    draft: &'a Path,
    peers: Option<Peers>,
    record: Record,
    shade: daylight::Shade,
}

impl Lab {
    /// Counts the runs that an experiment will make.
    ///
    /// # Errors
    /// It lacks datasets that are not optional, and the message says how to get each; or a file cannot be opened.
    pub fn check(&self, experiment: &Experiment) -> Result<usize> {
        let subjects = self.subjects(experiment, &mut Vec::new())?;
        subjects.iter().try_for_each(|subject| subject.check())?;
        Ok(subjects.iter().map(|subject| self.trials(experiment, subject).count()).sum())
    }

    /// The datasets that are at hand.
    fn subjects<'a>(&self, experiment: &'a Experiment, notes: &mut Vec<String>) -> Result<Vec<&'a Subject>> {
        let (mut found, mut missing) = (Vec::new(), Vec::new());
        for subject in &experiment.subjects {
            match subject.lack(&self.store).map_err(|error| error.in_file(&experiment.path))? {
                None => found.push(subject),
                Some(advice) if subject.optional => notes.push(format!("{} is left out: {advice}", subject.name)),
                Some(advice) => missing.push(format!("\n  {}: {advice}", subject.name)),
            }
        }
        let check = || {
            ensure!(missing.is_empty(), "datasets are missing{}", missing.concat());
            ensure!(!found.is_empty(), "no dataset is at hand. {}", notes.join(" "));
            Ok(found)
        };
        check().map_err(|error| error.in_file(&experiment.path))
    }

    fn trials<'a>(&'a self, experiment: &'a Experiment, subject: &'a Subject) -> impl Iterator<Item = &'a Trial> {
        let can_run = |trial: &&Trial| self.python.is_some() || !trial.settings.method.is_peer();
        experiment.trials.iter().filter(|trial| trial.is_for(&subject.name)).filter(can_run)
    }

    /// Runs an experiment into a folder of its name inside `results`. `progress` hears of each run as it starts. An
    /// experiment that fails leaves the results before it as they were.
    pub fn run(
        &self,
        experiment: &Experiment,
        results: impl AsRef<Path>,
        mut progress: impl FnMut(&str),
    ) -> Result<Outcome> {
        let (results, mut record) = (results.as_ref(), Record::new(experiment));
        summary::last_files(&results.join(&experiment.name), &["about.json", "runs.csv", "summary.md"])?;
        let subjects = self.subjects(experiment, &mut record.notes)?;
        let has_peers = experiment.trials.iter().any(|trial| trial.settings.method.is_peer());
        let peers = self.python.as_deref().filter(|_| has_peers).map(Peers::start).transpose()?;
        match &peers {
            Some(peers) => record.peers = peers.versions.clone(),
            None if has_peers => record.note("the peers are left out: name a Python that has them with --python"),
            None => {}
        }
        let draft =
            std::fs::create_dir_all(results).and_then(|()| tempfile::TempDir::with_prefix_in(".lunatin", results));
        let draft = draft.map_err(|cause| Error::io(results, cause))?;
        let (mut session, mut rows) = (
            Session { lab: self, experiment, draft: draft.path(), peers, record, shade: Default::default() },
            Vec::new(),
        );
        for subject in subjects {
            let (dem, credit) = subject.open(&self.store)?;
            session.record.add_dataset(&subject.name, &dem, credit);
            for trial in self.trials(experiment, subject) {
                let name = format!("{}: {}", subject.name, trial.describe());
                progress(&name);
                let named = |error: Error| Error::Invalid(format!("{name}: {error}")).in_file(&experiment.path);
                rows.extend(session.run(subject, &dem, trial).map_err(named)?);
            }
        }
        session.finish(rows, results.join(&experiment.name)).map_err(|error| error.in_file(&experiment.path))
    }
}

impl Session<'_> {
    /// One row, unless the method cannot take this DEM.
    fn run(&mut self, subject: &Subject, whole: &Dem, trial: &Trial) -> Result<Option<Row>> {
        let Some(dem) =
            trial.settings.side.map_or(Ok(Some(Cow::Borrowed(whole))), |side| subject::middle(whole, side))?
        else {
            self.record.note(format!(
                "{} is too small for a side of {}",
                subject.name,
                trial.settings.side.unwrap_or(0)
            ));
            return Ok(None);
        };
        if trial.settings.method.is_peer() && dem.heights().iter().any(|height| height.is_nan()) {
            self.record.note(format!("the peers are left out on {}: they cannot take no-data", subject.name));
            return Ok(None);
        }
        let mut row = trial.row(&subject.name);
        let mut work = || {
            let built = self.build(&dem, trial, &mut row)?;
            self.measure(&dem, trial, &built, &mut row)?;
            if !subject.craters.is_empty() && trial.wants(measure::Measure::Peaks) {
                subject.craters.measure(&*built.mesh()?, &mut row)?;
            }
            self.draw_pictures(subject, &dem, trial, &built, &mut row)
        };
        match trial.settings.threads {
            Some(threads) => {
                let pool =
                    rayon::ThreadPoolBuilder::new().num_threads(threads.into()).build().map_err(Error::invalid)?;
                pool.install(work)?;
            }
            None => work()?,
        }
        Ok(Some(row))
    }

    fn finish(mut self, mut rows: Vec<Row>, folder: PathBuf) -> Result<Outcome> {
        ensure!(!rows.is_empty(), "there is nothing to run: {}", self.record.notes.join("; "));
        table::add_shares_of_grid(&mut rows);
        table::write_csv(&self.draft.join("runs.csv"), &rows)?;
        let (means, cases) = ratio::compute(&self.experiment.ratios, &rows, |note| self.record.note(note));
        if !means.is_empty() {
            table::write_csv(&self.draft.join("ratios.csv"), &means)?;
            table::write_csv(&self.draft.join("cases.csv"), &cases)?;
        }
        for figure in &self.experiment.figures {
            match figure.draw(&rows) {
                Some(drawn) => _ = drawn.save(self.draft.join(figure.file()))?,
                None => self.record.note(format!("{} is left out: no run has its columns", figure.file())),
            }
        }
        self.record.publish(self.experiment, [&rows, &means], self.draft, &folder)?;
        Ok(Outcome {
            folder,
            runs: rows.len(),
            notes: self.record.notes,
            ratios: means.iter().map(ratio::in_words).collect(),
        })
    }
}
