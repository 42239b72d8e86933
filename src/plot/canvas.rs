//! A `plotters` backend for PNG. Its own has jagged edges, and drops the side bearings of glyphs.

use std::convert::Infallible;
use std::sync::LazyLock;

use ab_glyph::{Font, FontRef};
use plotters_backend::text_anchor::{HPos, VPos};
use plotters_backend::{BackendColor, BackendCoord, BackendStyle, BackendTextStyle, DrawingBackend, DrawingErrorKind};
use tiny_skia::{FillRule, LineCap, Paint, Path, PathBuilder, Pixmap, Stroke, Transform};

/// `plotters` draws at whole coordinates, so figures are laid out in units finer than a pixel.
pub(super) const UNITS_PER_PIXEL: u32 = 2;
/// `plotters` gives a font's size as this many ems.
pub(super) const SIZE_PER_EM: f64 = 1.24;
/// Arimo, cut down to Latin, Greek and Cyrillic. It has Arial's widths, so an SVG editor without it keeps the layout.
pub(super) const FONT_FILE: &[u8] = include_bytes!("font/Arimo.ttf");
static FONT: LazyLock<FontRef> = LazyLock::new(|| FontRef::try_from_slice(FONT_FILE).expect("the font is built in"));

/// How far a character moves the pen, in ems.
fn advance(character: char) -> f32 {
    FONT.h_advance_unscaled(FONT.glyph_id(character)) / FONT.units_per_em().unwrap_or(1.0)
}

/// The width of text at a size of `em`.
pub(super) fn text_width(text: &str, em: i32) -> i32 {
    (text.chars().map(advance).sum::<f32>() * em as f32).ceil() as i32
}

pub(super) struct Canvas<'a>(pub &'a mut Pixmap);

type Drawn = Result<(), DrawingErrorKind<Infallible>>;

const TO_PIXELS: f32 = 1.0 / UNITS_PER_PIXEL as f32;

fn paint(BackendColor { rgb: (red, green, blue), alpha }: BackendColor) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, (alpha * 255.0).round() as u8);
    paint
}

fn through(points: impl IntoIterator<Item = BackendCoord>) -> PathBuilder {
    let mut path = PathBuilder::new();
    for (x, y) in points {
        if path.is_empty() { path.move_to(x as f32, y as f32) } else { path.line_to(x as f32, y as f32) }
    }
    path
}

impl Canvas<'_> {
    fn draw(&mut self, path: Option<Path>, style: &impl BackendStyle, fill: bool) -> Drawn {
        let (paint, scale) = (paint(style.color()), Transform::from_scale(TO_PIXELS, TO_PIXELS));
        let stroke = Stroke { width: style.stroke_width() as f32, line_cap: LineCap::Round, ..Stroke::default() };
        match path {
            Some(path) if fill => self.0.fill_path(&path, &paint, FillRule::Winding, scale, None),
            Some(path) => self.0.stroke_path(&path, &paint, &stroke, scale, None),
            None => {}
        }
        Ok(())
    }
}

impl DrawingBackend for Canvas<'_> {
    type ErrorType = Infallible;

    fn get_size(&self) -> (u32, u32) {
        (self.0.width() * UNITS_PER_PIXEL, self.0.height() * UNITS_PER_PIXEL)
    }

    fn ensure_prepared(&mut self) -> Drawn {
        Ok(())
    }

    fn present(&mut self) -> Drawn {
        Ok(())
    }

    fn draw_pixel(&mut self, (x, y): BackendCoord, colour: BackendColor) -> Drawn {
        self.draw_rect((x, y), (x + 1, y + 1), &colour, true)
    }

    fn draw_line<S: BackendStyle>(&mut self, from: BackendCoord, to: BackendCoord, style: &S) -> Drawn {
        self.draw_path([from, to], style)
    }

    fn draw_rect<S: BackendStyle>(&mut self, from: BackendCoord, to: BackendCoord, style: &S, fill: bool) -> Drawn {
        self.draw(through([from, (to.0, from.1), to, (from.0, to.1), from]).finish(), style, fill)
    }

    fn draw_path<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(&mut self, points: I, style: &S) -> Drawn {
        self.draw(through(points).finish(), style, false)
    }

    fn fill_polygon<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(&mut self, points: I, style: &S) -> Drawn {
        self.draw(through(points).finish(), style, true)
    }

    fn draw_circle<S: BackendStyle>(&mut self, (x, y): BackendCoord, radius: u32, style: &S, fill: bool) -> Drawn {
        self.draw(PathBuilder::from_circle(x as f32, y as f32, radius as f32), style, fill)
    }

    fn draw_text<S: BackendTextStyle>(&mut self, text: &str, style: &S, (x, y): BackendCoord) -> Drawn {
        let em = (style.size() / SIZE_PER_EM) as f32 * TO_PIXELS;
        let before = match style.anchor().h_pos {
            HPos::Left => 0.0,
            HPos::Center => 0.5,
            HPos::Right => 1.0,
        };
        // Where the SVG backend puts the baseline.
        let baseline = match style.anchor().v_pos {
            VPos::Top => 0.76,
            VPos::Center => 0.26,
            VPos::Bottom => -0.26,
        };
        let mut pen = -before * em * text.chars().map(advance).sum::<f32>();
        let scale = em * FONT.height_unscaled() / FONT.units_per_em().unwrap_or(1.0);
        let ((red, green, blue), width, height) = (style.color().rgb, self.0.width() as i32, self.0.height() as i32);
        for character in text.chars() {
            let glyph = FONT.glyph_id(character).with_scale_and_position(scale, (pen, (baseline * em).round()));
            pen += em * advance(character);
            let Some(outline) = FONT.outline_glyph(glyph) else { continue };
            let corner = outline.px_bounds().min;
            outline.draw(|along, down, coverage| {
                let (dx, dy) =
                    style.transform().transform(corner.x as i32 + along as i32, corner.y as i32 + down as i32);
                let (x, y) = (x / UNITS_PER_PIXEL as i32 + dx, y / UNITS_PER_PIXEL as i32 + dy);
                if (0..width).contains(&x) && (0..height).contains(&y) {
                    blend(&mut self.0.data_mut()[4 * (y * width + x) as usize..][..3], [red, green, blue], coverage);
                }
            });
        }
        Ok(())
    }
}

/// Lays a colour over a pixel.
pub(super) fn blend(pixel: &mut [u8], colour: [u8; 3], opacity: f32) {
    for (under, over) in pixel.iter_mut().zip(colour) {
        *under = (f32::from(*under) + (f32::from(over) - f32::from(*under)) * opacity.min(1.0) + 0.5) as u8;
    }
}
