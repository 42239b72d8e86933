use lunatin::Levels;
use lunatin::export::{Format, Texture};

use super::*;

#[test]
fn the_grid_frame_keeps_the_tins_own_vertices_and_order() {
    let tin = Tin::from_contours(&hills(), Levels::every(100.0)).unwrap();
    for extension in ["ply", "obj"] {
        let (file, _) = saved(&tin, extension, &in_frame(Frame::Grid));
        assert_eq!(file.positions(), tin.vertices().collect::<Vec<_>>());
        assert_eq!(file.triangles(), tin.triangles());
    }
}

#[test]
fn the_local_frame_is_in_true_metres_with_north_up() {
    let dem = on(geographic(Body::moon(), [3, 3], [10.0, 61.5], [1.0, -1.0]), |x, y| x + 10.0 * y);
    let (file, written) = saved(&Tin::from_grid(&dem).unwrap(), "ply", &Options::default());
    assert_eq!(written.frame, Frame::Local);
    let degree = RADIUS.to_radians();
    let [x, y, _] = *file.positions().iter().find(|position| position[2] == 2.0).unwrap();
    assert!((x - degree / 2.0).abs() < 1e-6 && (y - degree).abs() < 1e-6, "{x}, {y}");
}

#[test]
fn the_body_frame_follows_an_ellipsoid() {
    let dem = on(geographic(Body::earth(), [2, 2], [-0.05, 45.05], [0.1, -0.1]), |x, y| 100.0 * (x + y));
    let tin = Tin::from_grid(&dem).unwrap();
    let (file, _) = saved(&tin, "ply", &in_frame(Frame::Body));
    // 0° E, 45° N on WGS 84.
    let [x, y, z] = file.positions()[0];
    assert!((x - 4_517_590.879).abs() < 1e-3 && y.abs() < 1e-3 && (z - 4_487_348.409).abs() < 1e-3, "{x}, {y}, {z}");
    assert_same_surface(&file.into_tin(None, None).unwrap(), &tin, 1e-4);
}

#[test]
fn faces_point_up_whichever_way_the_grid_runs() {
    for step in [[0.1, -0.1], [0.1, 0.1], [-0.1, 0.1], [-0.1, -0.1]] {
        let tin = Tin::from_grid(&on(geographic(Body::moon(), [4, 3], [20.0, 30.0], step), |x, y| x * y)).unwrap();
        for (frame, extension) in Frame::ALL.into_iter().flat_map(|frame| EXTENSIONS.map(|e| (frame, e))) {
            for [a, b, c] in faces(&saved(&tin, extension, &in_frame(frame)).0) {
                let up = if frame == Frame::Body { a } else { nalgebra::Vector3::z() };
                assert!((b - a).cross(&(c - a)).dot(&up) > 0.0, "{step:?} in the {frame} frame as {extension}");
            }
        }
    }
}

#[test]
fn a_solid_slab_has_its_volume() {
    for (hole, cells) in [(0.0, 30.0), (f32::NAN, 26.0)] {
        let dem = Dem::from_fn(7, 6, |x, y| 5.0 + if (x, y) == (3, 2) { hole } else { 0.0 }).unwrap();
        let options = Options { solid: true, thickness: Some(2.0), exaggeration: 3.0, ..Options::default() };
        let (file, _) = saved(&Tin::from_grid(&dem).unwrap(), "stl", &options);
        assert_eq!(open_edges(&file), 0);
        assert!((faces(&file).map(|[a, b, c]| a.cross(&b).dot(&c) / 6.0).sum::<f64>() - 2.0 * cells).abs() < 1e-9);
    }
}

#[test]
fn impossible_requests_are_refused_before_any_work() {
    let unplaced = Grid { columns: 9, rows: 9, georef: Georef::default() };
    let tiny = geographic(Body::moon(), [9, 9], [10.0, 10.0], [1e-5, -1e-5]);
    for (options, format, grid, cause) in [
        (in_frame(Frame::Body), Format::Ply, &unplaced, "body frame needs"),
        (in_frame(Frame::Body), Format::Stl, &tiny, "single precision"),
        (Options { exaggeration: -1.0, ..Options::default() }, Format::Ply, &tiny, "exaggeration"),
        (Options { exaggeration: f64::NAN, ..Options::default() }, Format::Ply, &tiny, "exaggeration"),
        (Options { solid: true, ..Options::default() }, Format::Glb, &tiny, "printing"),
        (Options { texture: Some(Texture::relief()), ..Options::default() }, Format::Obj, &tiny, "texture"),
    ] {
        assert!(options.check(format, grid).unwrap_err().to_string().contains(cause), "{cause}");
    }
    assert_eq!(Format::of("a.GLB").unwrap(), Format::Glb);
    assert!(Format::of("a.gltf").unwrap_err().to_string().starts_with("a.gltf: "));
}

#[test]
fn bytes_do_not_depend_on_the_number_of_threads() {
    let dem = on(geographic(Body::moon(), [120, 60], [0.0, 90.0], [3.0, -3.0]), |x, y| 3000.0 * (x * y / 200.0).sin());
    let tin = Tin::from_contours(&dem, Levels::every(4000.0)).unwrap();
    for extension in EXTENSIONS {
        let [one, five] = [1, 5].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| bytes_of(&tin, extension, &Options::default()).0)
        });
        assert!(one == five, "{extension}");
    }
}
