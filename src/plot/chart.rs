//! Curves and bars of measurements, in panels that share a legend.

use super::axis::{Axis, Scale, amount};
use super::canvas::text_width;
use super::figure::{At, EM, Figure, Mark, Panel, plain};
use super::key::{Key, Symbol};
use super::{BLUE, Colour, INK, VERMILION};

/// Okabe and Ito's colours, and a grey. With five shapes they tell forty series apart.
const COLOURS: [Colour; 8] =
    [BLUE, VERMILION, [0, 158, 115], [230, 159, 0], [86, 180, 233], [204, 121, 167], [70, 70, 74], [170, 170, 170]];
const GRID: Colour = [226, 226, 228];
/// An axis is logarithmic if its values are positive and the greatest is this many times the least.
const LOG_FROM: f64 = 5.0;
/// Room for a panel's title.
const HEADROOM: i32 = 100;
const BAR: i32 = 70;

/// One measurement.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    /// Its index in the legend.
    pub series: usize,
    /// Along the bottom; for a bar, the index of its group.
    pub x: f64,
    /// The value.
    pub y: f64,
    /// The least and the greatest value, if there were several.
    pub spread: Option<[f64; 2]>,
}

/// One panel of a figure.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Chart {
    /// What stands above it.
    pub title: String,
    /// What x and y are, with their units.
    pub labels: [String; 2],
    /// Its finite points. Those of a series are joined in order.
    pub points: Vec<Point>,
    /// A value of y to mark with a line.
    pub rule: Option<f64>,
}

impl Chart {
    /// The least and the greatest value along x (0) or y (1).
    fn reach(&self, axis: usize) -> [f64; 2] {
        let values = self.points.iter().flat_map(|point| [[point.x; 2], point.spread.unwrap_or([point.y; 2])][axis]);
        let values = values.chain(self.rule.filter(|_| axis == 1));
        values.fold([f64::MAX, f64::MIN], |[low, high], value| [low.min(value), high.max(value)])
    }
}

/// A chart's x (0) or y (1) axis, and where on its `length` a value falls. Like charts get a like scale.
fn axis(chart: &Chart, all: &[Chart], which: usize, length: i32) -> (Axis, impl Fn(f64) -> i32 + use<>) {
    let ([low, high], label, ticks) = (chart.reach(which), &chart.labels[which], length / [230, 170][which] + 1);
    let mut alike = all.iter().filter(|other| other.labels[which] == *label).map(|other| other.reach(which));
    let (ends, scale) = match low > 0.0 && alike.any(|[low, high]| low > 0.0 && high >= LOG_FROM * low) {
        true => {
            // A factor of five always holds two ticks.
            let spare = (5.0 * low / high).log10().max(0.0) / 2.0;
            ([low.log10() - spare, high.log10() + spare], Scale::Log)
        }
        false => ([low.min(0.0), high.max(0.0)], Scale::Plain),
    };
    let margin = 0.06 * (ends[1] - ends[0]);
    let ends = [if ends[0] == 0.0 && scale == Scale::Plain { 0.0 } else { ends[0] - margin }, ends[1] + margin];
    // Zero alone would give an axis of no length, and long plain labels need more room.
    let ticks = if scale == Scale::Plain && high >= 1e4 { (ticks * 2 / 3).max(2) } else { ticks };
    let axis = Axis::new(plain(label), if ends[0] < ends[1] { ends } else { [0.0, 1.0] }, scale, ticks as u32);
    let (ends, is_log) = (axis.ends, scale == Scale::Log);
    (axis, move |value: f64| place(ends, if is_log { value.log10() } else { value }, length))
}

fn place([low, high]: [f64; 2], value: f64, length: i32) -> i32 {
    (((value - low) / (high - low)).clamp(0.0, 1.0) * f64::from(length)).round() as i32
}

/// A panel with its title and faint lines at its ticks.
fn ruled(title: &str, size @ (width, height): At, axes: [Axis; 2]) -> Panel {
    let across =
        axes[0].ticks().into_iter().map(|tick| place(axes[0].ends, tick, width)).map(|x| [(x, 0), (x, height)]);
    let up = axes[1].ticks().into_iter().map(|tick| height - place(axes[1].ends, tick, height));
    let lines = across.chain(up.map(|y| [(0, y), (width, y)])).map(|ends| Mark::Line(ends.into(), GRID, 3));
    let marks = lines.chain([Mark::Text((0, -HEADROOM / 2), plain(title))]).collect();
    Panel { marks, ..Panel::new(size, axes) }
}

fn colour(series: usize) -> Colour {
    COLOURS[series % COLOURS.len()]
}

fn figure(subject: &str, across: usize, panels: Vec<Panel>, series: &[String], symbol: fn(usize) -> Symbol) -> Figure {
    let entries = series.iter().enumerate().map(|(index, name)| (symbol(index), plain(name))).collect();
    let has_titles = panels
        .iter()
        .flat_map(|panel| &panel.marks)
        .any(|mark| matches!(mark, Mark::Text((_, ..0), text) if !text.is_empty()));
    Figure::in_rows(plain(subject), (across, if has_titles { HEADROOM } else { 0 }), panels, Key { entries, bar: None })
}

/// Points joined by lines, in up to three panels to a row. Axes that span a wide range are logarithmic, and others
/// start at zero. `None` if there is no chart.
pub fn curves(subject: &str, series: &[String], charts: &[Chart]) -> Option<Figure> {
    let (across, (width, height)) = match charts.len() {
        0 => return None,
        1 => (1, (3400, 1700)),
        2 | 4 => (2, (1600, 1100)),
        _ => (3, (1020, 800)),
    };
    let height = charts.iter().fold(height, |height, chart| height.max(text_width(&chart.labels[1], EM) / 2 * 2));
    let panel = |(index, chart): (usize, &Chart)| {
        let ((x_axis, x), (mut y_axis, y)) = (axis(chart, charts, 0, width), axis(chart, charts, 1, height));
        if index % across > 0 && charts[index - 1].labels[1] == chart.labels[1] {
            y_axis.label.clear();
        }
        let at = |across: f64, up: f64| (x(across), height - y(up));

        let mut panel = ruled(&chart.title, (width, height), [x_axis, y_axis]);
        let rule = chart.rule.map(|value| height - y(value));
        panel.marks.extend(rule.map(|y| Mark::Line(vec![(0, y), (width, y)], INK, 5)));
        // The first series is drawn last, on top.
        for series in (0..series.len()).rev() {
            let points = chart.points.iter().filter(|point| point.series == series);
            panel.marks.push(Mark::Line(points.clone().map(|p| at(p.x, p.y)).collect(), colour(series), 9));
            for point in points {
                let spread = point.spread.map(|ends| ends.map(|end| at(point.x, end)));
                panel.marks.extend(spread.map(|ends| Mark::Line(ends.into(), colour(series), 6)));
                panel.marks.push(Mark::marker(at(point.x, point.y), series, colour(series)));
            }
        }
        panel
    };
    Some(figure(subject, across, charts.iter().enumerate().map(panel).collect(), series, |k| {
        Symbol::Series(k, colour(k))
    }))
}

/// Bars from zero with their values, in named groups. `None` if there is no chart.
pub fn bars(subject: &str, series: &[String], groups: &[String], charts: &[Chart]) -> Option<Figure> {
    let across = charts.len().checked_sub(1)?.min(2) + 1;
    let (width, pitch) = ((3400 / across as i32 - 120) / 2 * 2, BAR * (series.len() as i32 + 1));
    let height = pitch * groups.len() as i32;
    let panel = |(index, chart): (usize, &Chart)| {
        let most = chart.points.iter().map(|point| point.y).chain(chart.rule).fold(f64::MIN_POSITIVE, f64::max);
        let room = chart.points.iter().map(|point| text_width(&amount(point.y), EM) + 50).max().unwrap_or(0);
        let ends = [0.0, most * f64::from(width) / f64::from((width - room).max(1))];
        let values = Axis::new(plain(&chart.labels[1]), ends, Scale::Plain, (width / (room + 100)) as u32);
        let mut panel = ruled(&chart.title, (width, height), [values, Axis::new("", [0.0, 1.0], Scale::Bare, 1)]);
        if index % across == 0 {
            panel.axes[1] = Axis::of_names(groups.iter().map(|name| plain(name)).collect());
        }
        let rule = chart.rule.map(|value| place(ends, value, width));
        panel.marks.extend(rule.map(|x| Mark::Line(vec![(x, 0), (x, height)], INK, 5)));
        for point in &chart.points {
            let (top, end) =
                (point.x as i32 * pitch + BAR / 2 + BAR * point.series as i32, place(ends, point.y, width));
            panel.marks.push(Mark::bar((0, top + 4), (end, top + BAR - 4), colour(point.series), 0));
            panel.marks.push(Mark::Text((end + 20, top + BAR / 2 + 6), amount(point.y)));
        }
        panel
    };
    Some(figure(subject, across, charts.iter().enumerate().map(panel).collect(), series, |k| Symbol::Swatch(colour(k))))
}
