//! `lunatin experiment`: TOML files into tables and figures.

use std::collections::HashSet;
use std::path::PathBuf;

use lunatin::experiment::{Experiment, Lab, probe_memory};
use lunatin::{Error, Result};

use crate::fetch::StoreArgs;
use crate::progress::counter;
use crate::report::{Report, count};

#[derive(clap::Args)]
pub struct Run {
    /// The experiments to run
    #[arg(value_name = "FILE.toml", required = true)]
    files: Vec<PathBuf>,
    /// Where each experiment gets a folder of its name
    #[arg(short, long, value_name = "DIR", default_value = "results")]
    output: PathBuf,
    /// A name or a DEM file to run on, in place of the experiments' own datasets; may be given several times
    #[arg(long = "dataset", value_name = "NAME|DEM")]
    datasets: Vec<String>,
    /// A Python that has experiments/requirements.txt installed; without it, the peers are left out
    #[arg(long, value_name = "PROGRAM")]
    python: Option<PathBuf>,
    /// An experiment starts the command again with this, and a DEM as its file
    #[arg(long, hide = true)]
    probe_memory: Option<String>,
    #[command(flatten)]
    store: StoreArgs,
}

impl Run {
    pub fn run(&self) -> Result<Report> {
        let mut report = Report::default();
        if let Some(settings) = &self.probe_memory {
            report.key("bytes", probe_memory(&self.files[0], settings)?);
            return Ok(report);
        }
        let lab =
            Lab { store: self.store.store()?, python: self.python.clone(), program: std::env::current_exe().ok() };
        let (mut experiments, mut names, mut faults, mut runs) = (Vec::new(), HashSet::new(), Vec::new(), 0);
        for file in &self.files {
            let experiment = Experiment::open(file)?;
            let experiment = if self.datasets.is_empty() { experiment } else { experiment.on(&self.datasets)? };
            if !names.insert(experiment.name().to_lowercase()) {
                return Err(Error::Invalid("another experiment has this name, and so its folder".into()).in_file(file));
            }
            lab.check(&experiment).map_or_else(|error| faults.push(error.to_string()), |count| runs += count);
            experiments.push(experiment);
        }
        if !faults.is_empty() {
            return Err(Error::Invalid(faults.join("\n")));
        }

        let (bar, mut outcomes) = (counter(), Vec::new());
        bar.set_length(runs as u64);
        for experiment in &experiments {
            let name = experiment.name();
            let outcome = lab.run(experiment, &self.output, |run| {
                bar.inc(1);
                // A log gets lines where a terminal gets the bar.
                match bar.is_hidden() {
                    true => eprintln!("{}/{runs} {name}, {run}", bar.position()),
                    false => bar.set_message(format!("{name}, {run}")),
                }
            })?;
            bar.suspend(|| outcome.notes.iter().for_each(|note| eprintln!("lunatin: {name}: {note}")));
            report.row(
                name,
                format_args!("{} runs: {}", count(outcome.runs), outcome.folder.join("summary.md").display()),
            );
            outcome.ratios.iter().for_each(|ratio| _ = report.row("", ratio));
            outcomes.push(outcome);
        }
        report.key("experiments", outcomes);
        Ok(report)
    }
}
