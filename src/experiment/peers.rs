//! Other people's compressors, run by `experiments/peers.py`. It returns what they decode to, and the errors are
//! measured here, by the code that measures our own.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use tempfile::TempDir;

use super::clock::{Clock, record};
use super::method::Built;
use super::table::Row;
use super::trial::Trial;
use crate::dem::Grid;
use crate::error::ensure;
use crate::{Dem, Error, Result, Tin};

const SCRIPT: &str = include_str!("../../experiments/peers.py");

/// The script, waiting for requests. They and their answers are lines of JSON; arrays go through its folder.
pub(super) struct Peers {
    process: Child,
    folder: TempDir,
    /// Of its packages.
    pub versions: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Answer {
    bytes: Option<u64>,
    seconds: BTreeMap<String, Vec<f64>>,
    is_mesh: bool,
}

impl Peers {
    pub fn start(python: &Path) -> Result<Self> {
        let folder = tempfile::tempdir().map_err(|cause| Error::io(&std::env::temp_dir(), cause))?;
        let script = folder.path().join("peers.py");
        std::fs::write(&script, SCRIPT).map_err(|cause| Error::io(&script, cause))?;
        let process =
            Command::new(python).arg(script).arg(folder.path()).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let process = process.map_err(|cause| Error::io(python, cause))?;
        let mut peers = Self { process, folder, versions: BTreeMap::new() };
        peers.versions = peers.answer().map_err(|error| error.in_file(python))?;
        Ok(peers)
    }

    fn answer<T: DeserializeOwned>(&mut self) -> Result<T> {
        // The script writes one line and then waits, so no buffered byte is lost with the reader.
        let line = self.process.stdout.as_mut().and_then(|out| BufReader::new(out).lines().next()?.ok());
        let line = line.ok_or_else(|| Error::invalid("the peers' script has stopped"))?;
        serde_json::from_str::<std::result::Result<T, String>>(&line).map_err(Error::invalid)?.map_err(Error::Invalid)
    }

    fn array<T: bytemuck::Pod>(&self, name: &str) -> Result<Vec<T>> {
        let path = self.folder.path().join(name);
        let bytes = std::fs::read(&path).map_err(|cause| Error::io(&path, cause))?;
        Ok(bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect())
    }

    pub fn run(&mut self, dem: &Dem, trial: &Trial, bound: f64, clock: Clock, row: &mut Row) -> Result<Built> {
        ensure!(bound > 0.0, "the peers need a bound above 0");
        dem.save(self.folder.path().join("dem.npy"))?;
        let request = json!({"method": trial.given["method"], "bound": bound, "clock": clock});
        self.process.stdin.as_mut().map(|input| writeln!(input, "{request}")).transpose().map_err(Error::invalid)?;
        let answer: Answer = self.answer()?;
        answer.seconds.into_iter().for_each(|(name, seconds)| record(row, &name, seconds));
        row.set("bytes", answer.bytes);
        if !answer.is_mesh {
            return Dem::on_grid(dem.grid().clone(), self.array("heights")?).map(Built::Raster);
        }
        let (vertices, triangles): (Vec<[f64; 3]>, Vec<[u32; 3]>) = (self.array("vertices")?, self.array("triangles")?);
        let reach =
            |axis: usize, samples: usize| vertices.iter().fold(samples, |most, v| most.max(v[axis] as usize + 1));
        let grid = Grid { columns: reach(0, dem.columns()), rows: reach(1, dem.rows()), ..dem.grid().clone() };
        let tin = Tin::from_mesh(grid, &vertices, triangles)?;
        if tin.grid() == dem.grid() {
            return Ok(Built::Mesh(tin));
        }
        // The mesh is of a padded grid.
        row.set("vertices", vertices.len()).set("triangles", tin.triangles().len());
        let padded = tin.to_dem()?;
        let heights = (0..dem.rows()).flat_map(|row| &padded.row(row)[..dem.columns()]).copied().collect();
        Dem::on_grid(dem.grid().clone(), heights).map(Built::Raster)
    }
}

impl Drop for Peers {
    /// Waiting closes the script's input, at which it ends.
    fn drop(&mut self) {
        _ = self.process.wait();
    }
}
