//! Instants in UTC, and evenly spaced runs of them.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp};

use crate::error::ensure;
use crate::{Error, Result};

/// The most instants in a run: a year at one a minute is half as many.
pub const MAX_TIMES: usize = 1_000_000;

/// 1900 to 2099 as Unix seconds, which is where the series for Earth's orbit holds.
const COVERED: std::ops::Range<i64> = -2_208_988_800..4_102_444_800;
const DAY: f64 = 86_400.0;
const UNIX_J2000: f64 = 946_728_000.0;
const TT_AHEAD_OF_TAI: f64 = 32.184;

/// An instant from 1900 to 2099, written as in ISO 8601. Without an offset it is UTC.
///
/// ```
/// let landing: lunatin::sky::Time = "1969-07-20 15:17:40-05:00".parse()?;
/// assert_eq!(landing.to_string(), "1969-07-20T20:17:40Z");
/// # Ok::<(), lunatin::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(Timestamp);

impl Time {
    fn checked(instant: Option<Timestamp>) -> Result<Self> {
        let covered = instant.filter(|instant| COVERED.contains(&instant.as_second()));
        covered.map(Self).ok_or_else(|| Error::invalid("the ephemeris covers the years 1900 to 2099"))
    }

    /// The instant so much later on the clock, which counts no leap seconds.
    pub fn after(self, duration: Duration) -> Result<Self> {
        Self::checked(self.0.checked_add(duration).ok())
    }

    /// This instant and each one a `step` later, up to and including `last`.
    pub fn until(self, last: Self, Step(step): Step) -> Result<Vec<Self>> {
        ensure!(self <= last, "the range ends at {last}, before it starts");
        let count = last.0.duration_since(self.0).as_nanos() / step.as_nanos() + 1;
        ensure!(
            count <= MAX_TIMES as i128,
            "the range has {count} times and the limit is {MAX_TIMES}; take longer steps"
        );
        Ok((0..count as i32).map(|index| Self(self.0 + step * index)).collect())
    }

    /// Days from J2000 in UTC, which stays within 0.9 s of Earth's rotation.
    pub(super) fn universal_days(self) -> f64 {
        (self.0.as_duration().as_secs_f64() - UNIX_J2000) / DAY
    }

    /// Days from J2000 in Terrestrial Time, which is within 2 ms of the ephemeris's TDB.
    pub(super) fn terrestrial_days(self) -> f64 {
        let date = Offset::UTC.to_datetime(self.0).date();
        let leap_seconds = sofars::ts::dat(date.year().into(), date.month().into(), date.day().into(), 0.5);
        self.universal_days() + (leap_seconds.unwrap_or(0.0) + TT_AHEAD_OF_TAI) / DAY
    }
}

impl FromStr for Time {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let wrong = || Error::invalid("give a real date and time in UTC, such as 2026-03-01T18:30:00Z");
        let text = text.trim().to_ascii_uppercase();
        let pieces = Pieces::parse(text.trim_end_matches("UTC").trim_end()).map_err(|_| wrong())?;
        let offset = pieces.to_numeric_offset();
        ensure!(
            offset.is_some() || pieces.time_zone_annotation().is_none(),
            "give a zone as an offset, such as +02:00"
        );
        let clock = pieces.date().to_datetime(pieces.time().unwrap_or_default());
        Self::checked(offset.unwrap_or(Offset::UTC).to_timestamp(clock).ok())
    }
}

impl fmt::Display for Time {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(out)
    }
}

/// The time between instants of a run, with its unit: `90s`, `10min`, `1.5h`, `2d`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step(SignedDuration);

impl FromStr for Step {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let step = text.trim().parse::<Span>().and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
        let step = step.ok().filter(SignedDuration::is_positive).map(Self);
        step.ok_or_else(|| Error::invalid("give a step above zero with its unit, such as 90s, 10min, 1.5h or 2d"))
    }
}
