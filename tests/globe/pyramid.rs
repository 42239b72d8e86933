use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use lunatin::dem::{Body, Crs, DemFile, Georef, Grid, Options};
use lunatin::globe::{Imagery, Pyramid, Tiler};
use lunatin::{Dem, Result};
use tempfile::tempdir;

/// Saves a grid whose north-west corner and spacing are given in degrees.
fn save(
    path: PathBuf,
    body: Body,
    [west, north, step]: [f64; 3],
    size: [usize; 2],
    height: fn(f32, f32) -> f32,
) -> PathBuf {
    let georef = Georef::new([west, step, 0.0, north, 0.0, -step], Crs::geographic(body)).unwrap();
    let heights = (0..size[0] * size[1]).map(|k| height((k % size[0]) as f32, (k / size[0]) as f32)).collect();
    Dem::on_grid(Grid { columns: size[0], rows: size[1], georef }, heights).unwrap().save(&path).unwrap();
    path
}

fn hills(folder: &Path) -> PathBuf {
    save(folder.join("hills.tif"), Body::moon(), [10.0, 20.0, 0.1], [200, 150], |x, y| {
        900.0 * (x / 9.0).sin() * (y / 7.0).cos()
    })
}

fn tile(tiler: Tiler, dems: &[&Path], folder: &Path) -> Result<Pyramid> {
    tiler.tile(dems.iter().map(|path| DemFile::open(path, &Options::default()).unwrap()).collect(), folder)
}

fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap());
    let inside = entries.flat_map(|entry| match fs::read(entry.path()) {
        Ok(bytes) => vec![(entry.file_name().into(), bytes)],
        Err(_) => contents(&entry.path())
            .into_iter()
            .map(|(path, bytes)| (Path::new(&entry.file_name()).join(path), bytes))
            .collect(),
    });
    inside.collect()
}

#[test]
fn threads_shards_and_repairs_give_the_same_bytes() {
    let work = tempdir().unwrap();
    let (dem, tiler) = (hills(work.path()), Tiler::within(80.0));
    let run = |name: &str, threads: usize, shard: &str| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| tile(tiler.clone().shard(shard.parse().unwrap()), &[&dem], &work.path().join(name)).unwrap())
    };
    run("whole", 1, "1/1");
    let (expected, shards) = (contents(&work.path().join("whole")), work.path().join("shards"));
    assert!(run("shards", 3, "0/2").missing > 0 && !shards.join("layer.json").exists());
    assert_eq!(run("shards", 2, "1/2").missing, 0);
    assert!(contents(&shards) == expected);

    fs::write(shards.join("3/8/4.terrain"), "cut short").unwrap();
    fs::rename(shards.join("imagery/1/2/1.png"), shards.join("imagery/1/2/1.png.part")).unwrap();
    let again = run("shards", 2, "1/1");
    assert!(again.kept == again.total().tiles - 3 && contents(&shards) == expected);
}

#[test]
fn a_smooth_sphere_gets_the_triangles_that_its_sag_calls_for() {
    let work = tempdir().unwrap();
    let dem = save(work.path().join("ball.tif"), Body::moon(), [-180.0, 90.0, 1.0], [360, 180], |_, _| 0.0);
    let total =
        tile(Tiler::within(2000.0).imagery(Imagery::None), &[&dem], &work.path().join("tiles")).unwrap().total();
    // Equilateral triangles whose corners may rise by the bound, and whose middles may sink by it.
    let least = 4.0 * std::f64::consts::PI * 1_737_400.0 / (3.0 * 3f64.sqrt() * 2000.0);
    assert!((least..2.5 * least).contains(&(total.triangles as f64)), "{} against {least}", total.triangles);
    assert!((1500.0..=2000.0).contains(&total.max_error) && total.images == 0);
}

#[test]
fn a_small_bound_does_not_crowd_the_top_levels() {
    let work = tempdir().unwrap();
    let dem = save(work.path().join("patch.tif"), Body::moon(), [10.0, 20.0, 0.01], [20, 20], |_, _| 0.0);
    let pyramid = tile(Tiler::within(0.1).imagery(Imagery::None), &[&dem], &work.path().join("tiles")).unwrap();
    let (deepest, above) = pyramid.levels.split_last().unwrap();
    assert!(deepest.max_error <= 0.1 && above.iter().all(|level| level.triangles < 2 * 48 * 48 * level.tiles));
}

#[test]
fn deeper_levels_follow_the_data_and_not_its_rectangle() {
    let work = tempdir().unwrap();
    let corner = |x, y| if x < 100.0 && y < 100.0 { 50.0 } else { f32::NAN };
    let dem = save(work.path().join("corner.tif"), Body::moon(), [0.0, 45.0, 0.1], [450, 450], corner);
    let pyramid = tile(Tiler::within(500.0), &[&dem], &work.path().join("tiles")).unwrap();
    assert_eq!(Vec::from_iter(pyramid.levels.iter().map(|level| level.tiles)), [2, 1, 1, 1]);
    assert!(work.path().join("tiles/3/8/5.terrain").exists());
}

#[test]
fn a_pit_with_walls_of_four_kilometres_is_held_at_every_level() {
    let work = tempdir().unwrap();
    let pit = |x: f32, y: f32| if (x - 80.0).hypot(y - 70.0) < 45.0 { -4000.0 } else { 0.0 };
    let dem = save(work.path().join("pit.tif"), Body::moon(), [22.4303, -33.6804, 0.001], [150, 150], pit);
    let pyramid = tile(Tiler::within(10.0).imagery(Imagery::None), &[&dem], &work.path().join("tiles")).unwrap();
    assert!(pyramid.total().max_error <= 10.0 && pyramid.levels[5].outlier_error > 0.0);
    for level in pyramid.levels {
        assert!(level.outlier_error <= level.assumed_error, "{level:?}");
    }
}

#[test]
fn what_cannot_be_tiled_is_refused_before_anything_is_written() {
    let work = tempdir().unwrap();
    let (dem, out) = (hills(work.path()), work.path().join("tiles"));
    let mars = save(work.path().join("mars.tif"), Body::mars(), [0.0, 1.0, 0.1], [9, 9], |x, _| x);
    let unplaced = work.path().join("unplaced.npy");
    Dem::from_fn(9, 9, |x, _| x as f32).unwrap().save(&unplaced).unwrap();
    let draped = |picture: &Path| Tiler::within(80.0).imagery(Imagery::Pictures(vec![picture.into()]));
    for (tiler, dems, cause) in [
        (Tiler::within(0.01), &[&*dem][..], "give --max-error 0.11 or more"),
        (Tiler::within(f64::NAN), &[&dem], "must be above 0"),
        (Tiler::within(80.0), &[], "no DEM"),
        (Tiler::within(80.0), &[&dem, &mars], "one datum"),
        (Tiler::within(80.0), &[&unplaced], "unplaced.npy: it has no place"),
        (draped(&mars), &[&dem], "mars.tif: it shows Mars"),
        (draped(&unplaced), &[&dem], "twice as wide"),
    ] {
        let error = tile(tiler, dems, &out).unwrap_err().to_string();
        assert!(error.contains(cause) && !out.exists(), "{error}");
    }
}

#[test]
fn a_bound_that_fails_midway_leaves_the_folder_free() {
    let work = tempdir().unwrap();
    // The first row is less than a step from the pole, which has only one height.
    let dem = save(work.path().join("coarse.tif"), Body::moon(), [-180.0, 94.4999, 9.0], [40, 20], |x, _| 100.0 * x);
    let out = work.path().join("tiles");
    assert!(tile(Tiler::within(50.0), &[&dem], &out).unwrap_err().to_string().contains("in tile"));
    assert!(contents(&out).is_empty());
    tile(Tiler::within(5000.0).imagery(Imagery::None), &[&dem], &out).unwrap();
}

#[test]
fn a_folder_with_other_contents_is_left_alone() {
    let work = tempdir().unwrap();
    let (dem, out) = (hills(work.path()), work.path().join("tiles"));
    tile(Tiler::within(500.0), &[&dem], &out).unwrap();
    let before = contents(&out);
    assert!(tile(Tiler::within(400.0), &[&dem], &out).unwrap_err().to_string().contains("other settings"));
    save(dem.clone(), Body::moon(), [10.0, 20.0, 0.1], [200, 150], |x, _| x);
    assert!(tile(Tiler::within(500.0), &[&dem], &out).unwrap_err().to_string().contains("other data"));
    assert!(contents(&out) == before);
    fs::remove_dir_all(out.join(".lunatin")).unwrap();
    assert!(tile(Tiler::within(500.0), &[&dem], &out).unwrap_err().to_string().contains("would replace"));
}
