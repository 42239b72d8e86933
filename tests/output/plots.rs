use lunatin::Levels;
use lunatin::contour::{Containment, Contours, Tree, fit_extremes};
use lunatin::plot::{self, Figure};

use super::*;

fn bytes(figure: &Figure, name: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    figure.save(folder.path().join(name)).unwrap();
    std::fs::read(folder.path().join(name)).unwrap()
}

/// Every piece of text in the SVG, which must be well-formed.
fn texts(figure: &Figure) -> Vec<String> {
    let svg = String::from_utf8(bytes(figure, "figure.svg")).unwrap();
    let document = roxmltree::Document::parse(&svg).unwrap();
    document
        .descendants()
        .filter(|node| node.has_tag_name("text"))
        .map(|node| node.text().unwrap().trim().into())
        .collect()
}

#[track_caller]
fn assert_says(figure: &Figure, phrases: &[&str]) {
    let texts = texts(figure);
    phrases
        .iter()
        .for_each(|phrase| assert!(texts.iter().any(|text| text == phrase), "{phrase:?} is not in {texts:?}"));
}

/// Where the pixels that pass a test are, on average, as shares of the PNG's width and height.
fn middle_of(figure: &Figure, test: impl Fn([u8; 3]) -> bool) -> [f64; 2] {
    let mut reader = png::Decoder::new(std::io::Cursor::new(bytes(figure, "figure.png"))).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut pixels).unwrap();
    let (width, height) = (frame.width as usize, frame.height as usize);
    // The bottom of the figure is its key.
    let found: Vec<_> = (0..width * height * 4 / 5).filter(|&index| test(pixels.as_chunks().0[index])).collect();
    let mean =
        |of: &dyn Fn(usize) -> usize| found.iter().map(|&index| of(index)).sum::<usize>() as f64 / found.len() as f64;
    [mean(&|index| index % width) / width as f64, mean(&|index| index / width) / height as f64]
}

fn contour_figures(dem: &Dem, interval: f64) -> [Figure; 2] {
    let contours = Contours::trace(dem, Levels::every(interval)).unwrap();
    let tree = Tree::new(&contours, Containment::Exact);
    [plot::contours(dem, &contours, &fit_extremes(dem, &contours, &tree)), plot::tree(&contours, &tree)]
}

/// One hill, 95 m high, in the north-east of a grid whose rows run either way.
fn hill(northward: bool) -> Dem {
    let grid = geographic(
        Body::moon(),
        [40, 40],
        [-2.0, if northward { -2.0 } else { 2.0 }],
        [0.1, if northward { 0.1 } else { -0.1 }],
    );
    on(grid.clone(), |x, y| {
        let [lon, lat] = grid.georef.to_lon_lat([x, y]).unwrap();
        1.0 + 94.0 * (-8.0 * (lon - 1.05).hypot(lat - 1.05).powi(2)).exp()
    })
}

#[test]
fn legends_count_what_is_drawn() {
    let [map, tree] = contour_figures(&hill(false), 20.0);
    assert_says(
        &map,
        &["contours every 20 m", "Open (0)", "Closed (4)", "Peak (1)", "Pit (0)", "Longitude (east)", "−1.0°"],
    );
    assert_says(&tree, &["containment tree of 4 rings with 1 leaf", "Height (m)"]);
}

#[test]
fn contours_carry_their_heights_where_there_is_room() {
    let slope = Dem::from_fn(200, 400, |_, row| 0.0025 * row as f32 - 1000.45).unwrap();
    assert_says(&contour_figures(&slope, 0.3)[0], &["−1,000.2", "−999.9", "−999.6"]);
    assert!(!texts(&contour_figures(&slope, 0.002)[0]).iter().any(|text| text.starts_with("−999")));
}

#[test]
fn longitudes_start_again_past_the_seam() {
    let dem = on(geographic(Body::moon(), [40, 20], [340.0, 10.0], [1.0, -1.0]), |x, y| x + y);
    assert_says(&plot::hillshade(&dem), &["355°", "360°", "20°"]);
    assert!(!texts(&plot::hillshade(&dem)).contains(&"380°".into()));
}

#[test]
fn north_is_up_whichever_way_the_rows_run() {
    for northward in [false, true] {
        let [x, y] = middle_of(&contour_figures(&hill(northward), 20.0)[0], |[red, _, blue]| red < 30 && blue > 140);
        assert!((0.7..0.8).contains(&x) && (0.2..0.3).contains(&y), "the rings are at {x}, {y}");
    }
}

#[test]
fn the_error_map_shows_where_and_how_far_the_mesh_is_out() {
    let level = Tin::from_grid(&Dem::from_fn(20, 20, |_, _| 0.0).unwrap()).unwrap();
    let dented = Dem::from_fn(20, 20, |x, y| if (x, y) == (2, 14) { -40.0 } else { 0.0 }).unwrap();
    let figure = plot::error_map(&dented, &level).unwrap();
    assert_says(&figure, &["largest error 40 m, RMSE 2 m", "Column", "Row"]);
    let [x, y] = middle_of(&figure, |[red, green, _]| red > 100 && green < 30);
    assert!(x < 0.3 && y > 0.55, "the red sample is at {x}, {y}");
}

#[test]
fn a_title_stays_text() {
    let figure = plot::hillshade(&hill(false)).titled("</text><script>&\u{1}é");
    assert_says(&figure, &["</text><script>&é: grid of 40 × 40 samples"]);
}

#[test]
fn flat_tiny_and_thin_grids_are_drawn() {
    for (columns, rows) in [(2, 2), (5000, 2), (2, 5000)] {
        let dem = Dem::from_fn(columns, rows, |_, _| 7.0).unwrap();
        let tin = Tin::from_grid(&dem).unwrap();
        let [map, tree] = contour_figures(&dem, 10.0);
        assert_says(&tree, &["containment tree of 0 rings with 0 leaves"]);
        let meshes = [plot::mesh(&tin), plot::mesh_hillshade(&tin, Some(&dem)), plot::error_map(&dem, &tin)];
        meshes.map(Result::unwrap).iter().chain([&map]).for_each(|figure| assert_says(figure, &["Column"]));
    }
}

#[test]
fn a_strip_has_a_scale_across_it() {
    let strip = Dem::from_fn(5000, 17, |x, _| x as f32).unwrap();
    assert_says(&plot::hillshade(&strip), &["Row", "0", "10"]);
}

#[test]
fn every_edge_is_drawn_once_even_where_cells_meet_at_a_corner() {
    let board = Dem::from_fn(3, 3, |x, y| if x + y == 2 && x != 1 { f32::NAN } else { 0.0 }).unwrap();
    let svg = String::from_utf8(bytes(&plot::mesh(&Tin::from_grid(&board).unwrap()).unwrap(), "mesh.svg")).unwrap();
    assert_eq!(svg.matches(r##"stroke="#1C1C20" stroke-width="3""##).count(), 10);
}

#[test]
fn a_crowded_map_is_still_a_small_svg() {
    let dem = Dem::from_fn(600, 600, |x, y| (x % 2 * (y % 2)) as f32 + 0.5).unwrap();
    let [map, tree] = contour_figures(&dem, 1.0);
    assert!(bytes(&map, "map.svg").len() < 12 << 20);
    assert_says(&tree, &["The 60 longest of 89,401 branches are drawn"]);
}
