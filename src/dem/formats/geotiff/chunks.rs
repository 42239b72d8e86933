//! A TIFF image's strips or tiles: finding, decompressing and unpredicting them.

use std::sync::Arc;

use super::directory::{Directory, tag};
use super::{lerc, predictor};
use crate::dem::read::blocks::{Blocks, Piece};
use crate::dem::read::input::{Input, room};
use crate::dem::read::raw::Layout;
use crate::dem::read::sample::{Number, Sample};
use crate::error::ensure;
use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq)]
enum Codec {
    None,
    Lzw,
    Deflate,
    PackBits,
    Zstandard,
}

impl Codec {
    /// The most bytes that one coded byte can stand for.
    fn expansion(self) -> u64 {
        match self {
            Self::None => 1,
            Self::PackBits => 64,
            Self::Deflate => 1032,
            Self::Lzw => 4096,
            Self::Zstandard => 1 << 15,
        }
    }
}

/// One band of an image.
pub(super) struct Chunks {
    input: Arc<Input>,
    pub size: [usize; 2],
    pub sample: Sample,
    /// As stored; fewer than the sample's when they are packed.
    bits: usize,
    codec: Codec,
    /// Whether a LERC blob is what the codec gives.
    lerc: bool,
    predictor: u64,
    chunk: [usize; 2],
    /// Bands that a chunk interleaves, and the one to read among them.
    bands: usize,
    band: usize,
    /// Each chunk's offset and length.
    places: Vec<[u64; 2]>,
    /// The stored value of a chunk that was never written.
    pub absent: f64,
}

impl Chunks {
    pub fn new(input: Arc<Input>, image: &Directory, band: usize) -> Result<Self> {
        let side = |tag, default: usize| image.integer(tag, default as u64).map(|n| n.min(u32::MAX.into()) as usize);
        let size = [side(tag::COLUMNS, 0)?, side(tag::ROWS, 0)?];
        let (chunk, offsets, lengths) = match side(tag::TILE_COLUMNS, 0)? {
            0 => ([size[0], side(tag::STRIP_ROWS, size[1])?.min(size[1])], tag::STRIP_OFFSETS, tag::STRIP_BYTES),
            columns => ([columns, side(tag::TILE_ROWS, 0)?], tag::TILE_OFFSETS, tag::TILE_BYTES),
        };
        ensure!(!size.contains(&0) && !chunk.contains(&0), "the image or its tiles have no samples");
        let (planes, bands) = (image.integer(tag::PLANAR, 1)? == 2, side(tag::BANDS, 1)?);
        ensure!(band < bands && bands <= 65535, "the TIFF claims {bands} bands");
        let number = match image.integer(tag::SAMPLE_FORMAT, 1)? {
            1 | 4 => Number::Unsigned,
            2 => Number::Signed,
            3 => Number::Float,
            _ => return Err(Error::invalid("complex samples are not heights")),
        };
        let bits = image.integer(tag::BITS, 1)?;
        let packed = number == Number::Unsigned && (1..32).contains(&bits) && bits % 8 != 0;
        let sample =
            Sample::new(number, if packed { bits.next_power_of_two().max(8) } else { bits }, image.big_endian)?;
        let compression = image.integer(tag::COMPRESSION, 1)?;
        let lerc = compression == 34887;
        let codec = match (compression, image.integers(tag::LERC_PARAMETERS)?.get(1)) {
            (8 | 32946, _) | (34887, Some(1)) => Codec::Deflate,
            (50000, _) | (34887, Some(2)) => Codec::Zstandard,
            (1 | 34887, _) => Codec::None,
            (5, _) => Codec::Lzw,
            (32773, _) => Codec::PackBits,
            (other, _) => {
                let names = [(7, " (JPEG)"), (34925, " (LZMA)"), (50001, " (WebP)"), (50002, " (JPEG XL)")];
                let name = names.iter().find(|known| known.0 == other).map_or("", |known| known.1);
                let known = "LZW, Deflate, Zstandard, LERC and PackBits are";
                return Err(Error::Invalid(format!("TIFF compression {other}{name} is not supported; {known}")));
            }
        };
        let predicts = !lerc && !matches!(codec, Codec::None | Codec::PackBits);
        let predictor = if predicts { image.integer(tag::PREDICTOR, 1)? } else { 1 };
        ensure!(
            predictor == 1 || (matches!(predictor, 2 | 3) && !packed),
            "TIFF predictor {predictor} is not supported"
        );

        let count = size[0].div_ceil(chunk[0]) as u64 * size[1].div_ceil(chunk[1]) as u64;
        let (offsets, lengths) = (image.integers(offsets)?, image.integers(lengths)?);
        let before = if planes { count.saturating_mul(band as u64) } else { 0 };
        let places = offsets.iter().zip(&lengths).skip(before as usize).take(count as usize);
        let places: Vec<_> = places.map(|(&offset, &length)| [offset, length]).collect();
        ensure!(
            places.len() as u64 == count,
            "the TIFF lists {} of the {count} strips or tiles that its size needs",
            places.len()
        );
        input.require(places.iter().map(|place| place[0].saturating_add(place[1])).max().unwrap_or(0), 0)?;
        let ([bands, band], bits) = (if planes { [1, 0] } else { [bands, band] }, bits as usize);
        let chunks =
            Self { input, size, sample, bits, codec, lerc, predictor, chunk, bands, band, places, absent: 0.0 };
        ensure!(chunks.row_bytes().saturating_mul(chunk[1]) < 1 << 48, "the TIFF's tiles are absurdly large");
        // A LERC tile is decoded whole, however little of it is in the image.
        let is_outsize = lerc && chunk[0] * chunk[1] > (size[0] * size[1]).saturating_mul(4).max(1 << 22);
        ensure!(!is_outsize, "the TIFF's tiles of {} × {} are far larger than its image", chunk[0], chunk[1]);
        // Only the last strip may be short. LERC has no such bound: a constant tile is a header alone.
        let full = (chunks.row_bytes() * chunk[1].min(size[1])) as u64;
        let too_short = |&[_, length]: &[u64; 2]| length > 0 && length.saturating_mul(codec.expansion()) < full;
        let whole = &chunks.places[..chunks.places.len() - usize::from(count > 1)];
        ensure!(
            lerc || !whole.iter().any(too_short),
            "the file is cut short or damaged: its strips or tiles are too small for {} × {} samples",
            size[0],
            size[1]
        );
        Ok(chunks)
    }

    fn row_bytes(&self) -> usize {
        (self.chunk[0] * self.bands * self.bits).div_ceil(8)
    }

    /// Whether samples can be read where they lie, so that a window needs no more of a chunk than it shows.
    fn is_plain(&self) -> bool {
        self.codec == Codec::None && !self.lerc && self.bits.is_multiple_of(8)
    }

    fn layout(&self, offset: u64) -> Layout {
        let [start, column_stride] = [self.band, self.bands].map(|samples| (samples * self.sample.bytes) as u64);
        Layout { sample: self.sample, start: offset + start, column_stride, row_stride: self.row_bytes() as u64 }
    }

    /// Decompresses into a buffer that is large enough for any sound chunk. Returns what came out.
    fn decompress<'a>(&self, packed: &[u8], into: &'a mut [u8]) -> Option<&'a mut [u8]> {
        let count = match self.codec {
            Codec::None => into.get_mut(..packed.len()).map(|into| into.copy_from_slice(packed)).map(|()| packed.len()),
            Codec::Deflate => libdeflater::Decompressor::new().zlib_decompress(packed, into).ok(),
            Codec::Zstandard => zstd::bulk::decompress_to_buffer(packed, into).ok(),
            Codec::PackBits => Some(unpack_bits(packed, into)),
            Codec::Lzw => {
                let mut decoder = weezl::decode::Decoder::with_tiff_size_switch(weezl::BitOrder::Msb, 8);
                let (mut read, mut written) = (0, 0);
                loop {
                    let step = decoder.decode_bytes(&packed[read..], &mut into[written..]);
                    (read, written) = (read + step.consumed_in, written + step.consumed_out);
                    if written == into.len() || !matches!(step.status, Ok(weezl::LzwStatus::Ok)) {
                        break Some(written);
                    }
                }
            }
        };
        into.get_mut(..count?)
    }
}

impl Blocks for Chunks {
    fn block_size(&self) -> [usize; 2] {
        // An image in one uncompressed strip is still read by every thread.
        let whole = self.is_plain() && self.places.len() == 1;
        [self.chunk[0], if whole { self.layout(0).rows_per_read().max(16) } else { self.chunk[1] }]
    }

    fn read(&self, piece: &mut Piece) -> Result<()> {
        let index = piece.row / self.chunk[1] * self.size[0].div_ceil(self.chunk[0]) + piece.column / self.chunk[0];
        let ([offset, length], [column, row]) =
            (self.places[index], [piece.column % self.chunk[0], piece.row % self.chunk[1]]);
        let damaged = || Error::Invalid(format!("strip or tile {index} is damaged"));
        let (row_bytes, end) = (self.row_bytes(), row + piece.rows.len());
        if length == 0 {
            let height = piece.converter.one(self.absent);
            piece.rows.iter_mut().for_each(|row| row.fill(height));
            return Ok(());
        }
        if self.is_plain() {
            ensure!(length >= (end * row_bytes) as u64, "{}", damaged());
            return self.layout(offset).read(&self.input, [column, row], piece);
        }
        // The buffers are taken out of the piece so that both can be used at once.
        let [mut file, mut chunk, mut line] = std::mem::take(piece.scratch);
        let packed = self.input.view(offset, length as usize, &mut file)?;
        let full = row_bytes * self.chunk[1];
        if self.lerc {
            let blob = match self.codec {
                Codec::None => packed,
                // LERC's worst case is the raw samples, a mask and a header.
                _ => self.decompress(packed, room(&mut chunk, full + full / 3 + 4096)?).ok_or_else(damaged)?,
            };
            let width = self.chunk[0] * self.bands;
            let values = room(&mut line, 8 * width * self.chunk[1])?.as_chunks_mut().0;
            let values = lerc::decode(blob, [self.chunk[0], self.bands], values);
            let lines = values.and_then(|values| values.get(row * width..end * width));
            let lines = lines.ok_or_else(|| match lerc::version(blob) {
                Some(version @ (..3 | 6..)) => Error::Invalid(format!(
                    "strip or tile {index} is damaged, or of a kind of LERC version {version} that is not supported; \
                     gdal_translate can rewrite it"
                )),
                _ => damaged(),
            })?;
            for (values, heights) in lines.chunks(width).zip(piece.rows.iter_mut()) {
                let bytes = values[column * self.bands + self.band..].as_flattened();
                piece.converter.row(Sample::F64, bytes, 8 * self.bands, heights);
            }
        } else {
            let bytes = self.decompress(packed, room(&mut chunk, full)?).ok_or_else(damaged)?;
            let lines = bytes.get_mut(row * row_bytes..end * row_bytes).ok_or_else(damaged)?;
            let line = room(&mut line, self.chunk[0] * self.bands * self.sample.bytes)?;
            for (stored, heights) in lines.chunks_mut(row_bytes).zip(piece.rows.iter_mut()) {
                let (bytes, big_endian) = match self.predictor {
                    2 => (predictor::undo_differences(stored, self.sample, self.bands), false),
                    3 => (predictor::undo_byte_planes(stored, self.sample.bytes, self.bands, line), false),
                    _ if !self.bits.is_multiple_of(8) => (widen(stored, self.bits, self.sample.bytes, line), false),
                    _ => (&*stored, self.sample.big_endian),
                };
                let (sample, size) = (Sample { big_endian, ..self.sample }, self.sample.bytes);
                piece.converter.row(
                    sample,
                    &bytes[(column * self.bands + self.band) * size..],
                    self.bands * size,
                    heights,
                );
            }
        }
        *piece.scratch = [file, chunk, line];
        Ok(())
    }
}

/// Spreads samples of `bits` bits, packed from the high bit down, over `size` little-endian bytes each.
fn widen<'a>(packed: &[u8], bits: usize, size: usize, into: &'a mut [u8]) -> &'a [u8] {
    let (mut bytes, mut held, mut count) = (packed.iter(), 0u64, 0);
    for sample in into.chunks_mut(size) {
        while count < bits {
            (held, count) = (held << 8 | u64::from(*bytes.next().unwrap_or(&0)), count + 8);
        }
        count -= bits;
        sample.copy_from_slice(&(held >> count & ((1 << bits) - 1)).to_le_bytes()[..size]);
    }
    into
}

/// Undoes PackBits run-length coding. Returns how many bytes came out.
fn unpack_bits(mut packed: &[u8], into: &mut [u8]) -> usize {
    let mut written = 0;
    while let [code, first, ..] = *packed {
        let (count, used) = match usize::from(code) {
            code @ ..128 => (code + 1, code + 2),
            128 => (0, 1),
            code => (257 - code, 2),
        };
        let (Some(run), Some(coded)) = (into.get_mut(written..written + count), packed.split_off(..used)) else {
            break;
        };
        if code < 128 {
            run.copy_from_slice(&coded[1..])
        } else {
            run.fill(first)
        }
        written += count;
    }
    written
}
