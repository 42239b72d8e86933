//! ESRI ASCII grids: a few lines of keywords, then the heights from the north-west corner on.

use super::text::{self, fault};
use crate::dem::read::input::Input;
use crate::dem::read::{Raster, choose_band};
use crate::dem::{Crs, Georef};
use crate::error::ensure;
use crate::{Error, Result};

pub(super) fn recognises(head: &str) -> bool {
    let head = head.to_ascii_lowercase();
    head.contains("ncols") && head.contains("nrows")
}

pub(super) fn open(input: Input, band: Option<usize>) -> Result<Raster> {
    choose_band(band, 1, |_| None)?;
    let whole = input.text(u64::MAX)?;
    let (mut header, mut body) = (Vec::new(), whole.as_str());
    let is_gap = |c: char| c.is_whitespace() || ",;=:|\"".contains(c);
    for line in whole.split_inclusive(['\n', '\r']) {
        let (key, value) =
            line.trim_start_matches(is_gap).split_once(is_gap).unwrap_or((line.trim_matches(is_gap), ""));
        if !key.is_empty() && text::height(key).is_some() && header.iter().any(|(key, _)| key == "ncols") {
            break;
        }
        // A comma after white space is a decimal one, as in `cellsize ,5`.
        let value = value.trim_end_matches(is_gap).trim_start_matches(|c| c != ',' && is_gap(c));
        header.extend((!key.is_empty() && header.len() < 256).then(|| (key.to_ascii_lowercase(), value)));
        body = &body[line.len()..];
    }
    let field = |name: &str| -> Result<Option<f64>> {
        let value =
            header.iter().find(|(key, _)| key == name).map(|(_, value)| *value).filter(|value| !value.is_empty());
        value.map(|value| text::height(value).ok_or_else(|| fault(&whole, value, "is not a number"))).transpose()
    };
    let required = |name: &str| field(name)?.ok_or_else(|| Error::Invalid(format!("the header has no {name}")));
    let (columns, rows) = (required("ncols")?, required("nrows")?);
    ensure!(
        [columns, rows].iter().all(|&n| n >= 1.0 && n.fract() == 0.0),
        "ncols and nrows must be whole and positive"
    );
    let step = |name| field(name)?.map_or_else(|| required("cellsize"), Ok);
    let (dx, dy) = (step("dx")?, step("dy")?);
    ensure!(dx > 0.0 && dy > 0.0, "the cell size must be positive");
    let edge = |axis: &str, step: f64| match field(&format!("{axis}llcenter"))?.or(field(&format!("{axis}llcentre"))?) {
        Some(centre) => Ok(centre - step / 2.0),
        None => required(&format!("{axis}llcorner")),
    };
    let georef = Georef::new([edge("x", dx)?, dx, 0.0, edge("y", dy)? + rows * dy, 0.0, -dy], Crs::default())?;

    let parse = |commas_separate: bool| {
        let numbers = text::in_pieces(
            body,
            |byte| byte.is_ascii_whitespace(),
            |piece| {
                let number = |word| text::height(word).ok_or_else(|| fault(&whole, word, "is not a number"));
                words(piece, commas_separate).map(number).collect()
            },
        )?;
        let (found, wanted) = (numbers.len() as f64, columns * rows);
        let cause = if found < wanted { "the file is cut short" } else { "the header does not fit the data" };
        ensure!(found == wanted, "{cause}: it has {found} heights, not {columns} × {rows}");
        Ok(numbers)
    };
    // Only one reading of commas gives the count that the header states.
    let numbers = match parse(false) {
        Ok(numbers) if body.contains(',') => text::ensure_plain_commas(words(body, false)).map(|()| numbers)?,
        Err(error) if body.contains(',') => parse(true).map_err(|_| error)?,
        other => other?,
    };
    let mut raster = Raster::parsed("ESRI ASCII grid", [columns as usize, rows as usize], numbers)?;
    raster.georef = georef;
    raster.meaning.missing.extend(field("nodata_value")?.or(field("nodata")?));
    Ok(raster)
}

fn words(text: &str, commas_separate: bool) -> impl Iterator<Item = &str> {
    // Control characters count as space: DOS ends a file with one.
    let is_gap = move |byte: &u8| *byte <= b' ' || matches!(byte, b';' | b'|') || (commas_separate && *byte == b',');
    let words = text.as_bytes().split(is_gap).filter(|word| !word.is_empty());
    words.map(|word| &text[word.as_ptr() as usize - text.as_ptr() as usize..][..word.len()])
}
