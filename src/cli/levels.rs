//! The flags that choose contours.

use clap::Args;
use lunatin::contour::{Containment, Contours, Tree};
use lunatin::{Dem, Levels};

use crate::report::{Report, count};

#[derive(Args)]
#[command(next_help_heading = "Contours")]
pub struct LevelArgs {
    /// Metres between contours [default: a round number that gives about 20 levels]
    #[arg(long, value_name = "M", allow_negative_numbers = true)]
    pub interval: Option<f64>,
    /// The height of one of the levels [default: 0]
    #[arg(long, value_name = "M", allow_negative_numbers = true)]
    pub base: Option<f64>,
    /// How rings are nested
    #[arg(long, value_enum, value_name = "RULE", default_value_t)]
    pub containment: Containment,
}

impl LevelArgs {
    pub fn levels(&self, dem: &Dem) -> Levels {
        let levels = self.interval.map_or_else(|| Levels::about(Levels::USUAL_COUNT, dem), Levels::every);
        levels.with_base(self.base.unwrap_or(0.0))
    }
}

/// Adds the levels and the counts of some contours to a report.
pub fn describe_contours(report: &mut Report, contours: &Contours, tree: &Tree) {
    let (levels, closed, leaves) = (contours.levels(), contours.closed_count(), tree.leaves().len());
    let open = contours.len() - closed;
    report.key("interval", levels.interval()).key("base", levels.base());
    report.key("open", open).key("closed", closed).key("leaves", leaves);
    report.row("Levels", format_args!("every {} m from {} m", levels.interval(), levels.base()));
    let noun = if leaves == 1 { "leaf" } else { "leaves" };
    report.row("Contours", format_args!("{} open, {} closed, {} {noun}", count(open), count(closed), count(leaves)));
}
