//! Text grids as people and spreadsheets save them.

use crate::files::{MOON_WKT, ascii_grid, xyz};
use crate::*;

fn text(files: &Files) -> String {
    String::from_utf8(files.0[0].1.clone()).unwrap()
}

#[track_caller]
fn assert_reads_clean(bytes: impl Into<Vec<u8>>) {
    let dem = Files::one("grid.txt", bytes).and("grid.prj", MOON_WKT).read();
    assert_heights(&dem, |stored| stored + 0.25f32.copysign(stored));
    assert_place(&dem, [0.0, 0.0], [15.0, 75.0]);
}

#[test]
fn line_ends_encodings_separators_and_case_change_nothing() {
    for clean in [ascii_grid(), xyz()].map(|files| text(&files)) {
        let edits = [("\n", "\r\n"), ("\n", "\r"), ("\n", " \n\n"), (" ", "\t"), (" ", "   "), (" ", ","), (" ", ";")];
        edits.iter().for_each(|(from, to)| assert_reads_clean(clean.replace(from, to)));
        assert_reads_clean(clean.replace(' ', ";").replace('.', ","));
        assert_reads_clean(clean.to_uppercase());
        assert_reads_clean(clean.trim_end());
        assert_reads_clean(format!("Heights of the Moon\n\n{clean}"));
        let marked = format!("\u{feff}{clean}");
        assert_reads_clean(marked.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
        assert_reads_clean(marked);
    }
}

#[test]
fn a_header_names_the_columns_and_points_come_in_any_order() {
    let clean = text(&xyz());
    let mut lines: Vec<_> = clean.lines().map(|line| line.split(' ').rev().collect::<Vec<_>>().join(",")).collect();
    lines.sort();
    assert_reads_clean(format!("\"Elevation (m)\",Lat,Lon\n{}", lines.join("\n")));
}

#[test]
fn a_wide_table_is_the_grid_itself() {
    let line = |cell: fn(i32) -> String| (0..20).map(cell).collect::<Vec<_>>().join(",") + "\n";
    let (squares, empty, labels) = (line(|k| (k * k).to_string()), line(|_| String::new()), line(|k| k.to_string()));
    let dem = Files::one("a.csv", format!("{squares}{empty}{squares}")).read();
    assert!((dem.columns(), dem.rows(), dem.sample(7, 2)) == (20, 3, 49.0) && dem.sample(7, 1).is_nan());
    Files::one("a.csv", format!("{labels}{squares}{squares}")).assert_refused("column labels");
    Files::one("a.csv", format!("{squares}1,2,3\n")).assert_refused("line 2");
}

#[test]
fn a_point_left_out_or_marked_is_no_data() {
    let first = "15 75 -2500.25\n";
    for files in [xyz().edited(first, ""), xyz().edited("-2500.25", "NaN"), ascii_grid().edited("-2500.25", "-9999")] {
        assert_heights(
            &files.read(),
            |stored| if stored == -2500.0 { f32::NAN } else { stored + 0.25f32.copysign(stored) },
        );
    }
}

#[test]
fn what_is_ambiguous_or_wrong_is_refused_with_the_reason() {
    Files::one("a.csv", "0;0;1,250\n1;0;2,500\n0;1;1,750\n1;1;3,000\n").assert_refused("decimals or thousands");
    Files::one("a.xyz", "0 0 1\n1.3 0.2 2\n2.1 7 3\n9 3.3 4\n").assert_refused("not on a regular grid");
    xyz().edited("45 75", "15 75").assert_refused("two heights");
    xyz().edited("-2426.25", "high").assert_refused("line 3");
    xyz().edited("15 75 -2500", "about15 75 -2500").assert_refused("line 1");
    Files::one("a.csv", "x,y,z\n\"1,000.5\",\"2,000.5\",3\n").assert_refused("thousands separators");
    ascii_grid().edited("-2426.25", "high").assert_refused("line 7");
    ascii_grid().edited("nrows 6", "nrows 5").assert_refused("does not fit");
}
