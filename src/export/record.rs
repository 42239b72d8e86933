//! What a mesh file says about itself, so that it can be read back with no flags.
//!
//! It is lines of `lunatin key=value ...`, kept as comments in PLY and OBJ and as `asset.extras.lunatin` in glTF. STL's
//! 80-byte header has room for the first line only.

use std::collections::HashMap;
use std::str::FromStr;

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use super::Frame;
use crate::dem::{Crs, Georef, Grid, MAX_SIDE};
use crate::error::ensure;
use crate::{Error, Result};

/// Leaves a coordinate system's text as one word of ASCII, which no reader can take for part of the header.
const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'%').add(b'\\');
/// Some PLY readers give a comment 256 bytes.
const CRS_PER_LINE: usize = 200;

#[derive(Clone, Debug)]
pub(super) struct Record {
    pub frame: Frame,
    pub exaggeration: f64,
    pub bound: Option<f64>,
    pub sag: Option<f64>,
    pub grid: Option<Grid>,
}

impl Record {
    /// At most 79 bytes, as a positive double prints in 23.
    pub fn first_line(&self) -> String {
        let bound = self.bound.map_or(String::new(), |bound| format!(" bound={bound:?}"));
        format!("lunatin frame={} scale={:?}{bound}", self.frame, self.exaggeration)
    }

    pub fn lines(&self) -> Vec<String> {
        let mut lines = vec![self.first_line()];
        lines.extend(self.sag.map(|sag| format!("lunatin sag={sag:?}")));
        if let Some(Grid { columns, rows, georef }) = &self.grid {
            lines.push(format!("lunatin columns={columns} rows={rows}"));
            let transform = georef.transform().map(|numbers| numbers.map(|number| format!("{number:?}")).join(","));
            lines.extend(transform.map(|transform| format!("lunatin transform={transform}")));
            lines.extend(georef.epsg().map(|code| format!("lunatin epsg={code}")));
            let wkt = georef.wkt().filter(|_| georef.epsg().is_none()).unwrap_or_default();
            let word = utf8_percent_encode(&wkt, ESCAPED).to_string();
            let pieces = word.as_bytes().chunks(CRS_PER_LINE);
            lines.extend(pieces.map(|piece| format!("lunatin crs={}", String::from_utf8_lossy(piece))));
        }
        lines
    }

    /// Finds the record among a file's comments; `None` for a file from elsewhere.
    pub fn parse<'a>(comments: impl IntoIterator<Item = &'a str>) -> Result<Option<Self>> {
        let mut fields = Fields(HashMap::new());
        let ours = comments.into_iter().filter_map(|comment| comment.trim().strip_prefix("lunatin "));
        for (key, value) in ours.flat_map(str::split_whitespace).filter_map(|word| word.split_once('=')) {
            fields.0.entry(key).or_default().push_str(value);
        }
        let Some(frame) = fields.get("frame")? else { return Ok(None) };
        let [bound, sag] = [fields.get::<f64>("bound")?, fields.get("sag")?];
        ensure!(
            bound.into_iter().chain(sag).all(|m| m >= 0.0 && m.is_finite()),
            "its recorded error is not a distance"
        );
        Ok(Some(Self { frame, exaggeration: fields.get("scale")?.unwrap_or(1.0), bound, sag, grid: fields.grid()? }))
    }
}

struct Fields<'a>(HashMap<&'a str, String>);

impl Fields<'_> {
    fn get<T: FromStr>(&self, key: &str) -> Result<Option<T>> {
        self.0.get(key).map(|value| value.parse().map_err(|_| damaged(key))).transpose()
    }

    fn grid(&self) -> Result<Option<Grid>> {
        let (Some(columns), Some(rows)) = (self.get("columns")?, self.get("rows")?) else { return Ok(None) };
        ensure!([columns, rows].iter().all(|side| (2..=MAX_SIDE).contains(side)), "{}", damaged("grid size"));
        let crs = match (self.get("epsg")?, self.0.get("crs")) {
            (Some(code), _) => Crs::from_epsg(code),
            (None, Some(word)) => Crs::from_wkt(&percent_decode_str(word).decode_utf8_lossy())?,
            (None, None) => Crs::default(),
        };
        let Some(transform) = self.0.get("transform") else {
            return Ok(Some(Grid { columns, rows, georef: Georef::default() }));
        };
        let numbers: Option<Vec<f64>> = transform.split(',').map(|number| number.parse().ok()).collect();
        let transform = numbers.and_then(|numbers| numbers.try_into().ok()).ok_or_else(|| damaged("transform"))?;
        Ok(Some(Grid { columns, rows, georef: Georef::new(transform, crs)? }))
    }
}

fn damaged(key: &str) -> Error {
    Error::Invalid(format!("the {key} that its header records is damaged"))
}
