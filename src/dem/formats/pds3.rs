//! PDS3 images, with the label attached or detached (PDS Standards Reference 3.8, chapters 5 and 14, appendix A).

use std::path::Path;

use super::label::Label;
use super::planetary::{self, Mapping, says};
use crate::dem::read::input::Input;
use crate::dem::read::raw::Layout;
use crate::dem::read::sample::{Number, Sample, metres_in};
use crate::dem::read::{Raster, choose_band};
use crate::dem::{Georef, Grid};
use crate::error::ensure;
use crate::{Error, Result};

const NO_DATA: &[&str] = &[
    "MISSING_CONSTANT",
    "MISSING",
    "INVALID_CONSTANT",
    "INVALID_VALUE",
    "DUMMY",
    "DUMMY_DATA",
    "NULL",
    "CORE_NULL",
    "CORE_LOW_REPR_SATURATION",
    "CORE_LOW_INSTR_SATURATION",
    "CORE_HIGH_REPR_SATURATION",
    "CORE_HIGH_INSTR_SATURATION",
];

/// The names of the files that may hold the image.
pub(super) fn data_names(label: &Label) -> Vec<&str> {
    let compressed = label.find("COMPRESSED_FILE").and_then(|file| file.text("FILE_NAME"));
    compressed.into_iter().chain(label.text("^IMAGE").filter(|name| name.parse::<f64>().is_err())).collect()
}

pub(super) fn open(path: &Path, label: &Label, band: Option<usize>) -> Result<Raster> {
    let image = label.find("IMAGE").ok_or(Error::invalid("the label describes no IMAGE, so it is not a grid"))?;
    let size = [image.count("LINE_SAMPLES", None)?, image.count("LINES", None)?];
    // A JPEG 2000 product's label also describes the raw file that it unpacks to; either will do.
    let names = data_names(label);
    let first = planetary::data_file(path, names.first().copied());
    let data = first
        .or_else(|error| names.get(1).and_then(|name| planetary::data_file(path, Some(name)).ok()).ok_or(error))?;
    let (source, start) = (data.path.clone(), start(label)?);
    let wrapped = if start == 0 { planetary::wrapped(&data, band, size)? } else { None };
    let mut raster = wrapped.map_or_else(|| raw(data, image, start, size, band), Ok)?;
    raster.about.format =
        if raster.about.format == super::jpeg2000::FORMAT { "JPEG 2000 with a PDS3 label" } else { "PDS3" };
    raster.about.sources.push(source);

    let meaning = &mut raster.meaning;
    meaning.scale = image.number("SCALING_FACTOR")?.unwrap_or(meaning.scale);
    meaning.offset = image.number("OFFSET")?.unwrap_or(meaning.offset);
    let units = [image.text("UNIT"), image.find("SCALING_FACTOR").and_then(|scale| scale.unit.as_deref())];
    meaning.unit = units.into_iter().flatten().filter(|unit| !unit.contains('/')).find_map(metres_in);
    meaning.missing.extend(planetary::constants(image, NO_DATA, raster.sample));
    if meaning.missing.is_empty() {
        // The archive's customary null, which GDAL assumes too.
        meaning.missing.extend(match (raster.sample.number, raster.sample.bytes) {
            (Number::Unsigned, 1 | 2) => Some(0.0),
            (Number::Signed, 2) => Some(-32768.0),
            _ => None,
        });
    }
    match label.find("IMAGE_MAP_PROJECTION") {
        Some(map) => place(&mut raster, map, label.text("TARGET_NAME"))?,
        None if raster.georef.body().is_none() => raster.georef.crs = planetary::unmapped(label.text("TARGET_NAME")),
        None => {}
    }
    Ok(raster)
}

/// The image's offset in its file. Pointers count records or bytes from 1.
fn start(label: &Label) -> Result<u64> {
    let file = label.children.iter().find(|object| object.get("^IMAGE").is_some()).unwrap_or(label);
    let Some(pointer) = file.get("^IMAGE") else {
        ensure!(label.find("COMPRESSED_FILE").is_some(), "the label has no ^IMAGE to say where the samples are");
        return Ok(0);
    };
    let position = pointer.values.last().and_then(|text| text.trim().parse::<u64>().ok()).unwrap_or(1).max(1);
    if position == 1 || pointer.unit.as_ref().is_some_and(|unit| unit.trim().eq_ignore_ascii_case("BYTES")) {
        return Ok(position - 1);
    }
    let record = if file.get("RECORD_BYTES").is_some() { file } else { label }.count("RECORD_BYTES", None)?;
    Ok((position - 1).saturating_mul(record as u64))
}

fn raw(data: Input, image: &Label, start: u64, size: [usize; 2], band: Option<usize>) -> Result<Raster> {
    let encoding = image.text("ENCODING_TYPE").unwrap_or("N/A").to_ascii_uppercase();
    ensure!(["N/A", "NONE", "DCT_DECOMPRESSED"].contains(&encoding.as_str()), "{encoding:?} encoding is not supported");
    let name = image.require("SAMPLE_TYPE")?.value().to_ascii_uppercase();
    let has = |word| name.contains(word);
    let bits = image.count("SAMPLE_BITS", None)? as u64;
    let number = match () {
        () if has("UNSIGNED") || (has("INTEGER") && bits == 8) => Number::Unsigned,
        () if has("INTEGER") => Number::Signed,
        () if (has("REAL") || has("FLOAT")) && !has("VAX") && !has("IBM") && !has("ASCII") => Number::Float,
        () => return Err(Error::Invalid(format!("samples of type {name:?} are not supported"))),
    };
    let sample = Sample::new(number, bits, !(has("LSB") || has("PC") || has("VAX")))?;
    let bands = image.count("BANDS", Some(1))?;
    let band = choose_band(band, bands, |i| image.find("BAND_NAME")?.values.get(i).cloned())? as u64;
    let prefix = image.count("LINE_PREFIX_BYTES", Some(0))? as u64;
    let padding = prefix + image.count("LINE_SUFFIX_BYTES", Some(0))? as u64;
    let (bytes, bands) = (sample.bytes as u64, bands as u64);
    let line = bytes * size[0] as u64;
    let all_bands = line.saturating_mul(bands).saturating_add(padding);
    let [band_stride, column_stride, row_stride] = match () {
        () if says(image, "BAND_STORAGE_TYPE", "sampleinterleaved") => [bytes, bytes * bands, all_bands],
        () if says(image, "BAND_STORAGE_TYPE", "lineinterleaved") => [line, bytes, all_bands],
        () => [(line + padding).saturating_mul(size[1] as u64), bytes, line + padding],
    };
    let start = start.saturating_add(prefix).saturating_add(band.saturating_mul(band_stride));
    Raster::raw("PDS3", data, Layout { sample, start, column_stride, row_stride }, size)
}

fn place(raster: &mut Raster, map: &Label, target: Option<&str>) -> Result<()> {
    let mapping = Mapping {
        projection: map.text("MAP_PROJECTION_TYPE").unwrap_or(""),
        target,
        radii: [map.length("A_AXIS_RADIUS", 1000.0)?, map.length("C_AXIS_RADIUS", 1000.0)?],
        planetographic: says(map, "COORDINATE_SYSTEM_NAME", "planetographic"),
        positive_west: says(map, "POSITIVE_LONGITUDE_DIRECTION", "west"),
        centre: [map.number("CENTER_LONGITUDE")?, map.number("CENTER_LATITUDE")?],
        parallels: [map.number("FIRST_STANDARD_PARALLEL")?, map.number("SECOND_STANDARD_PARALLEL")?],
        scale: None,
    };
    let crs = mapping.crs()?;
    let by_resolution = map.number("MAP_RESOLUTION")?.zip(crs.body.as_ref());
    let by_resolution = by_resolution.map(|(per_degree, body)| body.equatorial_radius.to_radians() / per_degree);
    let pixel = map.length("MAP_SCALE", 1000.0)?.or(by_resolution);
    let offsets = map.number("SAMPLE_PROJECTION_OFFSET")?.zip(map.number("LINE_PROJECTION_OFFSET")?);
    let (sin, cos) = map.number("MAP_PROJECTION_ROTATION")?.unwrap_or(0.0).to_radians().sin_cos();
    let at = |pixel: f64, [sample, line]: [f64; 2]| {
        let (x, y) = (-(sample + 0.5) * pixel, (line + 0.5) * pixel);
        Georef::new(
            [cos * x - sin * y, cos * pixel, sin * pixel, sin * x + cos * y, sin * pixel, -cos * pixel],
            crs.clone(),
        )
    };
    let Some(pixel) = pixel else {
        raster.georef = Georef { transform: None, crs };
        return Ok(());
    };
    let [columns, rows] = raster.size;
    let stated = offsets.map_or([0.0; 2], Into::into);
    raster.georef = at(pixel, stated)?;
    let grid = Grid { columns, rows, georef: raster.georef.clone() };
    let Some(shift) = shift_to_bounds(&grid, map, mapping.positive_west) else {
        if offsets.is_none() {
            raster.georef.crs = crate::dem::Crs { body: crs.body.clone(), ..Default::default() };
        }
        return Ok(());
    };
    // Missions count the offsets from 0, 0.5 or 1, and some with the other sign. The bounds tell which.
    let mut corrected = [0, 1].map(|axis| {
        let needed = stated[axis] + shift[axis];
        let conventions = [1.0, -1.0].map(|sign| [0.0, -0.5, -1.0, 0.5].map(|origin| sign * stated[axis] + origin));
        let fitting = conventions.as_flattened().iter().copied().find(|offset| (offset - needed).abs() < 0.05);
        fitting.unwrap_or(if offsets.is_some() { stated[axis] } else { needed })
    });
    if corrected != stated {
        // On a global grid, one convention can pass for another a whole turn away.
        let turn = grid.georef.columns_per_turn().filter(|_| grid.wraps());
        corrected[0] += turn.map_or(0.0, |turn| ((grid.centre()[0] - corrected[0]) / (turn - 1.0)).trunc() * turn);
        raster.about.notes.push("the label's projection offsets are read so as to agree with its bounds".into());
        raster.georef = at(pixel, corrected)?;
    }
    Ok(())
}

/// The columns and rows from the middle of the label's bounds to the middle of a cylindrical grid of their size.
///
/// Bounds may be those of outer edges or of sample centres; their middle is the same.
fn shift_to_bounds(grid: &Grid, map: &Label, positive_west: bool) -> Option<[f64; 2]> {
    let names = ["WESTERNMOST_LONGITUDE", "EASTERNMOST_LONGITUDE", "MINIMUM_LATITUDE", "MAXIMUM_LATITUDE"];
    let ([Some(west), Some(east), Some(south), Some(north)], Some(turn)) =
        (names.map(|name| map.number(name).ok().flatten()), grid.georef.columns_per_turn())
    else {
        return None;
    };
    let [west, east] = [west, east].map(|longitude| if positive_west { -longitude } else { longitude });
    let width = if east > west { east - west } else { east - west + 360.0 };
    let [top, bottom] =
        [north, south].map(|lat| grid.georef.from_lon_lat([west + width / 2.0, lat]).unwrap_or_default());
    let spans = |span: f64, count: usize| (span - count as f64 + 0.5).abs() < 0.6;
    let [column, row] = grid.centre();
    let across = column - top[0];
    let fits = spans(width / 360.0 * turn, grid.columns) && spans(bottom[1] - top[1], grid.rows);
    fits.then_some([across - (across / turn).round() * turn, row - (top[1] + bottom[1]) / 2.0])
}
