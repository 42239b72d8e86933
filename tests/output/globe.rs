use lunatin::Levels;
use lunatin::tin::Mesher;
use nalgebra::Vector3;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// Global grids of 5° samples: between the lines, on the seam and the poles, short of a row, short of a column, on the
/// poles alone, and from the south.
fn globes() -> [Grid; 6] {
    [
        ([72, 36], [0.0, 90.0], -5.0),
        ([73, 37], [-182.5, 92.5], -5.0),
        ([72, 35], [-180.0, 90.0], -5.0),
        ([71, 36], [0.0, 90.0], -5.0),
        ([72, 37], [-2.5, 92.5], -5.0),
        ([72, 36], [0.0, -90.0], 5.0),
    ]
    .map(|(size, corner, step)| geographic(Body::moon(), size, corner, [5.0, step]))
}

fn direction(grid: &Grid, place: [f64; 2]) -> Vector3<f64> {
    let [lon, lat] = grid.georef.to_lon_lat(place).unwrap().map(f64::to_radians);
    Vector3::new(lat.cos() * lon.cos(), lat.cos() * lon.sin(), lat.sin())
}

/// Terrain that has one height for each place on the sphere, in steps so that contours crowd together.
fn terrain(grid: &Grid, waves: [f64; 3]) -> Dem {
    let height = |p: Vector3<f64>| (waves[0] * p.x + 1.0).sin() * (waves[1] * p.y + 2.0).sin() + (waves[2] * p.z).sin();
    on(grid.clone(), |x, y| (4.0 * height(direction(grid, [x, y])) + 0.123).round() * 1000.0)
}

#[track_caller]
fn assert_closed_and_outward(file: &MeshFile) {
    assert_eq!(open_edges(file), 0);
    assert_eq!(file.positions().len(), file.triangles().len() / 2 + 2, "Euler's formula for a sphere");
    assert!(faces(file).all(|[a, b, c]| (b - a).cross(&(c - a)).dot(&a) > 0.0));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_globe_is_closed_faces_outward_and_keeps_its_samples(waves in prop::array::uniform3(1.0..20.0)) {
        for grid in globes() {
            let dem = terrain(&grid, waves);
            let tin = Tin::from_contours(&dem, Levels::every(2000.0)).unwrap();
            let (file, written) = saved(&tin, "ply", &Options::default());
            assert_closed_and_outward(&file);
            prop_assert!(written.sag.unwrap() < 200.0);
            let surface = file.into_tin(Some(&grid), None).unwrap().to_dem().unwrap();
            prop_assert!(surface.heights().iter().zip(dem.heights()).all(|(a, b)| (a - b).abs() <= 2000.1));
        }
    }
}

#[test]
fn a_bare_sphere_sags_no_more_than_is_reported() {
    for grid in globes() {
        // Two triangles in grid space.
        let tin = Tin::from_contours(&on(grid.clone(), |_, _| 0.0), Levels::every(5000.0)).unwrap();
        let (file, written) = saved(&tin, "ply", &Options::default());
        assert_closed_and_outward(&file);
        let rim = grid.georef.to_lon_lat([0.0, grid.rows as f64 - 1.0]).unwrap()[1].abs().min(87.5).to_radians().sin();
        let middles = faces(&file).map(|[a, b, c]| (a + b + c) / 3.0);
        // What closes the seam and the poles spans the gap that it finds, and holds no samples.
        let on_grid = |middle: &Vector3<f64>| {
            let column = grid.georef.from_lon_lat([middle.y.atan2(middle.x).to_degrees(), 0.0]).unwrap()[0];
            (0.0..70.0).contains(&column) && middle.z.abs() < rim * middle.norm()
        };
        let deepest = middles.filter(on_grid).map(|middle| RADIUS - middle.norm()).fold(0.0, f64::max);
        assert!(125.0 < deepest && deepest <= written.sag.unwrap() && written.sag.unwrap() <= 500.0, "{deepest}");
    }
}

/// The furthest that any flat triangle is from its patch, by trying points all over each.
fn measured_sag(grid: &Grid, placed: &export::Placed) -> f64 {
    let mut worst = 0f64;
    for triangle in &placed.triangles {
        let corners = triangle.map(|index| Vector3::from(placed.positions[index as usize]));
        let in_grid = corners.map(|p| {
            let lon_lat = [p.y.atan2(p.x), p.z.atan2(p.xy().norm())].map(f64::to_degrees);
            let [column, row] = grid.georef.from_lon_lat(lon_lat).unwrap();
            Vector3::new(column, row, p.norm())
        });
        for (i, j) in (0..=6).flat_map(|i| (0..=6 - i).map(move |j| (i, j))) {
            let mix =
                |[a, b, c]: [Vector3<f64>; 3]| (a * f64::from(i) + b * f64::from(j) + c * f64::from(6 - i - j)) / 6.0;
            let patch = mix(in_grid);
            worst = worst.max((direction(grid, [patch.x, patch.y]) * patch.z - mix(corners)).norm());
        }
    }
    worst
}

#[test]
fn the_reported_sag_is_true_and_tight_up_to_a_pole() {
    let grid = geographic(Body::moon(), [160, 90], [0.0, 90.0], [2.0, -1.0]);
    let dem = terrain(&grid, [7.0, 5.0, 9.0]);
    for bound in [1500.0, 6000.0, 20_000.0] {
        for tin in [Mesher::within(bound).mesh(&dem), Tin::from_contours(&dem, Levels::every(bound))] {
            let placed = export::place(&tin.unwrap(), &in_frame(Frame::Body)).unwrap();
            let (measured, reported) = (measured_sag(&grid, &placed), placed.sag.unwrap());
            assert!(
                0.9 * reported < measured && measured <= reported && reported < bound / 10.0,
                "{measured} {reported}"
            );
        }
    }
}

#[test]
fn a_level_belt_takes_under_twice_the_triangles_of_a_perfect_lattice() {
    let grid = geographic(Body::moon(), [91, 21], [0.0, 10.5], [1.0, -1.0]);
    let tin = Tin::from_contours(&on(grid, |_, _| 1.0), Levels::every(500.0)).unwrap();
    let area = 90f64.to_radians() * 2.0 * 10f64.to_radians().sin() * RADIUS * RADIUS;
    // An equilateral triangle of circumradius r sags by r² / 2R.
    let fewest = area / (0.75 * 3f64.sqrt() * 2.0 * RADIUS * 50.0);
    let triangles = export::place(&tin, &in_frame(Frame::Body)).unwrap().triangles.len() as f64;
    assert!(fewest < triangles && triangles < 2.0 * fewest, "{}", triangles / fewest);
}

#[test]
fn a_triangle_that_is_listed_twice_is_bent_twice() {
    let grid = geographic(Body::moon(), [41, 41], [0.0, 20.5], [1.0, -1.0]);
    let corners = [[0.0, 0.0, 0.0], [40.0, 0.0, 0.0], [40.0, 40.0, 0.0], [0.0, 40.0, 0.0]];
    let tin = Tin::from_mesh(grid.clone(), &corners, vec![[0, 1, 2], [0, 2, 3], [0, 2, 3]]).unwrap();
    let placed = export::place(&tin, &in_frame(Frame::Body)).unwrap();
    assert!(measured_sag(&grid, &placed) <= placed.sag.unwrap());
}

#[test]
fn a_full_grid_is_closed_but_not_split() {
    let grid = geographic(Body::moon(), [360, 180], [0.0, 90.0], [1.0, -1.0]);
    let (file, _) = saved(&Tin::from_grid(&terrain(&grid, [3.0; 3])).unwrap(), "ply", &Options::default());
    assert_closed_and_outward(&file);
    assert_eq!(file.positions().len(), 360 * 180 + 2);
}

#[test]
fn no_data_on_the_seam_stays_a_hole() {
    let [grid, ..] = globes();
    let dem = on(grid, |x, y| if x == 0.0 && y == 18.0 { f64::NAN } else { 0.0 });
    let tin = Tin::from_contours(&dem, Levels::every(5000.0)).unwrap();
    let (file, _) = saved(&tin, "ply", &Options::default());
    assert!((1..100).contains(&open_edges(&file)));
    assert_same_surface(&file.into_tin(None, None).unwrap(), &tin, 1e-3);
}

#[test]
fn jobs_that_cannot_work_write_nothing() {
    let ([grid, ..], folder) = (globes(), tempfile::tempdir().unwrap());
    let flat = on(grid, |_, _| -1000.0);
    for (interval, exaggeration, cause) in [(0.01, 1.0, "allow more error"), (5000.0, 2000.0, "past the body's centre")]
    {
        let tin = Tin::from_contours(&flat, Levels::every(interval)).unwrap();
        let error = export::write(&tin, folder.path().join("a.ply"), &Options { exaggeration, ..Options::default() });
        assert!(error.unwrap_err().to_string().contains(cause));
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}
