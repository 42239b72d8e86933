//! A bar on stderr for long work, and the time that each stage takes.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::report::Report;

const STEPS: u64 = 1 << 20;

/// A bar that counts things done, after a message. It shows only on a terminal, and is cleared at the end.
pub fn counter() -> ProgressBar {
    bar(0, "{elapsed:>4} {bar:24} {pos}/{len} {wide_msg}")
}

fn bar(length: u64, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    let bar = ProgressBar::new(length).with_style(style).with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(200));
    }
    bar
}

pub struct Stages {
    bar: ProgressBar,
    seconds: Vec<(&'static str, f64)>,
}

impl Stages {
    /// The bar shows only on a terminal, and is cleared at the end.
    pub fn new() -> Self {
        Self { bar: bar(STEPS, "{msg:14} {wide_bar} {elapsed}"), seconds: Vec::new() }
    }

    /// Runs a stage that is about `share` of the whole job.
    pub fn run<T>(&mut self, name: &'static str, share: f64, job: impl FnOnce() -> T) -> T {
        self.run_in_parts(name, share, |advance| (job(), advance(1.0)).0)
    }

    /// Runs a stage that reports each further share of itself. One that goes round again starts its stretch anew.
    pub fn run_in_parts<T>(
        &mut self,
        name: &'static str,
        share: f64,
        job: impl FnOnce(&(dyn Fn(f64) + Sync)) -> T,
    ) -> T {
        let (bar, first, steps, start) = (&self.bar, self.bar.position(), share * STEPS as f64, Instant::now());
        bar.set_message(name);
        let result = job(&|part| {
            if (bar.position() - first) as f64 + part * steps > 1.001 * steps {
                bar.set_position(first);
            }
            bar.inc((part * steps) as u64);
        });
        self.seconds.push((name, start.elapsed().as_secs_f64()));
        result
    }

    /// Prints a warning without tearing the bar.
    pub fn suspend(&self, print: impl FnOnce()) {
        self.bar.suspend(print);
    }

    pub fn report(self, report: &mut Report) {
        let total: f64 = self.seconds.iter().map(|stage| stage.1).sum();
        let stages: Vec<_> = self.seconds.iter().map(|(name, seconds)| format!("{name} {seconds:.3}")).collect();
        report.row("Seconds", format_args!("{total:.3}: {}", stages.join(", ")));
        let seconds = self.seconds.into_iter().chain([("total", total)]);
        report
            .key("seconds", seconds.map(|(name, time)| (name.into(), time.into())).collect::<serde_json::Map<_, _>>());
    }
}
