//! Colours for heights.

/// From low to high: blue, through grey-green and sand, to near white. Lightness rises all the way and hue moves
/// along the blue-yellow axis, so the order survives colour blindness and printing in grey.
pub(crate) const RELIEF: [[u8; 3]; 7] =
    [[44, 62, 122], [52, 104, 150], [88, 144, 158], [146, 174, 154], [204, 194, 146], [234, 218, 178], [250, 242, 222]];

/// The colour a `share` of the way along evenly spaced stops.
pub(crate) fn ramp(stops: &[[u8; 3]], share: f64) -> [u8; 3] {
    let along = share.clamp(0.0, 1.0) * (stops.len() - 1) as f64;
    let below = (along as usize).min(stops.len() - 2);
    [0, 1, 2].map(|k| {
        let [from, to] = [stops[below][k], stops[below + 1][k]].map(f64::from);
        (from + (to - from) * (along - below as f64) + 0.5) as u8
    })
}

/// Encodes rows of red, green and blue bytes.
pub(crate) fn png(pixels: &[u8], size: [u32; 2]) -> std::io::Result<Vec<u8>> {
    png_with(pixels, size, png::DeflateCompression::Level(3))
}

pub(crate) fn png_with(
    pixels: &[u8],
    [width, height]: [u32; 2],
    compression: png::DeflateCompression,
) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_deflate_compression(compression);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels)?;
    writer.finish()?;
    Ok(bytes)
}
