//! Axes with round ticks.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};

/// What an axis measures.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scale {
    Plain,
    /// Ticks at whole numbers only.
    Whole,
    /// Ticks that divide a circle.
    Degrees,
    /// The values are logarithms, and the labels what they stand for.
    Powers,
    /// The same over any range, with ticks between the powers where there is room, and short labels such as 20k.
    Log,
    /// No ticks.
    Bare,
}

#[derive(Clone)]
pub(super) struct Axis {
    pub label: String,
    /// At the left or the bottom, then at the other end.
    pub ends: [f64; 2],
    scale: Scale,
    step: f64,
    /// What stands at 0, 1, 2 and so on in place of numbers.
    names: Vec<String>,
}

impl Axis {
    /// An axis with at most about `ticks` ticks.
    pub fn new(label: impl Into<String>, mut ends: [f64; 2], scale: Scale, ticks: u32) -> Self {
        if ends[0] == ends[1] {
            ends = [-1.0, 1.0].map(|side| ends[0] + side * (ends[0].abs() * 1e-3).max(1.0));
        }
        let least = (ends[1] - ends[0]).abs() / f64::from(ticks.max(1));
        let step = match scale {
            Scale::Degrees if least > 10.0 => [15.0, 30.0, 60.0, 90.0].into_iter().find(|&step| step >= least),
            Scale::Whole | Scale::Powers => Some(round_up(least.max(1.0))),
            Scale::Log => Some(least),
            _ => None,
        };
        Self { label: label.into(), ends, scale, step: step.unwrap_or(round_up(least)), names: Vec::new() }
    }

    /// An axis of equal bands, with the first name's at the top.
    pub fn of_names(names: Vec<String>) -> Self {
        Self { label: String::new(), ends: [names.len() as f64 - 0.5, -0.5], scale: Scale::Whole, step: 1.0, names }
    }

    pub fn ticks(&self) -> Vec<f64> {
        if self.scale == Scale::Log {
            let digits: &[f64] = match self.step {
                ..0.32 => &[1.0, 2.0, 5.0],
                ..0.5 => &[1.0, 3.0],
                _ => &[1.0],
            };
            let powers =
                (self.ends[0].floor() as i32..=self.ends[1] as i32).filter(|k| k % self.step.ceil() as i32 == 0);
            let ticks = powers.flat_map(|power| digits.iter().map(move |digit| f64::from(power) + digit.log10()));
            return ticks.filter(|tick| (self.ends[0]..=self.ends[1]).contains(tick)).collect();
        }
        let [low, high] = [self.ends[0].min(self.ends[1]), self.ends[0].max(self.ends[1])].map(|end| end / self.step);
        // A tick that misses the end by less than a pixel is drawn.
        let multiples = (low - 3e-3).ceil() as i64..=(high + 3e-3).floor() as i64;
        multiples.take(if self.scale == Scale::Bare { 0 } else { 100 }).map(|k| k as f64 * self.step).collect()
    }

    pub fn name(&self, tick: f64) -> String {
        if let Some(name) = self.names.get(tick as usize) {
            return name.clone();
        }
        if self.scale == Scale::Log {
            let (power, prefix) =
                [(9.0, "G"), (6.0, "M"), (3.0, "k")].into_iter().find(|p| tick >= p.0).unwrap_or((0.0, ""));
            return amount(10f64.powf(tick - power)) + prefix;
        }
        let places = (-self.step.log10() - 1e-9).ceil().max(0.0) as usize;
        // A map that crosses its file's seam has longitudes that run on.
        let tick = if self.scale == Scale::Degrees && tick > 360.0 { tick - 360.0 } else { tick };
        let value = if self.scale == Scale::Powers { 10f64.powf(tick) } else { tick.abs() };
        let digits = format!("{value:.places$}");
        let sign = if tick < 0.0 { "−" } else { "" };
        format!("{sign}{}{}", grouped(&digits), if self.scale == Scale::Degrees { "°" } else { "" })
    }
}

/// The least of 1, 2 or 5 times a power of ten that is not below `value`.
pub(super) fn round_up(value: f64) -> f64 {
    let power = 10f64.powf(value.log10().floor());
    [1.0, 2.0, 5.0].into_iter().map(|digit| digit * power).find(|&step| step >= value).unwrap_or(10.0 * power)
}

/// Puts thousands separators into an unsigned decimal.
pub(super) fn grouped(digits: &str) -> String {
    let mut text = digits.to_string();
    (1..=digits.find('.').unwrap_or(digits.len())).rev().step_by(3).skip(1).for_each(|at| text.insert(at, ','));
    text
}

/// A measurement to three significant digits, or whole if it is larger.
pub(super) fn amount(value: f64) -> String {
    let places = if value > 0.0 { (2.0 - value.log10().floor()).clamp(0.0, 12.0) as usize } else { 0 };
    let digits = format!("{value:.places$}");
    grouped(if places > 0 { digits.trim_end_matches('0').trim_end_matches('.') } else { &digits })
}

impl Ranged for Axis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (from, to): (i32, i32)) -> i32 {
        from + (f64::from(to - from) * (value - self.ends[0]) / (self.ends[1] - self.ends[0])).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, _: Hint) -> Vec<f64> {
        self.ticks()
    }

    fn range(&self) -> Range<f64> {
        self.ends[0]..self.ends[1]
    }
}

impl ValueFormatter<f64> for Axis {
    fn format_ext(&self, tick: &f64) -> String {
        self.name(*tick)
    }
}
