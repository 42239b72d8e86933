use lunatin::dem::{Body, Crs, Footprint, Georef, Grid};
use lunatin::render::{Camera, Colouring, Picture, Scene, View};
use lunatin::sky::{Object, World};
use lunatin::{Dem, Tin};
use nalgebra::{Matrix3, Vector3};

use crate::{assert_near, sky, unit};

const SIDE: u32 = 121;
const MIDDLE: u32 = SIDE / 2;
const GREENWICH: [f64; 2] = [0.0, 51.5];

/// The view from a small level patch, toward an azimuth and an elevation.
fn look(world: World, place: [f64; 2], time: &str, [azimuth, elevation]: [f64; 2], field_of_view: f64) -> Picture {
    let georef = Georef::new([place[0] - 0.02, 0.01, 0.0, place[1] + 0.02, 0.0, -0.01], Crs::geographic(world.body()));
    let dem = Dem::on_grid(Grid { columns: 4, rows: 4, georef: georef.unwrap() }, vec![0.0; 16]).unwrap();
    let camera =
        Camera { distance: Some(0.0), height: 2.0, azimuth, tilt: Some(-elevation), field_of_view, place: None };
    draw(&dem, Footprint::of(dem.grid()).unwrap(), camera, time)
}

fn draw(dem: &Dem, footprint: Footprint, camera: Camera, time: &str) -> Picture {
    let (time, colouring) = (Some(time.parse().unwrap()), Colouring::Grey);
    let view = View { size: [SIDE; 2], camera, time, colouring, ..View::default() };
    Scene::on(&Tin::from_grid(dem).unwrap(), footprint, 1.0).unwrap().draw(&view).unwrap()
}

fn face(world: World, place: [f64; 2], time: &str, object: Object, field_of_view: f64) -> Picture {
    let sight = sky(world, place, time).see(object);
    assert!(sight.elevation > 0.0, "{object} is at {}°", sight.elevation);
    look(world, place, time, [sight.azimuth, sight.elevation], field_of_view)
}

/// The pixels that are brighter than a level, as steps right and up from the middle.
fn bright(picture: &Picture, level: u8) -> Vec<[f64; 2]> {
    let lit = (0..SIDE * SIDE).filter(|k| picture.pixel(k % SIDE, k / SIDE)[2] > level);
    lit.map(|k| [f64::from(k % SIDE) - f64::from(MIDDLE), f64::from(MIDDLE) - f64::from(k / SIDE)]).collect()
}

fn centroid(pixels: &[[f64; 2]]) -> [f64; 2] {
    [0, 1].map(|k| pixels.iter().map(|pixel| pixel[k]).sum::<f64>() / pixels.len() as f64)
}

fn disc_area(diameter: f64, field_of_view: f64) -> f64 {
    std::f64::consts::PI * (f64::from(SIDE) * diameter / field_of_view / 2.0).powi(2)
}

/// Right, up and forward for a camera that faces an azimuth and an elevation, in the world's frame.
fn camera_axes(place: [f64; 2], azimuth: f64, elevation: f64) -> Matrix3<f64> {
    let horizon =
        Matrix3::from_columns(&[unit([place[0] + 90.0, 0.0]), unit([place[0], place[1] + 90.0]), unit(place)]);
    let toward = |azimuth: f64, elevation| horizon * unit([90.0 - azimuth, elevation]);
    Matrix3::from_columns(&[toward(azimuth + 90.0, 0.0), toward(azimuth, elevation + 90.0), toward(azimuth, elevation)])
}

#[test]
fn the_sun_has_its_size_and_a_halo_only_in_air() {
    let time = "2026-03-29T12:00Z";
    let airless = face(World::Moon, [0.0; 2], time, Object::Sun, 1.0);
    let disc = bright(&airless, 250);
    assert_near(disc.len() as f64 / disc_area(0.533, 1.0), 1.0, 0.04);
    assert!(centroid(&disc).iter().all(|offset| offset.abs() < 0.3));
    assert_eq!(airless.pixel(MIDDLE + 40, MIDDLE), [0; 3]);
    let hazy = face(World::Earth, GREENWICH, time, Object::Sun, 40.0);
    assert!(hazy.pixel(MIDDLE + 5, MIDDLE)[0] > hazy.pixel(SIDE - 1, MIDDLE)[0] + 40);
}

#[test]
fn the_other_world_has_its_phase_and_turns_its_light_to_the_sun() {
    for (world, place, time, field_of_view, level) in [
        (World::Moon, [20.0, 30.0], "2026-03-25T19:00Z", 2.5, 25),
        (World::Moon, [-40.0, -60.0], "2026-04-13T00:00Z", 2.5, 25),
        (World::Earth, GREENWICH, "2026-03-25T22:00Z", 0.7, 50),
        (World::Earth, [151.0, -34.0], "2026-04-07T17:00Z", 0.7, 50),
    ] {
        let (sky, other) = (sky(world, place, time), Object::from(world.other()));
        let (sight, lit) = (sky.see(other), bright(&face(world, place, time, other, field_of_view), level));
        assert_near(lit.len() as f64 / disc_area(sight.angular_diameter, field_of_view), sight.phase, 0.05);
        let sun = camera_axes(place, sight.azimuth, sight.elevation).tr_mul(&Vector3::from(sky.toward(Object::Sun)));
        assert_near(sun.xy().angle(&nalgebra::Vector2::from(centroid(&lit))).to_degrees(), 0.0, 4.0);
    }
}

#[test]
fn the_full_moon_shows_its_near_side_upright_in_the_north_and_inverted_in_the_south() {
    for (place, side) in [(GREENWICH, 1.0), ([0.0, -45.0], -1.0)] {
        let picture = face(World::Earth, place, "2026-04-02T00:10Z", Object::Moon, 0.55);
        let mean = |[x, y]: [f64; 2]| {
            let [x, y] = [f64::from(MIDDLE) + side * x, f64::from(MIDDLE) - side * y].map(|at| at as u32);
            (0..121).map(|k| f64::from(picture.pixel(x + k % 11 - 5, y + k / 11 - 5)[1])).sum::<f64>() / 121.0
        };
        // Mare Imbrium and Oceanus Procellarum are up and to the left, and the southern highlands down and to the right.
        assert!(mean([-25.0, 25.0]) + 25.0 < mean([20.0, -32.0]), "from {place:?}");
    }
}

#[test]
fn earth_shows_the_ground_that_is_under_the_moon() {
    // Earth is nearly full, with Africa and then the Pacific toward the Moon.
    let middle = |time| face(World::Moon, [0.0, 10.0], time, Object::Earth, 2.0).pixel(MIDDLE, MIDDLE);
    let ([red, _, blue], [sea_red, _, sea_blue]) = (middle("2026-04-18T12:00Z"), middle("2026-04-17T23:00Z"));
    assert!(red > blue && sea_blue > sea_red + 40, "{red} {blue} {sea_red} {sea_blue}");
}

#[test]
fn sirius_is_in_its_place_by_night_and_gone_by_day() {
    let at_sirius = |time| {
        let star = Matrix3::from(sky(World::Earth, GREENWICH, time).from_celestial()) * unit([101.287, -16.716]);
        let [east, up, north] = camera_axes(GREENWICH, 0.0, 0.0).tr_mul(&star).into();
        look(World::Earth, GREENWICH, time, [east.atan2(north), up.asin()].map(f64::to_degrees), 5.0)
    };
    let star = bright(&at_sirius("2026-01-17T23:00Z"), 230);
    assert!(!star.is_empty() && centroid(&star).iter().all(|offset| offset.abs() < 0.5));
    let day = at_sirius("2026-07-17T11:00Z");
    assert!(day.pixel(MIDDLE, MIDDLE)[0].abs_diff(day.pixel(MIDDLE + 8, MIDDLE)[0]) <= 1);
}

#[test]
fn earths_sky_is_blue_then_red_in_the_west_then_dark() {
    let west = |time, elevation| look(World::Earth, GREENWICH, time, [272.0, elevation], 2.0).pixel(0, MIDDLE);
    let [red, green, blue] = west("2026-03-20T12:00Z", 45.0);
    assert!(blue > green && green > red && blue > 150);
    let [red, _, blue] = west("2026-03-20T18:15Z", 2.0);
    assert!(red > blue + 30);
    assert!(west("2026-03-20T23:00Z", 45.0).iter().all(|&level| level < 20));
}

#[test]
fn a_slope_that_faces_the_sun_is_dark_once_it_has_set_behind_the_body() {
    let dem = Dem::from_fn(20, 20, |column, _| column as f32).unwrap();
    let camera = Camera { tilt: Some(90.0), ..Camera::default() };
    let brightness = |east| {
        let footprint = Footprint::centred(dem.grid(), [east, 0.0]).unwrap();
        assert_eq!(footprint.body(), &Body::moon());
        draw(&dem, footprint, camera, "2026-03-25T19:00Z").pixel(MIDDLE, MIDDLE)[1]
    };
    let sunset = sky(World::Moon, [0.0; 2], "2026-03-25T19:00Z").sub_point(Object::Sun)[0] + 90.0;
    assert!(brightness(sunset - 2.0) > 150 && brightness(sunset + 2.0) < 20);
}

#[test]
fn a_whole_earth_at_dawn_has_white_noon_and_dark_night() {
    let georef = Georef::new([-180.0, 5.0, 0.0, 90.0, 0.0, -5.0], Crs::geographic(Body::earth())).unwrap();
    let dem = Dem::on_grid(Grid { columns: 72, rows: 36, georef }, vec![0.0; 72 * 36]).unwrap();
    let picture = draw(&dem, Footprint::of(dem.grid()).unwrap(), Camera::default(), "2026-03-25T06:00Z");
    let ([red, _, blue], night) = (picture.pixel(MIDDLE + 40, MIDDLE), picture.pixel(MIDDLE - 40, MIDDLE));
    assert!(blue > 120 && red.abs_diff(blue) < 25 && night.iter().all(|&level| level < 35), "{red} {blue} {night:?}");
}
