//! Contours as GeoJSON.

use std::io::Write;
use std::path::Path;

use serde_json::json;

use super::Frame;
use super::frame::Placement;
use super::stream::{CHUNK, write_chunks};
use crate::Result;
use crate::contour::{Contours, Ground, Tree};
use crate::dem::Georef;
use crate::output::write_whole;

/// Writes one `LineString` for each contour, with higher ground on its left, and returns the file's size in bytes.
///
/// Coordinates are the DEM's own. RFC 7946 knows only Earth, so the file names their system in the `crs` member of the
/// 2008 specification, which GDAL reads. Each feature has `id`, `height`, `closed`, `ground` (`high` or `low`),
/// `parent` (the `id` of the ring around it) and `leaf`; `ground` and `parent` are null where they do not apply.
pub fn write_geojson(contours: &Contours, tree: &Tree, path: impl AsRef<Path>) -> Result<u64> {
    let placement = Placement::new(contours.grid(), Frame::Map, 1.0)?;
    let georef = &contours.grid().georef;
    let [x, y] = Decimals::for_lattice(georef, contours.subdivision());
    let feature = |index: usize, text: &mut Vec<u8>| {
        let line = contours.line(index);
        let (mut id, mut parent, mut height) = (itoa::Buffer::new(), itoa::Buffer::new(), zmij::Buffer::new());
        let (id, flag) = (id.format(index), |holds: bool| if holds { "true" } else { "false" });
        let ground = match line.ground() {
            Some(Ground::High) => r#""high""#,
            Some(Ground::Low) => r#""low""#,
            None => "null",
        };
        [
            (if index == 0 { "\n" } else { ",\n" }, r#"{"type":"Feature""#),
            (r#","id":"#, id),
            (r#","properties":{"id":"#, id),
            (r#","height":"#, height.format(line.height())),
            (r#","closed":"#, flag(line.is_closed())),
            (r#","ground":"#, ground),
            (r#","parent":"#, tree.parent(index).map_or("null", |ring| parent.format(ring))),
            (r#","leaf":"#, flag(tree.leaves().binary_search(&index).is_ok())),
            (r#"},"geometry":{"type":"LineString","coordinates":"#, "["),
        ]
        .iter()
        .for_each(|(key, value)| [key, value].iter().for_each(|part| text.extend_from_slice(part.as_bytes())));
        let push = |point| {
            let [east, north] = georef.to_map(point);
            text.push(b'[');
            x.push(east, text);
            text.push(b',');
            y.push(north, text);
            text.extend_from_slice(b"],");
        };
        let points = line.points().chain(line.points().next().filter(|_| line.is_closed()));
        if placement.mirrored {
            points.rev().for_each(push)
        } else {
            points.for_each(push)
        }
        text.pop();
        text.extend_from_slice(b"]}}");
    };

    // Lines differ a thousandfold in length, so chunks are cut by points.
    let (mut starts, mut points) = (vec![0], 0);
    for (index, line) in contours.iter().enumerate() {
        points += line.points().len() + 8;
        if points >= CHUNK || index + 1 == contours.len() {
            starts.push(index + 1);
            points = 0;
        }
    }
    write_whole(path.as_ref(), |out| {
        let crs = json!({"type": "name", "properties": {"name": crs_name(georef)}});
        write!(out, r#"{{"type":"FeatureCollection","name":"contours","crs":{crs},"features":["#)?;
        write_chunks(out, starts.len() - 1, 1, |chunk, text| {
            (starts[chunk.start]..starts[chunk.end]).for_each(|index| feature(index, text));
        })?;
        out.write_all(b"\n]}\n")
    })
}

fn crs_name(georef: &Georef) -> String {
    match georef.epsg() {
        // EPSG:4326 puts latitude first; this is its twin with longitude first.
        Some(4326) => "urn:ogc:def:crs:OGC:1.3:CRS84".into(),
        Some(code) => format!("urn:ogc:def:crs:EPSG::{code}"),
        // A file that states nothing is taken for longitude and latitude on Earth.
        None => georef.wkt().unwrap_or(r#"LOCAL_CS["unknown",UNIT["metre",1]]"#.into()),
    }
}

/// Prints numbers to a fixed number of places, which is shorter and several times as fast as printing every digit.
struct Decimals {
    places: usize,
    scale: f64,
}

impl Decimals {
    /// Enough places along x and along y that lines stay apart.
    ///
    /// Rounding to a quarter of a lattice step keeps the order of points along each side of a cell, and so the lines
    /// within it. On a rotated grid a side does not stay straight, and lines can pass a step squared apart.
    fn for_lattice(georef: &Georef, subdivision: u32) -> [Self; 2] {
        let [_, xx, xy, _, yx, yy] = georef.transform().unwrap_or([0.0, 1.0, 0.0, 0.0, 0.0, 1.0]);
        let steps = f64::from(subdivision).powi(if xy == 0.0 && yx == 0.0 { 1 } else { 2 });
        [xx.hypot(xy), yx.hypot(yy)].map(|sample| {
            let places = (0..18).find(|&places| 10f64.powi(places) * sample >= 4.0 * steps).unwrap_or(18);
            Self { places: places as usize, scale: 10f64.powi(places) }
        })
    }

    #[inline]
    fn push(&self, value: f64, text: &mut Vec<u8>) {
        let scaled = value.abs() * self.scale + 0.5;
        if scaled >= 1e15 {
            return text.extend_from_slice(zmij::Buffer::new().format(value).as_bytes());
        }
        if value < 0.0 {
            text.push(b'-');
        }
        let mut buffer = itoa::Buffer::new();
        let digits = buffer.format(scaled as i64).as_bytes();
        let (whole, fraction) = digits.split_at(digits.len().saturating_sub(self.places));
        text.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
        if self.places > 0 {
            text.push(b'.');
            text.resize(text.len() + self.places - fraction.len(), b'0');
            text.extend_from_slice(fraction);
        }
    }
}
