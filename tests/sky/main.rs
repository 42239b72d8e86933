//! The ephemeris, shadows and impact craters. Every DEM here is synthetic unless it is from `datasets/`.

mod commands;
mod craters;
mod ephemeris;
mod experiments;
mod pictures;
mod shadows;

use lunatin::Dem;
use lunatin::dem::{Body, Crs, Footprint, Georef, Grid};
use lunatin::sky::{Site, Sky, World};
use nalgebra::Vector3;

const RADIUS: f64 = 1_737_400.0;

/// A square lunar grid in degrees, with its middle sample on a longitude and latitude.
fn around([east, north]: [f64; 2], side: usize, step: [f64; 2]) -> Grid {
    let half = side as f64 / 2.0;
    let transform = [east - half * step[0], step[0], 0.0, north + half * step[1], 0.0, -step[1]];
    Grid { columns: side, rows: side, georef: Georef::new(transform, Crs::geographic(Body::moon())).unwrap() }
}

fn unit([east, north]: [f64; 2]) -> Vector3<f64> {
    let [east, north] = [east, north].map(f64::to_radians);
    Vector3::new(north.cos() * east.cos(), north.cos() * east.sin(), north.sin())
}

fn places(grid: &Grid) -> impl Iterator<Item = [f64; 2]> + use<> {
    let columns = grid.columns;
    (0..columns * grid.rows).map(move |index| [(index % columns) as f64, (index / columns) as f64])
}

/// A DEM whose height is a function of the column and row.
fn terrain(grid: Grid, height: impl Fn([f64; 2]) -> f64) -> (Dem, Footprint) {
    let (footprint, heights) = (Footprint::of(&grid).unwrap(), places(&grid).map(|at| height(at) as f32).collect());
    (Dem::on_grid(grid, heights).unwrap(), footprint)
}

fn sky(world: World, lon_lat: [f64; 2], time: &str) -> Sky {
    Sky::new(Site::new(world, lon_lat, 0.0).unwrap(), time.parse().unwrap())
}

/// The fields of each line of a table, after its header.
fn records(table: &str) -> impl Iterator<Item = Vec<&str>> {
    table.lines().skip(1).map(|line| line.split(',').collect())
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found} is not within {tolerance} of {expected}");
}
