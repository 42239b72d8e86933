//! The `lunatin` command: arguments and reports over the library.

mod compare;
mod compress;
mod contours;
mod convert;
mod experiment;
mod fetch;
mod impact;
mod info;
mod input;
mod levels;
mod plot;
mod progress;
mod render;
mod report;
mod serve;
mod sky;
mod source;
mod table;
mod target;
mod tile;

use std::path::Path;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use lunatin::{Error, Result};

use report::Report;

/// Compresses elevation grids (DEMs) into triangle meshes (TINs) with a guaranteed error.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print the report as one JSON object
    #[arg(long, global = true, help_heading = "General")]
    json: bool,
    /// Threads to use; the output is the same for any number [default: one for each core]
    #[arg(long, global = true, value_name = "N", help_heading = "General")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

#[derive(Subcommand)]
enum Command {
    /// Describe a DEM or a TIN
    Info(info::Info),
    /// Trace a DEM's contours into GeoJSON
    Contours(contours::Trace),
    /// Compress a DEM into a TIN
    Compress(compress::Compress),
    /// Measure a written TIN against its DEM: error, size and speed
    Compare(compare::Compare),
    /// Write a DEM or a TIN as a raster or a mesh
    Convert(convert::Convert),
    /// Draw contours, their tree, a mesh, a hillshade or an error map
    Plot(plot::Plot),
    /// Draw a lit perspective picture of a DEM or a TIN
    Render(render::Render),
    /// List the public datasets, or download some
    Fetch(fetch::Fetch),
    /// Cut DEMs into a pyramid of terrain and imagery tiles
    Tile(tile::Cut),
    /// Serve a pyramid, and a globe in the browser
    Serve(serve::Serve),
    /// Find the Sun, Earth, Moon and planets in the sky of the Moon or of Earth
    Sky(sky::Look),
    /// Put the crater of an impact into a DEM
    Impact(impact::Strike),
    /// Run experiments from TOML files, and write their tables and figures
    Experiment(experiment::Run),
}

fn run(arguments: &Arguments) -> Result<Report> {
    rayon::ThreadPoolBuilder::new()
        .num_threads(arguments.threads.map_or(0, usize::from))
        .build_global()
        .map_err(|cause| Error::Invalid(format!("cannot start threads: {cause}")))?;
    match &arguments.command {
        Command::Info(command) => command.run(),
        Command::Contours(command) => command.run(),
        Command::Compress(command) => command.run(),
        Command::Compare(command) => command.run(),
        Command::Convert(command) => command.run(),
        Command::Plot(command) => command.run(),
        Command::Render(command) => command.run(),
        Command::Fetch(command) => command.run(),
        Command::Tile(command) => command.run(),
        Command::Serve(command) => command.run(arguments.json),
        Command::Sky(command) => command.run(arguments.json),
        Command::Impact(command) => command.run(),
        Command::Experiment(command) => command.run(),
    }
}

/// Refuses, before any work is done, an output that is one of the inputs or has no folder to go into.
fn check_output(output: &Path, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<()> {
    let refuse = |cause: &str| Err(Error::File { path: output.into(), cause: cause.into() });
    if inputs.into_iter().any(|input| same_file::is_same_file(input, output).unwrap_or(false)) {
        return refuse("the output would replace an input; choose another name");
    }
    match output.parent() {
        Some(folder) if !folder.as_os_str().is_empty() && !folder.is_dir() => refuse("its folder does not exist"),
        _ => Ok(()),
    }
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    match run(&arguments).and_then(|report| report.print(arguments.json)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("lunatin: {error}");
            ExitCode::FAILURE
        }
    }
}
