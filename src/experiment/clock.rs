//! Times as medians, with their spread.

use std::time::Instant;

use super::table::{Row, round_to};
use crate::Result;
use crate::error::ensure;

#[derive(Clone, Copy, Debug, serde::Serialize)]
pub(super) struct Clock {
    pub repeats: usize,
    /// A job is not repeated once it has taken this many seconds in all.
    pub patience: f64,
}

impl Clock {
    pub fn new(repeats: Option<u16>, patience: Option<f64>) -> Result<Self> {
        let clock = Self { repeats: repeats.unwrap_or(3).into(), patience: patience.unwrap_or(5.0) };
        ensure!(clock.repeats > 0, "`repeats` must be at least 1");
        ensure!((0.0..=1e9).contains(&clock.patience), "`patience` must be a number of seconds from 0 to 1e9");
        Ok(clock)
    }

    /// Repeats a job that gives its own seconds, and records them under `name`. Returns its last result.
    pub fn repeat<T>(&self, row: &mut Row, name: &str, mut job: impl FnMut() -> Result<(T, f64)>) -> Result<T> {
        let (mut seconds, start) = (Vec::new(), Instant::now());
        loop {
            let (result, time) = job()?;
            seconds.push(time);
            if seconds.len() == self.repeats || start.elapsed().as_secs_f64() >= self.patience {
                record(row, name, seconds);
                return Ok(result);
            }
        }
    }

    /// Times a job, and records that under `name`. Returns its last result.
    pub fn time<T>(&self, row: &mut Row, name: &str, mut job: impl FnMut() -> Result<T>) -> Result<T> {
        self.repeat(row, name, || {
            let start = Instant::now();
            Ok((job()?, start.elapsed().as_secs_f64()))
        })
    }
}

/// Sets `NAME_seconds` to the median, and beside it the least, the greatest and the count.
pub(super) fn record(row: &mut Row, name: &str, mut seconds: Vec<f64>) {
    seconds.sort_by(f64::total_cmp);
    let Some(last) = seconds.len().checked_sub(1) else { return };
    let median = (seconds[last / 2] + seconds[last.div_ceil(2)]) / 2.0;
    for (suffix, value) in [("", median), ("_min", seconds[0]), ("_max", seconds[last])] {
        row.set(&format!("{name}_seconds{suffix}"), round_to(4, value));
    }
    row.set(&format!("{name}_seconds_count"), seconds.len());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_median_of_an_odd_or_even_count_comes_with_its_extremes() {
        for (seconds, median) in [(vec![9.0, 1.0, 2.0], 2.0), (vec![9.0, 4.0, 1.0, 2.0], 3.0)] {
            let mut row = Row::default();
            record(&mut row, "build", seconds);
            let found = ["", "_min", "_max"].map(|suffix| row.number(&format!("build_seconds{suffix}")));
            assert_eq!(found, [median, 1.0, 9.0].map(Some));
        }
    }
}
