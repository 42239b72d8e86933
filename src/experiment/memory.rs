//! Peak memory, from a process that does nothing else: an allocator keeps what earlier trials have freed.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use super::Session;
use super::table::Row;
use super::trial::{Settings, Trial};
use crate::error::ensure;
use crate::{Dem, Error, Result};

/// Reads a DEM and builds the mesh of a run's parameters, given as JSON. Returns the most memory that this process has
/// held, in bytes, where the system tells: on Linux.
#[doc(hidden)]
pub fn probe_memory(dem: &Path, settings: &str) -> Result<Option<u64>> {
    let (settings, dem): (Settings, _) = (serde_json::from_str(settings).map_err(Error::invalid)?, Dem::open(dem)?);
    std::hint::black_box(settings.mesh(&dem, settings.levels(&dem)?)?);
    // `getrusage` would count what the parent held when it started this process.
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let kibibytes =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse().ok());
    Ok(kibibytes.map(|kibibytes: u64| 1024 * kibibytes))
}

impl Session<'_> {
    pub(super) fn measure_memory(&mut self, dem: &Dem, trial: &Trial, row: &mut Row) -> Result<()> {
        let Some(program) = &self.lab.program else {
            self.record.note("peak memory is left out: it needs the lunatin command");
            return Ok(());
        };
        let folder = tempfile::tempdir_in(self.draft).map_err(|cause| Error::io(self.draft, cause))?;
        let (path, mut command) = (folder.path().join("dem.npy"), Command::new(program));
        dem.save(&path)?;
        command.arg("experiment").arg(&path).args(["--json", "--threads", &rayon::current_num_threads().to_string()]);
        let output = command.args(["--probe-memory", &Value::from(trial.given.clone()).to_string()]).output();
        let output = output.map_err(|cause| Error::io(program, cause))?;
        ensure!(output.status.success(), "measuring memory: {}", String::from_utf8_lossy(&output.stderr).trim());
        match serde_json::from_slice::<Value>(&output.stdout).map_err(Error::invalid)?["bytes"].as_f64() {
            Some(bytes) => _ = row.set("peak_memory", (bytes / 1e5).round() / 10.0),
            None => self.record.note("peak memory is left out: it is measured on Linux only"),
        }
        Ok(())
    }
}
