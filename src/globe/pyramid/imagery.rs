//! Imagery tiles: the user's pictures, and colour relief wherever they show nothing.

use super::ground::Ground;
use super::mosaic::Mosaic;
use super::plan::Plan;
use super::sheet::split;
use crate::export::relief::{RELIEF, png_with, ramp};
use crate::{Error, Result};

/// Pixels on a side of a tile.
pub(super) const PIXELS: usize = 256;
const NO_DATA: [f32; 3] = [72.0, 74.0, 80.0];
/// Colours in the table of the relief's ramp, which spans this many standard deviations of height to each side.
const SHADES: usize = 1024;
const DEVIATIONS: f64 = 5.0;

/// Colours for the heights of one pyramid.
pub(super) struct Relief {
    colours: Vec<[f32; 3]>,
    /// The height of the first colour, and the colours in a metre.
    scale: [f32; 2],
    radius: f64,
}

impl Relief {
    /// Most of the ramp goes to the heights that most of the ground has.
    pub fn new(plan: &Plan) -> Self {
        let [mean, deviation] = [plan.spread[0], plan.spread[1].max(1e-3)];
        let colour = |shade: usize| {
            let deviations = (2.0 * shade as f64 / (SHADES - 1) as f64 - 1.0) * DEVIATIONS;
            ramp(&RELIEF, 0.5 + 0.5 * (deviations / 1.8).tanh()).map(f32::from)
        };
        let scale = [mean - DEVIATIONS * deviation, SHADES as f64 / (2.0 * DEVIATIONS * deviation)];
        Self {
            colours: (0..SHADES).map(colour).collect(),
            scale: scale.map(|v| v as f32),
            radius: plan.body.equatorial_radius,
        }
    }

    /// The colour of each node. Slopes and hollows are darker and crests lighter, whichever way they face, so that
    /// the viewer's light can come from anywhere.
    fn shade(&self, ground: &Ground) -> Vec<[f32; 3]> {
        let ([columns, rows], heights) = (ground.size(), &ground.heights);
        let mut colours = vec![NO_DATA; heights.len()];
        let metres = ground.step.map(|degrees| degrees.to_radians() * self.radius);
        // Terrain is gentler over longer distances.
        let gain = (3.0 * (metres[1] / 100.0).powf(0.25).max(1.0)) as f32;
        for row in 1..rows - 1 {
            let across = (metres[0] * ground.degrees[1][row].to_radians().cos()).max(metres[1] / 8.0);
            let [per_column, per_row] = [across, metres[1]].map(|metres| gain / metres as f32);
            for index in row * columns + 1..(row + 1) * columns - 1 {
                let height = heights[index];
                let rise = |other: usize| if heights[other].is_nan() { 0.0 } else { heights[other] - height };
                let [west, east] = [index - 1, index + 1].map(|other| rise(other) * per_column);
                let [south, north] = [index - columns, index + columns].map(|other| rise(other) * per_row);
                let steepness = ((east - west).powi(2) + (north - south).powi(2)) / 4.0;
                let hollow = west + east + south + north;
                let light = 0.62 + 0.38 / (1.0 + steepness) - 0.16 * hollow / (1.0 + hollow.abs());
                let shade = (((height - self.scale[0]) * self.scale[1]) as usize).min(SHADES - 1);
                if !height.is_nan() {
                    colours[index] = self.colours[shade].map(|channel| channel * light);
                }
            }
        }
        colours
    }
}

/// A tile as a PNG file. `bands` are those of the pictures, if there are any, and `no_data` stands in
/// for one that a pixel lacks.
pub(super) fn image(ground: &Ground, relief: &Relief, bands: &[Mosaic], no_data: f32) -> Result<Vec<u8>> {
    let ([west, _, _, north], step) = (ground.tile.bounds(), ground.tile.width() / PIXELS as f64);
    let centres = |start: f64, step: f64| Vec::from_iter((0..PIXELS).map(|k| start + (k as f64 + 0.5) * step));
    let degrees = [centres(west, step), centres(north, -step)];
    let [columns, rows] =
        [0, 1].map(|axis| Vec::from_iter(degrees[axis].iter().map(|&d| split(ground.nodes(axis, d)))));
    let (colours, width) = (relief.shade(ground), ground.size()[0]);
    let mix = |a: [f32; 3], b: [f32; 3], share: f32| [0, 1, 2].map(|k| a[k] + (b[k] - a[k]) * share);
    let mut pixels: Vec<[u8; 3]> = Vec::with_capacity(PIXELS * PIXELS);
    for (row, up) in rows {
        let (lower, upper) = colours[row as usize * width..][..2 * width].split_at(width);
        let line: Vec<_> = lower.iter().zip(upper).map(|(&lower, &upper)| mix(lower, upper, up)).collect();
        let pixel = |&(column, right): &(i64, f32)| mix(line[column as usize], line[column as usize + 1], right);
        pixels.extend(columns.iter().map(|column| pixel(column).map(|channel| (channel + 0.5) as u8)));
    }
    let values = Vec::from_iter(bands.iter().map(|mosaic| mosaic.heights(&degrees[0], &degrees[1])));
    for (index, pixel) in pixels.iter_mut().enumerate() {
        if values.iter().any(|band| !band[index].is_nan()) {
            let colour = [0, 1, 2].map(|channel| values[channel % values.len()][index]);
            *pixel = colour.map(|value| (if value.is_nan() { no_data } else { value } + 0.5) as u8);
        }
    }
    png_with(pixels.as_flattened(), [PIXELS as u32; 2], png::DeflateCompression::FdeflateUltraFast)
        .map_err(Error::invalid)
}
