//! The tags of a TIFF or BigTIFF image, each read only when asked for.

use crate::dem::read::input::Input;
use crate::error::ensure;
use crate::{Error, Result};

pub(super) mod tag {
    pub const SUBFILE_TYPE: u16 = 254;
    pub const COLUMNS: u16 = 256;
    pub const ROWS: u16 = 257;
    pub const BITS: u16 = 258;
    pub const COMPRESSION: u16 = 259;
    pub const PHOTOMETRIC: u16 = 262;
    pub const STRIP_OFFSETS: u16 = 273;
    pub const BANDS: u16 = 277;
    pub const STRIP_ROWS: u16 = 278;
    pub const STRIP_BYTES: u16 = 279;
    pub const PLANAR: u16 = 284;
    pub const PREDICTOR: u16 = 317;
    pub const COLOUR_MAP: u16 = 320;
    pub const TILE_COLUMNS: u16 = 322;
    pub const TILE_ROWS: u16 = 323;
    pub const TILE_OFFSETS: u16 = 324;
    pub const TILE_BYTES: u16 = 325;
    pub const EXTRA_SAMPLES: u16 = 338;
    pub const SAMPLE_FORMAT: u16 = 339;
    pub const PIXEL_SCALE: u16 = 33550;
    pub const TIE_POINTS: u16 = 33922;
    pub const TRANSFORMATION: u16 = 34264;
    pub const GEO_KEYS: u16 = 34735;
    pub const GEO_DOUBLES: u16 = 34736;
    pub const GEO_TEXT: u16 = 34737;
    pub const GDAL_METADATA: u16 = 42112;
    pub const GDAL_NO_DATA: u16 = 42113;
    pub const LERC_PARAMETERS: u16 = 50674;
}

/// Enough for the offsets of 32 million tiles.
const MAX_TAG_BYTES: u64 = 1 << 28;

/// One image file directory.
pub(super) struct Directory<'a> {
    input: &'a Input,
    pub big_endian: bool,
    /// Bytes in an offset: 4, or 8 in BigTIFF.
    width: usize,
    entries: Vec<u8>,
    next: u64,
}

fn unsigned(bytes: &[u8], big_endian: bool) -> u64 {
    let push = |value: u64, byte: &u8| value << 8 | u64::from(*byte);
    if big_endian { bytes.iter().fold(0, push) } else { bytes.iter().rfold(0, push) }
}

impl<'a> Directory<'a> {
    pub fn first(input: &'a Input) -> Result<Self> {
        let header = input.read(0, 16)?;
        let big_endian = header[0] == b'M';
        let width = if unsigned(&header[2..4], big_endian) == 43 { 8 } else { 4 };
        let next = unsigned(&header[width..2 * width], big_endian);
        Self { input, big_endian, width, entries: Vec::new(), next }.next()?.ok_or(Error::invalid("the TIFF is empty"))
    }

    pub fn next(&self) -> Result<Option<Self>> {
        if self.next == 0 {
            return Ok(None);
        }
        let (width, count_bytes) = (self.width as u64, if self.width == 8 { 8 } else { 2 });
        let count = unsigned(&self.input.read(self.next, count_bytes)?, self.big_endian);
        ensure!(count <= 65535, "the TIFF claims {count} tags");
        let mut entries = self.input.read(self.next + count_bytes, count * (4 + 2 * width) + width)?;
        let next = unsigned(&entries.split_off(entries.len() - self.width), self.big_endian);
        Ok(Some(Self { entries, next, ..*self }))
    }

    /// A tag's bytes and the size of one of its values; no bytes if it is absent.
    fn bytes(&self, tag: u16) -> Result<(Vec<u8>, usize)> {
        let (number, width) = (|bytes: &[u8]| unsigned(bytes, self.big_endian), self.width);
        let Some(entry) = self.entries.chunks(4 + 2 * width).find(|entry| number(&entry[..2]) == u64::from(tag)) else {
            return Ok((Vec::new(), 1));
        };
        let size = match number(&entry[2..4]) {
            3 | 8 => 2,
            4 | 9 | 11 | 13 => 4,
            5 | 10 | 12 | 16..=18 => 8,
            _ => 1,
        };
        let (length, value) = (number(&entry[4..4 + width]).saturating_mul(size as u64), &entry[4 + width..]);
        ensure!(length <= MAX_TAG_BYTES, "TIFF tag {tag} claims {length} bytes");
        let inline = value.get(..length as usize).map(<[u8]>::to_vec);
        Ok((inline.map_or_else(|| self.input.read(number(value), length), Ok)?, size))
    }

    pub fn integers(&self, tag: u16) -> Result<Vec<u64>> {
        let (bytes, size) = self.bytes(tag)?;
        Ok(bytes.chunks(size).map(|value| unsigned(value, self.big_endian)).collect())
    }

    pub fn integer(&self, tag: u16, default: u64) -> Result<u64> {
        Ok(self.integers(tag)?.first().copied().unwrap_or(default))
    }

    pub fn doubles(&self, tag: u16) -> Result<Vec<f64>> {
        let (bytes, size) = self.bytes(tag)?;
        let float = |bits: u64| if size == 8 { f64::from_bits(bits) } else { f32::from_bits(bits as u32).into() };
        Ok(bytes.chunks(size).map(|value| float(unsigned(value, self.big_endian))).collect())
    }

    pub fn text(&self, tag: u16) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(tag)?.0).trim_end_matches('\0').into())
    }
}
