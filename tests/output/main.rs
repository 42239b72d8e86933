//! Mesh files, contour files and figures. Every DEM here is synthetic; `checks/` reads the files with other programs.

mod contours;
mod frames;
mod globe;
#[cfg(feature = "plot")]
mod plots;
mod reading;

use lunatin::dem::{Body, Crs, Georef, Grid};
use lunatin::export::{self, Frame, MeshFile, Options, Written};
use lunatin::{Dem, Tin};

const RADIUS: f64 = 1_737_400.0;
const EXTENSIONS: [&str; 4] = ["ply", "obj", "glb", "stl"];

/// A grid in degrees, from the outer corner of its first sample and the steps along its columns and rows.
fn geographic(body: Body, [columns, rows]: [usize; 2], corner: [f64; 2], step: [f64; 2]) -> Grid {
    let georef = Georef::new([corner[0], step[0], 0.0, corner[1], 0.0, step[1]], Crs::geographic(body)).unwrap();
    Grid { columns, rows, georef }
}

fn on(grid: Grid, height: impl Fn(f64, f64) -> f64) -> Dem {
    let heights =
        (0..grid.columns * grid.rows).map(|i| height((i % grid.columns) as f64, (i / grid.columns) as f64) as f32);
    Dem::on_grid(grid.clone(), heights.collect()).unwrap()
}

/// Whole metres, so that many samples lie on a level, with a hole.
fn hills() -> Dem {
    on(geographic(Body::moon(), [40, 30], [339.0, 61.0], [0.02, -0.02]), |x, y| {
        let hole = (12.0..15.0).contains(&x) && (9.0..13.0).contains(&y);
        if hole { f64::NAN } else { (300.0 * (x / 4.0).sin() * (y / 3.0).cos() - 2000.0).round() }
    })
}

fn in_frame(frame: Frame) -> Options {
    Options { frame: Some(frame), ..Options::default() }
}

fn bytes_of(tin: &Tin, extension: &str, options: &Options) -> (Vec<u8>, Written) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mesh").with_extension(extension);
    let written = export::write(tin, &path, options).unwrap();
    (std::fs::read(path).unwrap(), written)
}

fn open(bytes: &[u8], extension: &str) -> lunatin::Result<MeshFile> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mesh").with_extension(extension);
    std::fs::write(&path, bytes).unwrap();
    MeshFile::open(path)
}

fn saved(tin: &Tin, extension: &str, options: &Options) -> (MeshFile, Written) {
    let (bytes, written) = bytes_of(tin, extension, options);
    (open(&bytes, extension).unwrap(), written)
}

fn faces(file: &MeshFile) -> impl Iterator<Item = [nalgebra::Vector3<f64>; 3]> {
    file.triangles().iter().map(|triangle| triangle.map(|index| file.positions()[index as usize].into()))
}

/// How many edges have a triangle on one side only. No edge may be used twice in one direction.
fn open_edges(file: &MeshFile) -> usize {
    let edges: std::collections::HashSet<_> =
        file.triangles().iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]).collect();
    assert_eq!(edges.len(), 3 * file.triangles().len());
    edges.iter().filter(|&&[a, b]| !edges.contains(&[b, a])).count()
}

/// Both surfaces cover the same samples, at the same heights.
#[track_caller]
fn assert_same_surface(found: &Tin, expected: &Tin, tolerance: f32) {
    let (found, expected) = (found.to_dem().unwrap(), expected.to_dem().unwrap());
    for (index, (a, b)) in found.heights().iter().zip(expected.heights()).enumerate() {
        assert!((a - b).abs() <= tolerance || a.is_nan() && b.is_nan(), "sample {index}: {a}, not {b}");
    }
}
