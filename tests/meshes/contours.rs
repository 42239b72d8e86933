//! Contours, the containment tree, and peaks and pits.

use geo::{Contains, Intersects, Line, LineString, Polygon};
use lunatin::contour::{BSpline, Containment, Contour, Contours, Ground, Tree, fit_extremes, true_extremes};
use lunatin::{Dem, Levels};
use proptest::prelude::*;

use crate::terrain::{any_dem, distance, gaussian, hills, moon, seeded};

fn trace(dem: &Dem, interval: f64) -> Contours {
    Contours::trace(dem, Levels::every(interval)).unwrap()
}

fn path(line: Contour) -> LineString {
    line.points().chain(line.points().take(line.is_closed().into())).collect()
}

#[test]
fn a_cone_has_nested_circles_of_known_radius() {
    let centre = [40.3, 39.6];
    for (sign, ground) in [(1.0, Ground::High), (-1.0, Ground::Low)] {
        let dem = Dem::from_fn(81, 81, |x, y| sign * (95.0 - 3.0 * distance(x, y, centre)).max(5.0)).unwrap();
        let contours = trace(&dem, 10.0);
        let tree = Tree::new(&contours, Containment::Exact);
        assert_eq!((contours.len(), contours.closed_count(), tree.leaves().len()), (9, 9, 1));
        for (index, line) in contours.iter().enumerate() {
            let radius = (95.0 - line.height().abs()) / 3.0;
            let off = |[x, y]: [f64; 2]| ((x - 40.3).hypot(y - 39.6) - radius).abs();
            // A chord of one sample sags by 1 / 8r.
            assert!(line.points().all(|point| off(point) < 0.15 / radius + 0.005));
            assert_eq!(line.ground(), Some(ground));
            let outer = tree.parent(index).map(|parent| contours.line(parent).height().abs());
            assert_eq!(outer, Some(line.height().abs() - 10.0).filter(|&height| height > 0.0));
        }
    }
}

#[test]
fn a_ramp_has_straight_open_lines_with_high_ground_on_the_left() {
    let contours = trace(&Dem::from_fn(5, 4, |x, _| 4.0 * x as f32 + 1.0).unwrap(), 10.0);
    let points: Vec<_> = contours.line(0).points().collect();
    assert_eq!((contours.len(), contours.line(0).ground()), (1, None));
    assert_eq!(points, [[2.25, 3.0], [2.25, 2.0], [2.25, 1.0], [2.25, 0.0]]);
}

#[test]
fn a_sample_on_a_level_is_above_it() {
    let spike = |height| Dem::from_fn(3, 3, |x, y| if [x, y] == [1, 1] { height } else { 5.0 }).unwrap();
    let contours = trace(&spike(10.0), 10.0);
    assert_eq!((contours.len(), contours.point_count(), contours.line(0).ground()), (1, 4, Some(Ground::High)));
    assert!(trace(&spike(0.0), 10.0).is_empty());
}

#[test]
fn a_saddle_goes_by_the_mean_of_its_corners() {
    // The lines cut off the low corners if the middle is high, and the high ones if it is low.
    for (low, cuts_high_corners) in [(9.0, false), (1.0, true)] {
        let contours = trace(&Dem::new(2, 2, vec![14.0, low, low, 14.0]).unwrap(), 10.0);
        let near_origin = |line: Contour| line.points().all(|[x, y]| x == 0.0 || y == 0.0);
        assert_eq!((contours.len(), contours.iter().any(near_origin)), (2, cuts_high_corners));
    }
}

#[test]
fn hundreds_of_crossings_on_one_edge_stay_in_order() {
    let contours = trace(&Dem::new(2, 2, vec![0.0, 4220.0, 0.0, 4220.0]).unwrap(), 10.0);
    let mut lines: Vec<_> = contours.iter().map(|line| (line.level(), line.points().next().unwrap()[0])).collect();
    lines.sort_by_key(|line| line.0);
    assert_eq!(lines.len(), 422);
    assert!(lines.windows(2).all(|pair| 0.0 < pair[0].1 && pair[0].1 < pair[1].1 && pair[1].1 < 1.0));
}

#[test]
fn closed_rings_agree_with_the_contour_crate() {
    // The crate closes lines along the border and settles saddles its own way, so: a low margin, and smooth hills.
    let height = |x, y| (hills(5, x, y) + 100.0) * gaussian(x, y, [50.0, 50.0], 22.0) + 1.0;
    let dem = Dem::from_fn(101, 101, height).unwrap();
    let values: Vec<f64> = dem.heights().iter().map(|&z| z.into()).collect();
    let ours = trace(&dem, 15.0);
    assert!(ours.len() > 5 && ours.len() == ours.closed_count());
    for level in 1..14 {
        let theirs = contour::ContourBuilder::new(101, 101, true).lines(&values, &[15.0 * f64::from(level)]).unwrap();
        let (theirs, ours) = (&theirs[0].geometry().0, ours.iter().filter(|line| line.level() == level));
        assert_eq!(ours.clone().count(), theirs.len());
        for line in ours {
            // It puts sample centres at half coordinates.
            let near = |[x, y]: [f64; 2], p: &geo::Coord| (p.x - 0.5 - x).hypot(p.y - 0.5 - y) < 1.01 / 256.0;
            let same = |ring: &LineString| {
                ring.0.len() == line.points().len() + 1 && line.points().all(|p| ring.0.iter().any(|q| near(p, q)))
            };
            assert!(theirs.iter().any(same), "no ring matches at level {level}");
        }
    }
}

#[test]
fn a_c_shaped_ring_fools_only_the_rectangle_rule() {
    let height = |x, y| {
        let radius = distance(x, y, [20.0, 20.0]);
        let is_ridge = (10.0..14.0).contains(&radius) && !(x > 20 && (17..24).contains(&y));
        if is_ridge || radius < 3.0 { 15.0 } else { 5.0 }
    };
    let dem = Dem::from_fn(41, 41, height).unwrap();
    let contours = trace(&dem, 10.0);
    let peaks = |rule| fit_extremes(&dem, &contours, &Tree::new(&contours, rule)).len();
    assert_eq!((contours.len(), peaks(Containment::Exact), peaks(Containment::Rectangle)), (2, 2, 1));
}

#[test]
fn a_long_ring_holds_what_is_inside_it_and_not_what_is_between_its_teeth() {
    let is_comb = |x: usize, y: usize| (1..399).contains(&x) && (1..39).contains(&y) && (y < 4 || x % 10 < 5);
    let is_dot = |x: usize, y: usize| y == 20 && x % 5 == 2 && (10..390).contains(&x);
    let contours =
        trace(&Dem::from_fn(400, 40, |x, y| [5.0, 15.0][usize::from(is_comb(x, y) ^ is_dot(x, y))]).unwrap(), 10.0);
    let tree = Tree::new(&contours, Containment::Exact);
    assert!(contours.iter().any(|line| line.points().len() > 2500) && contours.len() == 77);
    for (index, line) in contours.iter().enumerate() {
        assert_eq!(tree.parent(index).is_some(), line.ground() == Some(Ground::Low));
    }
}

#[test]
fn the_summits_of_gaussian_hills_are_found() {
    let summits = [([30.0, 40.0], 95.0), ([90.0, 35.0], -76.0)];
    let height = |x, y| 1.0 + summits.iter().map(|&(centre, top)| top * gaussian(x, y, centre, 12.0)).sum::<f32>();
    let dem = Dem::from_fn(120, 80, height).unwrap();
    let contours = trace(&dem, 20.0);
    let tree = Tree::new(&contours, Containment::Exact);
    let (fitted, truth) = (fit_extremes(&dem, &contours, &tree), true_extremes(&dem, &contours, &tree));
    assert_eq!((fitted.len(), truth.len()), (2, 2));
    for (fitted, truth) in fitted.iter().zip(truth) {
        let (centre, top) = summits[usize::from(fitted.ground == Ground::Low)];
        assert_eq!([truth.column as f32, truth.row as f32, truth.height as f32], [centre[0], centre[1], top + 1.0]);
        assert!(distance(fitted.column, fitted.row, centre) < 1.5);
        let cap = contours.line(fitted.ring).height();
        assert!((fitted.height - truth.height).abs() < 0.7 * (cap - truth.height).abs(), "{fitted:?}");
    }
}

#[test]
fn fitted_extremes_beat_flat_caps_on_the_moon() {
    let dem = moon();
    let contours = trace(&dem, 1000.0);
    let tree = Tree::new(&contours, Containment::Exact);
    let (mut fitted_error, mut flat_error) = (0.0, 0.0);
    for (fitted, truth) in fit_extremes(&dem, &contours, &tree).iter().zip(true_extremes(&dem, &contours, &tree)) {
        fitted_error += (fitted.height - truth.height).abs();
        flat_error += (contours.line(fitted.ring).height() - truth.height).abs();
    }
    assert!(fitted_error < 0.75 * flat_error, "{fitted_error} against {flat_error}");
}

#[test]
fn the_spline_converges_on_a_smooth_surface() {
    let truth = |x: f64, y: f64| (x / 6.0).sin() * (y / 8.0).cos();
    let points: Vec<_> = (0..441).map(|i| [i % 21, i / 21].map(f64::from)).map(|[x, y]| [x, y, truth(x, y)]).collect();
    let error = |levels| {
        let surface = BSpline::fit(&points, levels);
        points
            .iter()
            .map(|&[x, y, _]| (surface.height(x * 0.95, y * 0.95) - truth(x * 0.95, y * 0.95)).abs())
            .fold(0.0, f64::max)
    };
    assert!(error(1) > error(3) && error(3) > error(6) && error(6) < 0.02, "{}", error(6));
}

#[test]
fn bad_intervals_and_grids_are_refused() {
    let dem = Dem::new(2, 2, vec![0.0, 1.0, 2.0, 1000.0]).unwrap();
    for interval in [0.0, -5.0, f64::NAN, f64::INFINITY, 1e-6] {
        assert!(Contours::trace(&dem, Levels::every(interval)).unwrap_err().to_string().contains("interval"));
    }
    for dem in [Dem::new(3, 1, vec![1.0; 3]), Dem::new(2, 2, vec![1.0, 2.0, 3.0, f32::NAN])] {
        assert!(Contours::trace(&dem.unwrap(), Levels::every(1.0)).unwrap_err().to_string().contains("no cell"));
    }
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn lines_never_touch(dem in any_dem(12)) {
        let contours = trace(&dem, 10.0);
        let mut segments: Vec<(usize, Line)> = Vec::new();
        for (index, line) in contours.iter().enumerate() {
            segments.extend(path(line).lines().map(|segment| (index, segment)));
        }
        for (k, (line, a)) in segments.iter().enumerate() {
            prop_assert_ne!(a.start, a.end);
            for (other, b) in &segments[..k] {
                let follows = line == other && (a.start == b.end || a.end == b.start);
                prop_assert!(follows || !a.intersects(b));
            }
        }
    }

    #[test]
    fn a_parent_is_the_innermost_ring_around(dem in any_dem(24)) {
        let contours = trace(&dem, 10.0);
        let tree = Tree::new(&contours, Containment::Exact);
        let rings = contours.iter().enumerate().filter(|(_, line)| line.is_closed());
        let rings: Vec<_> = rings.map(|(index, line)| (index, Polygon::new(path(line), vec![]))).collect();
        for (index, ring) in &rings {
            let around = rings.iter().filter(|(_, outer)| outer.contains(&ring.exterior().0[0]));
            let innermost = around.min_by(|a, b| geo::Area::unsigned_area(&a.1).total_cmp(&geo::Area::unsigned_area(&b.1)));
            prop_assert_eq!(tree.parent(*index), innermost.map(|ring| ring.0));
        }
    }
}
