use lunatin::sky::{Object, Site, Sky, Time, World, stars};
use nalgebra::{Matrix3, Vector3};
use proptest::prelude::*;

use crate::{assert_near, records, sky, unit};

/// `checks/sky.py` wrote the table, from DE421.
#[test]
fn agrees_with_de421_from_1970_to_2048() {
    let mut count = 0;
    for row in records(include_str!("de421.csv")) {
        let number = |field: usize| row[field].parse::<f64>().unwrap();
        let site = Site::new(row[0].parse().unwrap(), [number(1), number(2)], number(3)).unwrap();
        let object: Object = row[5].parse().unwrap();
        let sight = Sky::new(site, row[4].parse().unwrap()).see(object);
        let error = unit([sight.azimuth, sight.elevation]).angle(&unit([number(6), number(7)])).to_degrees();
        let limit = if matches!(object, Object::Sun | Object::Earth | Object::Moon) { 0.02 } else { 0.05 };
        assert!(error < limit, "{row:?} is {error}° away");
        assert_near(sight.distance / 1e3 / number(8), 1.0, 1e-3);
        assert_near(sight.phase_angle, number(9), 0.05);
        count += 1;
    }
    assert!(count > 250);
}

#[test]
fn the_moon_at_j2000_faces_as_de421_says() {
    let j2000 = "2000-01-01T11:58:55.816Z";
    let from_moon = sky(World::Moon, [0.0; 2], j2000);
    for (object, truth) in [(Object::Earth, [5.0235, -6.7205]), (Object::Sun, [-117.80, 0.62])] {
        assert_near(unit(from_moon.sub_point(object)).angle(&unit(truth)).to_degrees(), 0.0, 0.02);
    }
    // The same face must be the one that is shown to Earth.
    let from_earth = sky(World::Earth, [0.0; 2], j2000);
    let facing = Matrix3::from(from_earth.other_axes()).tr_mul(&-Vector3::from(from_earth.position(Object::Moon)));
    assert_near(facing.angle(&unit([5.0235, -6.7205])).to_degrees(), 0.0, 0.02);
}

#[test]
fn eclipses_hide_the_sun() {
    let uncovered = |world, place, time| sky(world, place, time).see(Object::Sun).phase;
    let dallas = [-96.80, 32.78];
    assert_eq!(uncovered(World::Earth, dallas, "2024-04-08T18:42:40Z"), 0.0);
    assert!((0.3..0.7).contains(&uncovered(World::Earth, dallas, "2024-04-08T18:10Z")));
    assert_eq!(uncovered(World::Earth, dallas, "2024-04-08T17:15Z"), 1.0);
    // An annular one, from Albuquerque, leaves a ring of about a tenth.
    assert_near(uncovered(World::Earth, [-106.65, 35.08], "2023-10-14T16:37Z"), 0.10, 0.015);
    assert_eq!(uncovered(World::Moon, [0.0; 2], "2025-03-14T06:59Z"), 0.0);
}

#[test]
fn polaris_stands_at_the_latitude_and_stars_are_brightest_first() {
    assert_eq!(stars().len(), 9095);
    assert!(stars().is_sorted_by_key(|star| star.magnitude));
    let turn = Matrix3::from(sky(World::Earth, [10.0, 50.0], "2026-01-01").from_celestial());
    let north = |star: &lunatin::sky::Star| (turn * Vector3::from(star.direction)).z.asin().to_degrees();
    let polaris = stars().iter().filter(|star| star.magnitude < 3.0).map(north).fold(0.0, f64::max);
    // It was at 89.264° in 2000, and precession has since brought the pole nearer.
    assert_near(polaris, 89.37, 0.01);
}

#[test]
fn times_are_read_as_people_write_them() {
    let noon: Time = "2026-03-01T12:00:00Z".parse().unwrap();
    for text in ["2026-03-01 12:00", " 2026-03-01t12:00z", "2026-03-01T13:30+01:30", "2026-03-01 12:00:00 UTC"] {
        assert_eq!(text.parse::<Time>().unwrap(), noon, "{text}");
    }
    for text in ["", "noon", "2026-02-30", "01/03/2026", "1899-12-31", "2100-01-01", "2026-03-01T12:00[Europe/Paris]"] {
        assert!(text.parse::<Time>().is_err(), "{text}");
    }
    for text in ["1900-01-01", "2099-12-31T23:59:59.9Z", "2016-12-31T23:59:60Z"] {
        assert!(sky(World::Earth, [0.0; 2], text).see(Object::Moon).azimuth.is_finite());
    }
    let until = |last: &str, step: &str| noon.until(last.parse()?, step.parse()?).map(|times| times.len());
    assert_eq!(until("2026-03-02T12:00", "1.5h").unwrap(), 17);
    assert_eq!(until("2026-03-08", "2d").unwrap(), 4);
    for (last, step) in [("2026-02-01", "1h"), ("2099-01-01", "1s"), ("2027-01-01", "0s"), ("2027-01-01", "-1h")] {
        assert!(until(last, step).is_err(), "{last} {step}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(8), ..ProptestConfig::default() })]

    #[test]
    fn any_time_that_parses_has_a_sky(text in "(19|20|21|-0)[0-9]{2}-[01][0-9]-[0-3][0-9](T[0-9:.]{2,9}[Z+]?[0-9]{0,4})?") {
        if let Ok(time) = text.parse::<Time>() {
            prop_assert_eq!(time.to_string().parse::<Time>().unwrap(), time);
            let sun = Sky::new(Site::new(World::Moon, [0.0, -90.0], 0.0).unwrap(), time).see(Object::Sun);
            prop_assert!(sun.elevation.abs() < 1.6 && (0.0..360.0).contains(&sun.azimuth));
        }
    }
}
