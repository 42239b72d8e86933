use lunatin::Levels;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

#[test]
fn every_format_and_frame_reads_back_as_the_same_surface() {
    let dem = hills();
    let tin = Tin::from_contours(&dem, Levels::every(100.0)).unwrap();
    for (frame, extension) in Frame::ALL.into_iter().flat_map(|frame| EXTENSIONS.map(|e| (frame, e))) {
        let options = Options { exaggeration: 2.5, solid: extension != "glb", ..in_frame(frame) };
        let (file, _) = saved(&tin, extension, &options);
        assert_eq!((file.frame(), file.exaggeration(), file.guaranteed_error()), (Some(frame), 2.5, Some(100.0)));
        assert_eq!(file.grid(), Some(dem.grid()).filter(|_| extension != "stl"));
        let tolerance = if extension == "stl" { 0.3 } else { 0.002 };
        assert_same_surface(&file.into_tin(Some(dem.grid()), None).unwrap(), &tin, tolerance);
    }
}

fn square(encode: impl Fn(f32) -> Vec<u8>, index: impl Fn(u16) -> Vec<u8>, format: &str, four: &[u8]) -> Vec<u8> {
    let header = format!(
        "ply\r\nformat {format} 1.0\r\ncomment from elsewhere\r\nelement vertex 4\r\nproperty float z\r\nproperty float x\r\n\
         property float y\r\nproperty float quality\r\nelement face 1\r\nproperty list uint8 ushort vertex_index\r\nend_header\r\n"
    );
    let vertices = [[1.0, 0.0, 0.0, 9.0], [5.0, 0.0, 2.0, 9.0], [7.0, 2.0, 2.0, 9.0], [3.0, 2.0, 0.0, 9.0]];
    let numbers =
        vertices.into_iter().flatten().flat_map(encode).chain(four.iter().copied()).chain((0..4).flat_map(index));
    header.bytes().chain(numbers).collect()
}

#[test]
fn meshes_from_elsewhere_read_in_any_encoding_and_winding() {
    let obj = "\u{feff}# a square\r\no it\r\nv 0 0 1\r\nv 0 2 5 # tall\r\nvn 0 0 1\r\nv\t2 2 7 1 0 0\r\nv 2e0 0 3\r\nf 1//1 2//1 -2//1 -1//1";
    let plane = Tin::from_grid(&Dem::from_fn(3, 3, |x, y| (1 + x + 2 * y) as f32).unwrap()).unwrap();
    for (bytes, extension) in [
        (square(|v| format!("{v} ").into(), |k| format!("{k}\r\n").into(), "ascii", b"4 "), "ply"),
        (square(|v| v.to_le_bytes().into(), |k| k.to_le_bytes().into(), "binary_little_endian", &[4]), "ply"),
        (square(|v| v.to_be_bytes().into(), |k| k.to_be_bytes().into(), "binary_big_endian", &[4]), "ply"),
        (obj.into(), "obj"),
    ] {
        let read = |frame| open(&bytes, extension).unwrap().into_tin(None, frame);
        assert_same_surface(&read(Some(Frame::Grid)).unwrap(), &plane, 0.0);
        assert!(read(None).unwrap_err().to_string().contains("does not record its frame"));
    }
}

fn small(extension: &str) -> (Vec<u8>, Grid) {
    let dem = on(geographic(Body::moon(), [3, 2], [5.0, 5.0], [1.0, -1.0]), |x, y| x + y);
    (bytes_of(&Tin::from_grid(&dem).unwrap(), extension, &in_frame(Frame::Body)).0, dem.grid().clone())
}

#[test]
fn a_file_cut_anywhere_is_refused_by_name() {
    for extension in EXTENSIONS {
        let (bytes, _) = small(extension);
        for length in 0..bytes.len() {
            let error = open(&bytes[..length], extension).unwrap_err().to_string();
            assert!(error.contains(&format!("mesh.{extension}: ")), "{error}");
        }
    }
}

#[test]
fn counts_that_the_file_cannot_hold_allocate_nothing() {
    for number in ["double", "float"] {
        let properties = ["x", "y", "z"].map(|axis| format!("property {number} {axis}\n")).concat();
        let huge = u64::MAX;
        let ply = format!(
            "ply\nformat binary_little_endian 1.0\nelement void {huge}\nelement vertex {huge}\n{properties}end_header\n"
        );
        assert!(open(ply.as_bytes(), "ply").unwrap_err().to_string().contains("cut short"));
    }
    assert!(open(&[0xFF; 200], "stl").unwrap_err().to_string().contains("cut short"));
}

#[test]
fn another_grid_or_frame_is_refused() {
    let (bytes, grid) = small("ply");
    let refusal =
        |grid: &Grid, frame| open(&bytes, "ply").unwrap().into_tin(Some(grid), frame).unwrap_err().to_string();
    assert!(refusal(&grid, Some(Frame::Map)).contains("in the body frame"));
    assert!(refusal(hills().grid(), None).contains("3 × 2"));
    assert!(refusal(&geographic(Body::moon(), [3, 2], [50.0, 5.0], [1.0, -1.0]), None).contains("different places"));
    let [near, drifting] = [1.001, 1.009].map(|step| geographic(Body::moon(), [20, 3], [0.0, 5.0], [step, -1.0]));
    let plain = geographic(Body::moon(), [20, 3], [0.0, 5.0], [1.0, -1.0]);
    assert!(plain.ensure_same(&near).is_ok() && plain.ensure_same(&drifting).is_err());
    // The local frame is the same for any window of this size, so only the record can tell.
    let dem = hills();
    let (file, _) = saved(&Tin::from_grid(&dem).unwrap(), "ply", &in_frame(Frame::Local));
    let beside = Grid { georef: dem.grid().georef.shifted(40.0, 0.0), ..dem.grid().clone() };
    assert!(file.into_tin(Some(&beside), None).unwrap_err().to_string().contains("different places"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_damaged_file_is_an_error_or_a_mesh_on_its_grid(
        extension in prop::sample::select(&EXTENSIONS[..]),
        damage in prop::collection::vec((any::<prop::sample::Index>(), prop_oneof![any::<u8>(), b'-'..=b'9']), 1..4),
    ) {
        let (mut bytes, grid) = small(extension);
        damage.into_iter().for_each(|(place, byte)| *place.get_mut(&mut bytes) = byte);
        if let Ok(tin) = open(&bytes, extension).and_then(|file| file.into_tin(Some(&grid), None)) {
            prop_assert!(tin.vertices().all(|[x, y, z]| (0.0..=2.0).contains(&x) && (0.0..=1.0).contains(&y) && z.is_finite()));
        }
    }
}
