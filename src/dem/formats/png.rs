//! PNG height maps. Transparent pixels have no data.

use std::io::Cursor;

use png::{ColorType, Decoder, Limits, Transformations};

use crate::dem::memory::ensure_whole_fits;
use crate::dem::read::input::Input;
use crate::dem::read::raw::{Layout, Raw};
use crate::dem::read::sample::{Number, Sample};
use crate::dem::read::{Raster, choose_band};
use crate::error::ensure;
use crate::{Error, Result};

pub(super) const SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";
/// Deflate cannot expand a byte to more than this many.
const MAX_EXPANSION: u64 = 1032;

pub(super) fn open(input: Input, band: Option<usize>) -> Result<Raster> {
    let damaged = |cause| Error::Invalid(format!("the PNG is cut short or damaged: {cause}"));
    ensure_whole_fits(input.len, "decoding this PNG")?;
    let mut decoder = Decoder::new_with_limits(Cursor::new(input.head(u64::MAX)?), Limits::default());
    decoder.set_transformations(Transformations::IDENTITY);
    let mut reader = decoder.read_info().map_err(damaged)?;
    let info = reader.info();
    let (size, colour) = ([info.width, info.height].map(|side| side as usize), info.color_type);
    ensure!(
        colour != ColorType::Indexed,
        "a PNG with a palette holds colours, not heights; for imagery, save it as RGB"
    );
    let sample = Sample::new(Number::Unsigned, info.bit_depth as u64, true)?;
    let has_alpha = matches!(colour, ColorType::GrayscaleAlpha | ColorType::Rgba);
    let bands = colour.samples() - usize::from(has_alpha);
    let band = choose_band(band, bands, |i| Some(["red", "green", "blue"][i].into()).filter(|_| bands == 3))?;
    let transparent = info.trns.as_ref().filter(|_| colour == ColorType::Grayscale);
    let transparent = transparent.map(|bytes| bytes.iter().fold(0.0, |value, &byte| value * 256.0 + f64::from(byte)));
    let bytes = reader.output_buffer_size().filter(|&bytes| bytes as u64 <= input.len.saturating_mul(MAX_EXPANSION));
    let bytes =
        bytes.ok_or_else(|| Error::Invalid(format!("the PNG is cut short: it is too small for {size:?} pixels")))?;
    ensure_whole_fits(bytes as u64 * (1 + u64::from(has_alpha)), "decoding this PNG")?;
    let mut pixels = vec![0; bytes];
    let row_stride = reader.next_frame(&mut pixels).map_err(damaged)?.line_size as u64;

    let column_stride = (colour.samples() * sample.bytes) as u64;
    let channel = |pixels, index: usize| {
        let layout = Layout { sample, start: (index * sample.bytes) as u64, column_stride, row_stride };
        Raw::new(Input::from_bytes(pixels), layout, size)
    };
    let mask = has_alpha.then(|| channel(pixels.clone(), bands)).transpose()?;
    let mut raster = Raster::new("PNG", size, sample, channel(pixels, band)?);
    raster.mask = mask.map(|mask| Box::new(mask) as _);
    raster.meaning.missing.extend(transparent);
    Ok(raster)
}
