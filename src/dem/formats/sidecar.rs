//! Small files beside a raster that say what it cannot: world files, `.prj` and GDAL's `.aux.xml`.

use std::path::Path;

use super::label::{self, Label};
use super::text;
use crate::dem::georef::method::Parameter::*;
use crate::dem::georef::method::{self, Parameters, fold};
use crate::dem::read::Raster;
use crate::dem::read::input::{Input, beside, names_like};
use crate::dem::read::sample::{US_FOOT, metres_in};
use crate::dem::{Crs, Georef};
use crate::{Error, Result};

/// Applies the sidecars of `path` to its band `band`, counted from 1. As in GDAL, a world file or `.prj` supplies
/// only what the raster lacks, and an `.aux.xml` overrides it.
pub(super) fn apply(raster: &mut Raster, path: &Path, band: usize) -> Result<()> {
    let extension: Vec<_> = path.extension().unwrap_or_default().to_string_lossy().chars().collect();
    let short: String = extension.first().into_iter().chain(extension.last()).collect();
    let world = format!("*.{short}w");
    let (unplaced, unnamed) = (raster.georef.transform().is_none(), raster.georef.crs == Crs::default());
    let wanted = [(unplaced, world.as_str()), (unplaced, "?w"), (unplaced, "*.wld"), (unnamed, "*.prj")];
    let wanted: Vec<_> = wanted.iter().filter(|pattern| pattern.0).map(|pattern| pattern.1).collect();
    let mut sidecars = if wanted.is_empty() { Vec::new() } else { beside(path, &names_like(path, &wanted)) };
    // GDAL writes this one under the exact name, so a complete GeoTIFF costs no listing of its folder.
    sidecars.extend(Some(path.with_added_extension("aux.xml")).filter(|aux| aux.is_file()));
    for sidecar in sidecars.into_iter().filter(|sidecar| sidecar != path) {
        let mut read = || {
            let text = Input::open(&sidecar)?.short_text(label::MAX_BYTES)?;
            match sidecar.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
                Some("xml") => auxiliary(raster, &text, band),
                Some("prj") => projection(raster, &text),
                _ if raster.georef.transform().is_some() => Ok(()),
                _ => six(text.split_whitespace()).and_then(|[a, d, b, e, x, y]| {
                    raster.georef = Georef::new([x, a, b, y, d, e], raster.georef.crs.clone())?.shifted(-0.5, -0.5);
                    Ok(())
                }),
            }
        };
        read().map_err(|error| error.in_file(&sidecar))?;
        raster.about.sources.push(sidecar);
    }
    Ok(())
}

fn six<'a>(numbers: impl Iterator<Item = &'a str>) -> Result<[f64; 6]> {
    let numbers: Option<Vec<_>> = numbers.take(6).map(text::number).collect();
    numbers.and_then(|numbers| numbers.try_into().ok()).ok_or(Error::invalid("a transform needs six numbers"))
}

fn auxiliary(raster: &mut Raster, text: &str, band: usize) -> Result<()> {
    let label = Label::from_xml(text)?;
    let Some(dataset) = label.get("PAMDataset") else { return Ok(()) };
    if let Some(system) = dataset.get("SRS").map(Label::value).filter(|system| !system.is_empty()) {
        raster.georef.crs = system.parse()?;
    }
    if let Some(transform) = dataset.get("GeoTransform") {
        raster.georef = Georef::new(six(transform.value().split(','))?, raster.georef.crs.clone())?;
    }
    if let Some(band) = dataset.all("PAMRasterBand").find(|own| own.text("band") == Some(&band.to_string())) {
        let meaning = &mut raster.meaning;
        meaning.scale = band.number("Scale")?.unwrap_or(meaning.scale);
        meaning.offset = band.number("Offset")?.unwrap_or(meaning.offset);
        meaning.unit = band.text("UnitType").and_then(metres_in).or(meaning.unit);
        meaning.missing.extend(band.number("NoDataValue")?);
    }
    Ok(())
}

/// A `.prj`: WKT, or the keywords of ArcInfo.
fn projection(raster: &mut Raster, text: &str) -> Result<()> {
    if text.contains('[') {
        raster.georef.crs = Crs::from_wkt(text)?;
        return Ok(());
    }
    let keyword = |name: &str| {
        let mut pairs = text.lines().filter_map(|line| line.trim().split_once(char::is_whitespace));
        pairs.find(|(key, _)| key.eq_ignore_ascii_case(name)).map_or("", |(_, value)| value.trim())
    };
    // Each parameter is a line: a number, or degrees, minutes and seconds.
    let parameter = |line: &str| {
        let parts: Vec<_> = line.split_whitespace().map_while(text::number).take(3).collect();
        let size: f64 = parts.iter().zip([1.0, 60.0, 3600.0]).map(|(part, per_degree)| part.abs() / per_degree).sum();
        Some(size.copysign(*parts.first()?))
    };
    let values = text.lines().filter_map(parameter);
    let listed = |order: &[method::Parameter]| Parameters::of(&order.iter().copied().zip(values).collect::<Vec<_>>());
    let conic = [Parallel1, Parallel2, Longitude, Latitude, Easting, Northing];
    let datums = [("wgs84", 4326), ("nad83", 4269), ("nad27", 4267), ("wgs72", 4322)];
    let datum = datums.iter().find(|known| [keyword("Datum"), keyword("Spheroid")].map(fold).contains(&known.0.into()));
    let base = datum.map(|known| Crs::from_epsg(known.1)).unwrap_or_default();
    let in_feet = |name| (fold(keyword(name)) == "feet").then_some(US_FOOT);
    raster.meaning.unit = raster.meaning.unit.or(in_feet("Zunits"));
    let (code, mut parameters) = match (fold(keyword("Projection")).as_str(), text::number(keyword("Zone"))) {
        ("geographic", _) => {
            (raster.georef.crs, raster.says_degrees) = (base, true);
            return Ok(());
        }
        ("utm", Some(zone)) => (method::TRANSVERSE_MERCATOR, Parameters::utm(zone.abs(), zone < 0.0)),
        ("transverse", _) => (method::TRANSVERSE_MERCATOR, listed(&[Scale, Longitude, Latitude, Easting, Northing])),
        ("albers", _) => (method::ALBERS, listed(&conic)),
        ("lambert", _) => (method::LAMBERT_2SP, listed(&conic)),
        _ => {
            raster.warn("its .prj is not understood, so it has no coordinate system; give one with --crs");
            Default::default()
        }
    };
    let unit = in_feet("Units").unwrap_or(1.0);
    for (origin, shift) in [(Easting, "Xshift"), (Northing, "Yshift")] {
        parameters.0[origin as usize] = parameters[origin] / unit + text::number(keyword(shift)).unwrap_or(0.0);
    }
    raster.georef.crs = Crs { datum: base.datum, ..Crs::projected(base.body, code, parameters)? }.in_units(unit)?;
    Ok(())
}
