//! Files that cannot give heights are refused by name and cause.

use crate::files::*;
use crate::tiff::Value::{Longs, Text};
use crate::tiff::{PLAIN, layouts};
use crate::*;

#[test]
fn a_file_that_is_cut_short() {
    let tiffs = layouts().map(|layout| layout.file());
    let data = [pds3().reversed(), pds4().reversed(), isis(Some([5, 4]), None), usgs(), jp2(), ascii_grid(), png()];
    for mut files in data.into_iter().chain([plain_npy()]).chain(tiffs) {
        let bytes = &mut files.0[0].1;
        bytes.truncate(bytes.len() * 3 / 4);
        files.assert_refused("cut short");
    }
    pds3().edited("END_OBJECT = IMAGE_MAP_PROJECTION\nEND\n", "").assert_refused("cut short");
    Files::one("N00E000.hgt", [1; 5000]).assert_refused("cut short");
}

#[test]
fn a_header_that_claims_more_than_the_file_holds() {
    pds3().edited("LINES = 6", "LINES = 2000000000").assert_refused("cut short");
    pds3().edited("LINES = 6", "LINES = 1e300").assert_refused("absurd");
    pds4().edited("<elements>6<", "<elements>999999999999<").assert_refused("cut short");
    ascii_grid().edited("nrows 6", "nrows 4000000000").assert_refused("cut short");
    usgs().edited("3.000000E+013.000000E+01", "3.000000E+013.000000E-09").assert_refused("cut short");
    npy("{'descr': '<f8', 'fortran_order': False, 'shape': (60000, 60000), }", little()).assert_refused("cut short");
    for layout in layouts() {
        let sides = [256, 257, 278, 322, 323].map(|tag| (tag, Longs(vec![if tag == 322 { 0 } else { 60_000 }])));
        let strip = [(273, Longs(vec![16])), (279, Longs(vec![40]))];
        layout.with(sides.into_iter().chain(strip).collect()).assert_refused("too small for 60000 × 60000");
    }
}

#[test]
fn a_grid_with_no_valid_sample() {
    PLAIN.with(vec![(279, Longs(vec![0, 0])), (42113, Text("-32768"))]).assert_refused("all are no-data");
}

#[test]
fn a_label_without_its_data_and_one_that_points_out_of_its_folder() {
    Files::one("moon.lbl", pds3_label("\"MOON.IMG\"")).assert_refused("not in the same folder");
    let (_elsewhere, data) = pds3().reversed().save();
    Files::one("moon.lbl", pds3_label(&format!("\"{}\"", data.display()))).assert_refused("not in the same folder");
}

#[test]
fn a_label_that_nests_without_end() {
    pds3().edited("TARGET_NAME", &"OBJECT = A\n".repeat(10_000)).assert_refused("nests more than");
    pds4().edited("<axes>", &"<a>".repeat(10_000)).assert_refused("nests more than");
}

#[test]
fn a_download_that_is_not_the_dem() {
    Files::one("a.tif", "").assert_refused("empty");
    Files::one("a.tif", "<!DOCTYPE html><title>Not found</title>").assert_refused("web page");
    Files::one("a.img", *b"PK\x03\x04\0\0").assert_refused("unpack it");
    Files::one("a.img", little()).and("other.lbl", "PDS_VERSION_ID = (").assert_refused("no label");
}
