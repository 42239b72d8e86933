//! USGS DEM: a fixed-width header (record A), then one south-to-north profile (record B) for each column.
//!
//! Files differ in how they pad and end their 1024-byte records, so profiles are read as a stream of numbers.

use super::text;
use crate::dem::georef::method::{Parameters, TRANSVERSE_MERCATOR};
use crate::dem::memory::ensure_whole_fits;
use crate::dem::read::blocks::{Blocks, Piece};
use crate::dem::read::input::Input;
use crate::dem::read::sample::{Sample, US_FOOT};
use crate::dem::read::{Raster, choose_band};
use crate::dem::{Crs, Georef};
use crate::error::ensure;
use crate::{Error, Result};

const VOID: f64 = -32767.0;
/// The length of record A in the oldest files, and in all others.
const HEADER_BYTES: [usize; 2] = [864, 1024];

fn without_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

/// The number in a field of record A.
fn field(bytes: &[u8], start: usize, width: usize) -> Option<f64> {
    text::number(str::from_utf8(bytes.get(start..start + width)?).ok()?)
}

pub(super) fn recognises(head: &[u8]) -> bool {
    let code = |start, most: f64| field(without_mark(head), start, 6).is_some_and(|code| (0.0..=most).contains(&code));
    let one_line = head.get(150..HEADER_BYTES[0]).is_some_and(|header| !header.contains(&b'\n'));
    one_line && code(156, 20.0) && code(528, 3.0) && code(534, 2.0) && field(without_mark(head), 540, 6) == Some(4.0)
}

/// Fortran numbers, which abut when a sign or a sixth digit fills the field.
struct Numbers<'a>(&'a [u8]);

impl Iterator for Numbers<'_> {
    /// A value, and whether it was written as a real.
    type Item = (f64, bool);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        // Nearly all are heights that fill a field of six, with another field after them.
        if let Some((field, rest @ [b' ', ..])) = self.0.split_at_checked(6) {
            let digits = field.trim_ascii_start();
            let (sign, digits) = digits.strip_prefix(b"-").map_or((1, digits), |digits| (-1, digits));
            if !digits.is_empty() && digits.iter().all(u8::is_ascii_digit) {
                self.0 = rest;
                return Some((
                    (sign * digits.iter().fold(0, |n, digit| 10 * n + i32::from(digit - b'0'))).into(),
                    false,
                ));
            }
        }
        let bytes = &self.0[self.0.iter().position(|&byte| byte > b' ')?..];
        let ends = |i: &usize| bytes[*i] <= b' ' || (bytes[*i] == b'-' && !bytes[i - 1].is_ascii_alphabetic());
        let mut length = (1..bytes.len()).find(ends).unwrap_or(bytes.len());
        let is_real = bytes[..length].contains(&b'.');
        if !is_real {
            // No sound run is longer than a record.
            length = Some((length - 1) % 6 + 1).filter(|_| length <= HEADER_BYTES[1])?;
        }
        self.0 = &bytes[length..];
        Some((text::number(str::from_utf8(&bytes[..length]).ok()?)?, is_real))
    }
}

impl Numbers<'_> {
    /// The next profile's length, x, y and base height. Some files have stray integers before it.
    fn profile(&mut self) -> Option<[f64; 4]> {
        let mut last = [0.0; 2];
        let x = loop {
            match self.next()? {
                (x, true) => break x,
                (integer, false) => last = [last[1], integer],
            }
        };
        let [y, base, _lowest, _highest] = [self.next()?.0, self.next()?.0, self.next()?.0, self.next()?.0];
        Some([last[0], x, y, base])
    }

    /// Passes over a profile's heights unread. The next decimal point is in the next profile's x, two numbers after
    /// its length.
    fn skip_heights(&mut self) {
        let before = &self.0[..memchr::memchr(b'.', self.0).unwrap_or(0)];
        let start = before.windows(2).enumerate().rev().filter(|(_, pair)| pair[0] > b' ' && pair[1] <= b' ').nth(2);
        self.0 = &self.0[start.map_or(0, |(end, _)| end + 1)..];
    }
}

struct Profile {
    /// Where in the file its heights are.
    start: usize,
    count: i64,
    /// The row of the first.
    bottom: i64,
    base: f64,
}

/// A file whose profiles have been found, so that threads can share the parsing.
struct Profiles {
    file: Vec<u8>,
    profiles: Vec<Profile>,
    rows: usize,
    /// The height of one stored unit.
    step: f64,
}

fn damaged(profile: usize, of: usize) -> Error {
    Error::Invalid(format!("the file is cut short or damaged in profile {profile} of {of}"))
}

impl Blocks for Profiles {
    fn block_size(&self) -> [usize; 2] {
        [64, self.rows]
    }

    fn read(&self, piece: &mut Piece) -> Result<()> {
        let (first, top, converter) = (piece.column, piece.row as i64, piece.converter);
        let mut values = vec![0.0; piece.rows.len()];
        piece.fill_by_columns(|column, heights| {
            let Profile { start, count, bottom, base } = self.profiles[first + column];
            let mut numbers = Numbers(&self.file[start..]);
            values.fill(f64::NAN);
            for up in 0..count {
                let Some((stored, false)) = numbers.next() else {
                    return Err(damaged(first + column + 1, self.profiles.len()));
                };
                let value = usize::try_from(bottom - up - top).ok().and_then(|row| values.get_mut(row));
                if let Some(value) = value.filter(|_| stored > VOID) {
                    *value = stored * self.step + base;
                }
            }
            // A profile that is short has taken some of the four integers that begin the next.
            let is_last = first + column + 1 == self.profiles.len();
            if !is_last && !(0..4).all(|_| matches!(numbers.next(), Some((_, false)))) {
                return Err(damaged(first + column + 1, self.profiles.len()));
            }
            converter.row(Sample::F64, bytemuck::cast_slice(&values), 8, heights);
            Ok(())
        })
    }
}

pub(super) fn open(input: Input, band: Option<usize>) -> Result<Raster> {
    choose_band(band, 1, |_| None)?;
    ensure_whole_fits(input.len, "parsing this text")?;
    let file = input.head(u64::MAX)?;
    let bytes = without_mark(&file);
    let required = |start: usize, width| {
        let value = field(bytes, start, width).filter(|value| value.is_finite());
        value.ok_or_else(|| Error::Invalid(format!("the USGS DEM header has no number at column {}", start + 1)))
    };
    let (system, ground_unit, columns) = (required(156, 6)?, required(528, 6)?, required(858, 6).or(required(858, 3))?);
    let (dx, dy, dz) = (required(816, 12)?, required(828, 12)?, required(840, 12)?);
    ensure!(dx > 0.0 && dy > 0.0 && columns >= 1.0, "the USGS DEM header gives no spacing or no profiles");
    // The corners go clockwise from the south-west. Off the graticule, the grid is the whole steps around them.
    let (mut south, mut north) =
        (required(570, 24)?.min(required(714, 24)?), required(618, 24)?.max(required(666, 24)?));
    if system != 0.0 {
        (south, north) = ((south / dy).floor() * dy, (north / dy).ceil() * dy);
    }
    let rows = ((north - south) / dy + 1.5).floor();
    // A quadrangle's margins hold no values, but they are never most of it.
    ensure!(
        rows >= 1.0 && rows * columns < 1e6 + bytes.len() as f64,
        "the file is cut short: it is too small for {columns} × {rows} heights"
    );
    let (columns, rows) = (columns as usize, rows as usize);

    let [shortest, usual] = HEADER_BYTES;
    let is_oldest = field(bytes, shortest, 6) == Some(1.0)
        && field(bytes, shortest + 6, 6) == Some(1.0)
        && bytes.get(shortest + 24..shortest + 48).is_some_and(|x| x.contains(&b'.'));
    let line_end = bytes.iter().take(usual).skip(shortest).position(|byte| b"\r\n".contains(byte));
    let start = if is_oldest { shortest } else { line_end.map_or(usual, |end| shortest + end) };
    let mut numbers = Numbers(bytes.get(start..).unwrap_or_default());
    let (mut profiles, mut west) = (Vec::new(), None);
    while profiles.len() < columns {
        let [count, x, y, base] = numbers.profile().ok_or_else(|| damaged(profiles.len().max(1), columns))?;
        let bottom = (rows as f64 - 1.0 - ((y - south) / dy).round()).clamp(-1e15, 1e15) as i64;
        profiles.push(Profile { start: file.len() - numbers.0.len(), count: count as i64, bottom, base });
        west.get_or_insert(x);
        numbers.skip_heights();
    }
    let (west, height_unit) = (west.unwrap_or(0.0), if required(534, 6)? == 1.0 { US_FOOT } else { 1.0 });
    let datum = if start >= 892 { field(bytes, 890, 2) } else { None };
    let crs = crs(system, field(bytes, 162, 6).unwrap_or(0.0), datum, ground_unit)?;
    let unit = if system != 0.0 {
        1.0
    } else if ground_unit == 0.0 {
        1f64.to_radians()
    } else {
        3600.0
    };
    let blocks = Profiles { file, profiles, rows, step: f64::from(dz as f32) };
    let mut raster = Raster::new("USGS DEM", [columns, rows], Sample::F64, blocks).in_text();
    raster.meaning.unit = Some(height_unit);
    raster.georef = Georef::new([west - dx / 2.0, dx, 0.0, north + dy / 2.0, 0.0, -dy].map(|value| value / unit), crs)?;
    Ok(raster)
}

fn crs(system: f64, zone: f64, datum: Option<f64>, ground_unit: f64) -> Result<Crs> {
    // Each datum's geographic system, the code before its first UTM zone, and its last zone.
    let (geographic, utm, last) = match datum.map(|code| code as u8) {
        Some(2) => (4322, 32200, 60.0),
        Some(3) => (4326, 32600, 60.0),
        Some(4) => (4269, 26900, 23.0),
        _ => (4267, 26700, 22.0),
    };
    let base = Crs::from_epsg(geographic);
    let unit = if ground_unit == 1.0 { US_FOOT } else { 1.0 };
    match system as u8 {
        0 => Ok(base),
        1 if (1.0..=last).contains(&zone) && unit == 1.0 => Ok(Crs::from_epsg(utm + zone as u16)),
        1 if unit == 1.0 => {
            let projected = Crs::projected(base.body, TRANSVERSE_MERCATOR, Parameters::utm(zone.abs(), zone < 0.0))?;
            Ok(Crs { datum: base.datum, ..projected })
        }
        _ => Crs { body: base.body, ..Crs::default() }.in_units(unit),
    }
}
