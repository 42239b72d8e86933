//! Gridded XYZ and CSV: one point a line, in any order, with the points that have no data perhaps left out.
//! A wide table that names no x and y is the grid itself, one row a line.

use rayon::prelude::*;

use super::text::{self, fault, unquote};
use crate::dem::georef::method::fold;
use crate::dem::memory::ensure_whole_fits;
use crate::dem::read::input::Input;
use crate::dem::read::sample::metres_in;
use crate::dem::read::{Raster, choose_band};
use crate::dem::{Crs, Georef};
use crate::error::ensure;
use crate::{Error, Result};

/// In the order tried. A space stands for any run of white space; commas come last, as they may be decimal.
const SEPARATORS: [u8; 5] = [b';', b'|', b'\t', b' ', b','];
/// How far from its node a point may be, in steps: coordinates are often printed with few digits.
const OFF_NODE: f64 = 0.2;
/// Points that fill less than one node in this many are scattered, not gridded.
const SPARSEST: f64 = 50.0;

/// No list of points has this many columns without a header.
const NARROWEST_TABLE: usize = 16;

const NAMES: [&[&str]; 3] = [
    &["lon", "long", "longitude", "lng", "x", "east", "easting"],
    &["lat", "latitude", "y", "north", "northing"],
    &["z", "h", "height", "elev", "elevation", "alt", "altitude", "radius", "topo", "topography", "dem"],
];

/// The lines that are not blank, a spreadsheet's empty row or a comment.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    let has_content = |line: &&str| line.bytes().any(|byte| byte > b' ' && !b",;|\"".contains(&byte));
    text.split(['\n', '\r']).filter(has_content)
}

fn data_lines(text: &str) -> impl Iterator<Item = &str> {
    lines(text).filter(|line| !is_comment(line))
}

fn ends_line(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with(['#', '%'])
}

fn fields(line: &str, separator: u8) -> impl Iterator<Item = &str> {
    let mut quoted = false;
    let splits = move |&byte: &u8| {
        quoted ^= byte == b'"';
        !quoted && (byte == separator || (separator == b' ' && byte < b' '))
    };
    let fields = line.as_bytes().split(splits).filter(move |field| separator != b' ' || !field.is_empty());
    fields.map(|field| &line[field.as_ptr() as usize - line.as_ptr() as usize..][..field.len()])
}

/// The first line of data, and its separator.
fn first_point(text: &str) -> Option<(&str, u8)> {
    data_lines(text).find_map(|line| {
        let is_number = |field: &&str| !field.ends_with(',') && text::number(field).is_some();
        let fits = |&separator: &u8| {
            let (all, numbers) = (fields(line, separator).count(), fields(line, separator).filter(is_number).count());
            let heights = fields(line, separator).filter(|field| text::height(field).is_some()).count();
            all >= 3 && (numbers >= 3 || (numbers == 2 && heights == all))
        };
        Some((line, SEPARATORS.into_iter().find(fits)?))
    })
}

pub(super) fn recognises(head: &str) -> bool {
    !head.contains('\0') && first_point(head).is_some()
}

pub(super) fn open(input: Input, band: Option<usize>) -> Result<Raster> {
    let whole = input.text(u64::MAX)?;
    let (first, separator) = first_point(&whole).ok_or(Error::invalid("no line holds x, y and a height"))?;
    let (preamble, body) = whole.split_at(first.as_ptr() as usize - whole.as_ptr() as usize);
    let header = lines(preamble).last().unwrap_or("").trim_start_matches(['#', '%']);
    let names: Vec<_> = fields(header, separator)
        .map(unquote)
        .filter(|name| separator != b' ' || !name.starts_with(['(', '[']))
        .collect();
    let words = |name: &str| name.split(|c: char| !c.is_ascii_alphanumeric()).map(fold).collect::<Vec<_>>();
    let named = NAMES.map(|known| {
        names.iter().position(|name| words(name).iter().take(2).any(|word| known.contains(&word.as_str())))
    });
    let filled = fields(first, separator).enumerate().filter(|(i, field)| *i < 3 || !field.trim().is_empty());
    let count = filled.last().map_or(3, |(i, _)| i + 1);
    // A title that happens to hold such words is not a header.
    let named = if names.iter().filter(|name| !name.is_empty()).count() <= count + 1 { named } else { [None; 3] };
    // A damaged first point must not pass for a title.
    let is_data = |line: &&str| {
        let numbers = fields(line, separator).filter(|field| text::number(field).is_some()).count();
        !is_comment(line) && numbers >= 2 && fields(line, separator).count() == fields(first, separator).count()
    };
    if let Some(line) = lines(preamble).find(is_data) {
        return Err(fault(&whole, line, "is not a point like those after it"));
    }
    if body.contains(if separator == b',' { '"' } else { ',' }) {
        text::ensure_plain_commas(data_lines(body).flat_map(|line| fields(line, separator)))?;
    }
    let width = fields(first, separator).count();
    if width >= NARROWEST_TABLE && (named[0].is_none() || named[1].is_none()) {
        choose_band(band, 1, |_| None)?;
        return table(&whole, body, separator, width);
    }
    let (x, y) = named[0].zip(named[1]).filter(|(x, y)| x != y).unwrap_or((0, 1));
    let others: Vec<_> = (0..count).filter(|column| ![x, y].contains(column)).collect();
    let z = match named[2].filter(|z| band.is_none() && ![x, y].contains(z)) {
        Some(z) => z,
        None => others[choose_band(band, others.len(), |i| names.get(others[i]).map(|name| name.to_string()))?],
    };

    let point = |line: &str| {
        let (mut point, mut found) = ([None; 3], 0);
        for (column, field) in fields(line, separator).enumerate() {
            if let Some(axis) = [x, y, z].iter().position(|&wanted| wanted == column) {
                point[axis] = text::height(field);
            }
            found = if field.is_empty() { found } else { column + 1 };
        }
        let point = [point[0]?, point[1]?, point[2]?];
        (point[0].is_finite() && point[1].is_finite() && found <= count.max(names.len())).then_some(point)
    };
    let point = |line: &str| point(line).ok_or_else(|| fault(&whole, line, "is not a point like the first"));
    let points = text::in_pieces(body, ends_line, |piece| data_lines(piece).map(point).collect())?;
    let mut raster = grid(&points)?;
    raster.says_degrees = names.get(x).is_some_and(|name| fold(name).contains("lon"));
    raster.meaning.unit = names.get(z).and_then(|name| words(name).iter().skip(1).find_map(|word| metres_in(word)));
    Ok(raster)
}

/// Rows of heights, as `numpy.savetxt` and spreadsheets write them.
fn table(whole: &str, body: &str, separator: u8, columns: usize) -> Result<Raster> {
    let heights = text::in_pieces(body, ends_line, |piece| {
        let mut heights = Vec::new();
        // A row of empty cells has no data, and still counts.
        let is_row = |line: &&str| !line.trim_matches(' ').is_empty() && !is_comment(line);
        for line in piece.split(['\n', '\r']).filter(is_row) {
            let before = heights.len();
            for field in fields(line, separator) {
                heights.push(text::height(field).ok_or_else(|| fault(whole, field, "is not a number"))?);
            }
            if heights.len() - before != columns {
                return Err(fault(whole, line, &format!("does not have the first row's {columns} heights")));
            }
        }
        Ok(heights)
    })?;
    let counts =
        |row: &[f64]| row[1..].windows(3).all(|z| z[1] != z[0] && ((z[2] - z[1]) / (z[1] - z[0]) - 1.0).abs() < 1e-3);
    let labelled = heights.chunks(columns).take(2).map(counts).eq([true, false]);
    ensure!(!labelled, "its first row looks like column labels; save the heights alone, with no labels or index");
    Raster::parsed("table of heights", [columns, heights.len() / columns], heights)
}

/// The first node, the step and the count of nodes along one axis.
fn nodes(points: &[[f64; 3]], axis: usize) -> Result<(f64, f64, f64)> {
    let mut values: Vec<_> = points.iter().map(|point| point[axis]).collect();
    values.dedup();
    values.par_sort_unstable_by(f64::total_cmp);
    values.dedup();
    let (first, span) = (values[0], values[values.len() - 1] - values[0]);
    // Gaps far below any that the points could fill are rounding noise in one node's coordinate.
    let gaps =
        || values.windows(2).map(|pair| pair[1] - pair[0]).filter(|gap| gap * SPARSEST * points.len() as f64 > span);
    let least = gaps().fold(f64::INFINITY, f64::min);
    ensure!(span > 0.0 && span.is_finite(), "the points lie on one line, not on a grid");
    let single = || gaps().filter(|gap| *gap < 1.5 * least);
    let typical = single().sum::<f64>() / single().count() as f64;
    let steps: f64 = gaps().map(|gap| (gap / typical).round()).sum();
    Ok((first, span / steps, steps + 1.0))
}

fn grid(points: &[[f64; 3]]) -> Result<Raster> {
    const SCATTERED: &str = "the points are not on a regular grid; interpolate them onto one first";
    let ((west, dx, columns), (south, dy, rows)) = (nodes(points, 0)?, nodes(points, 1)?);
    ensure!(columns * rows <= SPARSEST * points.len() as f64, "{SCATTERED}");
    ensure_whole_fits((columns * rows * 8.0) as u64, "gridding these points")?;
    // Rows that are listed from the south up stay so, as GDAL leaves them.
    let upward = points[0][1] == points[1][1] && points.is_sorted_by(|a, b| a[1] <= b[1]);
    let (top, dy) = if upward { (south, dy) } else { (south + (rows - 1.0) * dy, -dy) };
    let mut heights = vec![f64::NAN; (columns * rows) as usize];
    for &[x, y, z] in points {
        let place = [(x - west) / dx, (y - top) / dy];
        let [column, row] = place.map(|along| (along + 0.5) as usize);
        let on_node = (place[0] - column as f64).abs().max((place[1] - row as f64).abs()) <= OFF_NODE;
        let node = heights.get_mut(row * columns as usize + column).filter(|_| on_node);
        let node = node.ok_or_else(|| Error::Invalid(format!("{SCATTERED} (see x = {x}, y = {y})")))?;
        ensure!(node.is_nan() || *node == z, "x = {x}, y = {y} has two heights, {node} and {z}");
        *node = z;
    }
    let mut raster = Raster::parsed("XYZ", [columns as usize, rows as usize], heights)?;
    raster.georef = Georef::new([west - dx / 2.0, dx, 0.0, top - dy / 2.0, 0.0, dy], Crs::default())?;
    Ok(raster)
}
