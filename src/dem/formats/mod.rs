//! One reader per format, and the choice among them by a file's content.

mod geotiff;
mod isis;
mod label;
mod pds3;
mod pds4;
mod planetary;
mod text;

use std::fs::File;
use std::io::{self, BufWriter};
use std::path::Path;

use super::Dem;
use super::read::Raster;
use super::read::input::{Input, beside, decode, names_like};
use crate::error::ensure;
use crate::{Error, Result};
use label::Label;

type Reader = fn(Input, Option<usize>) -> Result<Raster>;
type Writer = fn(&Dem, &mut BufWriter<&File>) -> io::Result<()>;

/// Bytes that are enough to recognise a format.
const HEAD_BYTES: u64 = 4096;

pub(super) fn writer(path: &Path) -> Option<Writer> {
    match path.extension()?.to_ascii_lowercase().to_str()? {
        "tif" | "tiff" => Some(|dem, out| geotiff::write(dem, out)),
        _ => None,
    }
}

/// The reader of a format that a label may wrap.
fn compressed(head: &[u8]) -> Option<Reader> {
    geotiff::recognises(head).then_some(geotiff::open)
}

pub(super) fn open(path: &Path, band: Option<usize>) -> Result<Raster> {
    let input = Input::open(path)?;
    let head = input.head(HEAD_BYTES)?;
    let mut raster = match compressed(&head) {
        Some(open) => open(input, band)?,
        None => Product::read(&input, &head)?.ok_or(Error::invalid("not a DEM"))?.open(path, band)?,
    };
    raster.about.sources.insert(0, path.into());
    raster.about.sources.dedup();
    Ok(raster)
}

/// A planetary product's label.
enum Product {
    Pds3(Label),
    Pds4(Label),
    Isis(Label),
}

impl Product {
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
