//! ISIS3 cubes, band-sequential or tiled, with the label attached or detached.

use std::path::Path;

use super::label::Label;
use super::planetary::{self, Mapping, says};
use crate::dem::Georef;
use crate::dem::georef::method::fold;
use crate::dem::read::raw::{Layout, Raw};
use crate::dem::read::sample::{Number, Sample};
use crate::dem::read::{Raster, choose_band};
use crate::{Error, Result};

pub(super) fn open(path: &Path, label: &Label, band: Option<usize>) -> Result<Raster> {
    let cube = label.require("IsisCube")?;
    let core = cube.require("Core")?;
    let size = [core.count("Samples", None)?, core.count("Lines", None)?];
    let data = planetary::data_file(path, core.text("^Core"))?;
    let source = data.path.clone();
    let wrapped = if says(core, "Format", "geotiff") { planetary::wrapped(&data, band, size)? } else { None };
    let mut raster = match wrapped {
        Some(raster) => raster,
        None => {
            let sample = sample(core)?;
            let name = |i: usize| cube.get("BandBin")?.get("Name")?.values.get(i).cloned();
            let band = choose_band(band, core.count("Bands", Some(1))?, name)?;
            let tiled = says(core, "Format", "tile");
            let tile = if tiled { [core.count("TileSamples", None)?, core.count("TileLines", None)?] } else { size };
            let padded = [0, 1].map(|axis| size[axis].next_multiple_of(tile[axis].max(1)));
            let before =
                [padded[0], padded[1], band].iter().fold(sample.bytes as u64, |n, &m| n.saturating_mul(m as u64));
            let start = before.saturating_add(core.count("StartByte", Some(1))?.saturating_sub(1) as u64);
            Raster::new("", size, sample, Raw::tiled(data, Layout::packed(sample, start, tile[0]), size, tile)?)
        }
    };
    raster.about.format = "ISIS3";
    raster.about.sources.push(source);
    raster.meaning.scale = core.number("Multiplier")?.unwrap_or(1.0);
    raster.meaning.offset = core.number("Base")?.unwrap_or(0.0);
    raster.meaning.valid = planetary::isis_range(raster.sample).unwrap_or(raster.meaning.valid);
    raster.georef = match cube.get("Mapping") {
        Some(map) => georef(map)?,
        None => Georef { transform: None, crs: planetary::unmapped(cube.text("TargetName")) },
    };
    Ok(raster)
}

fn sample(core: &Label) -> Result<Sample> {
    let name = core.require("Type")?.value();
    let (number, bits) = match fold(name).as_str() {
        "unsignedbyte" => (Number::Unsigned, 8),
        "signedbyte" => (Number::Signed, 8),
        "unsignedword" => (Number::Unsigned, 16),
        "signedword" => (Number::Signed, 16),
        "unsignedinteger" => (Number::Unsigned, 32),
        "signedinteger" => (Number::Signed, 32),
        "real" => (Number::Float, 32),
        "double" => (Number::Float, 64),
        _ => return Err(Error::Invalid(format!("pixels of type {name:?} are not supported"))),
    };
    Sample::new(number, bits, says(core, "ByteOrder", "msb"))
}

fn georef(map: &Label) -> Result<Georef> {
    let mut mapping = Mapping {
        projection: map.text("ProjectionName").unwrap_or(""),
        target: map.text("TargetName"),
        radii: [map.length("EquatorialRadius", 1.0)?, map.length("PolarRadius", 1.0)?],
        planetographic: says(map, "LatitudeType", "planetographic"),
        positive_west: says(map, "LongitudeDirection", "west"),
        centre: [map.number("CenterLongitude")?, map.number("CenterLatitude")?],
        parallels: [map.number("FirstStandardParallel")?, map.number("SecondStandardParallel")?],
        scale: map.number("ScaleFactor")?,
    };
    match (fold(mapping.projection).as_str(), mapping.radii) {
        ("simplecylindrical", _) => mapping.centre[1] = None,
        // ISIS projects a sphere with the ellipsoid's radius at the centre latitude.
        ("equirectangular", [Some(a), Some(b)]) => {
            let (sin, cos) = mapping.centre[1].unwrap_or(0.0).to_radians().sin_cos();
            let local = if a == b { a } else { a * b / (b * cos).hypot(a * sin) };
            mapping.radii = [Some(map.length("CenterLatitudeRadius", 1.0)?.unwrap_or(local)); 2];
        }
        _ => {}
    }
    let crs = mapping.crs()?;
    let corner = map.length("UpperLeftCornerX", 1.0)?.zip(map.length("UpperLeftCornerY", 1.0)?);
    match corner.zip(map.length("PixelResolution", 1.0)?) {
        Some(((x, y), pixel)) => Georef::new([x, pixel, 0.0, y, 0.0, -pixel], crs),
        None => Ok(Georef { transform: None, crs }),
    }
}
