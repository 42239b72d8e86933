//! The sky over a run of times, as CSV.

use std::fmt::Write as _;
use std::io::{self, Write};
use std::path::Path;

use rayon::prelude::*;

use super::{Object, Sight, Site, Sky, Time};
use crate::Result;
use crate::output::write_whole;

/// Times that are worked out before any is written, which bounds the memory used.
const BATCH: usize = 4096;

/// One row for each object at each time, with the fields of [`Sight`] as columns.
#[derive(Clone, Copy, Debug)]
pub struct Table<'a> {
    /// Where the observer stands.
    pub site: Site,
    /// When.
    pub times: &'a [Time],
    /// What is looked at.
    pub objects: &'a [Object],
}

impl Table<'_> {
    /// Writes the CSV to a stream.
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "time,object,azimuth,elevation,angular_diameter,phase,phase_angle,magnitude,distance")?;
        for batch in self.times.chunks(BATCH) {
            let rows: String = batch.par_iter().map(|&time| self.rows(time)).collect();
            out.write_all(rows.as_bytes())?;
        }
        Ok(())
    }

    /// Writes the CSV to a file. Returns its size in bytes.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<u64> {
        write_whole(path.as_ref(), |out| self.write(out))
    }

    fn rows(&self, time: Time) -> String {
        let (sky, mut rows) = (Sky::new(self.site, time), String::new());
        for &object in self.objects {
            let Sight { azimuth, elevation, angular_diameter, phase, phase_angle, magnitude, distance } =
                sky.see(object);
            let _ = writeln!(
                rows,
                "{time},{},{azimuth:.5},{elevation:.5},{angular_diameter:.7},{phase:.5},{phase_angle:.4},\
                 {magnitude:.2},{distance:.0}",
                object.name()
            );
        }
        rows
    }
}
