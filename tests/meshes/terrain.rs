//! Synthetic terrain.

use lunatin::Dem;
use lunatin::tin::{Effort, Mesher, Minimize};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1737), failure_persistence: None, ..Config::default() }
}

/// A number in [0, 1) that depends only on its arguments.
pub fn noise(seed: u64, x: usize, y: usize) -> f32 {
    let mut bits = seed ^ (x as u64) << 32 ^ y as u64;
    for _ in 0..3 {
        bits = (bits ^ bits >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }
    (bits >> 40) as f32 / (1 << 24) as f32
}

pub fn distance(x: usize, y: usize, centre: [f32; 2]) -> f32 {
    (x as f32 - centre[0]).hypot(y as f32 - centre[1])
}

pub fn gaussian(x: usize, y: usize, centre: [f32; 2], width: f32) -> f32 {
    (-(distance(x, y, centre) / width).powi(2)).exp()
}

/// Rolling hills about 100 m high.
pub fn hills(seed: u64, x: usize, y: usize) -> f32 {
    let wave = |k: usize| {
        let [u, v, phase] = [0, 1, 2].map(|part| noise(seed, k, part) - 0.5);
        ((x as f32 * u + y as f32 * v) * 0.12 * k as f32 + 6.0 * phase).sin() * 30.0 / k as f32
    };
    (1..7).map(wave).sum()
}

/// Grids up to `side` with at least one whole cell: smooth, noisy, flat, spiky or terraced, often in whole tens so
/// that samples lie on levels, with no-data scattered, in a margin, or in a moat round an island.
pub fn any_dem(side: usize) -> impl Strategy<Value = Dem> {
    let build = |(columns, rows, kind, holes, seed): (usize, usize, u8, u8, u64)| {
        let centre = [columns as f32 / 2.0, rows as f32 / 2.0];
        let height = |x, y| match kind {
            0 => hills(seed, x, y),
            1 => (hills(seed, x, y) / 10.0).round() * 10.0,
            2 => (noise(seed, x, y) * 5.0).floor() * 10.0 - 20.0,
            3 => 30.0,
            4 => f32::from(noise(seed, x, y) < 0.05) * 400.0,
            5 => 9000.0 + hills(seed, x, y) + noise(seed, x, y) * 20.0,
            _ => (10 * x + 5 * y) as f32,
        };
        let is_hole = |x, y| match holes {
            0 => noise(!seed, x, y) < 0.02,
            1 => noise(!seed, x, y) < 0.25,
            2 => distance(x, y, centre) > centre[0].max(centre[1]),
            3 => (3.0..5.0).contains(&distance(x, y, centre)),
            _ => false,
        };
        Dem::from_fn(columns, rows, |x, y| if is_hole(x, y) && x.max(y) > 1 { f32::NAN } else { height(x, y) }).unwrap()
    };
    (2..=side, 2..=side, 0..7u8, 0..7u8, any::<u64>()).prop_map(build)
}

/// The bundled global DEM.
pub fn moon() -> Dem {
    Dem::open(concat!(env!("CARGO_MANIFEST_DIR"), "/datasets/moon.tif")).unwrap()
}

/// Highlands from the bundled DEM, with no georeference.
pub fn moon_part(columns: usize, rows: usize) -> Dem {
    let moon = moon();
    Dem::from_fn(columns, rows, |x, y| moon.sample(x, y + 200)).unwrap()
}

/// A mesher with any options but contours and a border, and its bound.
pub fn any_mesher() -> impl Strategy<Value = (Mesher, f64)> {
    let bound = prop_oneof![Just(0.0), Just(1e-4), Just(5.0), Just(10.0), Just(1e4), 0.1..3.0, 3.0..30.0];
    let effort = prop_oneof![Just(Effort::Fast), Just(Effort::Default), Just(Effort::Best)];
    let minimize = prop_oneof![Just(Minimize::Triangles), Just(Minimize::Bytes)];
    (bound, effort, minimize, 0..4).prop_map(|(bound, effort, minimize, heights)| {
        let mesher = Mesher::within(bound).effort(effort).minimize(minimize);
        (if heights == 0 { mesher.heights_on_dem() } else { mesher }, bound)
    })
}
