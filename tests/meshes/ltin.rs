//! The `.ltin` file: what goes in comes out, and damage is refused.

use lunatin::tin::{Border, Effort, Mesher, Minimize};
use lunatin::{Dem, Levels, Tin};
use proptest::prelude::*;

use crate::check::{canonical, on_threads};
use crate::terrain::{any_dem, any_mesher, distance, hills, moon, noise, seeded};

/// A contour's height, whether it is closed, and its points.
type Line = (f64, bool, Vec<[f64; 2]>);

fn lines(tin: &Tin) -> Option<Vec<Line>> {
    Some(tin.contours()?.iter().map(|line| (line.height(), line.is_closed(), line.points().collect())).collect())
}

fn assert_round_trip(tin: &Tin) -> Vec<u8> {
    let bytes = tin.to_ltin().unwrap();
    let copy = Tin::from_ltin(&bytes).unwrap();
    assert!(canonical(&copy) == canonical(tin) && copy.vertices().len() == tin.vertices().len());
    assert_eq!((copy.grid(), copy.guaranteed_error()), (tin.grid(), tin.guaranteed_error()));
    assert_eq!(lines(&copy), lines(tin));
    bytes
}

/// One small mesh of each kind, on synthetic hills with a hole.
fn kinds() -> [(&'static str, Tin); 9] {
    let height = |x, y| if distance(x, y, [9.0, 8.0]) < 2.5 { f32::NAN } else { hills(7, x, y) };
    let (dem, levels) = (Dem::from_fn(26, 20, height).unwrap(), Levels::every(20.0).with_base(0.5));
    let small = Dem::from_fn(7, 6, |x, y| hills(1, x, y)).unwrap();
    [
        ("contours", Tin::from_contours(&dem, levels)),
        ("free", Mesher::within(1.5).mesh(&dem)),
        ("both", Mesher::within(4.0).keep_contours(levels).mesh(&dem)),
        ("on-dem", Mesher::within(3.0).heights_on_dem().mesh(&dem)),
        ("border", Mesher::within(3.0).border(Border::simplify(&dem, 3.0)).mesh(&dem)),
        ("fine", Mesher::within(3.0).effort(Effort::Best).mesh(&dem)),
        (
            "dense",
            Mesher::within(0.2)
                .minimize(Minimize::Bytes)
                .mesh(&Dem::from_fn(14, 12, |x, y| hills(4, 9 * x, 9 * y)).unwrap()),
        ),
        ("grid", Tin::from_grid(&small)),
        ("moon", Mesher::within(7000.0).minimize(Minimize::Bytes).mesh(&moon())),
    ]
    .map(|(name, tin)| (name, tin.unwrap()))
}

/// A file of version 1 round a body, with the right length and checksum.
fn sealed(body: &[u8]) -> Vec<u8> {
    let length = [body.len() as u8 | 0x80, (body.len() >> 7) as u8 | 0x80, (body.len() >> 14) as u8];
    let bytes = [b"LTIN\x01".as_slice(), &length, body].concat();
    [&bytes[..], &crc32fast::hash(&bytes).to_le_bytes()].concat()
}

fn body(file: &[u8]) -> &[u8] {
    &file[6 + file[5..].iter().take_while(|&&byte| byte >= 0x80).count()..file.len() - 4]
}

fn refusal(bytes: &[u8]) -> String {
    Tin::from_ltin(bytes).map(|_| ()).unwrap_err().to_string()
}

fn sample_file() -> Vec<u8> {
    Mesher::within(2.0).mesh(&Dem::from_fn(30, 30, |x, y| hills(2, x, y)).unwrap()).unwrap().to_ltin().unwrap()
}

/// A mesh in the form of the golden files' expectations.
fn as_text(tin: &Tin) -> String {
    let mut text = format!("bound {:?}\n", tin.guaranteed_error().unwrap());
    for (height, closed, points) in lines(tin).unwrap_or_default() {
        text += &format!("contour {height:?} {closed} {points:?}\n");
    }
    for corners in canonical(tin) {
        text += &format!("triangle {:?}\n", corners.map(|corner| corner.map(f64::from_bits)));
    }
    text
}

#[test]
fn golden_files_decode_to_their_meshes() {
    let paths = std::fs::read_dir("tests/golden").unwrap().map(|entry| entry.unwrap().path());
    let files: Vec<_> = paths.filter(|path| path.extension().unwrap() == "ltin").collect();
    assert!(files.len() >= kinds().len());
    for path in files {
        let expected = std::fs::read_to_string(path.with_extension("txt")).unwrap();
        let mut text = as_text(&Tin::open(&path).unwrap());
        if expected.starts_with("crc32") {
            text = format!("crc32 {:08x}", crc32fast::hash(text.as_bytes()));
        }
        assert!(text.lines().eq(expected.lines()), "{}", path.display());
    }
    assert_eq!(Tin::open("tests/golden/moon.v1.ltin").unwrap().grid(), moon().grid());
}

#[test]
fn every_kind_decodes_to_itself() {
    kinds().iter().for_each(|(_, tin)| _ = assert_round_trip(tin));
}

#[test]
fn the_moon_keeps_its_georeference_on_any_number_of_threads() {
    let tin = Tin::from_contours(&moon(), Levels::every(4000.0)).unwrap();
    assert_eq!(on_threads(1, || assert_round_trip(&tin)), on_threads(5, || tin.to_ltin().unwrap()));
}

#[test]
fn a_flat_full_grid_is_padded_and_still_decodes() {
    assert_round_trip(&Tin::from_grid(&Dem::new(150, 150, vec![7.0; 22_500]).unwrap()).unwrap());
}

#[test]
fn long_strips_and_wide_fans_are_not_too_tangled() {
    for (columns, rows) in [(20_000, 2), (2, 20_000), (3000, 16)] {
        assert_round_trip(
            &Tin::from_grid(&Dem::from_fn(columns, rows, |x, y| noise(1, x, y).round()).unwrap()).unwrap(),
        );
    }
    let grid = Dem::new(12_000, 2, vec![0.0; 24_000]).unwrap().grid().clone();
    let rim = (0..12_000).map(|x| [f64::from(x), 1.0, 0.0]);
    let vertices: Vec<_> = [[0.0, 0.0, 0.0]].into_iter().chain(rim).chain([[11_999.0, 0.0, 0.0]]).collect();
    assert_round_trip(&Tin::from_mesh(grid, &vertices, (1..=12_000).map(|k| [0, k, k + 1]).collect()).unwrap());
}

#[test]
fn a_mesh_that_overlaps_itself_is_not_written() {
    let grid = Dem::new(3, 3, vec![0.0; 9]).unwrap().grid().clone();
    let corners = [[0.0, 0.0, 1.0], [2.0, 0.0, 2.0], [2.0, 2.0, 3.0], [0.0, 2.0, 4.5]];
    let store = |triangles: &[[u32; 3]]| Tin::from_mesh(grid.clone(), &corners, triangles.to_vec()).unwrap().to_ltin();
    assert!(store(&[[0, 1, 2], [0, 2, 3]]).is_ok() && store(&[[0, 1, 3], [1, 2, 3]]).is_ok());
    assert!(store(&[[0, 1, 2], [0, 2, 3], [0, 1, 3], [1, 2, 3]]).is_err() && store(&[[0, 1, 2]]).is_err());
}

#[test]
fn a_mesh_with_two_vertices_in_one_place_is_not_written() {
    let grid = Dem::from_fn(3, 3, |_, _| 0.0).unwrap().grid().clone();
    let vertices = [[0.0, 0.0, 1.0], [2.0, 0.0, 2.0], [2.0, 2.0, 3.0], [0.0, 2.0, 4.0], [2.0, 2.0, 5.0]];
    let tin = Tin::from_mesh(grid, &vertices, vec![[0, 1, 2], [0, 4, 3]]).unwrap();
    assert!(tin.to_ltin().unwrap_err().to_string().contains("the same place"));
}

#[test]
fn empty_and_foreign_input() {
    assert!(refusal(b"").contains("not a .ltin file") && refusal(b"ply\nformat").contains("not a .ltin file"));
}

#[test]
fn newer_version() {
    let mut bytes = sample_file();
    bytes[4] = 2;
    assert!(refusal(&bytes).contains("use a newer lunatin"));
}

#[test]
fn cut_short_anywhere() {
    let bytes = sample_file();
    for length in 4..bytes.len() {
        assert!(refusal(&bytes[..length]).contains("cut short"));
    }
}

#[test]
fn any_bit_altered() {
    let bytes = sample_file();
    for bit in 0..8 * bytes.len() {
        let mut altered = bytes.clone();
        altered[bit / 8] ^= 1 << (bit % 8);
        assert!(Tin::from_ltin(&altered).is_err());
    }
}

#[test]
fn extra_bytes() {
    let bytes = sample_file();
    assert!(Tin::from_ltin(&sealed(body(&bytes))).is_ok());
    for extra in [&[0][..], &[0; 9], b"\r\n"] {
        assert!(refusal(&[&bytes, extra].concat()).contains("padded"));
        assert!(refusal(&sealed(&[body(&bytes), extra].concat())).contains("damaged"));
    }
}

/// `LUNATIN_FUZZ` sets the number of files tried, for a longer run.
#[test]
fn damage_behind_a_valid_checksum_is_refused_or_is_a_sound_mesh() {
    let files = kinds().map(|(_, tin)| tin.to_ltin().unwrap());
    let rounds = std::env::var("LUNATIN_FUZZ").map_or(6000, |text| text.parse().unwrap());
    for round in 0..rounds {
        let pick = |part: usize, count: usize| (f64::from(noise(9, round, part)) * count as f64) as usize;
        let mut body = body(&files[round % files.len()]).to_vec();
        for edit in 0..1 + pick(0, 3) {
            // Half of the edits go into the header.
            let at = pick(10 + edit, if round % 2 == 0 { 24.min(body.len()) } else { body.len() });
            match pick(20 + edit, 5) {
                0 => body[at] ^= 1 << pick(30 + edit, 8),
                1 => body[at] = pick(30 + edit, 256) as u8,
                2 => drop(body.splice(at..at, vec![0xff; 1 + pick(30 + edit, 4)])),
                3 => drop(body.remove(at)),
                _ => drop(body.splice(at + 1.., (0..2000).map(|k| pick(40 + k, 256) as u8))),
            }
        }
        if let Ok(tin) = Tin::from_ltin(&sealed(&body)) {
            assert!(tin.vertices().flatten().all(f64::is_finite), "round {round}");
            for triangle in tin.triangles() {
                let [a, b, c] = triangle.map(|vertex| tin.vertex(vertex));
                assert!((b[0] - a[0]) * (c[1] - a[1]) > (b[1] - a[1]) * (c[0] - a[0]), "round {round}");
            }
            tin.surface().height(1.0, 1.0);
        }
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn any_contour_mesh_decodes_to_itself(dem in any_dem(30), base in prop_oneof![Just(0.0), -9.0..9.0]) {
        assert_round_trip(&Tin::from_contours(&dem, Levels::every(10.0).with_base(base)).unwrap());
        assert_round_trip(&Tin::from_grid(&dem).unwrap());
    }

    #[test]
    fn any_bounded_mesh_decodes_to_itself(dem in any_dem(36), (mesher, bound) in any_mesher(), kind in 0..3) {
        let mesher = match kind {
            0 => mesher.keep_contours(Levels::every(10.0)),
            1 => mesher.border(Border::simplify(&dem, bound)),
            _ => mesher,
        };
        assert_round_trip(&mesher.mesh(&dem).unwrap());
    }
}
