//! TIFF's predictors: 2 stores differences between samples, 3 between the bytes of floats sorted by significance.

use crate::dem::read::sample::Sample;

/// Undoes predictor 2 on one row of `bands` interleaved bands, leaving little-endian samples.
pub(super) fn undo_differences(row: &mut [u8], sample: Sample, bands: usize) -> &[u8] {
    if sample.big_endian {
        row.chunks_exact_mut(sample.bytes).for_each(<[u8]>::reverse);
    }
    match sample.bytes {
        1 => accumulate::<1>(row, bands),
        2 => accumulate::<2>(row, bands),
        4 => accumulate::<4>(row, bands),
        _ => accumulate::<8>(row, bands),
    }
    row
}

/// Running sums of each band's `N`-byte integers.
fn accumulate<const N: usize>(row: &mut [u8], bands: usize) {
    let add = |sum: u64, sample: &mut [u8; N]| {
        let mut wide = [0; 8];
        wide[..N].copy_from_slice(sample);
        let sum = sum.wrapping_add(u64::from_le_bytes(wide));
        sample.copy_from_slice(&sum.to_le_bytes()[..N]);
        sum
    };
    let samples = row.as_chunks_mut::<N>().0;
    if bands == 1 {
        samples.iter_mut().fold(0, add);
    } else {
        (0..bands).for_each(|band| _ = samples.iter_mut().skip(band).step_by(bands).fold(0, add));
    }
}

/// Undoes predictor 3 on one row, giving little-endian samples of `size` bytes.
pub(super) fn undo_byte_planes<'a>(row: &mut [u8], size: usize, bands: usize, into: &'a mut [u8]) -> &'a [u8] {
    fn interleave<const N: usize>(row: &[u8], into: &mut [u8]) {
        let samples = into.as_chunks_mut::<N>().0;
        let count = samples.len();
        let planes: [&[u8]; N] = std::array::from_fn(|byte| &row[(N - 1 - byte) * count..][..count]);
        samples.iter_mut().enumerate().for_each(|(i, sample)| *sample = planes.map(|plane| plane[i]));
    }
    accumulate::<1>(row, bands);
    match size {
        1 => interleave::<1>(row, into),
        2 => interleave::<2>(row, into),
        4 => interleave::<4>(row, into),
        _ => interleave::<8>(row, into),
    }
    into
}

/// Applies predictor 3 to heights, which may be fewer than the row has room for.
pub(super) fn byte_planes(heights: &[f32], row: &mut [u8]) {
    let mut previous = 0;
    for (byte, plane) in row.chunks_mut(row.len() / 4).enumerate() {
        let (used, padding) = plane.split_at_mut(heights.len());
        for (difference, height) in used.iter_mut().zip(heights) {
            // One NaN for all, whatever sign the processor gave it.
            let value = if height.is_nan() { f32::NAN } else { *height }.to_be_bytes()[byte];
            (*difference, previous) = (value.wrapping_sub(previous), value);
        }
        padding.fill(0);
    }
}
