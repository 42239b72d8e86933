//! `compress`, `compare`, and the other commands on a `.ltin` file.

use std::path::Path;
use std::process::{Command, Output};

use lunatin::{Dem, Tin, export};
use serde_json::Value;

use crate::check::canonical;
use crate::terrain::moon;

const MOON: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/datasets/moon.tif");
const WINDOW: &str = "--window 100,150,160,120";

/// Runs a line of arguments in a folder. `MOON` stands for the bundled DEM.
fn run(folder: &Path, line: &str) -> Output {
    let arguments = line.split(' ').map(|word| if word == "MOON" { MOON } else { word });
    Command::new(env!("CARGO_BIN_EXE_lunatin")).current_dir(folder).args(arguments).output().unwrap()
}

fn report(folder: &Path, line: &str) -> Value {
    let output = run(folder, &format!("{line} --json"));
    assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn every_method_writes_the_same_mesh_as_ltin_and_as_ply() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let methods = [
        ("--interval 1000 --base 30", 1000.0),
        ("--max-error 400", 400.0),
        ("--max-error 600 --effort best", 600.0),
        ("--interval 1000 --max-error 700", 700.0),
        ("--max-error 0", 0.0),
    ];
    for (flags, bound) in methods {
        let written = report(folder, &format!("compress MOON {WINDOW} {flags} -o a.ltin"));
        report(folder, &format!("compress MOON {WINDOW} {flags} --threads 1 --frame grid -o a.ply"));
        let (packed, plain) = (Tin::open(folder.join("a.ltin")), export::read(folder.join("a.ply"), None, None));
        assert!(canonical(&packed.unwrap()) == canonical(&plain.unwrap()), "{flags}");
        assert!(written["max_error"].as_f64().unwrap() <= bound);
        assert_eq!(written["bytes"], folder.join("a.ltin").metadata().unwrap().len());
        assert_eq!(written["leaves"].is_u64(), flags.contains("--interval"));

        let (measured, info) =
            (report(folder, &format!("compare MOON a.ltin {WINDOW}")), report(folder, "info a.ltin"));
        for key in ["vertices", "triangles", "bytes", "guaranteed_error"] {
            assert!(written[key] == measured[key] && written[key] == info[key], "{key}");
        }
        assert!((written["rmse"].as_f64().unwrap() - measured["rmse"].as_f64().unwrap()).abs() < 1e-6);
    }
}

#[test]
fn a_raster_from_a_file_is_in_place_and_within_the_bound() {
    let folder = tempfile::tempdir().unwrap();
    let written = report(folder.path(), "compress MOON --max-error 10% --effort fast -o a.ltin");
    report(folder.path(), "convert a.ltin -o a.tif");
    let (dem, back) = (moon(), Dem::open(folder.path().join("a.tif")).unwrap());
    assert_eq!(written["guaranteed_error"], (10627.5 + 8634.5) / 10.0);
    assert_eq!(back.grid(), dem.grid());
    assert!(dem.heights().iter().zip(back.heights()).all(|(a, b)| (a - b).abs() <= 1926.2));
}

#[test]
fn a_budget_reports_the_error_that_it_reaches() {
    let folder = tempfile::tempdir().unwrap();
    let written = report(folder.path(), &format!("compress MOON {WINDOW} --max-triangles 800 -o a.ltin"));
    assert!((760..=800).contains(&written["triangles"].as_u64().unwrap()));
    assert!(written["max_error"].as_f64() <= written["guaranteed_error"].as_f64());
}

#[test]
fn a_mesh_of_another_place_is_not_compared() {
    let folder = tempfile::tempdir().unwrap();
    report(folder.path(), "compress MOON --window 0,0,20,20 -o a.ltin");
    for (line, message) in [
        ("compare MOON a.ltin --window 1,0,20,20", "different places"),
        ("plot a.ltin --dem MOON --window 1,0,20,20 --kind error -o a.png", "different places"),
        ("plot a.ltin --dem MOON --window 0,0,9,9 --kind contours -o a.png", "20 × 20 grid"),
        ("compare a.ltin MOON", "DEM first"),
        ("contours a.ltin -o a.json", "where a DEM is needed"),
    ] {
        assert!(String::from_utf8_lossy(&run(folder.path(), line).stderr).contains(message));
    }
}

#[test]
fn mistakes_are_refused_and_write_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let mistakes = [
        ("compress MOON --max-error -1 -o a.ltin", "from 0 up"),
        ("compress MOON --max-error 5 --max-triangles 9 -o a.ltin", "cannot be used with"),
        ("compress MOON --effort best -o a.ltin", "--max-error"),
        ("compress MOON --interval 0 -o a.ltin", "positive"),
        ("compress MOON -o a.tif", "a.tif: a TIN's name must end in .ltin"),
        ("compress MOON --frame body -o a.ltin", "are for .ply"),
        ("compress MOON -o nowhere/a.ltin", "folder does not exist"),
        ("compress missing.tif -o a.ltin", "missing.tif"),
        ("compare MOON MOON", "this is not a TIN"),
    ];
    for (line, message) in mistakes {
        let output = run(folder.path(), line);
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && stderr.contains(message), "{line}: {stderr}");
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}
