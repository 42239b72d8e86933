//! Pictures and shadows of synthetic terrain, against geometry worked out by hand and against brute force.
#![cfg(feature = "render")]

use lunatin::dem::{Body, Crs, Georef, Grid};
use lunatin::export::Frame;
use lunatin::render::{Camera, Colouring, Picture, Scene, Sun, View};
use lunatin::{Dem, Levels, Tin};

const MAGENTA: [u8; 3] = [255, 0, 255];
const RADIUS: f64 = 1_737_400.0;

fn mesh(columns: usize, rows: usize, height: impl Fn(f32, f32) -> f32) -> Tin {
    Tin::from_grid(&Dem::from_fn(columns, rows, |x, y| height(x as f32, y as f32)).unwrap()).unwrap()
}

fn on_moon([columns, rows]: [usize; 2], corner: [f64; 2], step: f64, height: impl Fn(usize) -> f32) -> Tin {
    let georef = Georef::new([corner[0], step, 0.0, corner[1], 0.0, -step], Crs::geographic(Body::moon())).unwrap();
    let heights = (0..columns * rows).map(|index| height(index % columns)).collect();
    Tin::from_grid(&Dem::on_grid(Grid { columns, rows, georef }, heights).unwrap()).unwrap()
}

fn hills() -> Dem {
    Dem::from_fn(50, 40, |x, y| 5.0 * (x as f32 / 4.0).sin() * (y as f32 / 3.0).cos()).unwrap()
}

fn view(camera: Camera) -> View {
    View { size: [200, 200], camera, background: MAGENTA, colouring: Colouring::Grey, ..View::default() }
}

/// Straight down on a place at height 0, from so far that a metre is two pixels at any height.
fn map_of(place: [f64; 2]) -> View {
    let (distance, field_of_view) = (Some(1e5), 2.0 * (50.0f64 / 1e5).atan().to_degrees());
    view(Camera { place: Some(place), distance, field_of_view, tilt: Some(90.0), ..Camera::default() })
}

fn draw(tin: &Tin, view: &View) -> Picture {
    Scene::new(tin, None, 1.0).unwrap().draw(view).unwrap()
}

fn covered(picture: &Picture) -> usize {
    picture.pixels().iter().filter(|&&pixel| pixel != MAGENTA).count()
}

#[test]
fn north_is_up_east_is_right_and_no_data_is_a_hole() {
    let tin = mesh(81, 41, |x, y| if x > 60.0 && y < 10.0 { f32::NAN } else { 0.0 });
    let picture = draw(&tin, &map_of([40.0, 20.0]));
    assert_eq!(covered(&picture), 4 * (80 * 40 - 20 * 10));
    assert_eq!(picture.pixel(170, 65), MAGENTA);
    assert_ne!(picture.pixel(30, 65), MAGENTA);
    assert_ne!(picture.pixel(170, 135), MAGENTA);
}

#[test]
fn a_wall_casts_a_shadow_of_its_height_over_the_tangent() {
    let tin = mesh(81, 41, |x, _| if x == 10.0 { 10.0 } else { 0.0 });
    let sun = Sun { azimuth: 270.0, elevation: 0.25f64.atan().to_degrees(), diameter: 0.0 };
    let dark = |exaggeration, shadows| {
        let view = View { sun, shadows, ..map_of([40.0, 20.0]) };
        let picture = Scene::new(&tin, None, exaggeration).unwrap().draw(&view).unwrap();
        (40..180).filter(|&x| picture.pixel(x, 100)[1] < 60).count()
    };
    assert_eq!([dark(1.0, true), dark(1.5, true), dark(1.0, false)], [80, 120, 2]);
}

#[test]
fn the_penumbra_is_the_share_of_the_disc_above_the_horizon() {
    let tin = mesh(200, 3, |x, _| if x == 0.0 { 10.0 } else { 0.0 });
    let scene = Scene::new(&tin, None, 1.0).unwrap();
    let horizon = 0.1f64.atan().to_degrees();
    // A chord half a radius from the centre cuts off 19.55% of a disc.
    for (above, share) in [(-1.01, 0.0), (-0.5, 0.1955), (0.0, 0.5), (0.5, 0.8045), (1.01, 1.0)] {
        let sun = Sun { azimuth: 270.0, elevation: horizon + above, diameter: 2.0 };
        let lit = scene.sunlight(&[[100.0, 1.0, 0.0]], sun, [0.0; 2])[0];
        assert!((lit - share).abs() < 1e-3, "{lit} with the Sun {above}° above the horizon");
    }
}

#[test]
fn shadows_agree_with_marching_along_the_ray() {
    let tin = Tin::from_contours(&hills(), Levels::every(1.5)).unwrap();
    let (scene, surface) = (Scene::new(&tin, None, 1.0).unwrap(), tin.surface());
    let places =
        (1..400).map(|i| [(f64::from(i) * 0.754_877).fract() * 49.0, (f64::from(i) * 0.569_84).fract() * 39.0]);
    let points: Vec<_> = places.map(|[x, y]| [x, y, surface.height(x, y).unwrap()]).collect();
    let mut outcomes = [0; 2];
    for (azimuth, elevation) in [(0.0, 8.0), (37.0, 25.0), (90.0, 15.0), (225.0, 3.0), (300.0, 70.0f64)] {
        let lit = scene.sunlight(&points, Sun { azimuth, elevation, diameter: 0.0 }, [0.0; 2]);
        let (east, north) = f64::to_radians(azimuth).sin_cos();
        for (&[x, y, z], lit) in points.iter().zip(lit) {
            let runs = (1..2000).map(|step| (f64::from(step) / 250.0).powi(2));
            let slopes = runs.filter_map(|run| Some((surface.height(x + run * east, y - run * north)? - z) / run));
            let horizon = slopes.fold(f64::MIN, f64::max).atan().to_degrees();
            if (horizon - elevation).abs() > 0.5 {
                assert_eq!(lit, f32::from(horizon < elevation), "at {x}, {y}, with the Sun at {azimuth}°");
                outcomes[lit as usize] += 1;
            }
        }
    }
    assert!(outcomes.iter().all(|&count| count > 400), "{outcomes:?}");
}

#[test]
fn on_a_body_a_peak_sees_the_sun_down_to_the_dip_of_the_horizon() {
    let tin = on_moon([400, 5], [0.0, 0.025], 0.01, |column| if column == 399 { 2000.0 } else { 0.0 });
    let scene = Scene::new(&tin, Some(Frame::Body), 1.0).unwrap();
    let dip = (RADIUS / (RADIUS + 2000.0)).acos().to_degrees();
    let lit = |elevation| {
        scene.sunlight(&[[399.0, 2.0, 2000.0]], Sun { azimuth: 270.0, elevation, diameter: 0.0 }, [399.0, 2.0])[0]
    };
    assert_eq!([lit(-dip - 0.01), lit(-dip + 0.01)], [0.0, 1.0]);
}

#[test]
fn a_globe_is_a_closed_disc_of_the_right_size_and_half_lit_from_the_side() {
    let tin = on_moon([180, 90], [0.0, 90.0], 2.0, |_| 0.0);
    let camera = Camera { distance: Some(4.0 * RADIUS), ..Camera::default() };
    let picture = draw(
        &tin,
        &View { sun: Sun { azimuth: 90.0, elevation: 0.0, diameter: 0.0 }, antialias: false, ..view(camera) },
    );
    let radius = 100.0 * 0.2f64.asin().tan() / 15f64.to_radians().tan();
    assert!((covered(&picture) as f64 / (std::f64::consts::PI * radius * radius) - 1.0).abs() < 0.005);
    assert!(picture.pixel(140, 100)[1] > 150 && picture.pixel(60, 100)[1] < 60);
}

#[test]
fn standing_on_a_plain_the_ground_fills_the_lower_half_without_cracks() {
    let grid = Grid { columns: 20_001, rows: 20_001, georef: Georef::default() };
    let corners = [[0.0, 0.0, 7.0], [2e4, 0.0, 7.0], [0.0, 2e4, 7.0], [2e4, 2e4, 7.0]];
    let tin = Tin::from_mesh(grid, &corners, vec![[0, 1, 2], [1, 3, 2]]).unwrap();
    for azimuth in [0.0, 45.0, 200.0] {
        let camera = Camera { distance: Some(0.0), height: 1.5, azimuth, field_of_view: 90.0, ..Camera::default() };
        let picture = draw(&tin, &view(camera));
        let (sky, ground) = picture.pixels().split_at(200 * 100);
        assert!(sky.iter().all(|&pixel| pixel == MAGENTA));
        assert!(ground.iter().all(|&pixel| pixel == ground[0] && pixel != MAGENTA));
    }
}

#[test]
fn near_ground_hides_far_ground_whichever_is_drawn_first() {
    for (stand, azimuth, near, far) in [(2.0, 180.0, 10.0, 30.0), (38.0, 0.0, 30.0, 10.0)] {
        let camera =
            Camera { place: Some([20.0, stand]), distance: Some(0.0), height: 2.0, azimuth, ..Camera::default() };
        let view = View { sun: Sun { azimuth: azimuth + 180.0, ..Sun::default() }, shadows: false, ..view(camera) };
        let ridges = |heights: [f32; 2]| {
            let height =
                |y: f32| heights[0] * (1.0 - (y - near).abs() / 5.0).max(0.0) + heights[1] * f32::from(y == far);
            draw(&mesh(41, 41, |_, y| height(y)), &view)
        };
        assert!(ridges([3.0, 3.0]) == ridges([3.0, 0.0]));
        assert!(ridges([3.0, 9.0]) != ridges([3.0, 0.0]));
    }
}

#[test]
fn the_default_camera_frames_the_whole_terrain() {
    let tin = Tin::from_grid(&hills()).unwrap();
    for azimuth in [0.0, 30.0, 135.0] {
        let picture = draw(&tin, &view(Camera { azimuth, ..Camera::default() }));
        assert!(
            (0..200).all(|k| [[k, 0], [k, 199], [0, k], [199, k]].iter().all(|&[x, y]| picture.pixel(x, y) == MAGENTA))
        );
        assert!(covered(&picture) > 200 * 200 / 5);
    }
}

#[test]
fn a_wireframe_darkens_edges_only() {
    let grid = Grid { columns: 81, rows: 81, georef: Georef::default() };
    let corners = [[0.0, 0.0, 0.0], [80.0, 0.0, 0.0], [0.0, 80.0, 0.0], [80.0, 80.0, 0.0]];
    let tin = Tin::from_mesh(grid, &corners, vec![[0, 1, 3], [0, 3, 2]]).unwrap();
    let [plain, wired] = [false, true].map(|wireframe| draw(&tin, &View { wireframe, ..map_of([40.0, 40.0]) }));
    assert!(wired.pixel(70, 70)[1] < plain.pixel(70, 70)[1] - 40);
    assert_eq!(wired.pixel(74, 70), plain.pixel(74, 70));
}

#[test]
fn pixels_are_the_same_on_any_number_of_threads() {
    let tin = Tin::from_grid(&hills()).unwrap();
    let view = View { smooth: true, wireframe: true, ..view(Camera::default()) };
    let on =
        |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| draw(&tin, &view));
    assert!(on(1) == on(5));
}

#[test]
fn views_that_cannot_be_drawn_are_refused() {
    let tin = mesh(9, 9, |x, y| if x == 4.0 && y == 4.0 { f32::NAN } else { 0.0 });
    let (scene, usual) = (Scene::new(&tin, None, 1.0).unwrap(), Camera::default());
    for (view, cause) in [
        (View { size: [0, 5], ..View::default() }, "side"),
        (View { size: [5, u32::MAX], ..View::default() }, "side"),
        (View { sun: Sun { elevation: f64::NAN, ..Sun::default() }, ..View::default() }, "elevation"),
        (view(Camera { field_of_view: 180.0, ..usual }), "field of view"),
        (view(Camera { place: Some([9.0, 0.0]), ..usual }), "outside"),
        (view(Camera { distance: Some(10.0), ..usual }), "no data"),
        (view(Camera { distance: Some(0.0), ..usual }), "height"),
    ] {
        let message = scene.draw(&view).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
