//! One reader per format, and the choice among them by a file's content.

mod ascii_grid;
pub(super) mod geotiff;
mod hgt;
mod isis;
mod jpeg2000;
mod label;
mod npy;
mod pds3;
mod pds4;
mod planetary;
mod png;
mod sidecar;
mod text;
mod usgs;
mod xyz;

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};

use super::read::Raster;
use super::read::input::{Input, beside, decode, names_beside, names_like};
use super::{Body, Dem};
use crate::error::ensure;
use crate::{Error, Result};
use label::Label;

type Reader = fn(Input, Option<usize>) -> Result<Raster>;
type Writer = fn(&Dem, &mut BufWriter<&File>) -> io::Result<()>;

/// Bytes that are enough to recognise a format.
const HEAD_BYTES: u64 = 4096;
/// Labels that are searched for the name of a data file that has none of its own name.
const MOST_LABELS: usize = 1000;

pub(super) fn writer(path: &Path) -> Option<Writer> {
    match path.extension()?.to_ascii_lowercase().to_str()? {
        "tif" | "tiff" => Some(|dem, out| geotiff::write(dem, out)),
        "npy" => Some(|dem, out| npy::write(dem, out)),
        _ => None,
    }
}

/// The reader of a format that a label may wrap.
fn compressed(head: &[u8]) -> Option<Reader> {
    match head {
        _ if geotiff::recognises(head) => Some(geotiff::open),
        _ if jpeg2000::recognises(head) => Some(jpeg2000::open),
        _ => None,
    }
}

pub(super) fn open(path: &Path, band: Option<usize>) -> Result<Raster> {
    let mut raster = recognise(path, band)?;
    raster.about.sources.insert(0, path.into());
    raster.about.sources.dedup();
    Ok(raster)
}

fn recognise(path: &Path, band: Option<usize>) -> Result<Raster> {
    let input = Input::open(path)?;
    ensure!(input.len > 0, "the file is empty");
    let head = input.head(HEAD_BYTES)?;
    // Raw samples can look like anything, so a label that names the file comes before its content.
    let described: Option<Reader> = match &head[..] {
        head if geotiff::recognises(head) => Some(geotiff::open),
        head if head.starts_with(png::SIGNATURE) => Some(png::open),
        head if head.starts_with(npy::SIGNATURE) => Some(npy::open),
        _ => None,
    };
    if described.is_none() {
        if let Some(product) = Product::read(&input, &head)? {
            return product.open(path, band);
        }
        let namesakes = names_like(path, &["*.lbl", "*_jp2.lbl", "?.lbl", "*.xml", "*.lblx"]);
        if let Some(raster) = labelled(path, beside(path, &namesakes), band)? {
            return Ok(raster);
        }
    }
    let text = decode(&head);
    let open: Reader = match described.or(compressed(&head)) {
        Some(open) => open,
        None if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("hgt")) => hgt::open,
        None if usgs::recognises(&head) => usgs::open,
        None if ascii_grid::recognises(&text) => ascii_grid::open,
        None if xyz::recognises(&text) => xyz::open,
        None => return labelled(path, other_labels(path), band)?.ok_or_else(|| unknown(&head)),
    };
    let mut raster = open(input, band)?;
    sidecar::apply(&mut raster, path, band.unwrap_or(1))?;
    if raster.about.format == jpeg2000::FORMAT
        && raster.meaning.scale == 1.0
        && raster.georef.body() == Some(&Body::moon())
    {
        raster
            .warn("no label lies beside it, so values count as metres; LOLA's need their label or --height-scale 0.5");
    }
    Ok(raster)
}

/// Reads a data file through the first of some detached labels that names it.
fn labelled(data: &Path, labels: Vec<PathBuf>, band: Option<usize>) -> Result<Option<Raster>> {
    for path in labels {
        let open = || {
            let product = Product::detached(&path)?.filter(|product| product.describes(data));
            product.map(|product| product.open(&path, band)).transpose()
        };
        if let Some(mut raster) = open().map_err(|error| error.in_file(&path))? {
            raster.about.sources.push(path);
            return Ok(Some(raster));
        }
    }
    Ok(None)
}

/// Labels in a data file's folder that name it, though they are not named after it.
fn other_labels(data: &Path) -> Vec<PathBuf> {
    let is_label = |name: &OsString| {
        let extension = Path::new(name).extension().unwrap_or_default();
        ["lbl", "lblx", "xml"].iter().any(|known| extension.eq_ignore_ascii_case(known))
    };
    let mut labels: Vec<_> = names_beside(data).filter(is_label).map(|name| data.with_file_name(name)).collect();
    labels.sort();
    labels.truncate(MOST_LABELS);
    // A damaged label of some other product is no fault of this one.
    labels.retain(|path| matches!(Product::detached(path), Ok(Some(product)) if product.describes(data)));
    labels
}

fn unknown(head: &[u8]) -> Error {
    let archives: [&[u8]; 5] = [b"PK\x03\x04", b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd"];
    let start = decode(head).trim_start().to_ascii_lowercase();
    Error::invalid(match () {
        () if archives.iter().any(|magic| head.starts_with(magic)) => "it is a compressed archive; unpack it first",
        () if start.starts_with("<!doctype html") || start.starts_with("<html") => {
            "it is a web page, not a DEM; the download may have failed"
        }
        () if start.starts_with("version https://git-lfs") => "it is a Git LFS pointer, not the DEM itself",
        () if !start.is_empty() && !start.contains(|c: char| c.is_control() && !c.is_whitespace()) => {
            "it is text, but has no header of a known format, and no line with x, y and a height as plain numbers \
             without thousands separators"
        }
        () => {
            "it is not GeoTIFF, PDS3, PDS4, ISIS3, JPEG 2000, USGS DEM, ESRI ASCII, XYZ, .hgt, .npy or PNG, and no \
             label (.lbl, .xml) beside it describes it"
        }
    })
}

/// A planetary product's label.
enum Product {
    Pds3(Label),
    Pds4(Label),
    Isis(Label),
}

impl Product {
    fn detached(path: &Path) -> Result<Option<Self>> {
        let input = Input::open(path)?;
        Self::read(&input, &input.head(HEAD_BYTES)?)
    }

    /// The label that a file is or starts with, if any.
    fn read(input: &Input, head: &[u8]) -> Result<Option<Self>> {
        let head = decode(head).to_ascii_uppercase();
        let has = |word| head.contains(word);
        if head.trim_start().starts_with('<') {
            let xml = (has("PRODUCT_") && has("PDS4")).then(|| Label::from_xml(&input.short_text(label::MAX_BYTES)?));
            return Ok(xml.transpose()?.map(Self::Pds4));
        }
        let kind = match () {
            () if has("PDS_VERSION_ID") || has("ODL_VERSION_ID") || has("SFDU_LABEL") => Self::Pds3,
            () if has("ISISCUBE") => Self::Isis,
            () if has("^IMAGE") => Self::Pds3,
            () => return Ok(None),
        };
        // An attached label's length is unknown until it is parsed, and nearly all are short.
        let short = Label::from_pvl(&input.text(1 << 16)?, input.len <= 1 << 16);
        let label =
            short.or_else(|_| Label::from_pvl(&input.text(label::MAX_BYTES)?, input.len <= label::MAX_BYTES))?;
        Ok(Some(kind(label)))
    }

    /// Whether the label's samples are in a file of this name.
    fn describes(&self, data: &Path) -> bool {
        let names = match self {
            Self::Pds3(label) => pds3::data_names(label),
            Self::Pds4(label) => pds4::arrays(label).map(|(_, name)| name).collect(),
            Self::Isis(label) => label.text("^Core").into_iter().collect(),
        };
        names
            .iter()
            .any(|name| data.file_name().is_some_and(|own| own.eq_ignore_ascii_case(planetary::file_name(name))))
    }

    fn open(&self, path: &Path, band: Option<usize>) -> Result<Raster> {
        match self {
            Self::Pds3(label) => pds3::open(path, label, band),
            Self::Pds4(label) => pds4::open(path, label, band),
            Self::Isis(label) => isis::open(path, label, band),
        }
    }
}
