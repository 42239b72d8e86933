//! Windows and bounds.

use std::io::{Seek, SeekFrom, Write};

use lunatin::dem::{Part, Window};

use crate::files::*;
use crate::*;

fn window(column: usize, row: usize, columns: usize, rows: usize) -> Options {
    Options { part: Part::Window(Window { column, row, columns, rows }), ..Options::default() }
}

fn bounds(bounds: [f64; 4]) -> Options {
    Options { part: Part::Bounds(bounds), ..Options::default() }
}

#[test]
fn a_window_is_that_part_of_the_whole_in_every_format() {
    for files in every_kind() {
        let whole = files.read();
        for column in [3].into_iter().chain(whole.grid().wraps().then_some(9)) {
            let part = files.read_with(&window(column, 1, 7, 4)).unwrap();
            let expected: Vec<_> = (0..28).map(|k| whole.sample((column + k % 7) % COLUMNS, 1 + k / 7)).collect();
            assert_eq!(part.heights(), expected, "{}", files.0[0].0);
            if whole.grid().georef.transform().is_some() {
                let [found, first] =
                    [part.grid().georef.to_map([0.0; 2]), whole.grid().georef.to_map([column as f64, 1.0])];
                assert!((found[0] - first[0]).hypot(found[1] - first[1]) < 1e-6);
            }
        }
    }
}

#[test]
fn bounds_cross_the_seam_in_either_range_of_longitude() {
    for [west, east] in [[-50.0, 20.0], [310.0, 20.0], [310.0, 380.0]] {
        let dem = pds3().read_with(&bounds([west, 0.0, east, 50.0])).unwrap();
        assert_eq!((dem.columns(), dem.rows()), (3, 2));
        assert_eq!(dem.row(0), [10, 11, 0].map(|column| f32::from(stored(column, 1)) / 2.0));
        assert_place(&dem, [2.0, 0.0], [375.0, 45.0]);
    }
}

#[test]
fn a_part_outside_the_grid_is_refused() {
    for (options, cause) in [(window(8, 0, 5, 2), "outside the grid"), (bounds([0.0, 0.0, 9.0, 9.0]), "hold no sample")]
    {
        assert!(usgs().read_with(&options).unwrap_err().to_string().contains(cause));
    }
}

/// The file is a hole on disk, of the size of SLDEM2015: its count of samples overflows 32 bits.
#[cfg(unix)]
#[test]
fn a_window_is_read_from_a_file_too_large_to_hold() {
    let files = pds3().edited("LINES = 6", "LINES = 61440").edited("SAMPLES = 12", "SAMPLES = 184320");
    let (folder, label) = files.save();
    let mut data = std::fs::File::create(folder.path().join("moon.img")).unwrap();
    data.seek(SeekFrom::Start(2 * 184_320 * 61_440 - 2)).unwrap();
    data.write_all(&842i16.to_le_bytes()).unwrap();
    let corner = DemFile::open(&label, &window(184_318, 61_438, 2, 2)).unwrap().read().unwrap();
    assert_eq!(corner.heights(), [0.0, 0.0, 0.0, 421.0]);
    assert!(Dem::open(&label).unwrap_err().to_string().contains("--window"));
}
