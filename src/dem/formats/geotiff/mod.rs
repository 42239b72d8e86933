//! GeoTIFF and BigTIFF, with GDAL's tags for scale, offset, unit and no-data.
//!
//! The `tiff` crate is not used: it reads neither LERC nor sparse tiles, and decodes on one thread.

mod chunks;
mod directory;
mod keys;
mod lerc;
mod predictor;
mod write;

use std::sync::Arc;

pub(super) use write::write;

use super::label::Label;
use crate::Result;
use crate::dem::Georef;
use crate::dem::read::input::Input;
use crate::dem::read::sample::metres_in;
use crate::dem::read::{Raster, choose_band};
use crate::error::ensure;
use chunks::Chunks;
use directory::{Directory, tag};
use keys::Keys;

/// How many further images are searched for a mask. It follows the image, or the image's overviews.
const MAX_IMAGES: usize = 64;

pub(super) fn recognises(head: &[u8]) -> bool {
    [b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"].iter().any(|magic| head.starts_with(*magic))
}

pub(in crate::dem) fn open(input: Input, band: Option<usize>) -> Result<Raster> {
    let input = Arc::new(input);
    let image = Directory::first(&input)?;
    let metadata = Label::from_xml(&image.text(tag::GDAL_METADATA)?)?;
    let item = |role: &str, band: usize| {
        let is_it = |item: &&Label| item.text("role") == Some(role) && item.text("sample") == Some(&band.to_string());
        metadata.get("GDALMetadata")?.all("Item").find(is_it).map(Label::value)
    };
    let bands = image.integer(tag::BANDS, 1)? as usize;
    let has_alpha = matches!(bands, 2 | 4)
        && image.integers(tag::EXTRA_SAMPLES)?.len() == 1
        && matches!(image.integer(tag::EXTRA_SAMPLES, 0)?, 1 | 2);
    let band = choose_band(band.or((has_alpha && bands == 2).then_some(1)), bands, |band| {
        item("description", band).map(Into::into)
    })?;
    let number = |text: Option<&str>, what: &str| {
        let text = text.map(str::trim).filter(|text| !text.is_empty());
        let value = text.and_then(super::text::number);
        ensure!(text.is_none() || value.is_some(), "its {what} is {:?}, not a number", text.unwrap_or_default());
        Ok(value)
    };
    let no_data = number(Some(&image.text(tag::GDAL_NO_DATA)?), "no-data value")?;
    let mut chunks = Chunks::new(input.clone(), &image, band)?;
    chunks.absent = no_data.unwrap_or(0.0);

    let mut raster = Raster::new("GeoTIFF", chunks.size, chunks.sample, chunks);
    let keys = Keys::read(&image)?;
    raster.georef = keys.georef(&image)?;
    if raster.georef.transform().is_none() && !image.doubles(tag::TIE_POINTS)?.is_empty() {
        raster.warn("it is placed by control points alone, which are ignored; warp it onto a map first");
    }
    raster.meaning.scale = number(item("scale", band), "scale")?.unwrap_or(1.0);
    raster.meaning.offset = number(item("offset", band), "offset")?.unwrap_or(0.0);
    raster.meaning.unit = item("unittype", band).and_then(metres_in).or(keys.vertical_unit());
    raster.meaning.missing.extend(no_data);
    raster.about.has_palette = image.integers(tag::COLOUR_MAP).is_ok_and(|colours| !colours.is_empty());
    let mask = match has_alpha && band + 1 < bands {
        true => Some(Chunks::new(input.clone(), &image, bands - 1)?),
        false => mask(&input, &image, raster.size)?,
    };
    raster.mask = mask.map(|mask| Box::new(mask) as _);
    Ok(raster)
}

/// GDAL's internal mask: a later image of the same size that is flagged as one.
fn mask(input: &Arc<Input>, image: &Directory, size: [usize; 2]) -> Result<Option<Chunks>> {
    let later = std::iter::successors(image.next()?, |image| image.next().ok().flatten());
    let found = later.take(MAX_IMAGES).find(|image| image.integer(tag::SUBFILE_TYPE, 0).is_ok_and(|kind| kind == 4));
    Ok(found.map(|image| Chunks::new(input.clone(), &image, 0)).transpose()?.filter(|mask| mask.size == size))
}

/// The georeference of the one-pixel TIFF that a GeoJP2 box holds.
pub(super) fn embedded_georef(bytes: Vec<u8>) -> Result<Georef> {
    let input = Input::from_bytes(bytes);
    let image = Directory::first(&input)?;
    Keys::read(&image)?.georef(&image)
}
