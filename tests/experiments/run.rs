use std::collections::HashMap;
use std::fs;
use std::path::Path;

use lunatin::Dem;
use lunatin::experiment::Experiment;
use serde_json::Value;
use tempfile::TempDir;

use crate::{assert_refused, lunatin, names_in};

type Row = HashMap<String, String>;

fn hills(x: usize, y: usize) -> f32 {
    (40.0 * (x as f32 / 7.0).sin() * (y as f32 / 5.0).cos()).round()
}

/// A folder with `plan/own.toml`, and beside that a synthetic DEM of 65 × 49 samples.
fn folder(height: impl Fn(usize, usize) -> f32, plan: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("plan")).unwrap();
    Dem::from_fn(65, 49, height).unwrap().save(folder.path().join("plan/own.tif")).unwrap();
    let datasets = if plan.starts_with("datasets") { "" } else { "datasets = 'own.tif'\n" };
    fs::write(folder.path().join("plan/own.toml"), format!("{datasets}{plan}")).unwrap();
    folder
}

fn run(folder: &TempDir, flags: &str) -> Result<String, String> {
    lunatin(folder.path(), &format!("experiment plan/own.toml{flags}"))
}

fn rows(folder: &TempDir, flags: &str) -> Vec<Row> {
    run(folder, flags).unwrap();
    csv::Reader::from_path(folder.path().join("results/own/runs.csv"))
        .unwrap()
        .deserialize()
        .map(Result::unwrap)
        .collect()
}

fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap_or_else(|_| panic!("{column} in {row:?}"))
}

#[test]
fn a_sweep_gives_what_compress_gives_and_the_same_on_any_threads() {
    let plan = "run = [{method = 'free', max_error = [4, '10%'], effort = ['fast', 'default']}, {method = 'contours', interval = 10}]";
    let folder = folder(hills, plan);
    let [mut one, mut three] = [" --threads 1", " --threads 3"].map(|flags| rows(&folder, flags));
    let flags = [
        "--max-error 4 --effort fast",
        "--max-error 4",
        "--max-error 8 --effort fast",
        "--max-error 8",
        "--interval 10",
    ];
    assert_eq!(one.len(), flags.len());
    for (row, flags) in one.iter().zip(flags) {
        let report = lunatin(folder.path(), &format!("compress plan/own.tif {flags} -o own.ltin --json")).unwrap();
        let report: Value = serde_json::from_str(&report).unwrap();
        for key in ["vertices", "triangles", "bytes", "max_error", "rmse"] {
            assert!((number(row, key) - report[key].as_f64().unwrap()).abs() < 1e-4, "{key} with {flags}");
        }
    }
    one.iter_mut().chain(&mut three).for_each(|row| row.retain(|column, _| !column.contains("seconds")));
    assert_eq!(one, three);
    assert_eq!(names_in(folder.path().join("results")), ["own"]);
    assert_eq!(
        names_in(folder.path().join("results/own")),
        ["about.json", "bytes.svg", "runs.csv", "summary.md", "triangles.svg"]
    );
}

#[test]
fn a_subsampled_parabola_has_its_known_errors() {
    // Every second sample of x² / 2 is 0.5 m under the chord, and central differences stay exact.
    let folder =
        folder(|x, _| (x * x) as f32 / 2.0, "run = [{method = 'subsampled', step = [2, 64], measure = 'slope'}]");
    let rows = rows(&folder, "");
    assert_eq!(["vertices", "max_error", "slope_error"].map(|key| number(&rows[0], key)), [33.0 * 25.0, 0.5, 0.0]);
    assert!((number(&rows[0], "rmse") - 0.5 * (32.0f64 / 65.0).sqrt()).abs() < 1e-6);
    let squares: f64 = (1..64).map(|x| (f64::from(x).atan() - 32f64.atan()).powi(2)).sum();
    assert!((number(&rows[1], "slope_error") - (squares / 63.0).sqrt().to_degrees()).abs() < 1e-4);
}

#[test]
fn the_grid_is_stored_without_loss_and_others_are_shares_of_it() {
    let measure = "measure = ['decode', 'query', 'draw', 'memory']";
    let plan =
        format!("repeats = 1 \n run = [{{method = 'grid', {measure}}}, {{method = 'free', max_error = 9, {measure}}}]");
    for scale in [1.0, 0.5, 0.123] {
        let rows = rows(&folder(|x, y| if (x, y) == (9, 9) { f32::NAN } else { scale * hills(x, y) }, &plan), "");
        let grid = ["max_error", "uncovered", "vertices", "triangles"].map(|key| number(&rows[0], key));
        assert_eq!(grid, [0.0, 0.0, 65.0 * 49.0 - 1.0, 2.0 * (64.0 * 48.0 - 4.0)]);
        for key in ["vertices", "bytes", "decode_seconds", "query_seconds", "draw_seconds"] {
            let share = number(&rows[1], key) / number(&rows[0], key);
            assert!((number(&rows[1], &format!("{key}_vs_grid")) / share - 1.0).abs() < 1e-4, "{key}");
        }
        assert!(cfg!(not(target_os = "linux")) || (1.0..200.0).contains(&number(&rows[1], "peak_memory")));
    }
}

#[test]
fn the_interval_found_for_a_share_of_points_is_on_the_edge() {
    let folder = folder(hills, "run = [{method = 'contours', points = '50%'}]");
    let row = &rows(&folder, "")[0];
    let finer = number(row, "interval") - if number(row, "interval") > 10.0 { 0.1 } else { 0.01 };
    let report =
        lunatin(folder.path(), &format!("compress plan/own.tif --interval {finer:.2} -o own.ltin --json")).unwrap();
    assert!(number(row, "point_share") <= 0.5);
    assert!(serde_json::from_str::<Value>(&report).unwrap()["vertices"].as_f64().unwrap() > 65.0 * 49.0 / 2.0);
}

#[test]
fn peaks_are_judged_by_the_true_summit() {
    // A cone 37 m high, whose last ring is at 30 m.
    let cone = |x: usize, y: usize| (37.0 - 2.0 * (x as f32 - 32.0).hypot(y as f32 - 24.0)).max(0.5);
    let plan = "run = [{method = 'contours', interval = 10, extremes = ['none', 'true', 'spline', 'global'], measure = 'peaks'}]";
    let rows = rows(&folder(cone, plan), "");
    let [errors, flat] =
        ["peak_error", "flat_share"].map(|key| rows.iter().map(|row| number(row, key)).collect::<Vec<_>>());
    assert_eq!(errors[..2], [0.7, 0.0]);
    assert!(errors[2] < 0.65 && errors[3] < 0.65 && flat[1] < flat[0], "{errors:?} {flat:?}");
    assert_eq!(["closed", "leaves", "missed_leaves"].map(|key| number(&rows[2], key)), [3.0, 1.0, 0.0]);
}

#[test]
fn rectangles_miss_a_bent_ridge_with_a_knoll_in_its_bay() {
    let ridge = |x: usize, y: usize| {
        let radius = (x as f32 - 32.0).hypot(y as f32 - 24.0);
        if radius < 3.0 || (12.0..16.0).contains(&radius) && x < 42 { 15.0 } else { 5.0 }
    };
    let plan = "run = [{method = 'contours', interval = 10, containment = 'rectangle', measure = 'peaks'}]";
    let row = &rows(&folder(ridge, plan), "")[0];
    assert_eq!(
        ["closed", "leaves", "missed_leaves", "wrong_parents"].map(|key| number(row, key)),
        [2.0, 1.0, 1.0, 1.0]
    );
}

#[test]
fn missing_datasets_are_named_with_how_to_get_them_before_anything_runs() {
    let plan = "run = [{method = 'grid'}, {method = 'sz3', max_error = 1}]";
    let lacking = folder(hills, &format!("datasets = ['own.tif', 'copernicus', 'powell', 'lost.tif'] \n {plan}"));
    assert_refused(run(&lacking, ""), &["own.toml", "lunatin fetch copernicus", "gdalwarp", "lost.tif"]);
    assert!(!lacking.path().join("results").exists());
    assert_eq!(rows(&lacking, " --dataset plan/own.tif").len(), 1);

    let optional = folder(hills, &format!("datasets = ['own.tif', {{from = 'powell', optional = true}}] \n {plan}"));
    assert_eq!(rows(&optional, "").len(), 1);
    let summary = fs::read_to_string(optional.path().join("results/own/summary.md")).unwrap();
    assert!(summary.contains("powell is left out") && summary.contains("peers are left out"));
}

#[test]
fn a_dem_that_cannot_be_opened_stops_the_first_run() {
    let plan = "datasets = ['own.tif', {from = 'own.tif', name = 'b', band = 2}] \n run = [{method = 'grid'}]";
    let message = run(&folder(hills, plan), "").unwrap_err();
    assert!(message.contains("no band 2") && !message.contains("1/2"), "{message}");
}

#[test]
fn the_summary_tells_runs_apart_by_their_step() {
    let folder = folder(hills, "run = [{method = 'subsampled', step = [2, 4]}]");
    run(&folder, "").unwrap();
    let summary = fs::read_to_string(folder.path().join("results/own/summary.md")).unwrap();
    assert!(summary.contains("| own | subsampled | 2 |") && summary.contains("| own | subsampled | 4 |"), "{summary}");
}

#[test]
fn a_faulty_file_is_refused_with_its_cause() {
    let many = format!("{:?}", (1..400).collect::<Vec<_>>());
    for (plan, cause) in [
        ("run = [{method = 'fre'}]", "`free`"),
        ("run = [{method = 'free'}]", "needs `max_error`"),
        ("run = [{method = 'free', max_eror = 1}]", "max_eror"),
        ("run = [{method = 'free', max_error = -1}]", "from 0 up"),
        ("run = [{method = 'free', max_error = nan}]", "`max_error`"),
        ("run = [{method = 'free', max_error = []}]", "no values"),
        ("run = [{method = 'free', max_error = 1, interval = 5}]", "takes no `interval`"),
        ("run = [{method = 'contours', interval = 0}]", "positive"),
        ("run = [{method = 'contours', points = 3}]", "no interval"),
        ("run = [{method = 'subsampled', step = 0}]", "`step`"),
        ("run = [{method = 'grid', measure = 'speed'}]", "speed"),
        ("run = [{method = 'grid', datasets = 'moon'}]", "not among"),
        ("run = [{method = 'grid'}] \n figure = [{name = 'f', y = 'size'}]", "no column \"size\""),
        (
            "run = [{method = 'grid'}] \n ratio = [{column = 'bytes', of = 'grid', to = 'us'}]",
            "\"us\"; there are [\"grid\"]",
        ),
        ("run = [{method = 'grid', measures = 'slope'}]", "datasets, measure, pictures"),
        ("datasets = ['own.tif', './own.tif'] \n run = [{method = 'grid'}]", "two datasets"),
        (&format!("run = [{{method = 'both', max_error = {many}, interval = {many}}}]"), "combinations"),
        ("run = [", "line 2"),
    ] {
        let folder = folder(hills, plan);
        assert_refused(run(&folder, ""), &["own.toml", cause]);
        assert!(names_in(folder.path().join("results")).is_empty());
    }
}

#[test]
fn a_new_run_replaces_only_its_own_files_and_a_failed_one_nothing() {
    let folder = folder(hills, "run = [{method = 'contours', pictures = ['render', 'contours']}]");
    let [plan, results] = ["plan/own.toml", "results/own"].map(|name| folder.path().join(name));
    assert!(results.join(&rows(&folder, "")[0]["render_picture"]).is_file());
    fs::write(results.join("mine.txt"), "").unwrap();
    let before = (names_in(&results), fs::read(results.join("runs.csv")).unwrap());

    fs::write(&plan, "datasets = 'own.tif' \n run = [{method = 'contours', interval = [5, 0]}]").unwrap();
    run(&folder, "").unwrap_err();
    assert_eq!(before, (names_in(&results), fs::read(results.join("runs.csv")).unwrap()));
    fs::write(&plan, "\u{feff}datasets = 'own.tif' \r\n figure = [] \r\n run = [{method = 'grid'}]").unwrap();
    run(&folder, "").unwrap();
    assert_eq!(names_in(&results), ["about.json", "mine.txt", "runs.csv", "summary.md"]);
}

#[test]
fn files_that_no_experiment_wrote_are_neither_replaced_nor_removed() {
    let folder = folder(hills, "run = [{method = 'contours'}]");
    let results = folder.path().join("results/own");
    fs::create_dir_all(&results).unwrap();
    fs::write(results.join("thesis.tex"), "mine").unwrap();
    for name in ["about.json", "bytes.svg"] {
        fs::write(results.join(name), r#"{"files": ["thesis.tex", "about.json"]}"#).unwrap();
        assert_refused(run(&folder, ""), &[name, "would be replaced"]);
        assert_eq!(names_in(&results), [name, "thesis.tex"]);
        fs::remove_file(results.join(name)).unwrap();
    }
}

#[test]
fn a_label_stays_text() {
    let label = "=1+<b>|&</text>,\"";
    let figures = "figure = [{name = '../a', x = 'bound', y = 'rmse'}, {name = 'b', y = 'rmse'}]";
    let folder = folder(hills, &format!("run = [{{method = 'free', max_error = 5, label = '{label}'}}] \n {figures}"));
    assert_eq!(rows(&folder, "")[0]["label"], format!("'{label}"));
    let read = |name| fs::read_to_string(folder.path().join("results/own").join(name)).unwrap();
    assert!(read("summary.md").contains(r"=1+\<b\>\|\&\</text\>"));
    for svg in ["a.svg", "b.svg"].map(read) {
        let drawing = roxmltree::Document::parse(&svg).unwrap();
        assert!(drawing.descendants().any(|node| node.text().map(str::trim) == Some(label)));
    }
}

#[test]
fn every_experiment_of_the_project_is_valid() {
    let files: Vec<_> = names_in("experiments").into_iter().filter(|name| name.ends_with(".toml")).collect();
    assert!(files.len() >= 6);
    files.iter().for_each(|name| drop(Experiment::open(Path::new("experiments").join(name)).unwrap()));
}
