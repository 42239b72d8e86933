//! Kim and Park's mesh.

use lunatin::contour::{Containment, Contours, Tree, fit_extremes};
use lunatin::tin::Triangulator;
use lunatin::{Dem, Levels, Tin, compare};
use proptest::prelude::*;

use crate::check::{assert_delaunay, assert_keeps_lines, assert_valid, on_threads};
use crate::terrain::{any_dem, distance, hills, moon, seeded};

fn build_and_check(dem: &Dem, levels: Levels, rule: Containment, triangulator: Triangulator) -> Tin {
    let contours = Contours::trace(dem, levels).unwrap();
    let extremes = fit_extremes(dem, &contours, &Tree::new(&contours, rule));
    let tin = triangulator.triangulate(dem, &contours, &extremes).unwrap();
    assert_valid(dem, &tin, levels.interval());
    assert_delaunay(&tin, &assert_keeps_lines(&tin));
    tin
}

fn checked(dem: &Dem, interval: f64) -> Tin {
    build_and_check(dem, Levels::every(interval), Containment::Exact, Triangulator::Lattice)
}

#[test]
fn a_constant_dem_is_two_exact_triangles() {
    for (side, height) in [(2, 37.0), (30, 100.0)] {
        let dem = Dem::new(side, side, vec![height; side * side]).unwrap();
        let measured = compare(&dem, &checked(&dem, 100.0)).unwrap();
        assert_eq!((measured.triangles, measured.max_error), (2, 0.0));
    }
}

#[test]
fn a_hole_at_a_summit_stays_a_hole() {
    let radius = |x, y| distance(x, y, [15.0, 15.0]);
    for hole in [0.5, 2.0, 4.0] {
        let height = |x, y| if radius(x, y) < hole { f32::NAN } else { 99.0 - 2.0 * radius(x, y) };
        let tin = checked(&Dem::from_fn(31, 31, height).unwrap(), 10.0);
        assert_eq!(tin.surface().height(15.0, 15.0), None);
    }
}

#[test]
fn samples_in_no_whole_cell_are_counted() {
    let dem = Dem::from_fn(5, 2, |x, _| if x == 3 { f32::NAN } else { 1.0 }).unwrap();
    let measured = compare(&dem, &checked(&dem, 10.0)).unwrap();
    assert_eq!((measured.samples, measured.uncovered), (8, 2));
}

#[test]
fn groups_of_bands_join_up_round_holes() {
    let is_hole = |x: usize, y: usize| distance(x % 70, y % 90, [30.0, 40.0]) < 9.0;
    let dem = Dem::from_fn(300, 260, |x, y| if is_hole(x, y) { f32::NAN } else { hills(3, x, y).round() }).unwrap();
    for triangulator in [Triangulator::Lattice, Triangulator::Spade] {
        let tin = build_and_check(&dem, Levels::every(5.0), Containment::Exact, triangulator);
        assert!(tin.vertices().len() > 40_000, "{}", tin.vertices().len());
    }
}

#[test]
fn the_moon_is_the_same_on_any_number_of_threads() {
    let dem = moon();
    let [one, five] =
        [1, 5].map(|count| on_threads(count, || Tin::from_contours(&dem, Levels::every(2000.0)).unwrap()));
    assert_valid(&dem, &one, 2000.0);
    assert!(one.vertices().eq(five.vertices()) && one.triangles() == five.triangles());
}

#[test]
fn rmse_is_that_of_a_known_error() {
    let tin = Tin::from_grid(&Dem::new(2, 2, vec![0.0; 4]).unwrap()).unwrap();
    let measured = compare(&Dem::new(2, 2, vec![3.0, -4.0, 0.0, 0.0]).unwrap(), &tin).unwrap();
    assert_eq!((measured.max_error, measured.rmse), (4.0, 2.5));
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_grid_gives_a_valid_mesh(dem in any_dem(30), base in prop_oneof![Just(0.0), -9.0..9.0], paper: bool) {
        let rule = if paper { Containment::Rectangle } else { Containment::Exact };
        let [ours, spade] = [Triangulator::Lattice, Triangulator::Spade]
            .map(|triangulator| build_and_check(&dem, Levels::every(10.0).with_base(base), rule, triangulator));
        prop_assert_eq!(ours.triangles().len(), spade.triangles().len());
    }

    #[test]
    fn queries_agree_with_the_raster(dem in any_dem(30)) {
        for tin in [checked(&dem, 10.0), Tin::from_grid(&dem).unwrap()] {
            let (raster, surface) = (tin.to_dem().unwrap(), tin.surface());
            for (x, y) in (0..dem.rows()).flat_map(|y| (0..dem.columns()).map(move |x| (x, y))) {
                let (queried, drawn) = (surface.height(x as f64, y as f64), raster.sample(x, y));
                prop_assert_eq!(queried.is_some(), dem.height(x as f64, y as f64).is_some());
                prop_assert!(queried.map_or(drawn.is_nan(), |height| (height as f32 - drawn).abs() < 2e-3));
            }
        }
    }
}
