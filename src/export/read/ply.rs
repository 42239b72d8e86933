//! PLY, as text or in either byte order, with any number types and any extra properties or elements.

use rayon::prelude::*;

use super::{CUT_SHORT, Contents, Record};
use crate::error::ensure;
use crate::export::mesh::fan;
use crate::{Error, Result};

const MOST_HEADER_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
enum Number {
    Signed(usize),
    Unsigned(usize),
    Single,
    Double,
}

impl Number {
    fn named(name: &str) -> Result<Self> {
        Ok(match name {
            "char" | "int8" => Self::Signed(1),
            "uchar" | "uint8" => Self::Unsigned(1),
            "short" | "int16" => Self::Signed(2),
            "ushort" | "uint16" => Self::Unsigned(2),
            "int" | "int32" => Self::Signed(4),
            "uint" | "uint32" => Self::Unsigned(4),
            "float" | "float32" => Self::Single,
            "double" | "float64" => Self::Double,
            _ => return Err(Error::Invalid(format!("{name:?} is not one of PLY's number types"))),
        })
    }

    fn size(self) -> usize {
        match self {
            Self::Signed(size) | Self::Unsigned(size) => size,
            Self::Single => 4,
            Self::Double => 8,
        }
    }
}

struct Property<'a> {
    name: &'a str,
    /// For a list, the type of its length.
    length: Option<Number>,
    value: Number,
}

struct Element<'a> {
    name: &'a str,
    count: usize,
    properties: Vec<Property<'a>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    Text,
    Little,
    Big,
}

/// What is left of the file after its header.
struct Body<'a> {
    bytes: &'a [u8],
    encoding: Encoding,
}

impl<'a> Body<'a> {
    fn take(&mut self, size: usize) -> Result<&'a [u8]> {
        self.bytes.split_off(..size).ok_or_else(|| Error::invalid(CUT_SHORT))
    }

    fn number(&mut self, kind: Number) -> Result<f64> {
        if self.encoding == Encoding::Text {
            self.bytes = self.bytes.trim_ascii_start();
            let word = self.take(self.bytes.iter().take_while(|byte| !byte.is_ascii_whitespace()).count().max(1))?;
            let number = str::from_utf8(word).ok().and_then(|word| word.parse().ok());
            return number.ok_or_else(|| Error::invalid("it has text where a number should be"));
        }
        let (stored, push) = (self.take(kind.size())?.iter(), |bits: u64, byte: &u8| bits << 8 | u64::from(*byte));
        let bits = if self.encoding == Encoding::Big { stored.fold(0, push) } else { stored.rfold(0, push) };
        Ok(match kind {
            Number::Signed(size) => ((bits << (64 - 8 * size)) as i64 >> (64 - 8 * size)) as f64,
            Number::Unsigned(_) => bits as f64,
            Number::Single => f32::from_bits(bits as u32).into(),
            Number::Double => f64::from_bits(bits),
        })
    }

    fn index(&mut self, kind: Number) -> Result<u32> {
        let number = self.number(kind)?;
        ensure!(f64::from(number as u32) == number, "{number} is neither an index nor a count");
        Ok(number as u32)
    }

    /// Reads an element on all threads if it is laid out as this crate writes it, and says whether it was.
    fn read_packed(&mut self, element: &Element, contents: &mut Contents) -> bool {
        let size = |each: usize| element.count.saturating_mul(each);
        let is = |property: &Property, name| {
            property.name == name && property.length.is_none() && property.value == Number::Double
        };
        match (self.encoding, element.name, &element.properties[..]) {
            (Encoding::Little, "vertex", [x, y, z]) if is(x, "x") && is(y, "y") && is(z, "z") => {
                let Ok(records) = self.take(size(24)) else { return false };
                let decode = |record: &[u8; 24]| bytemuck::cast::<_, [[u8; 8]; 3]>(*record).map(f64::from_le_bytes);
                contents.positions.par_extend(records.as_chunks().0.par_iter().map(decode));
            }
            (
                Encoding::Little,
                "face",
                [list @ Property { length: Some(Number::Unsigned(1)), value: Number::Signed(4), .. }],
            ) if list.is_corners() => {
                let records = self.bytes.get(..size(13)).map(|records| records.as_chunks::<13>().0);
                let Some(records) = records.filter(|all| all.par_iter().all(|record| record[0] == 3)) else {
                    return false;
                };
                let decode =
                    |&[_, rest @ ..]: &[u8; 13]| bytemuck::cast::<_, [[u8; 4]; 3]>(rest).map(u32::from_le_bytes);
                contents.triangles.par_extend(records.par_iter().map(decode));
                self.bytes = &self.bytes[size(13)..];
            }
            _ => return false,
        }
        true
    }

    /// Nothing is reserved from the header's counts: every value read uses up bytes of the file.
    fn read(&mut self, element: &Element, contents: &mut Contents) -> Result<()> {
        let mut corners = Vec::new();
        for _ in 0..if element.properties.is_empty() { 0 } else { element.count } {
            let mut position = [f64::NAN; 3];
            for property in &element.properties {
                match property.length {
                    Some(length) if element.name == "face" && property.is_corners() => {
                        corners.clear();
                        (0..self.index(length)?)
                            .try_for_each(|_| self.index(property.value).map(|k| corners.push(k)))?;
                        contents.triangles.extend(fan(&corners));
                    }
                    Some(length) => (0..self.index(length)?).try_for_each(|_| self.number(property.value).map(drop))?,
                    None => {
                        let value = self.number(property.value)?;
                        if let Some(axis) = ["x", "y", "z"].iter().position(|&axis| axis == property.name) {
                            position[axis] = value;
                        }
                    }
                }
            }
            contents.positions.extend((element.name == "vertex").then_some(position));
        }
        Ok(())
    }
}

impl Property<'_> {
    fn is_corners(&self) -> bool {
        matches!(self.name, "vertex_indices" | "vertex_index")
    }
}

pub(super) fn parse(bytes: &[u8]) -> Result<Contents> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    ensure!(bytes.starts_with(b"ply"), "it is not PLY");
    let (mut elements, mut comments, mut encoding, mut read) = (Vec::<Element>::new(), Vec::new(), None, 0);
    let mut lines = bytes[..bytes.len().min(MOST_HEADER_BYTES)].split_inclusive(|&byte| byte == b'\n');
    loop {
        let line = lines.next().filter(|line| line.ends_with(b"\n"));
        let line = line.ok_or_else(|| Error::invalid("its header is cut short, or is over 1 MiB"))?;
        read += line.len();
        // Only a comment can hold bytes that are not text.
        let line = str::from_utf8(line).unwrap_or("").trim();
        let damaged =
            || Error::Invalid(format!("its header is damaged at {:?}", line.chars().take(60).collect::<String>()));
        let mut add = |property| elements.last_mut().map(|last| last.properties.push(property)).ok_or_else(damaged);
        match line.split_ascii_whitespace().collect::<Vec<_>>()[..] {
            ["end_header"] => break,
            [] | ["ply"] | ["obj_info", ..] => {}
            ["comment", ..] => comments.push(&line["comment".len()..]),
            ["format", "ascii", _] => encoding = Some(Encoding::Text),
            ["format", "binary_little_endian", _] => encoding = Some(Encoding::Little),
            ["format", "binary_big_endian", _] => encoding = Some(Encoding::Big),
            ["property", value, name] => add(Property { name, length: None, value: Number::named(value)? })?,
            ["property", "list", length, value, name] => {
                add(Property { name, length: Some(Number::named(length)?), value: Number::named(value)? })?;
            }
            ["element", name, count] => {
                elements.push(Element { name, count: count.parse().map_err(|_| damaged())?, properties: Vec::new() });
            }
            _ => return Err(damaged()),
        }
    }
    let encoding = encoding.ok_or_else(|| Error::invalid("its header states no format"))?;
    let mut body = Body { bytes: &bytes[read..], encoding };
    let mut contents = Contents { record: Record::parse(comments)?, ..Contents::default() };
    for element in &elements {
        if !body.read_packed(element, &mut contents) {
            body.read(element, &mut contents)?;
        }
    }
    let single =
        elements.iter().flat_map(|element| &element.properties).any(|p| p.name == "x" && p.value == Number::Single);
    Ok(if single { contents.in_single_precision() } else { contents })
}
