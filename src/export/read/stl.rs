//! Binary STL.

use rayon::prelude::*;

use super::{CUT_SHORT, Contents, Record};
use crate::Result;
use crate::error::ensure;

pub(super) fn parse(bytes: &[u8]) -> Result<Contents> {
    ensure!(bytes.len() >= 84, "{CUT_SHORT}");
    let count = u32::from_le_bytes(bytemuck::pod_read_unaligned(&bytes[80..84])) as usize;
    let facets = bytes[84..].as_chunks::<50>().0;
    ensure!(
        facets.len() >= count || !bytes.starts_with(b"solid"),
        "it is text STL, or is cut short; save it as binary"
    );
    ensure!(facets.len() >= count, "{CUT_SHORT}: it holds {} of {count} triangles", facets.len());
    ensure!(count <= u32::MAX as usize / 3, "it holds over a billion triangles");

    let position = |corner: u32| -> [f32; 3] {
        let stored = &facets[corner as usize / 3][12 * (1 + corner as usize % 3)..][..12];
        // Adding zero turns −0 into 0, which is the same corner.
        bytemuck::pod_read_unaligned::<[[u8; 4]; 3]>(stored).map(|value| f32::from_le_bytes(value) + 0.0)
    };
    let mut corners: Vec<_> =
        (0..3 * count as u32).into_par_iter().map(|k| (position(k).map(f32::to_bits), k)).collect();
    corners.par_sort_unstable_by_key(|&([x, y, z], _)| (u64::from(y) << 32 | u64::from(x), z));
    let mut contents = Contents { triangles: vec![[0; 3]; count], ..Contents::default() };
    for same in corners.chunk_by(|a, b| a.0 == b.0) {
        same.iter()
            .for_each(|&(_, k)| contents.triangles.as_flattened_mut()[k as usize] = contents.positions.len() as u32);
        contents.positions.push(same[0].0.map(|bits| f32::from_bits(bits).into()));
    }
    contents.record = Record::parse([&*String::from_utf8_lossy(&bytes[..80])])?;
    Ok(contents.in_single_precision())
}
