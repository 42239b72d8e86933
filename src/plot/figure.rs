//! A figure's layout, and its two formats.

use std::io::{self, Write};
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::axis::Axis;
use super::canvas::{Canvas, FONT_FILE, SIZE_PER_EM, UNITS_PER_PIXEL, text_width};
use super::key::Key;
use super::lines::Lines;
use super::{Colour, INK};
use crate::export::relief::png;
use crate::output::write_whole;
use crate::{Error, Result};

/// The size of text in a figure's units, of which an inch has 600: 8.4 points.
pub(super) const EM: i32 = 70;
pub(super) const LABEL_EM: i32 = 54;
const TITLE_EM: i32 = 84;
const UNITS_PER_INCH: f64 = 600.0;
/// Room for the title and the key, however narrow the map.
const LEAST_WIDTH: i32 = 2600;
const TICK: i32 = 20;
pub(super) const RULE: u32 = 4;
/// Above this many points an SVG's lines go into its picture, which keeps the file to a few megabytes.
const MOST_VECTOR_POINTS: usize = 300_000;

/// A place in a figure's units.
pub(super) type At = (i32, i32);

/// Something drawn as a vector.
pub(super) enum Mark {
    Line(Vec<At>, Colour, u32),
    /// Its corners, its colour and the width of its outline.
    Shape(Vec<At>, Colour, u32),
    Disc(At, i32, Colour),
    Text(At, String),
    /// Small text on a pale ground: its centre, and half the ground's width and height.
    Label(At, At, String),
}

impl Mark {
    /// A triangle that points up for a peak and down for a pit.
    pub fn pointer((x, y): At, radius: i32, up: bool, colour: Colour) -> Self {
        let (wide, tall) = (radius * 7 / 8, if up { radius } else { -radius });
        let corners = vec![(x, y - tall), (x + wide, y + tall / 2), (x - wide, y + tall / 2)];
        Self::Shape(corners, colour, (radius as u32 / 6).clamp(2, RULE))
    }

    /// One of five shapes, which tell series apart without their colours.
    pub fn marker(at @ (x, y): At, shape: usize, colour: Colour) -> Self {
        match shape % 5 {
            0 => Self::Disc(at, 19, colour),
            1 => Self::bar((x - 16, y - 16), (x + 16, y + 16), colour, 2),
            2 => Self::Shape(vec![(x, y - 23), (x + 23, y), (x, y + 23), (x - 23, y)], colour, 2),
            other => Self::pointer(at, 25, other == 3, colour),
        }
    }

    pub fn bar((left, top): At, (right, bottom): At, colour: Colour, outline: u32) -> Self {
        Self::Shape(vec![(left, top), (right, top), (right, bottom), (left, bottom)], colour, outline)
    }

    fn draw<B: DrawingBackend>(&self, area: &DrawingArea<B, Shift>) -> DrawResult<(), B> {
        match self {
            Self::Line(points, colour, width) => {
                area.draw(&PathElement::new(&points[..], rgb(*colour).stroke_width(*width)))
            }
            Self::Shape(corners, colour, outline) => {
                area.draw(&Polygon::new(&corners[..], rgb(*colour)))?;
                let around = [&corners[..], &corners[..1]].concat();
                if *outline > 0 { Self::Line(around, INK, *outline).draw(area) } else { Ok(()) }
            }
            Self::Disc(centre, radius, colour) => {
                area.draw(&Circle::new(*centre, *radius, rgb(*colour).filled()))?;
                area.draw(&Circle::new(*centre, *radius, rgb(INK).stroke_width(2)))
            }
            Self::Text(at, text) => area.draw_text(text, &font(EM).pos(Pos::new(HPos::Left, VPos::Center)), *at),
            Self::Label((x, y), (across, down), text) => {
                area.draw(&Rectangle::new([(x - across, y - down), (x + across, y + down)], WHITE.mix(0.85).filled()))?;
                area.draw_text(text, &font(LABEL_EM).pos(Pos::new(HPos::Center, VPos::Center)), (*x, y + LABEL_EM / 12))
            }
        }
    }
}

/// Text without the characters that XML has no way to write.
pub(super) fn plain(text: &str) -> String {
    text.chars().filter(|c| !c.is_control() && !matches!(c, '\u{fffe}' | '\u{ffff}')).collect()
}

fn rgb([red, green, blue]: Colour) -> RGBColor {
    RGBColor(red, green, blue)
}

fn font(em: i32) -> TextStyle<'static> {
    ("Arimo, Arial, Helvetica, sans-serif", f64::from(em) * SIZE_PER_EM).into_font().color(&rgb(INK))
}

/// Rows of colours that fill a panel.
#[derive(Clone)]
pub(super) struct Picture {
    pub size: [u32; 2],
    pub pixels: Vec<Colour>,
}

/// A framed rectangle with two axes. What it holds is drawn in this order, from its top left corner.
pub(super) struct Panel {
    /// In units, and whole in pixels.
    pub corner: At,
    pub size: At,
    pub axes: [Axis; 2],
    pub picture: Option<Picture>,
    pub lines: Vec<Lines>,
    pub marks: Vec<Mark>,
}

impl Panel {
    pub fn new(size: At, axes: [Axis; 2]) -> Self {
        Self { corner: (0, 0), size, axes, picture: None, lines: Vec::new(), marks: Vec::new() }
    }

    /// The room that the axes take to the left and below.
    fn margins(&self) -> At {
        let [across, up] = &self.axes;
        let widest = up.ticks().iter().map(|&tick| text_width(&up.name(tick), EM) + 2 * TICK).max().unwrap_or(0);
        let below = if across.ticks().is_empty() { 0 } else { EM + 2 * TICK };
        ((widest + if up.label.is_empty() { 0 } else { EM * 3 / 2 }) / 2 * 2, (below + EM * 3 / 2) / 2 * 2)
    }

    /// The picture with the lines drawn into it.
    fn flattened(&self) -> Option<Picture> {
        let mut picture = self.picture.clone()?;
        self.lines.iter().for_each(|lines| lines.paint(&mut picture));
        Some(picture)
    }

    fn draw<B: DrawingBackend>(&self, root: &DrawingArea<B, Shift>, lines: &[Mark]) -> DrawResult<(), B> {
        let ((x, y), (width, height), (left, below)) = (self.corner, self.size, self.margins());
        let inside = root.clone().shrink(self.corner, (width + 1, height + 1));
        lines.iter().chain(&self.marks).try_for_each(|mark| mark.draw(&inside))?;
        let [across, up] = self.axes.clone();
        ChartBuilder::on(&root.clone().shrink((x - left, y), (left + width + 1, height + 1 + below)))
            .x_label_area_size(below)
            .y_label_area_size(left)
            .build_cartesian_2d(across, up)?
            .configure_mesh()
            .disable_mesh()
            .set_all_tick_mark_size(TICK)
            .axis_style(rgb(INK).stroke_width(RULE))
            .label_style(font(EM))
            .x_desc(&self.axes[0].label)
            .y_desc(&self.axes[1].label)
            .draw()?;
        // The SVG backend gives a rectangle no stroke width.
        Mark::Line(vec![(0, 0), (width, 0), (width, height), (0, height), (0, 0)], INK, RULE).draw(&inside)
    }
}

/// A figure that is ready to save: about 7 inches wide, with 8-point text, and 300 pixels an inch as PNG.
pub struct Figure {
    title: String,
    subject: String,
    size: At,
    panels: Vec<Panel>,
    key: Vec<Mark>,
}

/// Refuses a name that [`Figure::save`] would, so that a caller can fail before drawing.
pub fn check_name(path: impl AsRef<Path>) -> Result<()> {
    is_svg(path.as_ref()).map(drop)
}

fn is_svg(path: &Path) -> Result<bool> {
    match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some(format @ ("svg" | "png")) => Ok(format == "svg"),
        _ => Err(Error::invalid("a figure's name must end in .svg or .png").in_file(path)),
    }
}

impl Figure {
    /// Sets panels side by side under a line that says what they show, with the key below.
    pub(super) fn new(subject: String, panels: Vec<Panel>, key: Key) -> Self {
        Self::in_rows(subject, (panels.len(), 0), panels, key)
    }

    /// The same with `across` panels to a row, and `headroom` units above each row.
    pub(super) fn in_rows(subject: String, (across, headroom): (usize, i32), mut panels: Vec<Panel>, key: Key) -> Self {
        let margin = |column| panels.iter().skip(column).step_by(across).map(|panel| panel.margins().0).max();
        let margins: Vec<i32> = (0..across).filter_map(margin).collect();
        let (mut top, mut right, mut bottom) = (180 + headroom, 0, 0);
        for row in panels.chunks_mut(across) {
            let mut x = 30;
            for (panel, left) in row.iter_mut().zip(&margins) {
                panel.corner = (x + left, top);
                (x, bottom) = (panel.corner.0 + panel.size.0 + 120, bottom.max(top + panel.size.1 + panel.margins().1));
            }
            (top, right) = (bottom + 60 + headroom, right.max(x));
        }
        let left = panels[0].corner.0;
        let width = (right - 120 - left).max(LEAST_WIDTH);
        let (key, bar, mut bottom) = key.lay_out((left, bottom + 44), width);
        if let Some(bar) = bar {
            bottom = bar.corner.1 + bar.size.1 + bar.margins().1;
            panels.push(bar);
        }
        Self { title: String::new(), subject, size: (left + width + 140, (bottom + 30) / 2 * 2), panels, key }
    }

    /// Starts the heading with a name, such as the DEM's.
    pub fn titled(self, title: &str) -> Self {
        Self { title: plain(title), ..self }
    }

    /// Writes SVG or PNG, as the extension says, and returns the file's size in bytes.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<u64> {
        let (path, svg) = (path.as_ref(), is_svg(path.as_ref())?);
        write_whole(path, |out| if svg { self.write_svg(out) } else { self.write_png(out) })
    }

    /// Draws all but the pictures; `lines` are the first panel's.
    fn draw<B: DrawingBackend>(&self, backend: B, lines: &[Mark]) -> io::Result<()> {
        let (root, left) = (backend.into_drawing_area(), self.panels[0].corner.0);
        let heading =
            if self.title.is_empty() { self.subject.clone() } else { format!("{}: {}", self.title, self.subject) };
        let room = i64::from(TITLE_EM * (self.size.0 - left - 30));
        let em = (room / i64::from(text_width(&heading, TITLE_EM).max(1))).clamp(1, TITLE_EM.into());
        let draw = || {
            root.draw_text(&heading, &font(em as i32).pos(Pos::new(HPos::Left, VPos::Bottom)), (left, 150))?;
            self.panels
                .iter()
                .enumerate()
                .try_for_each(|(k, panel)| panel.draw(&root, if k == 0 { lines } else { &[] }))?;
            self.key.iter().try_for_each(|mark| mark.draw(&root))?;
            root.present()
        };
        draw().map_err(|cause| io::Error::other(cause.to_string()))
    }

    fn write_png(&self, out: &mut impl Write) -> io::Result<()> {
        let [width, height] = [self.size.0, self.size.1].map(|units| units as u32 / UNITS_PER_PIXEL);
        let mut pixmap = tiny_skia::Pixmap::new(width, height).ok_or(io::ErrorKind::InvalidInput)?;
        pixmap.fill(tiny_skia::Color::WHITE);
        for panel in &self.panels {
            let Some(picture) = panel.flattened() else { continue };
            let [x, y] = [panel.corner.0, panel.corner.1].map(|units| units as usize / UNITS_PER_PIXEL as usize);
            let rows = pixmap.data_mut().as_chunks_mut::<4>().0.chunks_mut(width as usize).skip(y);
            for (to, from) in rows.zip(picture.pixels.chunks(picture.size[0] as usize)) {
                to[x..].iter_mut().zip(from).for_each(|(to, from)| to[..3].copy_from_slice(from));
            }
        }
        self.draw(Canvas(&mut pixmap), &[])?;
        let pixels: Vec<Colour> =
            pixmap.pixels().iter().map(|pixel| [pixel.red(), pixel.green(), pixel.blue()]).collect();
        out.write_all(&png(pixels.as_flattened(), [width, height])?)
    }

    fn write_svg(&self, out: &mut impl Write) -> io::Result<()> {
        let (width, height) = self.size;
        let inches = [width, height].map(|units| f64::from(units) / UNITS_PER_INCH);
        writeln!(
            out,
            r##"<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" width="{:.3}in" height="{:.3}in" viewBox="0 0 {width} {height}" stroke-linejoin="round" stroke-linecap="round">
<style>@font-face {{ font-family: Arimo; src: url(data:font/ttf;base64,{}) }}</style>
<rect width="{width}" height="{height}" fill="#FFFFFF"/>"##,
            inches[0],
            inches[1],
            BASE64_STANDARD.encode(FONT_FILE)
        )?;
        let mut budget = MOST_VECTOR_POINTS;
        let layers: Option<Vec<_>> = self.panels[0].lines.iter().map(|lines| lines.marks(&mut budget)).collect();
        for panel in &self.panels {
            let picture = match &panel.picture {
                Some(picture) if layers.is_some() && !panel.lines.is_empty() => Some(picture.halved()),
                _ => panel.flattened(),
            };
            let (Some(picture), (x, y), (width, height)) = (picture, panel.corner, panel.size) else { continue };
            // The SVG backend would write a bitmap as one rectangle for each pixel.
            let data = BASE64_STANDARD.encode(png(picture.pixels.as_flattened(), picture.size)?);
            write!(out, r#"<image x="{x}" y="{y}" width="{width}" height="{height}" preserveAspectRatio="none" "#)?;
            writeln!(out, r#"xlink:href="data:image/png;base64,{data}"/>"#)?;
        }
        let mut drawing = String::new();
        let lines: Vec<Mark> = layers.into_iter().flatten().flatten().collect();
        self.draw(SVGBackend::with_string(&mut drawing, (width as u32, height as u32)), &lines)?;
        writeln!(out, "{drawing}</svg>")
    }
}

impl Picture {
    /// A quarter of the bytes, and enough for a backdrop to sharp lines.
    fn halved(&self) -> Self {
        let ([width, height], size) = (self.size, self.size.map(|side| side.div_ceil(2)));
        let pixel = |x: u32, y: u32| self.pixels[(y.min(height - 1) * width + x.min(width - 1)) as usize];
        let mean = |index: u32| {
            let (x, y) = (2 * (index % size[0]), 2 * (index / size[0]));
            let block = [pixel(x, y), pixel(x + 1, y), pixel(x, y + 1), pixel(x + 1, y + 1)];
            [0, 1, 2].map(|k| ((block.iter().map(|colour| u32::from(colour[k])).sum::<u32>() + 2) / 4) as u8)
        };
        Self { size, pixels: (0..size[0] * size[1]).map(mean).collect() }
    }
}
