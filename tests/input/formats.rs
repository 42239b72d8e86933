//! True heights in the right place, from each format but GeoTIFF and the text grids.

use lunatin::dem::Body;

use crate::files::*;
use crate::*;

fn notes(dem: &Dem) -> String {
    dem.about().notes.join("; ")
}

#[test]
fn planetary_products_agree_given_either_the_label_or_the_data() {
    let renamed = Files::one("moon.img", little()).and("another name.lbl", pds3_label("\"moon.img\""));
    let detached = [pds3(), pds3().reversed(), renamed, pds4(), pds4().reversed()];
    let attached = [pds3_attached("101"), pds3_attached("2401 <BYTES>"), isis(None, None), isis(Some([5, 4]), None)];
    for files in detached.into_iter().chain(attached) {
        let dem = files.read();
        assert_heights(&dem, |stored| stored / 2.0);
        assert_place(&dem, [0.0, 0.0], [15.0, 75.0]);
        assert_place(&dem, [11.0, 5.0], [345.0, -75.0]);
        assert!(dem.grid().is_global() && notes(&dem).contains("radius is converted to height"));
        assert_eq!((body(&dem), dem.sources().len()), (Some("Moon"), files.0.len()));
    }
}

#[test]
fn a_label_reads_with_crlf_a_byte_order_mark_and_in_lower_case() {
    let label = pds3_label("\"MOON.IMG\"");
    for label in [label.replace('\n', "\r\n"), format!("\u{feff}{label}"), label.to_lowercase()] {
        assert_heights(&Files::one("moon.lbl", label).and("moon.img", little()).read(), |stored| stored / 2.0);
    }
}

#[test]
fn kilometres_become_metres() {
    let mut files =
        pds3().edited("LSB_INTEGER", "PC_REAL").edited("BITS = 16", "BITS = 32").edited("METER", "KILOMETER");
    files = files.edited("FACTOR = 0.5", "FACTOR = 1").edited("1737400.\n", "1737.4\n");
    files.0[1].1 = values().flat_map(|value| (f32::from(value) / 1000.0).to_le_bytes()).collect();
    let dem = files.read();
    assert_heights(&dem, |stored| stored);
    assert!(notes(&dem).contains("kilometres"));
}

#[test]
fn a_hexadecimal_constant_gives_the_bits_of_no_data() {
    let dem = pds3().edited("UNIT =", "MISSING_CONSTANT = 16#F63C#\nUNIT =").read();
    assert_heights(&dem, |stored| if stored == -2500.0 { f32::NAN } else { stored / 2.0 });
}

#[test]
fn isis_special_pixels_are_no_data() {
    let dem = isis(Some([5, 4]), Some([1, 0])).read();
    assert_heights(&dem, |stored| if stored == -2463.0 { f32::NAN } else { stored / 2.0 });
}

#[test]
fn the_bounds_settle_how_projection_offsets_are_counted() {
    for (line, sample) in [("3.5", "6.5"), ("3.0", "6.0"), ("-2.5", "-5.5")] {
        let files = pds3().edited("= 2.5", &format!("= {line}")).edited("= 5.5", &format!("= {sample}"));
        assert_place(&files.read(), [0.0, 0.0], [15.0, 75.0]);
    }
}

#[test]
fn a_south_polar_grid_maps_to_longitude_and_latitude() {
    let files = pds3().edited("SIMPLE CYLINDRICAL", "POLAR STEREOGRAPHIC").edited("LATITUDE = 0", "LATITUDE = -90");
    let dem = files.edited("LONGITUDE = 180", "LONGITUDE = 0").read();
    // Half a sample of 30° to the right of the pole and above it.
    let radii = std::f64::consts::PI / 12.0 * 2f64.sqrt();
    assert_place(&dem, [6.0, 2.0], [45.0, -90.0 + 2.0 * (radii / 2.0).atan().to_degrees()]);
}

#[test]
fn another_projection_is_carried_through() {
    let dem = pds3().edited("SIMPLE CYLINDRICAL", "SINUSOIDAL").read();
    let georef = &dem.grid().georef;
    assert_eq!((georef.to_lon_lat([0.0; 2]), body(&dem)), (None, Some("Moon")));
    assert!(georef.wkt().unwrap().contains("Sinusoidal") && georef.to_map([5.5, 2.5]).iter().all(|m| m.abs() < 1e-6));
}

#[test]
fn jpeg_2000_keeps_its_sign_and_takes_its_scale_from_a_label() {
    for tile in [[COLUMNS, ROWS], [8, 4]] {
        assert_heights(&Files::one("a.j2k", jpeg2000(true, tile)).read(), |_| 0.0);
        let label = pds3_label("\"MOON.JP2\"").replace("1737400.\n", "1737500.\n");
        let files = Files::one("moon.jp2", jpeg2000(false, tile)).and("moon_jp2.lbl", label);
        assert_heights(&files.read(), |_| 32768.0 / 2.0 + 100.0);
    }
    assert_place(&jp2().read(), [2.0, 4.0], [-99.0, 39.0]);
}

#[test]
fn usgs_profiles_run_from_the_south() {
    for files in [usgs(), usgs().edited(&" ".repeat(160), "\r\n")] {
        let dem = files.read();
        assert_heights(&dem, |stored| stored);
        assert_eq!(dem.grid().georef.to_map([0.0, 5.0]), [376_230.0, 4_012_590.0]);
        assert_eq!(dem.grid().georef.epsg(), Some(26712));
    }
}

#[test]
fn a_damaged_usgs_profile_is_named() {
    usgs().edited("     1     3     6     1", "     1     3    60     1").assert_refused("in profile 3 of 12");
    usgs().edited("     1     3     6     1", "     1     3     7     1").assert_refused("in profile 3 of 12");
}

#[test]
fn srtm_is_placed_by_its_name() {
    let samples = (0..1201 * 1201).map(|index| if index == 5 { i16::MIN } else { (index / 1201) as i16 });
    let dem = Files::one("s03w113.HGT", samples.flat_map(i16::to_be_bytes).collect::<Vec<_>>()).read();
    assert!(dem.sample(5, 0).is_nan() && dem.range() == [0.0, 1200.0] && dem.sample(9, 700) == 700.0);
    assert_place(&dem, [0.0, 1200.0], [-113.0, -3.0]);
}

#[test]
fn numpy_reads_in_either_order_and_by_band() {
    assert_heights(&plain_npy().read(), |stored| stored);
    let by_columns = (0..COLUMNS * ROWS).flat_map(|k| f64::from(stored(k / ROWS, k % ROWS)).to_be_bytes());
    let fortran = npy("{'descr': '>f8', 'fortran_order': True, 'shape': (6, 12), }", by_columns.collect());
    assert_heights(&fortran.read(), |stored| stored);

    let bands =
        npy("{'descr': '<i2', 'fortran_order': False, 'shape': (2, 6, 12), }", [vec![0; 144], little()].concat());
    bands.assert_refused("--band");
    assert_heights(&bands.read_with(&Options { band: Some(2), ..Options::default() }).unwrap(), |stored| stored);
}

#[test]
fn options_supply_what_a_png_lacks() {
    let bare = png().read();
    assert_eq!((bare.grid().georef.transform(), body(&bare)), (None, None));
    let options = Options {
        height_scale: Some(2.0),
        height_offset: Some(-20_000.0),
        no_data: Some(7500.0),
        pixel_size: Some([5.0, 8.0]),
        ..Options::default()
    };
    let dem = png().read_with(&options).unwrap();
    assert_heights(&dem, |stored| if stored == -2500.0 { f32::NAN } else { 2.0 * stored });
    assert_eq!(dem.grid().georef.spacing([0.0; 2]), [5.0, 8.0]);

    let globe = Options { extent: Some([0.0, -90.0, 360.0, 90.0]), body: Some(Body::mars()), ..Options::default() };
    assert_place(&png().read_with(&globe).unwrap(), [0.0, 0.0], [15.0, 75.0]);
    let placed = png().and("grey.pgw", "30\n0\n0\n-30\n15\n75\n").and("GREY.PRJ", MOON_WKT);
    assert_place(&placed.read(), [1.0, 1.0], [45.0, 45.0]);
}

#[test]
fn content_counts_and_not_the_extension() {
    for mut files in every_kind().into_iter().filter(|files| files.0.len() == 1) {
        let expected = files.read();
        files.0[0].0 = "download".into();
        assert_eq!(files.read().heights(), expected.heights());
    }
}
