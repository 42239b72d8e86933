//! Esri's Limited Error Raster Compression, versions 3 to 6 of Lerc2; TIFF uses 4.
//!
//! A blob is a header, a run-length coded mask, and the valid samples: raw, Huffman coded if they are bytes, or in small
//! square blocks, each an offset plus a packed count of steps. The `lerc-reader` and `lerc-rs` crates take about twice
//! as long, which is slower than GDAL.

/// A sample as the bytes of a native `f64`.
pub(super) type Value = [u8; 8];

const SHORT: u8 = 2;
const INT: u8 = 4;
const FLOAT: u8 = 6;
const DOUBLE: u8 = 7;
const LARGEST_BLOCK: usize = 32;

/// What is left of a blob.
struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    #[inline]
    fn bytes<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.0.split_off(..N)?.try_into().ok()
    }

    fn count(&mut self) -> Option<usize> {
        usize::try_from(i32::from_le_bytes(self.bytes()?)).ok()
    }

    /// Types are numbered from signed bytes up to doubles.
    #[inline]
    fn number(&mut self, kind: u8) -> Option<f64> {
        Some(match kind {
            0 => i8::from_le_bytes(self.bytes()?).into(),
            1 => u8::from_le_bytes(self.bytes()?).into(),
            SHORT => i16::from_le_bytes(self.bytes()?).into(),
            3 => u16::from_le_bytes(self.bytes()?).into(),
            INT => i32::from_le_bytes(self.bytes()?).into(),
            5 => u32::from_le_bytes(self.bytes()?).into(),
            FLOAT => f32::from_le_bytes(self.bytes()?).into(),
            DOUBLE => f64::from_le_bytes(self.bytes()?),
            _ => return None,
        })
    }

    /// Numbers of `bits` bits each, from the low bit up.
    #[inline]
    fn unpack(&mut self, bits: u32, into: &mut [u32]) -> Option<()> {
        let (bits, mask, all) = (bits as usize, (1 << bits) - 1, self.0);
        let length = self.0.split_off(..(bits * into.len()).div_ceil(8))?.len();
        let padded = if all.len() < length + 8 { &[all, &[0; 8]].concat() } else { all };
        let word = |index: usize| {
            Some(u64::from_le_bytes(*padded.get(index * bits / 8..)?.first_chunk()?) >> (index * bits % 8))
        };
        // Eight bytes hold four numbers of the usual sizes, wherever in a byte they start.
        let done = if bits <= 15 { into.len() / 4 * 4 } else { 0 };
        for (index, four) in into[..done].as_chunks_mut().0.iter_mut().enumerate() {
            let word = word(4 * index)?;
            *four = [word, word >> bits, word >> (2 * bits), word >> (3 * bits)].map(|bits| bits as u32 & mask);
        }
        for (index, number) in into.iter_mut().enumerate().skip(done) {
            *number = word(index)? as u32 & mask;
        }
        Some(())
    }

    /// A list of packed numbers, which may be indices into a table of them.
    #[inline]
    fn list(&mut self, into: &mut [u32]) -> Option<()> {
        let [lead] = self.bytes()?;
        (self.number(*[5, 3, 1].get(usize::from(lead >> 6))?)? == into.len() as f64).then_some(())?;
        if lead & 32 == 0 {
            return self.unpack((lead & 31).into(), into);
        }
        let (last, mut table) = (self.bytes::<1>()?[0].checked_sub(1)?, [0; 256]);
        self.unpack((lead & 31).into(), &mut table[1..=usize::from(last)])?;
        self.unpack(u8::BITS - last.leading_zeros(), into)?;
        into.iter_mut().for_each(|number| *number = table[*number as usize]);
        Some(())
    }

    /// One bit for each pixel, from the high bit down.
    fn mask(mut self, pixels: usize) -> Option<Vec<u8>> {
        let mut mask = Vec::new();
        while mask.len() < pixels.div_ceil(8) {
            match i16::from_le_bytes(self.bytes()?) {
                i16::MIN => return None,
                count @ 1.. => mask.extend(self.0.split_off(..count as usize)?),
                count => mask.resize(mask.len() + -count as usize, self.bytes::<1>()?[0]),
            }
        }
        Some(mask)
    }
}

struct Image<'a> {
    version: usize,
    columns: usize,
    rows: usize,
    bands: usize,
    kind: u8,
    /// `None` if every pixel is valid.
    mask: Option<Vec<u8>>,
    values: &'a mut [Value],
}

pub(super) fn version(blob: &[u8]) -> Option<usize> {
    Reader(blob.strip_prefix(b"Lerc2 ")?).count()
}

/// Decodes a blob of so many columns and bands, with NaN for masked pixels. Returns the part of `into` that it fills.
pub(super) fn decode<'a>(blob: &[u8], [columns, bands]: [usize; 2], into: &'a mut [Value]) -> Option<&'a [Value]> {
    let mut reader = Reader(blob.strip_prefix(b"Lerc2 ")?);
    let (version, checksum) = (reader.count().filter(|version| (3..=6).contains(version))?, reader.bytes::<4>()?);
    let (covered, rows) = (reader.0, reader.count()?);
    ([reader.count()?, if version > 3 { reader.count()? } else { 1 }] == [columns, bands]).then_some(())?;
    let (valid, block, size) = (reader.count()?, reader.count()?, reader.count()?);
    let kind = u8::try_from(reader.count()?).ok().filter(|&kind| kind <= DOUBLE)?;
    let covered = covered.get(..size.checked_sub(blob.len() - covered.len())?)?;
    (fletcher(covered) == [0, 2].map(|at| u64::from(u16::from_le_bytes([checksum[at], checksum[at + 1]])) % 65535))
        .then_some(())?;
    let has_stand_in = version == 6 && reader.bytes::<8>()?[4] != 0;
    let [error, low, high] = [reader.number(DOUBLE)?, reader.number(DOUBLE)?, reader.number(DOUBLE)?];
    let no_data = if version == 6 { [reader.number(DOUBLE)?, reader.number(DOUBLE)?] } else { [0.0; 2] };

    let (pixels, mask_bytes) = (rows.checked_mul(columns)?, reader.count()?);
    let (values, coded_mask) = (into.get_mut(..pixels.checked_mul(bands)?)?, reader.0.split_off(..mask_bytes)?);
    if valid < pixels {
        values.fill(f64::NAN.to_ne_bytes());
    }
    if valid == 0 {
        return Some(values);
    }
    let mask = if valid < pixels { Some(Reader(coded_mask).mask(pixels)?) } else { None };
    let mut image = Image { version, columns, rows, bands, kind, mask, values };
    let mut ends = [vec![low; bands], vec![high; bands]];
    if version > 3 && low != high {
        ends.iter_mut().flatten().try_for_each(|end| reader.number(kind).map(|number| *end = number))?;
    }
    if ends[0] == ends[1] {
        image.sweep(|band| Some(ends[0][band]))?;
    } else if reader.bytes()? != [0] {
        image.sweep(|_| reader.number(kind))?;
    } else {
        let has_mode = kind < SHORT && error == 0.5 || version == 6 && kind >= FLOAT && error == 0.0;
        match if has_mode { reader.bytes()? } else { [0] } {
            [0] if (1..=LARGEST_BLOCK).contains(&block) => image.blocks(reader, block, 2.0 * error, &ends[1])?,
            [mode @ (1 | 2)] if kind < SHORT => image.huffman(reader, mode == 1)?,
            _ => return None,
        }
    }
    if has_stand_in {
        let [stand_in, meant] = no_data.map(f64::to_ne_bytes);
        image.values.iter_mut().filter(|value| **value == stand_in).for_each(|value| *value = meant);
    }
    Some(image.values)
}

/// Fletcher's two sums of big-endian 16-bit words.
fn fletcher(bytes: &[u8]) -> [u64; 2] {
    let add = |[sum, sums]: [u64; 2], word: &[u8; 2]| {
        let sum = sum + u64::from(u16::from_be_bytes(*word));
        [sum, sums + sum]
    };
    let (words, odd) = bytes.as_chunks();
    let last = odd.first().map(|&byte| [byte, 0]);
    let runs = words.chunks(1 << 16).chain([last.as_slice()]);
    runs.fold([0; 2], |sums, run| run.iter().fold(sums, add).map(|sum| sum % 65535))
}

impl Image<'_> {
    #[inline]
    fn is_valid(&self, pixel: usize) -> bool {
        self.mask.as_ref().is_none_or(|mask| mask[pixel / 8] << (pixel % 8) >= 128)
    }

    /// Fills every band of each valid pixel in turn.
    fn sweep(&mut self, mut value: impl FnMut(usize) -> Option<f64>) -> Option<()> {
        for pixel in 0..self.columns * self.rows {
            for band in 0..if self.is_valid(pixel) { self.bands } else { 0 } {
                self.values[pixel * self.bands + band] = value(band)?.to_ne_bytes();
            }
        }
        Some(())
    }

    fn blocks(&mut self, mut reader: Reader, side: usize, step: f64, highest: &[f64]) -> Option<()> {
        let Self { columns, rows, bands, .. } = *self;
        let (mut counts, mut block) = (vec![0; side * side], vec![0.0; side * side]);
        for (top, left) in (0..rows).step_by(side).flat_map(|top| (0..columns).step_by(side).map(move |x| (top, x))) {
            let width = side.min(columns - left);
            let starts = (top..rows.min(top + side)).map(|row| row * columns + left);
            let pixels = starts.clone().flat_map(|start| start..start + width);
            let count = match self.mask {
                Some(_) => pixels.clone().filter(|&pixel| self.is_valid(pixel)).count(),
                None => starts.len() * width,
            };
            let (counts, block) = (&mut counts[..count], &mut block[..count]);
            for (band, &highest) in highest.iter().enumerate() {
                self.block(&mut reader, [step, highest], counts, block)?;
                if bands == 1 && count == starts.len() * width {
                    for (index, start) in starts.clone().enumerate() {
                        let row = &block[index * width..][..width];
                        self.values[start..][..width].iter_mut().zip(row).for_each(|(to, z)| *to = z.to_ne_bytes());
                    }
                    continue;
                }
                let mut values = block.iter();
                for pixel in pixels.clone() {
                    if self.is_valid(pixel) {
                        self.values[pixel * bands + band] = values.next()?.to_ne_bytes();
                    }
                }
            }
        }
        Some(())
    }

    /// Reads one band of a block's valid pixels over the band before, which it may be a difference from.
    #[inline]
    fn block(
        &self,
        reader: &mut Reader,
        [step, highest]: [f64; 2],
        counts: &mut [u32],
        block: &mut [f64],
    ) -> Option<()> {
        let [lead] = reader.bytes()?;
        let is_difference = self.version > 4 && lead & 4 != 0;
        if lead & 3 == 0 {
            return block.iter_mut().try_for_each(|z| reader.number(self.kind).map(|number| *z = number));
        }
        // The offset is stored in the narrowest type that holds it.
        let kind = match (if is_difference && self.kind < FLOAT { INT } else { self.kind }, lead >> 6) {
            (kind, 0) | (kind @ ..SHORT, _) => kind,
            (kind @ (SHORT | INT), narrower) => kind.checked_sub(narrower)?,
            (FLOAT, narrower) => SHORT + 1 - narrower.min(2),
            (DOUBLE, narrower) => DOUBLE + 1 - 2 * narrower,
            (kind, narrower) => kind.checked_sub(2 * narrower)?,
        };
        let offset = if lead & 3 == 2 { 0.0 } else { reader.number(kind)? };
        match lead & 3 {
            1 => reader.list(counts)?,
            _ => counts.fill(0),
        }
        let counts = counts.iter().map(|&count| offset + f64::from(count as i32) * step);
        let capped = |z: f64| if z < highest { z } else { highest };
        match is_difference {
            true => block.iter_mut().zip(counts).for_each(|(z, difference)| *z = capped(difference + *z)),
            false => block.iter_mut().zip(counts).for_each(|(z, own)| *z = capped(own)),
        }
        if self.kind == FLOAT {
            block.iter_mut().for_each(|z| *z = (*z as f32).into());
        }
        Some(())
    }

    /// Bytes, or band by band their differences from the pixel to the left, or failing that above.
    fn huffman(&mut self, mut reader: Reader, are_differences: bool) -> Option<()> {
        let [_version, symbols, first, end] = [reader.count()?, reader.count()?, reader.count()?, reader.count()?];
        let mut lengths = vec![0; end.checked_sub(first).filter(|&count| count <= 256 && symbols == 256)?];
        reader.list(&mut lengths)?;
        // Bits run from the high end of little-endian words.
        let words = reader.0.as_chunks().0;
        let word = |at: usize| words.get(at).map(|word| u64::from(u32::from_le_bytes(*word)));
        let peek = |bit: usize| Some(((word(bit / 32)? << 32 | word(bit / 32 + 1).unwrap_or(0)) << (bit % 32)) >> 32);
        // Each code is listed by the first 32 bits that sort after all that start with it.
        let (mut codes, mut bit) = (Vec::new(), 0);
        for (symbol, length) in (first..).zip(lengths).filter(|&(_, length)| length > 0) {
            let spare = 32u32.checked_sub(length)?;
            codes.push((((peek(bit)? >> spare) + 1) << spare, length as usize, symbol as u8));
            bit += length as usize;
        }
        codes.sort_unstable();
        let shortcuts: Vec<_> = (0..1 << 10).map(|start| codes.partition_point(|code| code.0 <= start << 22)).collect();
        bit = bit.next_multiple_of(32);
        let is_signed = self.kind == 0;
        let mut next = || {
            let bits = peek(bit)?;
            let &(_, length, symbol) = codes[shortcuts[bits as usize >> 22]..].iter().find(|code| bits < code.0)?;
            bit += length;
            Some(if is_signed { symbol ^ 128 } else { symbol })
        };
        let widen = |byte: u8| if is_signed { f64::from(byte as i8) } else { f64::from(byte) };
        if !are_differences {
            return self.sweep(|_| next().map(widen));
        }
        let Self { columns, rows, bands, .. } = *self;
        for band in 0..bands {
            let mut byte = 0u8;
            for (pixel, column) in (0..columns * rows).zip((0..columns).cycle()) {
                if !self.is_valid(pixel) {
                    continue;
                }
                if (column == 0 || !self.is_valid(pixel - 1)) && pixel >= columns && self.is_valid(pixel - columns) {
                    byte = f64::from_ne_bytes(self.values[(pixel - columns) * bands + band]) as i16 as u8;
                }
                byte = byte.wrapping_add(next()?);
                self.values[pixel * bands + band] = widen(byte).to_ne_bytes();
            }
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use ::lerc::bitmask::BitMask;
    use ::lerc::{Precision, Sample};
    use proptest::prelude::*;
    use proptest::sample::Index;
    use proptest::test_runner::RngSeed;

    use super::*;

    const COLUMNS: usize = 21;
    const PIXELS: usize = COLUMNS * 19;

    /// A blob from another implementation, and what that decodes it to.
    fn encoded<T: Sample>(values: &[f64], bands: usize, holes: bool, error: f64) -> (Vec<u8>, Vec<f64>) {
        let mut mask = BitMask::new(PIXELS);
        (0..PIXELS).filter(|pixel| !holes || pixel % 7 > 0 && pixel / 100 != 1).for_each(|pixel| mask.set_valid(pixel));
        let mut samples: Vec<_> = values[..PIXELS * bands].iter().map(|&value| T::from_f64(value)).collect();
        let (masks, precision) = ([mask], Precision::Tolerance(T::from_f64(error)));
        let blob = ::lerc::encode_borrowed(21, 19, bands as u32, 1, &samples, &masks, None, precision).unwrap();
        ::lerc::decode_into(&blob, &mut samples).unwrap();
        let value = |index: usize| if masks[0].is_valid(index / bands) { samples[index].to_f64() } else { f64::NAN };
        (blob, (0..samples.len()).map(value).collect())
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_blob_decodes_as_it_does_elsewhere_and_damage_never_panics(
            (kind, bands, holes) in (0..8usize, 1..=3usize, any::<bool>()),
            (error, scale) in (prop::sample::select(&[0.01, 2.0][..]), prop::sample::select(&[0.0, 1.0, 9.0, 3e7][..])),
            (noise, slope) in (prop::collection::vec(0..200u8, 3 * PIXELS), 0..3usize),
            damage in prop::collection::vec((any::<Index>(), any::<u8>()), 1..4),
        ) {
            let value = |(index, &noise): (usize, &u8)| scale * f64::from(noise.leading_zeros()) + (slope * index / 30) as f64;
            let values: Vec<_> = noise.iter().enumerate().map(value).collect();
            let encoders =
                [encoded::<i8>, encoded::<u8>, encoded::<i16>, encoded::<u16>, encoded::<i32>, encoded::<u32>, encoded::<f32>, encoded::<f64>];
            let ((mut blob, expected), mut room) = (encoders[kind](&values, bands, holes, error), [[0; 8]; 3 * PIXELS]);
            let expected: Vec<_> = expected.into_iter().map(f64::to_ne_bytes).collect();
            prop_assert_eq!(decode(&blob, [COLUMNS, bands], &mut room), Some(&expected[..]));

            damage.into_iter().for_each(|(place, byte)| *place.get_mut(&mut blob) = byte);
            let checksum = ::lerc::checksum::fletcher32(&blob[14..]);
            blob[10..14].copy_from_slice(&checksum.to_le_bytes());
            decode(&blob, [COLUMNS, bands], &mut room);
        }
    }
}
