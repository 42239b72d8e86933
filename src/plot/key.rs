//! The legend and the colour bar under a figure.

use super::Colour;
use super::axis::{Axis, Scale};
use super::canvas::{UNITS_PER_PIXEL, text_width};
use super::figure::{At, EM, Mark, Panel, Picture, RULE};
use crate::export::relief::ramp;

const BAR: At = (2000, 60);
const ROW: i32 = 104;

/// What stands before a legend entry's text.
pub(super) enum Symbol {
    Line(Colour),
    /// Up or down.
    Pointer(bool, Colour),
    Dot(Colour),
    /// A line with one of [`Mark::marker`]'s shapes on it.
    Series(usize, Colour),
    Swatch(Colour),
    Nothing,
}

#[derive(Default)]
pub(super) struct Key {
    pub entries: Vec<(Symbol, String)>,
    /// Its label, the values at its ends, and its colours.
    pub bar: Option<(&'static str, [f64; 2], &'static [Colour])>,
}

impl Key {
    /// Flows the entries into rows from `corner`, with the bar under them. Also returns where the rows end.
    pub fn lay_out(self, (left, top): At, width: i32) -> (Vec<Mark>, Option<Panel>, i32) {
        let (mut marks, mut x, mut y) = (Vec::new(), left, top + ROW / 2);
        for (symbol, text) in self.entries {
            let indent = match symbol {
                Symbol::Line(_) | Symbol::Series(..) => 140,
                Symbol::Nothing => 0,
                _ => 84,
            };
            let length = indent + text_width(&text, EM);
            if x > left && x + length > left + width {
                (x, y) = (left, y + ROW);
            }
            if let Symbol::Line(colour) | Symbol::Series(_, colour) = symbol {
                marks.push(Mark::Line(vec![(x, y - 4), (x + 110, y - 4)], colour, 10));
            }
            marks.extend(match symbol {
                Symbol::Series(shape, colour) => Some(Mark::marker((x + 55, y - 4), shape, colour)),
                Symbol::Pointer(up, colour) => {
                    Some(Mark::pointer((x + 28, y + if up { 4 } else { -14 }), 32, up, colour))
                }
                Symbol::Dot(colour) => Some(Mark::Disc((x + 28, y - 4), 18, colour)),
                Symbol::Swatch(colour) => Some(Mark::bar((x, y - 32), (x + 56, y + 24), colour, RULE / 2)),
                Symbol::Line(_) | Symbol::Nothing => None,
            });
            marks.push(Mark::Text((x + indent, y), text));
            x += length + 110;
        }
        let bottom = if marks.is_empty() { top } else { y + ROW / 2 };
        let bar = self.bar.map(|(label, ends, colours)| {
            let size = [BAR.0, BAR.1].map(|units| units as u32 / UNITS_PER_PIXEL);
            let colour = |index: u32| ramp(colours, (f64::from(index % size[0]) + 0.5) / f64::from(size[0]));
            Panel {
                corner: (left + (width - BAR.0) / 4 * 2, (bottom + 40) / 2 * 2),
                picture: Some(Picture { size, pixels: (0..size[0] * size[1]).map(colour).collect() }),
                ..Panel::new(BAR, [Axis::new(label, ends, Scale::Plain, 7), Axis::new("", [0.0, 1.0], Scale::Bare, 1)])
            }
        });
        (marks, bar, bottom)
    }
}
