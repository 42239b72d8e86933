//! Reading DEMs. Every file here is synthetic and made by `files`; `checks/input.py` reads files that GDAL wrote.

mod files;
mod formats;
mod fuzz;
mod parts;
mod refusals;
mod text;
mod tiff;

use std::path::PathBuf;

use lunatin::Dem;
use lunatin::dem::{DemFile, Options};

const COLUMNS: usize = 12;
const ROWS: usize = 6;

/// Stored values that differ at every sample and have both signs.
fn stored(column: usize, row: usize) -> i16 {
    (37 * column + 1000 * row) as i16 - 2500
}

fn values() -> impl Iterator<Item = i16> + Clone {
    (0..COLUMNS * ROWS).map(|index| stored(index % COLUMNS, index / COLUMNS))
}

/// Files by name, of which the first is the one to open.
#[derive(Clone)]
struct Files(Vec<(String, Vec<u8>)>);

impl Files {
    fn one(name: &str, bytes: impl Into<Vec<u8>>) -> Self {
        Self(Vec::new()).and(name, bytes)
    }

    fn and(mut self, name: &str, bytes: impl Into<Vec<u8>>) -> Self {
        self.0.push((name.into(), bytes.into()));
        self
    }

    /// The same files, to be opened by the last.
    fn reversed(mut self) -> Self {
        self.0.reverse();
        self
    }

    /// Replaces some text in the first file, which must be all text.
    fn edited(mut self, from: &str, to: &str) -> Self {
        let text = str::from_utf8(&self.0[0].1).unwrap();
        assert!(text.contains(from), "{from} is not in the file");
        self.0[0].1 = text.replace(from, to).into();
        self
    }

    fn save(&self) -> (tempfile::TempDir, PathBuf) {
        let folder = tempfile::tempdir().unwrap();
        self.0.iter().for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes).unwrap());
        let first = folder.path().join(&self.0[0].0);
        (folder, first)
    }

    fn read_with(&self, options: &Options) -> lunatin::Result<Dem> {
        let (_folder, path) = self.save();
        DemFile::open(path, options)?.read()
    }

    #[track_caller]
    fn read(&self) -> Dem {
        self.read_with(&Options::default()).unwrap()
    }

    /// The refusal names one of the files, and holds `cause`.
    #[track_caller]
    fn assert_refused(&self, cause: &str) {
        let message = self.read_with(&Options::default()).expect_err("it was read").to_string();
        assert!(message.contains(cause) && self.0.iter().any(|(name, _)| message.contains(name)), "{message}");
    }
}

/// The DEM holds `height(stored)` at every sample.
#[track_caller]
fn assert_heights(dem: &Dem, height: impl Fn(f32) -> f32) {
    assert_eq!((dem.columns(), dem.rows()), (COLUMNS, ROWS));
    for (index, (&found, expected)) in dem.heights().iter().zip(values().map(f32::from).map(height)).enumerate() {
        let same = (found - expected).abs() < 1e-3 || found.is_nan() && expected.is_nan();
        assert!(same, "{}: sample {index} is {found}, not {expected}", dem.about().format);
    }
}

#[track_caller]
fn assert_place(dem: &Dem, sample: [f64; 2], lon_lat: [f64; 2]) {
    let found = dem.grid().georef.to_lon_lat(sample).expect("no longitude and latitude");
    assert!((0..2).all(|k| (found[k] - lon_lat[k]).abs() < 1e-6), "{found:?}, not {lon_lat:?}");
}

fn body(dem: &Dem) -> Option<&str> {
    dem.grid().georef.body().map(|body| body.name.as_str())
}
