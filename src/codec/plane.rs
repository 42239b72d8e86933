//! The plane through a vertex's known neighbours, by weighted least squares in integers.

use super::coder::{bin, quarter_log};
use crate::lattice::dot;

/// Predictions have this many bits below the height step.
pub(super) const FRACTION: u32 = 6;
/// Ways in which the neighbours may depart from the plane: eight directions, and two more.
pub(super) const DEPARTURES: usize = 10;

/// Offsets are scaled to about 2⁸ and cut off here, and heights kept under 2¹⁸, so that every product fits in 64 bits.
const REACH: i64 = 1 << 11;
const HEIGHT_BITS: u32 = 18;
/// Bits below the unit in a slope.
const SLOPE_FRACTION: u32 = 8;

/// About the inverse cube of the distance, by quarter logarithms of its square.
const WEIGHTS: [i64; 40] = {
    let (mut table, mut k) = ([1 << 14; 40], 1);
    while k < 40 {
        (table[k], k) = (table[k - 1] * 3 / 4 + 1, k + 1);
    }
    table
};

#[derive(Clone, Copy, Default)]
pub(super) struct Neighbour {
    /// From the vertex.
    pub offset: [i64; 2],
    /// Above any datum.
    pub height: i64,
    /// What its own prediction missed by.
    pub error: i64,
    pub weight: i64,
}

/// A prediction, and what else the neighbours tell. Averages are weighted.
#[derive(Default)]
pub(super) struct Guess {
    pub height: i64,
    /// The residuals in each direction; then, quartered to learn more slowly, the mean height less the prediction,
    /// and the mean error.
    pub departures: [i64; DEPARTURES],
    /// The mean size of the errors, and of the heights about their mean.
    pub error: i64,
    pub spread: i64,
    /// The quarter logarithm of the mean squared distance.
    pub distance: i32,
}

/// `near` starts with `direct` neighbours that share an edge with the vertex, and is used up.
#[inline(always)]
pub(super) fn fit(near: &mut [Neighbour], direct: usize) -> Guess {
    if near.is_empty() {
        return Guess::default();
    }
    let first = &near[..if direct > 0 { direct } else { near.len() }];
    let mean_square =
        first.iter().map(|n| (dot(n.offset, n.offset) as u64).min(1 << 52)).sum::<u64>() / first.len() as u64;
    let distance = quarter_log(mean_square);
    let scale = distance / 8;
    let drop = (near.iter().fold(1, |bits, n| bits | n.height.abs()).ilog2() + 1).saturating_sub(HEIGHT_BITS);
    let typical = ((u128::from(mean_square) << 14) >> (2 * scale)) as i64;

    let [mut w, mut x, mut y, mut z, mut xx, mut xy, mut yy, mut xz, mut yz, mut error, mut size] = [0i64; 11];
    for n in near.iter_mut() {
        n.offset = n.offset.map(|along| ((along << 7) >> scale).clamp(-REACH, REACH));
        n.height >>= drop;
        let far = quarter_log((dot(n.offset, n.offset) + typical / 8) as u64) - distance % 8 - 44;
        n.weight = WEIGHTS[bin(far, WEIGHTS.len())];
        let [u, v] = n.offset.map(|along| along * n.weight);
        (w, x, y, z) = (w + n.weight, x + u, y + v, z + n.weight * n.height);
        (xx, xy, yy) = (xx + u * n.offset[0], xy + u * n.offset[1], yy + v * n.offset[1]);
        (xz, yz) = (xz + u * n.height, yz + v * n.height);
        (error, size) = (error + n.weight * n.error, size + n.weight * n.error.abs());
    }
    // Moments about the rounded centre.
    let [cx, cy, cz] = [x, y, z].map(|sum| sum / w);
    let moment = |both: i64, [a, b]: [i64; 2], [ca, cb]: [i64; 2]| (both - a * cb - b * ca) / w + ca * cb;
    // The ridge levels a plane that the neighbours leave open.
    let ridge = typical / 128;
    let (xx, xy, yy) = (moment(xx, [x, x], [cx, cx]), moment(xy, [x, y], [cx, cy]), moment(yy, [y, y], [cy, cy]));
    let (xx, yy, xz, yz) = (xx + ridge, yy + ridge, moment(xz, [x, z], [cx, cz]), moment(yz, [y, z], [cy, cz]));
    let determinant = xx * yy - xy * xy;
    let slope = [yy * xz - xy * yz, xx * yz - xy * xz].map(|product| (product << SLOPE_FRACTION) / determinant);
    let plane = |[x, y]: [i64; 2]| cz + (dot(slope, [x - cx, y - cy]) >> SLOPE_FRACTION);

    let (mut departures, mut spread) = ([0; DEPARTURES], 0);
    for (k, n) in near.iter().enumerate() {
        let (residual, [x, y]) = (n.weight * (n.height - plane(n.offset)), n.offset);
        // Along a row, along a column, or on either diagonal.
        let (along_row, along_column) = (x.abs() > 2 * y.abs(), y.abs() > 2 * x.abs());
        let sector = if along_row | along_column { usize::from(along_column) } else { 2 + usize::from(x ^ y < 0) };
        departures[sector + 4 * usize::from(k >= direct)] += residual;
        spread += n.weight * (n.height - cz).abs();
    }
    let inverse = (1 << 30) / w;
    let mean = |sum: i64| ((sum * inverse) >> 30) << drop;
    let height = plane([0, 0]);
    departures = departures.map(mean);
    (departures[8], departures[9]) = (((cz - height) << drop) / 4, error / w / 4);
    Guess { height: height << drop, departures, error: size / w, spread: mean(spread), distance }
}
