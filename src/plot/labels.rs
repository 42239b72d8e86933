//! Heights written on contours, where no other level would run under the text.

use super::axis::grouped;
use super::canvas::{UNITS_PER_PIXEL, text_width};
use super::figure::{LABEL_EM, Mark};
use super::lines::distance;
use super::view::View;
use crate::Dem;
use crate::contour::{Contours, Extreme};

/// All in pixels: along a line between the places that are tried, the shortest line that is labelled, and the least
/// distance between two labels.
const STEP: f32 = 24.0;
const SHORTEST: f32 = 10.0 * STEP;
const APART: f32 = 250.0;
const MOST_FOR_A_LEVEL: usize = 3;

struct Place {
    height: f64,
    centre: [f32; 2],
    /// Half the label's width and height.
    reach: [f32; 2],
    /// Lower for a line that is level on the page and has room on both sides.
    cost: f32,
}

pub(super) fn heights(dem: &Dem, contours: &Contours, extremes: &[Extreme], view: &View) -> Vec<Mark> {
    let interval = contours.levels().interval();
    let mut places = Vec::new();
    for line in contours.iter() {
        let mut stops: Vec<[f32; 2]> = Vec::new();
        for point in line.points().map(|point| view.pixel(point)) {
            if stops.last().is_none_or(|&last| distance(last, point) >= STEP) {
                stops.push(point);
            }
        }
        if (stops.len() as f32) * STEP < SHORTEST {
            continue;
        }
        let height = line.height();
        let size = [text_width(&text(height), LABEL_EM) + LABEL_EM / 3, LABEL_EM];
        let reach = size.map(|units| units as f32 / (2 * UNITS_PER_PIXEL) as f32);
        places.extend(stops.windows(3).filter_map(|stops| {
            let tilt = (stops[2][1] - stops[0][1]).abs() / distance(stops[0], stops[2]);
            let crowding = (furthest_height(dem, view, stops[1], reach, height)? / interval) as f32;
            (crowding < 1.0).then_some(Place { height, centre: stops[1], reach, cost: tilt + crowding })
        }));
    }
    places.sort_by(|a, b| a.cost.total_cmp(&b.cost));

    let marked: Vec<_> =
        extremes.iter().map(|extreme| view.pixel([extreme.column as f64, extreme.row as f64])).collect();
    let mut chosen: Vec<&Place> = Vec::new();
    // Every level gets its first label before any gets a second.
    for allowed in 1..=MOST_FOR_A_LEVEL {
        for place in &places {
            let hides =
                |mark: &[f32; 2]| (0..2).all(|k| (mark[k] - place.centre[k]).abs() < place.reach[k] + STEP / 2.0);
            if chosen.iter().all(|other| distance(other.centre, place.centre) >= APART)
                && chosen.iter().filter(|other| other.height == place.height).count() < allowed
                && !marked.iter().any(hides)
            {
                chosen.push(place);
            }
        }
    }
    let units = |pixels: [f32; 2]| pixels.map(|pixels| (pixels * UNITS_PER_PIXEL as f32).round() as i32).into();
    chosen.iter().map(|place| Mark::Label(units(place.centre), units(place.reach), text(place.height))).collect()
}

/// How far from `height` the ground under a label gets; `None` if some of it is off the map or has no data.
fn furthest_height(dem: &Dem, view: &View, centre: [f32; 2], reach: [f32; 2], height: f64) -> Option<f64> {
    let mut shares = (-4..=4).flat_map(|x| (-1..=1).map(move |y| [x as f32 / 4.0, y as f32]));
    shares.try_fold(0f64, |furthest, share| {
        let [column, row] = view.place([0, 1].map(|k| f64::from(centre[k] + share[k] * reach[k]))).map(f64::round);
        let inside = (0.0..dem.columns() as f64).contains(&column) && (0.0..dem.rows() as f64).contains(&row);
        let ground = inside.then(|| dem.sample(column as usize, row as usize)).filter(|ground| !ground.is_nan())?;
        Some(furthest.max((f64::from(ground) - height).abs()))
    })
}

fn text(height: f64) -> String {
    // Single precision drops the rounding error of base + k × interval.
    let digits = (((height.abs() * 1e9).round() / 1e9) as f32).to_string();
    format!("{}{}", if height < 0.0 && digits != "0" { "−" } else { "" }, grouped(&digits))
}
