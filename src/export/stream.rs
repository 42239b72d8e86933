//! Formats on every thread while one writes.

use std::io::{self, Write};
use std::ops::Range;

use rayon::prelude::*;

/// Items in a chunk: a few hundred kilobytes, which are still in the cache when they are written.
pub(super) const CHUNK: usize = 1 << 14;

/// Writes items `0..count` in order, as `format` appends them to a buffer, `chunk` at a time.
pub(super) fn write_chunks(
    out: &mut (impl Write + Send),
    count: usize,
    chunk: usize,
    format: impl Fn(Range<usize>, &mut Vec<u8>) + Sync,
) -> io::Result<()> {
    let batch = 2 * rayon::current_num_threads();
    let (mut ready, mut next) = (vec![Vec::new(); batch], vec![Vec::new(); batch]);
    for first in (0..count).step_by(batch * chunk) {
        let fill = |(k, buffer): (usize, &mut Vec<u8>)| {
            buffer.clear();
            let start = count.min(first + k * chunk);
            format(start..count.min(start + chunk), buffer);
        };
        let write = || ready.iter().try_for_each(|buffer| out.write_all(buffer));
        rayon::join(write, || next.par_iter_mut().enumerate().for_each(fill)).0?;
        std::mem::swap(&mut ready, &mut next);
    }
    ready.iter().try_for_each(|buffer| out.write_all(buffer))
}

/// Writes `count` records of `N` bytes each.
pub(super) fn write_records<const N: usize>(
    out: &mut (impl Write + Send),
    count: usize,
    fill: impl Fn(usize, &mut [u8; N]) + Sync,
) -> io::Result<()> {
    write_chunks(out, count, CHUNK, |range, buffer| {
        buffer.resize(range.len() * N, 0);
        range.zip(buffer.as_chunks_mut().0).for_each(|(index, record)| fill(index, record));
    })
}
