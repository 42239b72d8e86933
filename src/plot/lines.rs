//! Lines on a map, by the million.

use rayon::prelude::*;

use super::Colour;
use super::canvas::{UNITS_PER_PIXEL, blend};
use super::figure::{Mark, Picture};

/// Points nearer than this many pixels to the one before add nothing that can be seen.
const FINEST: f32 = 0.9;
/// Pixels between the dabs of ink that make a line.
const DAB: f32 = 0.6;
/// What an SVG element's tag and style cost, in points.
const POINTS_PER_ELEMENT: usize = 8;

/// Lines of one colour, in a picture's pixels.
pub(super) struct Lines {
    pub colour: Colour,
    /// In pixels.
    pub width: f32,
    points: Vec<[f32; 2]>,
    ends: Vec<usize>,
}

pub(super) fn distance(a: [f32; 2], b: [f32; 2]) -> f32 {
    ((b[0] - a[0]).powi(2) + (b[1] - a[1]).powi(2)).sqrt()
}

impl Lines {
    pub fn new(colour: Colour, width: f32) -> Self {
        Self { colour, width, points: Vec::new(), ends: vec![0] }
    }

    pub fn add(&mut self, line: impl IntoIterator<Item = [f32; 2]>) {
        let (start, mut line) = (self.points.len(), line.into_iter().peekable());
        while let Some(point) = line.next() {
            let apart = self.points[start..].last().is_none_or(|&last| distance(last, point) >= FINEST);
            if apart || line.peek().is_none() {
                self.points.push(point);
            }
        }
        self.ends.push(self.points.len());
    }

    fn each(&self) -> impl Iterator<Item = &[[f32; 2]]> {
        self.ends.windows(2).map(|ends| &self.points[ends[0]..ends[1]])
    }

    fn segments(&self) -> impl Iterator<Item = [[f32; 2]; 2]> {
        self.each().flat_map(|line| line.windows(2).map(|pair| [pair[0], pair[1]]))
    }

    /// In pixels.
    pub fn length(&self) -> f64 {
        self.segments().map(|[a, b]| f64::from(distance(a, b))).sum()
    }

    /// The lines as vectors, if their points fit in what is left of `budget`.
    pub fn marks(&self, budget: &mut usize) -> Option<Vec<Mark>> {
        *budget = budget.checked_sub(self.points.len() + POINTS_PER_ELEMENT * self.ends.len())?;
        let units = |pixels: f32| (pixels * UNITS_PER_PIXEL as f32).round() as i32;
        let points = |line: &[[f32; 2]]| line.iter().map(|&[x, y]| (units(x), units(y))).collect();
        Some(self.each().map(|line| Mark::Line(points(line), self.colour, units(self.width).max(1) as u32)).collect())
    }

    /// Each line leaves ink in proportion to its area, so lines finer than a pixel show as their density.
    pub fn paint(&self, picture: &mut Picture) {
        let [width, height] = picture.size.map(|side| side as usize);
        // One pixel of margin all round takes the ink that falls outside.
        let mut ink = vec![0f32; (width + 3) * (height + 3)];
        let strands = (self.width / DAB).round().max(1.0);
        for [from, to] in self.segments() {
            let length = distance(from, to).max(1e-6);
            let dabs = (length / DAB) as u32 + 1;
            let (along, amount) = ([0, 1].map(|k| to[k] - from[k]), length * self.width / (dabs as f32 * strands));
            for strand in 0..strands as u32 {
                let aside = ((strand as f32 + 0.5) / strands - 0.5) * self.width / length;
                for dab in 0..dabs {
                    let share = (dab as f32 + 0.5) / dabs as f32;
                    let x = (from[0] + along[0] * share - along[1] * aside + 0.5).clamp(0.0, width as f32 + 1.0);
                    let y = (from[1] + along[1] * share + along[0] * aside + 0.5).clamp(0.0, height as f32 + 1.0);
                    let (column, row) = (x as u32, y as u32);
                    let (right, down, at) =
                        (x - column as f32, y - row as f32, row as usize * (width + 3) + column as usize);
                    for (at, amount) in [(at, amount * (1.0 - down)), (at + width + 3, amount * down)] {
                        ink[at] += amount * (1.0 - right);
                        ink[at + 1] += amount * right;
                    }
                }
            }
        }
        picture.pixels.par_chunks_mut(width).zip(ink[width + 4..].par_chunks(width + 3)).for_each(|(pixels, ink)| {
            pixels.iter_mut().zip(ink).for_each(|(pixel, &ink)| blend(pixel, self.colour, ink));
        });
    }
}
