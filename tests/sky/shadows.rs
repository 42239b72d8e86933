use lunatin::Tin;
use lunatin::export::Frame;
use lunatin::render::{Scene, Sun};
use lunatin::sky::{Object, Shadows, World};
use nalgebra::Vector3;

use crate::{RADIUS, around, assert_near, places, sky, terrain, unit};

/// The Sun stands over about 88° E on the equator.
const TIME: &str = "2026-03-25T19:00Z";

/// The longitude on the equator at which the Sun is rising, and its radius in degrees.
fn sunrise() -> (f64, f64) {
    let sky = sky(World::Moon, [0.0; 2], TIME);
    (sky.sub_point(Object::Sun)[0] - 90.0, sky.see(Object::Sun).angular_diameter / 2.0)
}

#[test]
fn a_smooth_globe_is_lit_on_one_side_with_a_penumbra_as_wide_as_the_sun() {
    let (dem, footprint) = terrain(around([0.0; 2], 720, [0.5, 0.25]), |_| 0.0);
    let sky = sky(World::Moon, [0.0; 2], TIME);
    let (light, sun) = (Shadows::cast(&dem, &footprint, &sky).unwrap().at_samples(&dem), sky.toward(Object::Sun));
    for (place, light) in places(dem.grid()).zip(light) {
        let elevation = 90.0 - Vector3::from(sun).angle(&Vector3::from(footprint.up(place))).to_degrees();
        // A chord between two samples dips by half their angle.
        match elevation {
            0.28.. => assert_eq!(light, 1.0, "{place:?}"),
            ..-0.65 => assert_eq!(light, 0.0, "{place:?}"),
            _ => assert!((0.0..=1.0).contains(&light)),
        }
    }
}

#[test]
fn level_ground_sees_the_share_of_the_disc_that_has_risen() {
    let ((east, radius), sky) = (sunrise(), sky(World::Moon, [0.0; 2], TIME));
    let (dem, footprint) = terrain(around([east, 0.0], 201, [0.004; 2]), |_| -2000.0);
    let shadows = Shadows::cast(&dem, &footprint, &sky).unwrap();
    // A chord half a radius from a circle's centre cuts off 19.55% of it.
    for (radii, share) in [(-1.1, 0.0), (-0.5, 0.1955), (0.0, 0.5), (0.5, 0.8045), (1.1, 1.0)] {
        assert_near(shadows.light(footprint.from_lon_lat([east + radii * radius, 0.0])).into(), share, 0.02);
    }
}

#[test]
fn a_ridge_catches_the_sun_beyond_the_terminator() {
    let (sky, beyond) = (sky(World::Moon, [0.0; 2], TIME), 3f64);
    let needed = RADIUS / beyond.to_radians().cos() - RADIUS;
    for (height, share) in [(0.7 * needed, 0.0), (needed, 0.5), (1.3 * needed, 1.0)] {
        let grid = around([sunrise().0 - beyond, 0.0], 101, [0.01; 2]);
        let (dem, footprint) = terrain(grid, |[column, _]| if (30.0..=50.0).contains(&column) { height } else { 0.0 });
        let shadows = Shadows::cast(&dem, &footprint, &sky).unwrap();
        // The light falls on the ridge's brink, which resampling moves by up to a sample.
        let brightest = (0..40).map(|step| shadows.light([48.0 + f64::from(step) / 10.0, 50.0])).fold(0.0, f32::max);
        assert_near(brightest.into(), share, 0.2);
        assert_eq!(shadows.light([70.0, 50.0]), 0.0);
    }
}

#[test]
fn curvature_lengthens_a_shadow() {
    let (sky, cliff, elevation) = (sky(World::Moon, [0.0; 2], TIME), 2000.0, 3f64);
    let east = sunrise().0 + elevation;
    let grid = around([east - 1.0, 0.0], 301, [0.01; 2]);
    let (dem, footprint) = terrain(grid, |[column, _]| if column >= 250.0 { cliff } else { 0.0 });
    let shadows = Shadows::cast(&dem, &footprint, &sky).unwrap();
    let dark = (0..250).filter(|&column| shadows.light([column.into(), 150.0]) < 0.5).count() as f64;
    // The ray that grazes the cliff meets the sphere where the Sun is lower.
    let lower = ((RADIUS + cliff) / RADIUS * elevation.to_radians().cos()).acos().to_degrees();
    let flat = (cliff / elevation.to_radians().tan() / RADIUS).to_degrees();
    // The brink can move by a sample, and the shadow's tip then moves by three.
    assert_near(dark * 0.01, elevation - lower, 0.04);
    assert!(elevation - lower > flat + 0.4);
}

/// The renderer searches a tree of triangles from each point, and shares no step with the sweep.
#[test]
fn the_sweep_agrees_with_the_renderer_among_hills_and_holes() {
    for (lon_lat, step) in [([6.0, 20.0], [0.01; 2]), ([40.0, -80.0], [0.05, 0.01]), ([170.0, 5.0], [0.01; 2])] {
        let hills = |[x, y]: [f64; 2]| match (x - 60.0).hypot(y - 90.0) {
            ..6.0 => f64::NAN,
            _ => 1200.0 * (x / 9.0).sin() * (y / 7.0 + x / 31.0).cos(),
        };
        let (dem, footprint) = terrain(around(lon_lat, 201, step), hills);
        let (sky, tin) = (sky(World::Moon, lon_lat, TIME), Tin::from_grid(&dem).unwrap());
        let swept = Shadows::cast(&dem, &footprint, &sky).unwrap().at_samples(&dem);
        assert!(swept.iter().zip(dem.heights()).all(|(light, height)| light.is_nan() == height.is_nan()));

        // Near the edges the two differ in what they take to lie beyond.
        let inner = |at: &[f64; 2]| at.iter().all(|at| (60.0..140.0).contains(at)) && !hills(*at).is_nan();
        let points: Vec<_> = places(dem.grid()).filter(inner).map(|at| [at[0], at[1], hills(at) + 0.01]).collect();
        let seen = sky.see(Object::Sun);
        let sun = Sun { azimuth: seen.azimuth, elevation: seen.elevation, diameter: seen.angular_diameter };
        let traced = Scene::new(&tin, Some(Frame::Body), 1.0).unwrap().sunlight(&points, sun, [100.0; 2]);
        let differences =
            points.iter().zip(&traced).map(|([x, y, _], traced)| swept[(y * 201.0 + x) as usize] - traced);
        let mean = |sum: f32| f64::from(sum) / points.len() as f64;
        assert!((0.1..0.9).contains(&mean(traced.iter().sum())));
        assert_near(mean(differences.map(f32::abs).sum()), 0.0, 0.015);
    }
}

#[test]
fn noon_is_lit_and_midnight_and_an_eclipse_are_dark() {
    for (time, side, share) in [(TIME, 1.0, 1.0), (TIME, -1.0, 0.0), ("2025-03-14T06:59Z", 1.0, 0.0)] {
        let sky = sky(World::Moon, [0.0; 2], time);
        let under = side * unit(sky.sub_point(Object::Sun));
        let lon_lat = [under.y.atan2(under.x), under.z.asin()].map(f64::to_degrees);
        let (dem, footprint) = terrain(around(lon_lat, 50, [0.01; 2]), |[x, y]| 50.0 * (x / 3.0 + y).sin());
        let light = Shadows::cast(&dem, &footprint, &sky).unwrap().at_samples(&dem);
        assert!(light.iter().all(|&light| light == share), "{time} {side}");
    }
}
