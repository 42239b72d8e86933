//! What an experiment ran on, as `about.json` and with its results as `summary.md`.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sysinfo::{CpuRefreshKind, RefreshKind, System};

use super::clock::Clock;
use super::columns::heading;
use super::datasets::sample_checksum;
use super::plan::Experiment;
use super::table::{Row, round_to};
use crate::output::write_whole;
use crate::{Dem, Error, Result};

#[derive(Serialize)]
pub(super) struct Record {
    title: String,
    version: &'static str,
    build: &'static str,
    cpu: String,
    threads: usize,
    system: String,
    #[serde(flatten)]
    clock: Clock,
    pub peers: BTreeMap<String, String>,
    datasets: Vec<Used>,
    pub notes: Vec<String>,
    /// What was written, so that the next run can take it away.
    files: Vec<String>,
}

#[derive(Serialize)]
struct Used {
    name: String,
    columns: usize,
    rows: usize,
    range: [f32; 2],
    sha256: String,
    source: String,
}

impl Record {
    pub fn new(experiment: &Experiment) -> Self {
        let system = System::new_with_specifics(RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()));
        Self {
            title: experiment.title.clone(),
            version: env!("CARGO_PKG_VERSION"),
            build: if cfg!(debug_assertions) { "debug" } else { "release" },
            cpu: system.iter().flat_map(System::cpus).next().map_or("unknown", |cpu| cpu.brand().trim()).into(),
            threads: rayon::current_num_threads(),
            system: format!("{} {}", std::env::consts::OS, std::env::consts::ARCH),
            clock: experiment.clock,
            peers: BTreeMap::new(),
            datasets: Vec::new(),
            notes: Vec::new(),
            files: Vec::new(),
        }
    }

    pub fn note(&mut self, note: impl Into<String>) {
        let note = note.into();
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    pub fn add_dataset(&mut self, name: &str, dem: &Dem, source: String) {
        dem.about().warnings.iter().for_each(|warning| self.note(format!("{name}: {warning}")));
        let (columns, rows, range) = (dem.columns(), dem.rows(), dem.range());
        self.datasets.push(Used { name: name.into(), columns, rows, range, sha256: sample_checksum(dem), source });
    }

    /// Adds its two files to the draft, and moves the draft's files into `folder` in place of the last run's.
    pub fn publish(&mut self, experiment: &Experiment, tables: [&[Row]; 2], draft: &Path, folder: &Path) -> Result<()> {
        let entries = draft.read_dir().map_err(|cause| Error::io(draft, cause))?;
        let names = entries.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned());
        self.files = names.chain(["about.json".into(), "summary.md".into()]).collect();
        self.files.sort();
        write_whole(&draft.join("summary.md"), |out| out.write_all(self.markdown(experiment, tables).as_bytes()))?;
        write_whole(&draft.join("about.json"), |out| {
            serde_json::to_writer_pretty(&mut *out, self).map(|()| writeln!(out))?
        })?;

        let stale = last_files(folder, &self.files)?;
        let place = || {
            std::fs::create_dir_all(folder)?;
            self.files.iter().try_for_each(|name| std::fs::rename(draft.join(name), folder.join(name)))
        };
        place().map_err(|cause| Error::io(folder, cause))?;
        for name in stale.iter().filter(|name| !self.files.contains(name)) {
            _ = std::fs::remove_file(folder.join(name));
        }
        Ok(())
    }

    fn markdown(&self, experiment: &Experiment, [rows, means]: [&[Row]; 2]) -> String {
        let Self { version, build, cpu, threads, system, clock: Clock { repeats, patience }, .. } = self;
        let mut parts = vec![format!("# {}", escaped(&self.title)), escaped(experiment.about.trim())];
        let peers: Vec<_> = self.peers.iter().map(|(name, version)| format!("{name} {version}")).collect();
        let peers =
            if peers.is_empty() { String::new() } else { format!(" Peers, on one thread: {}.", peers.join(", ")) };
        parts.push(escaped(&format!(
            "lunatin {version} ({build} build) on {cpu}, {threads} threads, {system}.{peers} A time is the median of \
             up to {repeats} repeats, which stop after {patience} s; their range follows in parentheses."
        )));
        parts.push(self.notes.iter().map(|note| format!("- Note: {}", escaped(note))).collect::<Vec<_>>().join("\n"));
        if !means.is_empty() {
            let columns = ["column", "of", "to", "at", "ratio", "least", "greatest", "cases", "losses"];
            parts.push("## Ratios".into());
            parts.push("Geometric means of `of` over `to`. A loss is a [case](cases.csv) under 1.".into());
            parts.push(table(&columns, means.iter().map(|mean| columns.map(|column| mean.text(column)).into())));
        }
        let figures = experiment.figures.iter().filter(|figure| self.files.contains(&figure.file()));
        parts.extend(figures.map(|figure| format!("![{}]({})", escaped(&figure.title()), figure.file())));

        let asked = ["dataset", "label"].into_iter().chain(experiment.columns.iter().map(String::as_str));
        let columns: Vec<_> = asked.filter(|column| rows.iter().any(|row| !row.text(column).is_empty())).collect();
        let headings: Vec<_> = columns.iter().map(|column| heading(column)).collect();
        parts.push("## Runs\n\nEvery column is in [runs.csv](runs.csv).".into());
        parts.push(table(&headings, rows.iter().map(|row| columns.iter().map(|column| cell(row, column)).collect())));
        let pictures =
            rows.iter().flat_map(|row| row.columns().filter(|key| key.ends_with("_picture")).map(|key| row.text(key)));
        parts.push(pictures.map(|file| format!("- [{}]({file})", escaped(&file))).collect::<Vec<_>>().join("\n"));

        let used = |used: &Used| {
            let (size, range) =
                (format!("{} × {}", used.columns, used.rows), format!("{} to {}", used.range[0], used.range[1]));
            vec![used.name.clone(), size, range, used.sha256.clone(), used.source.clone()]
        };
        parts.push("## Datasets".into());
        parts.push(table(
            &["Name", "Samples", "Heights (m)", "SHA-256 of the heights", "Source"],
            self.datasets.iter().map(used),
        ));
        parts.retain(|part| !part.is_empty());
        parts.join("\n\n") + "\n"
    }
}

/// The files that the last run left in a folder. Refuses if any other has one of the `coming` names.
pub(super) fn last_files(folder: &Path, coming: &[impl AsRef<str>]) -> Result<Vec<String>> {
    let about = std::fs::read(folder.join("about.json")).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
    // These keys tell our file from someone else's.
    let ours = about.filter(|about: &Value| about["cpu"].is_string() && about["patience"].is_number());
    let mut files = ours.and_then(|ours| Vec::<String>::deserialize(&ours["files"]).ok()).unwrap_or_default();
    files.retain(|name| Path::new(name).file_name() == Some(name.as_ref()));
    let is_foreign = |name: &&str| folder.join(name).exists() && !files.iter().any(|own| own == name);
    match coming.iter().map(AsRef::as_ref).find(is_foreign) {
        Some(name) => {
            Err(Error::invalid("no experiment wrote this, and it would be replaced").in_file(folder.join(name)))
        }
        None => Ok(files),
    }
}

fn cell(row: &Row, column: &str) -> String {
    let short =
        |number: f64| if number >= 1000.0 { number.round() } else { round_to(3 + usize::from(number >= 1.0), number) };
    match (row.number(column).map(short), row.spread(column).map(|ends| ends.map(short))) {
        (Some(median), Some([least, greatest])) => format!("{median} ({least} to {greatest})"),
        (Some(number), None) => number.to_string(),
        (None, _) => row.text(column),
    }
}

fn table(headings: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let line =
        |cells: Vec<String>| format!("| {} |", cells.iter().map(|cell| escaped(cell)).collect::<Vec<_>>().join(" | "));
    let head = [line(headings.iter().map(|&text| text.into()).collect()), "|---".repeat(headings.len()) + "|"];
    head.into_iter().chain(rows.map(line)).collect::<Vec<_>>().join("\n")
}

/// Text on one line, which Markdown shows as it is.
fn escaped(text: &str) -> String {
    let word = |word: &str| {
        // An underscore inside a word is plain.
        let is_markup = |at: usize, c: char| {
            "\\`*<>[]|&#~$".contains(c) || c == '_' && !word[..at].ends_with(char::is_alphanumeric)
        };
        word.char_indices().flat_map(|(at, c)| is_markup(at, c).then_some('\\').into_iter().chain([c])).collect()
    };
    text.split_whitespace().map(word).collect::<Vec<String>>().join(" ")
}
