//! NumPy's `.npy`: a Python dictionary of type, order and shape, then raw samples.

use std::io::{self, Write};

use crate::dem::Dem;
use crate::dem::read::input::{Input, decode};
use crate::dem::read::raw::Layout;
use crate::dem::read::sample::{Number, Sample};
use crate::dem::read::{Raster, choose_band};
use crate::error::ensure;
use crate::{Error, Result};

pub(super) const SIGNATURE: &[u8] = b"\x93NUMPY";

pub(super) fn open(input: Input, band: Option<usize>) -> Result<Raster> {
    let lead = input.read(0, 12)?;
    let width = if lead[6] == 1 { 2 } else { 4 };
    let length = lead[8..8 + width].iter().rfold(0, |length, &byte| length << 8 | u64::from(byte));
    ensure!(length < 1 << 16, "the NumPy header claims to be {length} bytes long");
    let header = decode(&input.read(8 + width as u64, length)?).replace([' ', '\'', '"'], "");
    let value = |key: &str, end: char| {
        let found = header.split_once(key).and_then(|(_, rest)| rest.split([end, '}']).next());
        found.ok_or(Error::invalid("the NumPy header is damaged"))
    };
    let sample = sample(value("descr:", ',')?)?;
    let shape = value("shape:(", ')')?;
    let lengths =
        shape.split(',').filter(|length| !length.is_empty()).map(|length| length.trim_end_matches('L').parse());
    let lengths: Vec<usize> =
        lengths.collect::<std::result::Result<_, _>>().map_err(|_| Error::invalid("the NumPy shape is damaged"))?;
    let fortran = value("fortran_order:", ',')? == "True";
    let axis = |i: usize| {
        let faster = if fortran { &lengths[..i] } else { &lengths[i + 1..] };
        (lengths[i], faster.iter().fold(sample.bytes as u64, |stride, &length| stride.saturating_mul(length as u64)))
    };
    // Bands come first in rasterio's arrays and last in images; either way they are the fewer.
    let [bands, rows, columns] = match lengths[..] {
        [_, _] => [(1, 0), axis(0), axis(1)],
        [first, _, last] if first <= last => [0, 1, 2].map(axis),
        [_, _, _] => [2, 0, 1].map(axis),
        _ => return Err(Error::Invalid(format!("an array of shape ({shape}) is not a grid"))),
    };
    let start =
        bands.1.saturating_mul(choose_band(band, bands.0, |_| None)? as u64).saturating_add(8 + width as u64 + length);
    Raster::raw(
        "NumPy",
        input,
        Layout { sample, start, column_stride: columns.1, row_stride: rows.1 },
        [columns.0, rows.0],
    )
}

fn sample(name: &str) -> Result<Sample> {
    let (number, bytes) = match name.trim_start_matches(['<', '>', '|', '=']).as_bytes() {
        [b'u', bytes @ b'1'..=b'8'] => (Number::Unsigned, bytes),
        [b'i', bytes @ b'1'..=b'8'] => (Number::Signed, bytes),
        [b'f', bytes @ b'1'..=b'8'] => (Number::Float, bytes),
        _ => return Err(Error::Invalid(format!("an array of type {name:?} does not hold heights"))),
    };
    Sample::new(number, 8 * u64::from(bytes - b'0'), name.starts_with('>'))
}

pub(super) fn write(dem: &Dem, out: &mut impl Write) -> io::Result<()> {
    let header = format!("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}, {}), }}", dem.rows(), dem.columns());
    // The samples start at byte 128, on the 64-byte boundary that the format asks for.
    out.write_all(&[SIGNATURE, b"\x01\x00\x76\x00", format!("{header:<117}\n").as_bytes()].concat())?;
    dem.heights().chunks(1 << 16).try_for_each(|heights| {
        let bytes: Vec<_> = heights.iter().map(|z| if z.is_nan() { f32::NAN } else { *z }.to_le_bytes()).collect();
        out.write_all(bytes.as_flattened())
    })
}
