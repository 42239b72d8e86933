//! Meshes within a bound: free, with contours, with a locked border, and on a budget.

use std::sync::Mutex;

use lunatin::contour::Contours;
use lunatin::tin::{Border, Effort, Mesher, Minimize};
use lunatin::{Dem, Levels, Tin};
use proptest::prelude::*;

use crate::check::{assert_keeps_lines, assert_valid, count_strays, on_threads};
use crate::terrain::{any_dem, any_mesher, distance, gaussian, hills, moon, moon_part, noise, seeded};

fn rolling(columns: usize, rows: usize) -> Dem {
    Dem::from_fn(columns, rows, |x, y| hills(5, x, y)).unwrap()
}

#[test]
fn a_plane_is_two_triangles_at_any_effort() {
    for effort in [Effort::Fast, Effort::Default, Effort::Best] {
        for slope in [0.0, 0.25] {
            let dem = Dem::from_fn(700, 600, |x, y| 30.0 + slope * (x + 2 * y) as f32).unwrap();
            assert_eq!(Mesher::within(1.0).effort(effort).mesh(&dem).unwrap().triangles().len(), 2, "{effort:?}");
        }
    }
}

#[test]
fn a_paraboloid_takes_near_the_fewest_triangles_possible() {
    // An equilateral triangle with circumradius r misses k d² by k r², half of that each way with free heights.
    let (k, bound, side) = (0.01, 0.5, 300);
    let dem = Dem::from_fn(side, side, |x, y| k as f32 * distance(x, y, [150.0; 2]).powi(2)).unwrap();
    let fewest = (side * side) as f64 / (0.75 * 3f64.sqrt() * 2.0 * bound / k);
    let tin = Mesher::within(bound).effort(Effort::Best).mesh(&dem).unwrap();
    assert_valid(&dem, &tin, bound);
    assert!((tin.triangles().len() as f64) < 1.35 * fewest, "{} for {fewest}", tin.triangles().len());
}

#[test]
fn more_effort_takes_fewer_triangles_and_none_strays() {
    let dem = moon_part(300, 100);
    let counts = [Effort::Fast, Effort::Default, Effort::Best].map(|effort| {
        let tin = Mesher::within(300.0).effort(effort).mesh(&dem).unwrap();
        assert_valid(&dem, &tin, 300.0);
        assert!(count_strays(&dem, &tin, 300.0) <= dem.heights().len() / 10_000);
        tin.triangles().len()
    });
    assert!(counts[0] > counts[1] && counts[1] > counts[2], "{counts:?}");
}

#[test]
fn the_bound_holds_where_it_is_only_some_hundred_roundings_wide() {
    let moon = moon_part(120, 100);
    let dem = Dem::from_fn(120, 100, |x, y| moon.sample(x, y) / 1024.0 + 8000.0).unwrap();
    for bound in [0.1, 0.2, 0.3, 0.4] {
        assert_valid(&dem, &Mesher::within(bound).effort(Effort::Best).mesh(&dem).unwrap(), bound);
    }
}

#[test]
fn no_sliver_stands_as_a_wall() {
    let dem = moon_part(120, 100);
    let steepest = |tin: Tin| {
        let slopes = tin.triangles().iter().map(|triangle| {
            let [a, b, c] = triangle.map(|vertex| nalgebra::Vector3::from(tin.vertex(vertex)));
            let normal = (b - a).cross(&(c - a));
            normal.xy().norm() / normal.z
        });
        slopes.fold(0.0, f64::max)
    };
    let ours = steepest(Mesher::within(300.0).effort(Effort::Best).mesh(&dem).unwrap());
    assert!(ours < 3.0 * steepest(Tin::from_grid(&dem).unwrap()), "{ours}");
}

#[test]
fn the_moon_is_the_same_on_any_number_of_threads() {
    let dem = moon();
    let [one, five] = [1, 5].map(|count| on_threads(count, || Mesher::within(1500.0).mesh(&dem).unwrap()));
    assert_valid(&dem, &one, 1500.0);
    assert!(one.vertices().eq(five.vertices()) && one.triangles() == five.triangles());
}

#[test]
fn seams_and_patches_join_up_round_holes() {
    let is_hole =
        |x: usize, y: usize| distance(x % 70, y % 90, [10.0, 45.0]) < 9.0 || (x * 31 + y * 17).is_multiple_of(1499);
    let dem = Dem::from_fn(300, 270, |x, y| if is_hole(x, y) { f32::NAN } else { hills(3, x, y) }).unwrap();
    assert_valid(&dem, &Mesher::within(1.0).mesh(&dem).unwrap(), 1.0);
    let tin = Mesher::within(2.0).keep_contours(Levels::every(20.0)).mesh(&dem).unwrap();
    assert_valid(&dem, &tin, 2.0);
    assert_keeps_lines(&tin);
}

#[test]
fn slivers_down_a_tall_grid_keep_the_bound() {
    let bumps = |x: usize, y: usize| f32::from(noise(3, x, y) < 0.002) * 9.0;
    let dem = Dem::from_fn(7, 3000, |x, y| 12.0 * x as f32 + (y as f32 / 400.0).sin() + bumps(x, y)).unwrap();
    let levels = Levels::every(100.0).with_base(30.0);
    assert_valid(&dem, &Tin::from_contours(&dem, levels).unwrap(), 100.0);
    assert_valid(&dem, &Mesher::within(3.0).keep_contours(levels).mesh(&dem).unwrap(), 3.0);
    assert_valid(&dem, &Mesher::within(3.0).mesh(&dem).unwrap(), 3.0);
}

#[test]
fn minimizing_bytes_makes_a_smaller_file_on_smooth_ground_and_on_rough() {
    for (dem, bound) in [(rolling(200, 200), 4.0), (moon_part(100, 100), 50.0)] {
        let [plain, small] = [Minimize::Triangles, Minimize::Bytes].map(|minimize| {
            let tin = Mesher::within(bound).minimize(minimize).mesh(&dem).unwrap();
            assert_valid(&dem, &tin, bound);
            tin.to_ltin().unwrap().len()
        });
        assert!(100 * small < 95 * plain, "{small} against {plain}");
    }
}

#[test]
fn annealing_makes_a_smaller_file_and_the_same_one_on_any_number_of_threads() {
    let (dem, mesher) = (rolling(150, 150), Mesher::within(1.5).minimize(Minimize::Bytes));
    let [one, three] =
        [1, 3].map(|count| on_threads(count, || mesher.clone().effort(Effort::Best).mesh(&dem).unwrap()));
    assert_valid(&dem, &one, 1.5);
    assert_eq!(count_strays(&dem, &one, 1.5), 0);
    let [one, three, plain] = [one, three, mesher.mesh(&dem).unwrap()].map(|tin| tin.to_ltin().unwrap());
    assert!(one == three && 100 * one.len() < 88 * plain.len(), "{} against {}", one.len(), plain.len());
}

#[test]
fn progress_adds_up_to_one() {
    let done = Mutex::new(0.0);
    Mesher::within(2.0).mesh_with_progress(&rolling(300, 100), |share| *done.lock().unwrap() += share).unwrap();
    assert!((done.into_inner().unwrap() - 1.0).abs() < 1e-9);
}

#[test]
fn a_budget_is_nearly_spent_and_its_bound_holds() {
    let dem = rolling(120, 90);
    for (most, effort) in [(500, Effort::Fast), (1500, Effort::Default), (9000, Effort::Fast)] {
        let tin = Mesher::at_most(most).effort(effort).mesh(&dem).unwrap();
        assert!((most * 95 / 100..=most).contains(&tin.triangles().len()), "{} of {most}", tin.triangles().len());
        assert_valid(&dem, &tin, tin.guaranteed_error().unwrap());
    }
    assert_eq!(Mesher::at_most(2).mesh(&dem).unwrap().triangles().len(), 2);
    assert_eq!(Mesher::at_most(usize::MAX).mesh(&dem).unwrap().guaranteed_error(), Some(0.0));
    assert!(Mesher::at_most(1).mesh(&dem).unwrap_err().to_string().contains("too few"));
}

#[test]
fn a_bound_that_is_no_distance_is_refused() {
    for bound in [-1.0, f64::NAN, f64::INFINITY] {
        assert!(Mesher::within(bound).mesh(&rolling(5, 5)).is_err());
    }
}

#[test]
fn a_border_that_breaks_the_bound_or_is_misplaced_is_refused() {
    let dem = rolling(40, 40);
    let refusal = |border| Mesher::within(1.0).border(border).mesh(&dem).unwrap_err().to_string();
    assert!(refusal(Border::simplify(&dem, 30.0)).contains("from the DEM"));
    assert!(refusal(Border { vertices: vec![(3, 3, 0.0)] }).contains("not on the grid's border"));
    assert!(refusal(Border::default()).contains("does not reach"));
}

#[test]
fn a_ring_goes_only_if_all_the_ground_inside_is_near_its_level() {
    let dem = Dem::from_fn(80, 40, |x, y| {
        95.0 + 8.0 * gaussian(x, y, [20.0, 20.0], 6.0) + 12.0 * gaussian(x, y, [60.0, 20.0], 6.0)
    });
    let tin = Mesher::within(5.0).keep_contours(Levels::every(100.0)).mesh(&dem.unwrap()).unwrap();
    let contours = tin.contours().unwrap();
    assert_eq!(contours.len(), 1);
    assert!(contours.line(0).points().all(|[x, _]| x > 40.0));
}

#[test]
fn simplified_contours_take_a_fifth_of_the_vertices() {
    let dem = Dem::from_fn(300, 300, |x, y| 500.0 * gaussian(x, y, [150.0, 140.0], 70.0)).unwrap();
    let plain = Tin::from_contours(&dem, Levels::every(50.0)).unwrap();
    let tin = Mesher::within(50.0).keep_contours(Levels::every(50.0)).mesh(&dem).unwrap();
    assert!(5 * tin.vertices().len() < plain.vertices().len());
}

#[test]
fn the_flat_cap_of_a_wide_ring_is_not_left_as_slivers() {
    let dem = Dem::from_fn(700, 900, |x, y| 500.0 * (x as f32 / 110.0).sin() * (y as f32 / 150.0).cos() + 1.0).unwrap();
    let [free, kept] = [Mesher::within(10.0), Mesher::within(10.0).keep_contours(Levels::every(100.0))]
        .map(|mesher| mesher.mesh(&dem).unwrap().vertices().len());
    assert!(kept < 3 * free, "{kept} against {free}");
}

#[test]
fn long_straight_contours_far_apart_are_simplified() {
    let dem = Dem::from_fn(3000, 40, |x, _| x as f32 / 30.0 + 0.3).unwrap();
    let tall = Dem::from_fn(1500, 900, |x, _| x as f32 / 25.0 + 0.3).unwrap();
    for dem in [dem, tall] {
        let tin = Mesher::within(5.0).keep_contours(Levels::every(20.0)).mesh(&dem).unwrap();
        assert!(tin.triangles().len() < 20, "{}", tin.triangles().len());
    }
}

#[test]
fn a_constant_dem_is_two_triangles_at_zero_error() {
    assert_eq!(Mesher::within(0.0).mesh(&Dem::new(30, 30, vec![5.0; 900]).unwrap()).unwrap().triangles().len(), 2);
}

#[test]
fn a_looser_bound_on_whole_numbers_never_makes_a_larger_file() {
    let rough = |x, y| (hills(5, x, y) / 3.0 + 4.0 * noise(1, x, y)).round();
    let size = |dem: &Dem, bound: f64| {
        let tin = Mesher::within(bound).minimize(Minimize::Bytes).mesh(dem).unwrap();
        assert_valid(dem, &tin, bound);
        tin.to_ltin().unwrap().len()
    };
    let dem = Dem::from_fn(60, 60, rough).unwrap();
    let sizes = [0.0, 0.1, 0.4, 1.0].map(|bound| size(&dem, bound));
    // The bound itself takes up to ten bytes.
    assert!(sizes[1].max(sizes[2]) <= sizes[0] + 10 && 10 * sizes[3] < 7 * sizes[0], "{sizes:?}");
    let padded = Dem::from_fn(200, 200, |x, y| if x.max(y) < 60 { rough(x, y) } else { f32::NAN }).unwrap();
    assert!(size(&padded, 1.0) < sizes[3] + 60);
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_grid_gives_a_valid_mesh(dem in any_dem(36), (mesher, bound) in any_mesher()) {
        assert_valid(&dem, &mesher.mesh(&dem).unwrap(), bound);
    }

    #[test]
    fn heights_stay_on_the_dem_when_asked_and_at_zero_error(dem in any_dem(30), exact: bool, bytes: bool) {
        let mesher = if exact { Mesher::within(0.0) } else { Mesher::within(3.0).heights_on_dem() };
        let tin = mesher.minimize(if bytes { Minimize::Bytes } else { Minimize::Triangles }).mesh(&dem).unwrap();
        assert_valid(&dem, &tin, if exact { 0.0 } else { 3.0 });
        prop_assert!(tin.vertices().all(|[x, y, z]| z == f64::from(dem.sample(x as usize, y as usize))));
    }

    #[test]
    fn kept_contours_stay_near_their_level(dem in any_dem(30), (mesher, bound) in any_mesher()) {
        let levels = Levels::every(10.0);
        let tin = mesher.keep_contours(levels).mesh(&dem).unwrap();
        assert_valid(&dem, &tin, bound);
        assert_keeps_lines(&tin);
        let (traced, kept) = (Contours::trace(&dem, levels).unwrap(), tin.contours().unwrap());
        prop_assert_eq!(kept.len() - kept.closed_count(), traced.len() - traced.closed_count());
        for line in kept.iter() {
            let points: Vec<_> = line.points().chain(line.points().take(line.is_closed().into())).collect();
            // A segment within one cell may be as it was traced.
            let is_chord = |pair: &&[[f64; 2]]| (0..2).any(|k| pair[0][k].min(pair[1][k]).floor() + 1.0 < pair[0][k].max(pair[1][k]));
            for (pair, step) in points.windows(2).filter(is_chord).flat_map(|pair| (1..40).map(move |k| (pair, k))) {
                let [x, y] = [0, 1].map(|k| pair[0][k] + (pair[1][k] - pair[0][k]) * f64::from(step) / 40.0);
                prop_assert!((dem.height(x, y).unwrap() - line.height()).abs() <= bound.min(5.0) + 1e-6);
            }
        }
    }

    #[test]
    fn tiles_with_locked_borders_meet(dem in any_dem(30), (mesher, bound) in any_mesher()) {
        let tin = mesher.border(Border::simplify(&dem, bound)).mesh(&dem).unwrap();
        assert_valid(&dem, &tin, bound);
        if dem.heights().iter().all(|height| !height.is_nan()) {
            let on_border = |x: usize, y: usize| x.is_multiple_of(dem.columns() - 1) || y.is_multiple_of(dem.rows() - 1);
            let vertices = tin.vertices().map(|[x, y, z]| (x as usize, y as usize, z));
            let (mut found, mut given) =
                (Vec::from_iter(vertices.filter(|&(x, y, _)| on_border(x, y))), Border::simplify(&dem, bound).vertices);
            for vertices in [&mut found, &mut given] {
                vertices.sort_by_key(|&(x, y, _)| (x, y));
                vertices.dedup();
            }
            prop_assert_eq!(found, given);
        }
    }
}
