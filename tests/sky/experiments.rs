use std::collections::HashMap;
use std::fs;

use crate::commands::run;
use crate::{around, assert_near, terrain};

/// The numbers in each row of an experiment's table. `dem.tif` is a level patch on the equator with one hill.
fn results(plan: &str) -> Result<Vec<HashMap<String, f64>>, String> {
    let folder = tempfile::tempdir().unwrap();
    let hill = |[x, y]: [f64; 2]| (400.0 - 50.0 * (x - 20.0).hypot(y - 20.0)).max(0.0);
    terrain(around([30.0, 0.0], 41, [0.003; 2]), hill).0.save(folder.path().join("dem.tif")).unwrap();
    fs::write(folder.path().join("own.toml"), plan).unwrap();
    run(folder.path(), "experiment own.toml")?;
    let rows = csv::Reader::from_path(folder.path().join("results/own/runs.csv")).unwrap().into_deserialize();
    let numbers =
        |row: HashMap<String, String>| row.into_iter().filter_map(|(k, v)| Some((k, v.parse().ok()?))).collect();
    Ok(rows.map(|row| numbers(row.unwrap())).collect())
}

#[test]
fn a_mesh_that_loses_a_hill_loses_its_shadow() {
    let runs = "run = [{method = 'grid', measure = 'shadows', pictures = 'light'},
        {method = 'subsampled', step = [1, 40], measure = 'shadows'}]";
    let [grid, whole, level] = &results(&format!("datasets = 'dem.tif' \n day.steps = 200 \n {runs}")).unwrap()[..]
    else {
        panic!("three runs were asked for");
    };
    for column in ["lit_area_error", "light_error", "lit_fraction_error", "dark_error", "best_site_loss"] {
        assert_eq!(whole[column], 0.0, "{column}");
    }
    // Level ground on the equator is lit for half the day, and the hill only takes light away.
    assert_near(level["lit_area"], 50.0, 0.5);
    assert!(grid["lit_area"] < level["lit_area"] - 1.0);
    assert_near(level["light_error"], level["lit_area"] - grid["lit_area"], 0.2);
    // On its side, the Sun rises or sets late by the slope, which is 29°.
    assert_near(level["lit_fraction_error"], 100.0 * 29.0 / 360.0, 1.0);
}

#[test]
fn true_extremes_find_a_modelled_craters_pit_and_peak() {
    let field = "datasets = [{name = 'bowls', craters = [5000, 6000]}, {name = 'peaks', craters = [60000]}]";
    let runs = "run = [{method = 'contours', interval = 300, extremes = ['true', 'none'], measure = 'peaks'}]";
    for pair in results(&format!("{field} \n {runs}")).unwrap().chunks(2) {
        // The centres lie between samples, so even the extreme sample falls a little short.
        assert!((-0.3..0.0).contains(&pair[0]["crater_bias"]), "{pair:?}");
        assert!((pair[0]["crater_error"] + 0.1..1.0).contains(&pair[1]["crater_error"]), "{pair:?}");
    }
}

#[test]
fn bad_days_and_fields_are_explained() {
    for (head, cause) in [
        ("datasets = 'dem.tif' \n day.steps = 0", "steps"),
        ("datasets = 'dem.tif' \n day.start = 'June'", "start"),
        ("datasets = 'dem.tif' \n day.start = 2099-12-30", "1900 to 2099"),
        ("datasets = [{name = 'a', craters = [10, 9000]}]", "factor of 10"),
        ("datasets = [{name = 'a', craters = [9000]}]", "no longitudes"),
    ] {
        let complaint = results(&format!("{head} \n run = [{{method = 'grid', measure = 'shadows'}}]")).unwrap_err();
        assert!(complaint.contains(cause), "{head}: {complaint}");
    }
}
