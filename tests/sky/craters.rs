use lunatin::impact::{Crater, Impact, Impactor, Scaling, Target};
use proptest::prelude::*;

use crate::{RADIUS, around, assert_near, places, records, terrain, unit};

const GRAVITY: f64 = 1.62;

#[test]
fn the_worked_case_by_both_laws() {
    let impactor = Impactor { diameter: 1000.0, speed: 20_000.0, angle: 90.0, density: 3000.0 };
    assert_near(Scaling::Collins.crater(&impactor, &Target::BASALT).unwrap().diameter, 21_200.0, 50.0);
    let sedgwick = Scaling::Sedgwick.crater(&impactor, &Target::BASALT).unwrap();
    assert_near(sedgwick.depth, 4400.0, 50.0);
    assert_near(sedgwick.diameter, 117_000.0, 500.0);
}

#[test]
fn no_dimension_jumps_or_shrinks_as_the_impactor_grows() {
    for scaling in [Scaling::Collins, Scaling::Sedgwick] {
        let crater = |step| scaling.crater(&Impactor::new(1.001f64.powi(step), 18_000.0), &Target::BASALT).unwrap();
        let sizes = |c: Crater| [c.diameter, c.depth, c.rim_height, c.floor_diameter, c.peak_height, c.flank_width];
        for step in 0..9000 {
            let (before, after) = (crater(step), crater(step + 1));
            for (from, to) in sizes(before).into_iter().zip(sizes(after)) {
                assert!(to >= from && to - from < 0.005 * after.diameter, "{before:?} {after:?}");
            }
        }
    }
}

/// `checks/impact.py` measured the profile in LROC's GLD100: the mean height in each ring, above the plain at 77 km.
#[test]
fn a_96_km_crater_is_like_copernicus() {
    let profile = records(include_str!("copernicus.csv")).map(|row| [0, 1].map(|k| row[k].parse::<f64>().unwrap()));
    let (distances, real): (Vec<f64>, Vec<f64>) = profile.map(|[distance, height]| (distance, height)).unzip();
    let crater = Crater::new(96_000.0, GRAVITY).unwrap();
    let model: Vec<f64> = distances.iter().map(|&r| crater.relief(r) - crater.relief(77_500.0)).collect();
    let rim = |profile: &[f64]| profile.iter().copied().fold(f64::MIN, f64::max);
    let depth = |profile: &[f64]| rim(profile) - profile[20];
    println!(
        "depth {:.0} m against {:.0} m; rim {:.0} m against {:.0} m",
        depth(&model),
        depth(&real),
        rim(&model),
        rim(&real)
    );
    assert_near(depth(&model) / depth(&real), 1.0, 0.2);
    assert_near(rim(&model), rim(&real), 500.0);
}

#[test]
fn a_crater_is_round_on_the_ground_across_the_seam_and_over_a_pole() {
    let crater = Crater::new(300_000.0, GRAVITY).unwrap();
    let (dem, footprint) = terrain(around([0.0; 2], 360, [1.0, 0.5]), |_| 100.0);
    for centre in [[0.0, 0.0], [179.9, 60.0], [300.0, -88.0], [0.0, 90.0]] {
        let after = Impact::new(&dem, &footprint, footprint.from_lon_lat(centre), crater).unwrap().to_dem().unwrap();
        for (place, &height) in places(dem.grid()).zip(after.heights()) {
            let distance = RADIUS * unit(centre).angle(&unit(dem.grid().georef.to_lon_lat(place).unwrap()));
            assert_near(height.into(), 100.0 + crater.relief(distance), 0.01);
        }
    }
}

#[test]
fn old_relief_is_erased_from_the_floor_and_kept_beyond_the_ejecta() {
    let rough = |[x, y]: [f64; 2]| if [x, y] == [203.0, 200.0] { f64::NAN } else { 5.0 * x + 90.0 * (x + y * y).sin() };
    let (dem, footprint) = terrain(around([20.0, 0.0], 401, [0.02; 2]), rough);
    let crater = Crater::new(40_000.0, GRAVITY).unwrap();
    let impact = Impact::new(&dem, &footprint, [200.0; 2], crater).unwrap();
    let (after, floor) = (impact.to_dem().unwrap(), impact.level() + crater.rim_height - crater.depth);
    assert_near(impact.level(), 1000.0, 10.0);
    assert_near(after.sample(200, 200).into(), floor + crater.peak_height, 0.01);
    assert_near(after.sample(190, 200).into(), floor, 0.01);
    assert_near(after.sample(200, 211).into(), floor, 0.01);
    assert!(after.sample(203, 200).is_nan());
    assert_eq!(after.row(30), dem.row(30));
    // McGetchin's thickness, at three radii.
    assert_near(f64::from(after.sample(299, 200) - dem.sample(299, 200)), 0.14 * 20_000f64.powf(0.74) / 27.0, 0.1);

    assert!(Impact::new(&dem, &footprint, [203.0, 200.0], crater).is_err());
    assert!(Impact::new(&dem, &footprint, [500.0, 200.0], crater).is_err());
    assert!(Impact::new(&dem, &footprint, [200.0; 2], Crater::new(2e6, GRAVITY).unwrap()).is_err());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(8), ..ProptestConfig::default() })]

    #[test]
    fn a_profile_is_continuous_and_has_the_stated_depth(exponent in 0.0..6.0, gravity in 0.1..10.0) {
        let crater = Crater::new(10f64.powf(exponent), gravity).unwrap();
        let profile: Vec<f64> = (0..=6000).map(|step| crater.relief(crater.diameter * f64::from(step) / 2e3)).collect();
        let [low, high] = [f64::min, f64::max].map(|pick| profile.iter().copied().reduce(pick).unwrap());
        assert_near((high - low) / crater.depth, 1.0, 1e-3);
        assert_near(high / crater.rim_height, 1.0, 1e-6);
        prop_assert!(profile.windows(2).all(|pair| (pair[1] - pair[0]).abs() < 0.02 * crater.depth));
        prop_assert_eq!(crater.relief(crater.reach()), 0.0);
        prop_assert_eq!(crater.growing(1.0), crater);
        prop_assert!(crater.growing(0.0).relief(0.0).abs() < 1e-3);
    }
}
