use std::collections::HashSet;

use lunatin::Levels;
use lunatin::contour::{Containment, Contours, Tree};
use serde_json::{Value, json};

use super::*;

fn geojson(dem: &Dem, interval: f64) -> (Contours, Value) {
    let (contours, folder) = (Contours::trace(dem, Levels::every(interval)).unwrap(), tempfile::tempdir().unwrap());
    let path = folder.path().join("lines.geojson");
    export::write_geojson(&contours, &Tree::new(&contours, Containment::Exact), &path).unwrap();
    (contours, serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap())
}

fn points(feature: &Value) -> Vec<[f64; 2]> {
    serde_json::from_value(feature["geometry"]["coordinates"].clone()).unwrap()
}

#[test]
fn a_crater_has_its_rim_and_floor_nested() {
    // The rim is 4 samples from the centre and 15 m high; the ground is at 10 m one sample either side of it.
    let grid = geographic(Body::moon(), [21, 21], [-1.05, 1.05], [0.1, -0.1]);
    let (_, file) = geojson(&on(grid, |x, y| (15.0 - 5.0 * ((x - 10.0).hypot(y - 10.0) - 4.0).abs()).max(1.0)), 10.0);
    assert!(file["crs"]["properties"]["name"].as_str().unwrap().contains("1737400"));
    let find = |ground: &str| {
        file["features"].as_array().unwrap().iter().find(|f| f["properties"]["ground"] == ground).unwrap()
    };
    let (outer, inner) = (find("high"), find("low"));
    let expected = json!({"id": inner["id"], "height": 10.0, "closed": true, "ground": "low", "parent": outer["id"], "leaf": true});
    assert_eq!(inner["properties"], expected);
    for (ring, radius, turn) in [(points(outer), 0.5, 1.0), (points(inner), 0.3, -1.0)] {
        assert_eq!(ring.first(), ring.last());
        assert!(ring.iter().all(|[x, y]| (x.hypot(*y) - radius).abs() < 0.01));
        let area: f64 = ring.windows(2).map(|p| p[0][0] * p[1][1] - p[0][1] * p[1][0]).sum();
        assert_eq!(area.signum(), turn, "higher ground is on the left");
    }
}

#[test]
fn rounding_keeps_every_point_in_place_and_apart() {
    for (corner, step) in [([-3e-4, 2e-4], 1e-5), ([-4.3e6, 6e5], 2.0), ([-1e5, 1e5], 7580.0), ([9e14, 0.0], 1e3)] {
        let georef = Georef::new([corner[0], step, 0.0, corner[1], 0.0, -step], Crs::default()).unwrap();
        let dem =
            on(Grid { columns: 60, rows: 50, georef: georef.clone() }, |x, y| (x * x * 7.0 + y * 3.0 + x * y) % 11.0);
        let ((contours, file), mut seen) = (geojson(&dem, 1.0), HashSet::new());
        for (line, feature) in contours.iter().zip(file["features"].as_array().unwrap()) {
            for (exact, written) in line.points().zip(points(feature).into_iter().rev()) {
                let back = georef.from_map(written);
                assert!((0..2).all(|k| (back[k] - exact[k]).abs() < 0.25 / f64::from(contours.subdivision())));
                seen.insert(written.map(|value| (value + 0.0).to_bits()));
            }
        }
        assert_eq!(seen.len(), contours.point_count());
    }
}

#[test]
fn flat_ground_with_no_place_is_an_empty_collection_that_is_not_on_earth() {
    let (_, file) = geojson(&Dem::from_fn(3, 3, |_, _| 5.0).unwrap(), 10.0);
    assert_eq!(file["features"], json!([]));
    assert!(file["crs"]["properties"]["name"].as_str().unwrap().starts_with("LOCAL_CS"));
}
