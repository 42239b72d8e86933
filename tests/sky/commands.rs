use std::path::Path;
use std::process::Command;

use lunatin::Dem;
use serde_json::Value;

use crate::{assert_near, records};

const MOON: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/datasets/moon.tif");

/// What the command prints, or its complaint. `MOON` stands for the bundled DEM.
pub fn run(folder: &Path, line: &str) -> Result<String, String> {
    let words = line.split(' ').map(|word| if word == "MOON" { MOON } else { word });
    let output = Command::new(env!("CARGO_BIN_EXE_lunatin")).args(words).current_dir(folder).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    assert_ne!(output.status.code(), Some(101), "{line} panicked");
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

fn json(folder: &Path, line: &str) -> Value {
    serde_json::from_str(&run(folder, &format!("{line} --json")).unwrap()).unwrap()
}

#[test]
fn a_range_of_skies_starts_with_the_single_one() {
    let (folder, look) = (tempfile::tempdir().unwrap(), "sky --lat -45 --lon -20 --time 2026-03-01");
    let range = format!("{look} --until 2026-03-02 --step 6h --objects earth,sun");
    let (single, table) = (json(folder.path(), look), run(folder.path(), &range).unwrap());
    let rows: Vec<_> = records(&table).collect();
    assert_eq!((rows.len(), rows[9][0], rows[9][1]), (10, "2026-03-02T00:00:00Z", "sun"));
    assert_near(rows[0][2].parse().unwrap(), single["earth"]["azimuth"].as_f64().unwrap(), 1e-5);
    assert_near(rows[1][3].parse().unwrap(), single["sun"]["elevation"].as_f64().unwrap(), 1e-5);
    run(folder.path(), &format!("{range} -o sky.csv")).unwrap();
    assert_eq!(std::fs::read_to_string(folder.path().join("sky.csv")).unwrap(), table);
}

#[test]
fn an_impact_and_its_animation_are_the_same_on_any_threads() {
    let folder = tempfile::tempdir().unwrap();
    let files = |threads| {
        let strike = "impact MOON --lat 27 --lon -342 --diameter 10000 --speed 20000 -o out.tif --animation out.png";
        let report = json(folder.path(), &format!("{strike} --threads {threads}"));
        let after = Dem::open(folder.path().join("out.tif")).unwrap();
        let floor = ["ground_level", "rim_height"].map(|key| report[key].as_f64().unwrap()).iter().sum::<f64>();
        assert_near(after.sample(565, 179).into(), floor - report["crater_depth"].as_f64().unwrap(), 0.01);
        ["out.tif", "out.png"].map(|name| std::fs::read(folder.path().join(name)).unwrap())
    };
    let [dem, animation] = files(1);
    let reader = png::Decoder::new(std::io::Cursor::new(&animation)).read_info().unwrap();
    assert_eq!(reader.info().animation_control.unwrap().num_frames, 48);
    assert!([dem, animation.clone()] == files(3));
}

#[test]
fn bad_requests_are_explained_and_write_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let strike = "impact MOON -o out.tif --lon 0";
    for (line, cause) in [
        ("sky --lat 91 --lon 0 --time 2026-01-01".into(), "latitude"),
        ("sky --lat nan --lon 0 --time 2026-01-01".into(), "latitude"),
        ("sky --lat 0 --lon 0 --time 2026-13-01".into(), "date and time"),
        ("sky --lat 0 --lon 0 --time 2026-01-01 --body mars".into(), "Moon and from Earth"),
        ("sky --lat 0 --lon 0 --time 2026-01-01 --objects moon".into(), "stands on"),
        ("sky --lat 0 --lon 0 --time 2026-01-01 --until 2090-01-01 --step 1s -o out.csv".into(), "limit"),
        (format!("{strike} --lat 0 --diameter -5 --speed 20000"), "diameter"),
        (format!("{strike} --lat 0 --diameter 500 --speed 20"), "m/s"),
        (format!("{strike} --lat 0 --diameter 500 --speed 20000 --angle 0"), "angle"),
        (format!("{strike} --lat 0 --diameter 900000 --speed 20000"), "radius"),
        (format!("{strike} --lat 95 --crater-diameter 9000"), "not a place"),
        (format!("{strike} --lat 0 --crater-diameter 9000 --bounds 10,10,20,20"), "outside"),
        (format!("{strike} --lat 0 --crater-diameter 9000 --pixel-size 10"), "--column"),
        (format!("{strike} --lat 0 --crater-diameter 9000 --animation out.mp4"), ".gif"),
        ("impact MOON -o out.tif --column 200 --row 9999 --crater-diameter 9000".into(), "outside the DEM"),
        ("impact MOON -o MOON --lat 0 --lon 0 --crater-diameter 9000".into(), "replace an input"),
    ] {
        let complaint = run(folder.path(), &line).unwrap_err();
        assert!(complaint.contains(cause), "{line}: {complaint}");
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}
