//! A grid in few bytes, without loss: the baseline that a TIN's size and loading time are held against.
//!
//! Each height is predicted from the plane through three neighbours, and the residuals' bytes go through Zstandard
//! plane by plane. This is smaller than a deflated GeoTIFF, and does not depend on the file that the DEM came in.

use crate::dem::Grid;
use crate::{Dem, Error, Result};

const LEVEL: i32 = 9;
const NO_DATA: i32 = i32::MIN;

/// Heights as whole numbers of `quantum`, or as their own bits if that is zero.
fn whole(height: f32, quantum: f32) -> i32 {
    match height {
        _ if quantum == 0.0 => height.to_bits() as i32,
        _ if height.is_nan() => NO_DATA,
        _ => (height / quantum).round() as i32,
    }
}

fn height(whole: i32, quantum: f32) -> f32 {
    match whole {
        _ if quantum == 0.0 => f32::from_bits(whole as u32),
        NO_DATA => f32::NAN,
        _ => whole as f32 * quantum,
    }
}

/// The step that a DEM's heights are stored in, or zero if they are not whole or half metres.
pub(super) fn own_quantum(dem: &Dem) -> f32 {
    let is_exact =
        |&quantum: &f32| dem.heights().iter().all(|&z| z.is_nan() || height(whole(z, quantum), quantum) == z);
    [1.0, 0.5].into_iter().find(is_exact).unwrap_or(0.0)
}

/// Packs heights, rounded to multiples of `quantum` unless that is zero.
pub(super) fn pack(dem: &Dem, quantum: f32) -> Result<Vec<u8>> {
    let (count, mut above) = (dem.heights().len(), vec![0i32; dem.columns()]);
    let mut planes = vec![0; 4 * count];
    for row in 0..dem.rows() {
        let mut rise_before = 0;
        for (column, (&z, above)) in dem.row(row).iter().zip(&mut above).enumerate() {
            let rise = whole(z, quantum).wrapping_sub(*above);
            let residual = rise.wrapping_sub(rise_before);
            (*above, rise_before) = (above.wrapping_add(rise), rise);
            for (plane, byte) in (residual << 1 ^ residual >> 31).to_le_bytes().into_iter().enumerate() {
                planes[plane * count + row * dem.columns() + column] = byte;
            }
        }
    }
    let packed = zstd::bulk::compress(&planes, LEVEL).map_err(Error::invalid)?;
    Ok([&quantum.to_le_bytes(), &packed[..]].concat())
}

pub(super) fn unpack(bytes: &[u8], grid: &Grid) -> Result<Dem> {
    let (count, mut above) = (grid.columns * grid.rows, vec![0i32; grid.columns]);
    let (quantum, packed) = bytes.split_first_chunk().ok_or_else(|| Error::invalid("the packed grid is cut short"))?;
    let (quantum, planes) =
        (f32::from_le_bytes(*quantum), zstd::bulk::decompress(packed, 4 * count).map_err(Error::invalid)?);
    let mut heights = vec![0.0; count];
    for (row, heights) in heights.chunks_mut(grid.columns).enumerate() {
        let [a, b, c, d] = [0, 1, 2, 3].map(|plane| &planes[plane * count + row * grid.columns..][..grid.columns]);
        let mut rise = 0i32;
        for (column, (z, above)) in heights.iter_mut().zip(&mut above).enumerate() {
            let zigzag = u32::from_le_bytes([a[column], b[column], c[column], d[column]]);
            rise = rise.wrapping_add((zigzag >> 1) as i32 ^ -((zigzag & 1) as i32));
            *above = above.wrapping_add(rise);
            *z = height(*above, quantum);
        }
    }
    Dem::on_grid(grid.clone(), heights)
}
