//! How long a consumer takes to ask each form for heights.

use std::hint::black_box;
use std::time::Instant;

use crate::{Dem, Tin};

const QUERIES: usize = 200_000;

/// Times on one thread, in seconds.
#[derive(Clone, Copy, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct QueryTimes {
    /// One bilinear height from the grid.
    pub grid_query: f64,
    /// Building the mesh's index, once.
    pub tin_index: f64,
    /// One height from the indexed mesh.
    pub tin_query: f64,
}

/// Times the same scattered height queries on a grid and on a mesh.
pub fn time_queries(dem: &Dem, tin: &Tin) -> QueryTimes {
    // Roberts's low-discrepancy sequence covers the grid evenly, in an order that no cache can follow.
    let extent = [dem.columns() - 1, dem.rows() - 1].map(|cells| cells as f64);
    let place = |i: usize| [0, 1].map(|axis| (i as f64 * [0.754_877_666, 0.569_840_291][axis]).fract() * extent[axis]);
    let places: Vec<[f64; 2]> = (0..QUERIES).map(place).collect();
    let each = |height: &dyn Fn(f64, f64) -> Option<f64>| {
        let start = Instant::now();
        black_box(places.iter().filter_map(|&[column, row]| height(column, row)).sum::<f64>());
        start.elapsed().as_secs_f64() / QUERIES as f64
    };
    let start = Instant::now();
    let surface = tin.surface();
    let tin_index = start.elapsed().as_secs_f64();
    QueryTimes {
        grid_query: each(&|column, row| dem.height(column, row)),
        tin_index,
        tin_query: each(&|column, row| surface.height(column, row)),
    }
}
