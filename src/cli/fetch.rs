//! `lunatin fetch`: the catalogue of public datasets, and copies of them.

use std::path::PathBuf;

use lunatin::experiment::datasets::{Catalogue, Source, Store};
use lunatin::{Error, Result};
use serde_json::json;

use crate::progress::counter;
use crate::report::Report;

#[derive(clap::Args)]
pub struct Fetch {
    /// The datasets to download; with none, the catalogue is listed
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Download every dataset that has an address
    #[arg(long, conflicts_with = "names")]
    all: bool,
    /// An address that stands in for each download's scheme and host
    #[arg(long, value_name = "URL")]
    mirror: Option<String>,
    #[command(flatten)]
    store: StoreArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Datasets")]
pub struct StoreArgs {
    /// A folder to search for files already at hand; may be given several times
    #[arg(long, value_name = "DIR")]
    data: Vec<PathBuf>,
    /// Where downloads are kept [default: $LUNATIN_CACHE, or lunatin in the user's cache folder]
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// A catalogue of your own, in place of the built-in one
    #[arg(long, value_name = "FILE")]
    catalogue: Option<PathBuf>,
}

impl StoreArgs {
    pub fn store(&self) -> Result<Store> {
        if let Some(folder) = self.data.iter().find(|folder| !folder.is_dir()) {
            return Err(Error::Invalid("--data needs a folder that exists".into()).in_file(folder));
        }
        let usual = Store::default();
        Ok(Store {
            catalogue: self.catalogue.as_ref().map_or(Ok(usual.catalogue), Catalogue::open)?,
            data: self.data.clone(),
            cache: self.cache.clone().unwrap_or(usual.cache),
            mirror: None,
        })
    }
}

impl Fetch {
    pub fn run(&self) -> Result<Report> {
        let store = Store { mirror: self.mirror.clone(), ..self.store.store()? };
        let has_address = |source: &Source| matches!(source, Source::Files(_) | Source::Tiles(_));
        let datasets: Vec<_> = match self.all {
            true => store.catalogue.datasets().iter().filter(|dataset| has_address(&dataset.source)).collect(),
            false if self.names.is_empty() => return Ok(list(&store)),
            false => self.names.iter().map(|name| store.catalogue.get(name)).collect::<Result<_>>()?,
        };
        let (mut report, mut fetched, bar) = (Report::default(), Vec::new(), counter());
        for dataset in datasets {
            bar.set_message(dataset.name.clone());
            let path = store.fetch(dataset, |done, files| {
                bar.set_length(files as u64);
                bar.set_position(done as u64);
            })?;
            // Paths alone go to stdout, so that `$(lunatin fetch NAME)` is an argument.
            bar.suspend(|| eprintln!("{}: {}", dataset.name, dataset.credit));
            report.line(path.display());
            fetched.push(json!({"name": dataset.name, "path": path.to_string_lossy(), "credit": dataset.credit}));
        }
        report.key("datasets", fetched);
        Ok(report)
    }
}

fn list(store: &Store) -> Report {
    let (mut report, mut entries) = (Report::default(), Vec::new());
    for dataset in store.catalogue.datasets() {
        let path = store.candidates(dataset).into_iter().next();
        let state = match dataset.source {
            Source::Bundled { .. } => "built in",
            _ if path.is_some() => "at hand",
            Source::Recipe(_) => "recipe",
            _ => "download",
        };
        report.line(format_args!("{:<18} {state:<9} {}", dataset.name, dataset.about));
        let mut entry = json!(dataset);
        (entry["state"], entry["path"]) = (state.into(), json!(path.map(|path| path.display().to_string())));
        entries.push(entry);
    }
    report.line("").line(format_args!("`lunatin fetch NAME` downloads into {}", store.cache.display()));
    report.key("cache", store.cache.to_string_lossy()).key("datasets", entries);
    report
}
