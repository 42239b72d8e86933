//! PDS4 arrays, placed by the cartography dictionary.

use std::path::Path;

use super::label::Label;
use super::planetary::{self, says};
use crate::dem::georef::method::Parameter::*;
use crate::dem::georef::method::{self, Method, Parameters};
use crate::dem::read::raw::Layout;
use crate::dem::read::sample::{Number, Sample, metres_in};
use crate::dem::read::{Raster, choose_band};
use crate::dem::{Body, Crs, Georef};
use crate::error::ensure;
use crate::{Error, Result};

const NO_DATA: &[&str] = &[
    "missing_constant",
    "invalid_constant",
    "unknown_constant",
    "not_applicable_constant",
    "error_constant",
    "saturated_constant",
    "high_instrument_saturation",
    "high_representation_saturation",
    "low_instrument_saturation",
    "low_representation_saturation",
];

/// Each array of two or three axes, with the name of its file.
pub(super) fn arrays(label: &Label) -> impl Iterator<Item = (&Label, &str)> {
    let areas = label.children.iter().flat_map(|product| &product.children);
    areas.filter(|area| area.name.starts_with("File_Area") && !area.name.contains("Supplemental")).flat_map(|area| {
        let is_grid = |array: &&Label| array.name.starts_with("Array") && matches!(array.text("axes"), Some("2" | "3"));
        let name = area.text("file_name");
        area.children.iter().filter(is_grid).filter_map(move |array| Some((array, name?)))
    })
}

/// An array's axes as bands, rows and columns: how many of each, and how many samples apart they are.
fn axes(array: &Label) -> Result<[[usize; 2]; 3]> {
    let mut axes = Vec::new();
    for axis in array.all("Axis_Array") {
        axes.push((
            axis.count("sequence_number", None)?,
            axis.count("elements", None)?,
            says(axis, "axis_name", "band"),
        ));
    }
    axes.sort_unstable();
    ensure!(matches!(axes.len(), 2 | 3), "the array has {} axes, not two or three", axes.len());
    if axes.len() == 2 {
        axes.insert(0, (0, 1, true));
    }
    let stride = |i: usize| axes[i + 1..].iter().fold(1usize, |stride, axis| stride.saturating_mul(axis.1));
    let band = axes.iter().position(|axis| axis.2).unwrap_or(0);
    Ok([[0, 1, 2], [1, 0, 2], [2, 0, 1]][band].map(|i| [axes[i].1, stride(i)]))
}

pub(super) fn open(path: &Path, label: &Label, band: Option<usize>) -> Result<Raster> {
    // The bands of all the arrays are numbered through, so that one flag chooses among them.
    let (mut found, mut count) = (Vec::new(), 0usize);
    for (array, file) in arrays(label) {
        let axes = axes(array)?;
        found.push((count, array, file, axes));
        count = count.saturating_add(axes[0][0]);
    }
    ensure!(!found.is_empty(), "the label describes no array of two or three axes, so it is not a grid");
    let holding = |band: usize| found.iter().rfind(|array| array.0 <= band).unwrap_or(&found[0]);
    let band = choose_band(band, count, |i| holding(i).1.get("name").map(|name| name.value().into()))?;
    let &(first, array, file, [bands, rows, columns]) = holding(band);

    let element = array.require("Element_Array")?;
    let sample = sample(element.require("data_type")?.value())?;
    let bytes = |samples: usize| (samples as u64).saturating_mul(sample.bytes as u64);
    let start = bytes(bands[1].saturating_mul(band - first)).saturating_add(array.count("offset", Some(0))? as u64);
    let layout = Layout { sample, start, column_stride: bytes(columns[1]), row_stride: bytes(rows[1]) };
    let data = planetary::data_file(path, Some(file))?;
    let source = data.path.clone();
    let mut raster = Raster::raw("PDS4", data, layout, [columns[0], rows[0]])?;
    raster.about.sources.push(source);
    raster.meaning.scale = element.number("scaling_factor")?.unwrap_or(1.0);
    raster.meaning.offset = element.number("value_offset")?.unwrap_or(0.0);
    raster.meaning.unit = element.get("unit").and_then(|unit| metres_in(unit.value()));
    raster.meaning.missing = planetary::constants(array, NO_DATA, sample);
    let target = label.find("Target_Identification").and_then(|target| target.text("name"));
    raster.georef = match label.find("Cartography") {
        Some(map) => georef(map, target, raster.size)?,
        None => Georef { transform: None, crs: planetary::unmapped(target) },
    };
    // Rows that are stored from the south up lie the other way on the map.
    let upward =
        label.find("Display_Direction").is_some_and(|way| says(way, "vertical_display_direction", "bottomtotop"));
    if let Some(t) = raster.georef.transform.as_mut().filter(|_| upward) {
        (t[3], t[5]) = (t[3] + t[5] * rows[0] as f64, -t[5]);
    }
    Ok(raster)
}

fn sample(name: &str) -> Result<Sample> {
    let number = match name {
        _ if name.starts_with("IEEE754") => Number::Float,
        _ if name.starts_with("Signed") => Number::Signed,
        _ => Number::Unsigned,
    };
    let bits = match name.rsplit("SB").next().unwrap_or(name) {
        "SignedByte" | "UnsignedByte" => 8,
        "2" => 16,
        "4" | "Single" => 32,
        "8" | "Double" => 64,
        _ => return Err(Error::Invalid(format!("elements of type {name:?} are not supported"))),
    };
    Sample::new(number, bits, name.contains("MSB"))
}

fn georef(map: &Label, target: Option<&str>, [columns, rows]: [usize; 2]) -> Result<Georef> {
    let either = |names: [&str; 2]| -> Result<_> { Ok(map.length(names[0], 1.0)?.or(map.length(names[1], 1.0)?)) };
    let name = map.text("map_projection_name").or(map.text("grid_coordinate_system_name"));
    let mut code = name.and_then(Method::from_name).map_or(0, |method| method.code);
    let body = match either(["a_axis_radius", "semi_major_radius"])? {
        Some(a) => {
            let b = either(["c_axis_radius", "polar_radius"])?.unwrap_or(a);
            // As in PDS3, planetocentric latitudes mean that a sphere was projected.
            let sphere = if code == method::POLAR_STEREOGRAPHIC { b } else { a };
            let ellipsoid = says(map, "latitude_type", "planetographic") && code != method::EQUIRECTANGULAR;
            let [a, b] = if ellipsoid { [a, b] } else { [sphere; 2] };
            Some(Body::new(planetary::target_name(target), a, b)?)
        }
        None => target.and_then(Body::named),
    };
    let east = if says(map, "longitude_direction", "west") { -1.0 } else { 1.0 };

    if let (Some(_), Some(body)) = (map.find("Geographic"), &body) {
        let side = |side| map.number(&format!("{side}_bounding_coordinate"));
        if let (Some(w), Some(s), Some(e), Some(n)) = (side("west")?, side("south")?, side("east")?, side("north")?) {
            let width = (e - w) * east + if (e - w) * east > 0.0 { 0.0 } else { 360.0 };
            let transform = [w * east, width / columns as f64, 0.0, n, 0.0, (s - n) / rows as f64];
            return Georef::new(transform, Crs::geographic(body.clone()));
        }
    }
    let first = |names: &[&str], default: f64| {
        names
            .iter()
            .try_fold(None, |found, name| Ok::<_, Error>(found.or(map.number(name)?)))
            .map(|n| n.unwrap_or(default))
    };
    let mut parameters = Parameters::of(&[
        (Longitude, east * first(&["longitude_of_central_meridian", "straight_vertical_longitude_from_pole"], 0.0)?),
        (Latitude, first(&["latitude_of_projection_origin"], 0.0)?),
        (Parallel1, first(&["standard_parallel_1"], 0.0)?),
        (Parallel2, first(&["standard_parallel_2"], 0.0)?),
        (Scale, first(&["scale_factor_at_projection_origin", "scale_factor_at_central_meridian"], 1.0)?),
        (Easting, map.length("false_easting", 1.0)?.unwrap_or(0.0)),
        (Northing, map.length("false_northing", 1.0)?.unwrap_or(0.0)),
    ]);
    if let Some(zone) = map.number("utm_zone_number")? {
        (code, parameters) = (method::TRANSVERSE_MERCATOR, Parameters::utm(zone.abs(), zone < 0.0));
    }
    // Some labels repeat an equirectangular map's standard parallel as its origin; y still counts from the equator.
    if code == method::EQUIRECTANGULAR
        && (map.find("standard_parallel_1").is_none() || parameters[Parallel1] == parameters[Latitude])
    {
        parameters.0[Parallel1 as usize] = std::mem::take(&mut parameters.0[Latitude as usize]);
    }
    let crs = Crs::projected(body, code, parameters)?;
    let metres_per_degree = crs.body.as_ref().map_or(1.0, |body| body.equatorial_radius.to_radians());
    let length = |name| {
        let in_degrees =
            map.find(name).and_then(|value| value.unit.as_ref()).is_some_and(|unit| unit.starts_with("deg"));
        map.length(name, if in_degrees { metres_per_degree } else { 1.0 })
    };
    let corner = length("upperleft_corner_x")?.zip(length("upperleft_corner_y")?);
    match corner.zip(length("pixel_resolution_x")?.zip(length("pixel_resolution_y")?)) {
        Some(((x, y), (across, down))) => Georef::new([x, across, 0.0, y, 0.0, -down], crs),
        None => Ok(Georef { transform: None, crs }),
    }
}
