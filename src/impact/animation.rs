//! A crater's growth as an animated picture: the ground from above, and a section through it.

use std::io::{self, Write};
use std::path::Path;

use rayon::prelude::*;

use super::{Impact, struck};
use crate::output::write_whole;
use crate::{Error, Result};

/// Pixels across the picture, and down the section under the square view.
const SIDE: usize = 512;
const SECTION: usize = 160;
const FRAMES: usize = 48;
/// How long a frame lasts in hundredths of a second, and the first and the last.
const DELAY: u16 = 6;
const PAUSE: u16 = 120;
/// Crater diameters across the view.
const SPAN: f64 = 2.2;
/// The light is from the west, 25° up.
const SUN_SLOPE: f64 = 0.466;

/// The greys of the section's sky, rock and old surface.
const SKY: f64 = 16.0;
const ROCK: f64 = 150.0;
const OLD_SURFACE: u8 = 255;

/// The frames of a crater's growth, in shades of grey. North is up. The section runs from west to east through the
/// centre, is stretched to fill its height, and dashes the old surface.
#[derive(Clone, Debug)]
pub struct Animation {
    frames: Vec<Vec<u8>>,
}

impl Animation {
    /// Refuses a name that is not a `.gif`, or a `.png` or `.apng` for an animated PNG.
    pub fn check_name(path: impl AsRef<Path>) -> Result<()> {
        is_gif(path.as_ref()).map(drop)
    }

    /// Draws the crater from the untouched ground to its final shape.
    pub fn of(impact: &Impact) -> Self {
        let pitch = (SPAN * impact.crater.diameter).min(3.0 * impact.radius) / SIDE as f64;
        let offset = |pixel: usize| {
            let [x, y] = [pixel % SIDE, pixel / SIDE].map(|index| (index as f64 - (SIDE / 2) as f64) * pitch);
            [x, -y]
        };
        let old: Vec<_> = (0..SIDE * SIDE).into_par_iter().map(|pixel| impact.ground(offset(pixel))).collect();
        let distances: Vec<_> = (0..SIDE * SIDE).map(offset).map(|[x, y]| x.hypot(y)).collect();
        let middle = SIDE * SIDE / 2..SIDE * SIDE / 2 + SIDE;
        let stage = |frame: usize| {
            let crater = impact.crater.growing(frame as f64 / (FRAMES - 1) as f64);
            let level = impact.level_for(&crater);
            let heights: Vec<_> = old.iter().zip(&distances).map(|(&old, &r)| struck(&crater, level, old, r)).collect();
            (from_above(&heights, pitch), heights[middle.clone()].to_vec())
        };
        let stages: Vec<_> = (0..FRAMES).into_par_iter().map(stage).collect();
        let heights = stages.iter().flat_map(|(_, profile)| profile);
        let range = heights.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], &z| [low.min(z), high.max(z)]);
        let join =
            |(view, profile): (Vec<u8>, Vec<f64>)| [view, section(&profile, &old[middle.clone()], range)].concat();
        Self { frames: stages.into_par_iter().map(join).collect() }
    }

    /// Writes the format that the extension names. Returns the file's size in bytes.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<u64> {
        let is_gif = is_gif(path.as_ref())?;
        write_whole(path.as_ref(), |out| if is_gif { self.gif(out).map_err(io::Error::other) } else { self.png(out) })
    }

    fn timed(&self) -> impl Iterator<Item = (&[u8], u16)> {
        let delay = |frame| if frame == 0 || frame == FRAMES - 1 { PAUSE } else { DELAY };
        self.frames.iter().enumerate().map(move |(frame, pixels)| (&pixels[..], delay(frame)))
    }

    fn gif(&self, out: impl Write) -> std::result::Result<(), gif::EncodingError> {
        let (width, height) = (SIDE as u16, (SIDE + SECTION) as u16);
        let greys: Vec<u8> = (0..=255).flat_map(|grey| [grey; 3]).collect();
        let mut encoder = gif::Encoder::new(out, width, height, &greys)?;
        encoder.set_repeat(gif::Repeat::Infinite)?;
        for (pixels, delay) in self.timed() {
            encoder.write_frame(&gif::Frame { width, height, delay, buffer: pixels.into(), ..Default::default() })?;
        }
        encoder.into_inner().map(drop)
    }

    fn png(&self, out: impl Write) -> io::Result<()> {
        let mut encoder = png::Encoder::new(out, SIDE as u32, (SIDE + SECTION) as u32);
        encoder.set_animated(FRAMES as u32, 0)?;
        encoder.set_deflate_compression(png::DeflateCompression::Level(3));
        let mut writer = encoder.write_header()?;
        for (pixels, delay) in self.timed() {
            writer.set_frame_delay(delay, 100)?;
            writer.write_image_data(pixels)?;
        }
        Ok(writer.finish()?)
    }
}

fn is_gif(path: &Path) -> Result<bool> {
    match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("gif") => Ok(true),
        Some("png" | "apng") => Ok(false),
        _ => Err(Error::invalid("an animation is written as .gif, .png or .apng").in_file(path)),
    }
}

/// Lambert's law with cast shadows, and black where there is no data.
fn from_above(heights: &[f64], pitch: f64) -> Vec<u8> {
    let mut pixels = Vec::with_capacity(heights.len());
    for y in 0..SIDE {
        let mut shadow_top = f64::NEG_INFINITY;
        for x in 0..SIDE {
            let at = |x: usize, y: usize| heights[y.min(SIDE - 1) * SIDE + x.min(SIDE - 1)];
            let rises = [at(x + 1, y) - at(x.saturating_sub(1), y), at(x, y + 1) - at(x, y.saturating_sub(1))];
            let [east, south] = rises.map(|rise| if rise.is_nan() { 0.0 } else { rise / (2.0 * pitch) });
            let steepness = (1.0 + east * east + south * south).sqrt();
            shadow_top = at(x, y).max(shadow_top - SUN_SLOPE * pitch);
            let unshadowed = (1.0 - (shadow_top - at(x, y)) / pitch).max(0.0);
            let light = (0.03 + 0.75 * unshadowed * (SUN_SLOPE + east).max(0.0)) / steepness;
            pixels.push(if at(x, y).is_nan() { 0 } else { (255.0 * light.sqrt()) as u8 });
        }
    }
    pixels
}

fn section(profile: &[f64], old: &[f64], [low, high]: [f64; 2]) -> Vec<u8> {
    let row_of = |height: f64| SECTION as f64 * (0.1 + 0.8 * (high - height) / (high - low));
    let pixel = |index: usize| {
        let (x, y) = (index % SIDE, (index / SIDE) as f64);
        if x % 8 < 4 && row_of(old[x]).floor() == y {
            return OLD_SURFACE;
        }
        let rock = if profile[x].is_nan() { 0.0 } else { (y + 1.0 - row_of(profile[x])).clamp(0.0, 1.0) };
        (SKY + (ROCK - SKY) * rock) as u8
    };
    (0..SIDE * SECTION).map(pixel).collect()
}
