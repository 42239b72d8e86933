//! What PDS3, PDS4 and ISIS labels share: the files that they point to, no-data constants and map projections.

use std::path::Path;

use super::label::Label;
use crate::dem::georef::method::Parameter::*;
use crate::dem::georef::method::{self, Method, Parameters, fold};
use crate::dem::read::Raster;
use crate::dem::read::input::{Input, beside};
use crate::dem::read::sample::{Number, Sample};
use crate::dem::{Body, Crs};
use crate::error::ensure;
use crate::{Error, Result};

/// A pointer's file without its folders. Only the label's own is searched: a download is not trusted to name others.
pub(super) fn file_name(pointer: &str) -> &str {
    pointer.rsplit(['/', '\\']).next().unwrap_or(pointer)
}

/// Opens the file that a label names, or the label's own if it names none.
pub(super) fn data_file(label: &Path, name: Option<&str>) -> Result<Input> {
    let Some(name) = name else { return Input::open(label) };
    let name = file_name(name);
    let found = beside(label, &[name.into()]).into_iter().next();
    Input::open(&found.ok_or_else(|| Error::Invalid(format!("its data file {name:?} is not in the same folder")))?)
}

/// The samples of a GeoTIFF or JPEG 2000 file that a label describes, if the data file is one.
pub(super) fn wrapped(data: &Input, band: Option<usize>, size: [usize; 2]) -> Result<Option<Raster>> {
    let Some(open) = super::compressed(&data.head(16)?) else { return Ok(None) };
    let raster = open(Input::open(&data.path)?, band).map_err(|error| error.in_file(&data.path))?;
    ensure!(raster.size == size, "the label gives {size:?} columns and rows, but its data file has {:?}", raster.size);
    Ok(Some(raster))
}

/// The values of some no-data keywords. One in hexadecimal gives a sample's bits.
pub(super) fn constants(label: &Label, names: &[&str], sample: Sample) -> Vec<f64> {
    let value = |text: &String| {
        let text = text.trim();
        let based = text.strip_suffix('#').and_then(|text| text.split_once('#'));
        let Some((radix, digits)) = based.or(text.strip_prefix("0x").map(|digits| ("16", digits))) else {
            return text.parse().ok();
        };
        let radix = radix.parse().ok().filter(|radix| (2..=16).contains(radix))?;
        u64::from_str_radix(digits, radix).ok().map(|bits| sample.value_of(bits))
    };
    names
        .iter()
        .filter_map(|name| label.find(name))
        .flat_map(|keyword| &keyword.values)
        .filter_map(value)
        .take(32)
        .collect()
}

/// The stored values that ISIS leaves for data, if it reserves any of a type for special pixels.
pub(super) fn isis_range(sample: Sample) -> Option<[f64; 2]> {
    match (sample.number, sample.bytes) {
        (Number::Unsigned, 1) => Some([1.0, 254.0]),
        (Number::Unsigned, 2) => Some([3.0, 65522.0]),
        (Number::Signed, 2) => Some([-32752.0, 32767.0]),
        (Number::Signed, 4) => Some([-8_388_608.0, f64::from(i32::MAX)]),
        (Number::Unsigned, 4) => Some([3.0, 4_294_967_282.0]),
        _ => None,
    }
}

/// A map projection as PDS3 and ISIS state it.
pub(super) struct Mapping<'a> {
    pub projection: &'a str,
    pub target: Option<&'a str>,
    /// Equatorial and polar, in metres.
    pub radii: [Option<f64>; 2],
    pub planetographic: bool,
    pub positive_west: bool,
    pub centre: [Option<f64>; 2],
    pub parallels: [Option<f64>; 2],
    pub scale: Option<f64>,
}

impl Mapping<'_> {
    pub fn crs(&self) -> Result<Crs> {
        let named = self.target.and_then(Body::named);
        let Some(a) = self.radii[0].or(named.as_ref().map(|body| body.equatorial_radius)) else {
            return Ok(Crs::default());
        };
        let b = self.radii[1].unwrap_or(a);
        let [longitude, latitude] = self.centre.map(|angle| angle.unwrap_or(0.0));
        let code = Method::from_name(self.projection).map_or(0, |method| method.code);
        // The archives project a sphere, except for conformal maps with planetographic latitudes.
        let polar = code == method::POLAR_STEREOGRAPHIC || (code == method::STEREOGRAPHIC && latitude.abs() == 90.0);
        let conformal = polar || [method::TRANSVERSE_MERCATOR, method::MERCATOR, method::LAMBERT_2SP].contains(&code);
        let [a, b] = if conformal && self.planetographic { [a, b] } else { [if polar { b } else { a }; 2] };
        let cylindrical = code == method::EQUIRECTANGULAR || code == method::MERCATOR;
        let parallel = self.parallels[0].filter(|_| !polar).unwrap_or(0.0);
        let parameters = Parameters::of(&[
            (Longitude, if self.positive_west { -longitude } else { longitude }),
            (Latitude, if cylindrical { 0.0 } else { latitude }),
            (Parallel1, if cylindrical { latitude } else { parallel }),
            (Parallel2, self.parallels[1].unwrap_or(0.0)),
            (Scale, self.scale.unwrap_or(1.0)),
        ]);
        Crs::projected(Some(Body::new(target_name(self.target), a, b)?), code, parameters)
    }
}

pub(super) fn target_name(target: Option<&str>) -> Option<&str> {
    target.filter(|name| !["unknown", "unk", "na"].contains(&fold(name).as_str()))
}

/// The system of a file that has a target but no map.
pub(super) fn unmapped(target: Option<&str>) -> Crs {
    Crs { body: target.and_then(Body::named), ..Crs::default() }
}

/// Whether a keyword's value holds a word, in any letter case.
pub(super) fn says(label: &Label, name: &str, word: &str) -> bool {
    label.text(name).is_some_and(|text| fold(text).contains(word))
}
