//! A small file of each format, written from its specification. Planetary ones are the Moon at 30° a sample.

use crate::{COLUMNS, Files, ROWS, stored, values};

/// Metres in 30° on the Moon.
const PIXEL: f64 = 1_737_400.0 * std::f64::consts::PI / 6.0;

pub fn little() -> Vec<u8> {
    values().flat_map(i16::to_le_bytes).collect()
}

/// Like LOLA's products: half metres from the reference radius, from 0° E.
pub fn pds3_label(pointer: &str) -> String {
    format!(
        r#"PDS_VERSION_ID = PDS3
/* END is not the end in a comment, */
DESCRIPTION = "nor in a string:
END
"
TARGET_NAME = MOON
MISSION_PHASE_NAME = {{"ONE", "TWO"}}
OBJECT = UNCOMPRESSED_FILE
  RECORD_BYTES = 24
  ^IMAGE = {pointer}
  OBJECT = IMAGE
    LINES = {ROWS}
    LINE_SAMPLES = {COLUMNS}
    SAMPLE_TYPE = LSB_INTEGER
    SAMPLE_BITS = 16
    UNIT = METER
    SCALING_FACTOR = 0.5
    OFFSET = 1737400.
  END_OBJECT = IMAGE
END_OBJECT = UNCOMPRESSED_FILE
OBJECT = IMAGE_MAP_PROJECTION
  MAP_PROJECTION_TYPE = "SIMPLE CYLINDRICAL"
  A_AXIS_RADIUS = 1737.4 <km>
  C_AXIS_RADIUS = 1737.4 <km>
  CENTER_LATITUDE = 0 <deg>
  CENTER_LONGITUDE = 180 <deg>
  MAP_SCALE = {PIXEL} <m/pix>
  MAXIMUM_LATITUDE = 90 <deg>
  MINIMUM_LATITUDE = -90 <deg>
  WESTERNMOST_LONGITUDE = 0 <deg>
  EASTERNMOST_LONGITUDE = 360 <deg>
  LINE_PROJECTION_OFFSET = 2.5 <pix>
  SAMPLE_PROJECTION_OFFSET = 5.5 <pix>
END_OBJECT = IMAGE_MAP_PROJECTION
END
"#
    )
}

/// The label names its data in another letter case than the file's.
pub fn pds3() -> Files {
    Files::one("moon.lbl", pds3_label("\"MOON.IMG\"")).and("moon.img", little())
}

/// The samples start at byte 2400, from 0.
pub fn pds3_attached(pointer: &str) -> Files {
    Files::one("moon.img", [format!("{:2400}", pds3_label(pointer)).into(), little()].concat())
}

pub fn pds4() -> Files {
    let axis = |name, count, number| {
        format!(
            "<Axis_Array><axis_name>{name}</axis_name><elements>{count}</elements>
             <sequence_number>{number}</sequence_number></Axis_Array>"
        )
    };
    let (lines, samples, [x, y]) = (axis("Line", ROWS, 1), axis("Sample", COLUMNS, 2), [-6.0 * PIXEL, 3.0 * PIXEL]);
    let label = format!(
        r#"<?xml version="1.0"?>
<Product_Observational xmlns="http://pds.nasa.gov/pds4/pds/v1">
<Observation_Area><Target_Identification><name>Moon</name></Target_Identification><cart:Cartography>
  <cart:map_projection_name>Equirectangular</cart:map_projection_name>
  <cart:longitude_of_central_meridian unit="deg">180</cart:longitude_of_central_meridian>
  <cart:pixel_resolution_x unit="m/pixel">{PIXEL}</cart:pixel_resolution_x>
  <cart:pixel_resolution_y unit="m/pixel">{PIXEL}</cart:pixel_resolution_y>
  <cart:upperleft_corner_x unit="m">{x}</cart:upperleft_corner_x>
  <cart:upperleft_corner_y unit="m">{y}</cart:upperleft_corner_y>
  <cart:a_axis_radius unit="km">1737.4</cart:a_axis_radius>
</cart:Cartography></Observation_Area>
<File_Area_Observational><File><file_name>moon.dat</file_name></File><Array_2D_Image>
  <offset unit="byte">0</offset><axes>2</axes>
  <Element_Array><data_type>SignedLSB2</data_type><scaling_factor>0.5</scaling_factor>
  <value_offset>1737400</value_offset></Element_Array>{lines}{samples}
</Array_2D_Image></File_Area_Observational></Product_Observational>"#
    );
    Files::one("moon.xml", label).and("moon.dat", little())
}

/// A shape model: radii as big-endian floats, in tiles that overhang the grid. Padding and `hole` are ISIS's NULL.
pub fn isis(tile: Option<[usize; 2]>, hole: Option<[usize; 2]>) -> Files {
    let [across, down] = tile.unwrap_or([COLUMNS, ROWS]);
    let (format, [x, y]) = (if tile.is_some() { "Tile" } else { "BandSequential" }, [-6.0 * PIXEL, 3.0 * PIXEL]);
    let label = format!(
        "Object = IsisCube
  Object = Core
    StartByte = 1025
    Format = {format}
    TileSamples = {across}
    TileLines = {down}
    Group = Dimensions
      Samples = {COLUMNS}
      Lines = {ROWS}
      Bands = 1
    End_Group
    Group = Pixels
      Type = Real
      ByteOrder = Msb
    End_Group
  End_Object
  Group = Mapping
    ProjectionName = Simple-
                     Cylindrical
    TargetName = Moon
    CenterLongitude = 180.0
    EquatorialRadius = 1737400.0 <meters>
    PolarRadius = 1737400.0 <meters>
    UpperLeftCornerX = {x} <meters>
    UpperLeftCornerY = {y} <meters>
    PixelResolution = {PIXEL} <meters/pixel>
  End_Group
End_Object
End
"
    );
    let mut bytes = Vec::from(label);
    bytes.resize(1024, 0);
    for [column, row] in in_tiles([across, down]).flatten() {
        let valid = column < COLUMNS && row < ROWS && Some([column, row]) != hole;
        let radius = 1_737_400.0 + f32::from(stored(column, row)) / 2.0;
        bytes.extend(if valid { radius.to_bits() } else { 0xff7f_fffb }.to_be_bytes());
    }
    Files::one("moon.cub", bytes)
}

/// The column and row of each sample of each tile, in the order that they are stored.
pub fn in_tiles([across, down]: [usize; 2]) -> impl Iterator<Item = Vec<[usize; 2]>> {
    let corners = (0..ROWS).step_by(down).flat_map(move |y| (0..COLUMNS).step_by(across).map(move |x| [x, y]));
    corners.map(move |[x, y]| (0..across * down).map(|k| [x + k % across, y + k / across]).collect())
}

/// A codestream of 16-bit tiles with no wavelet coefficients, which decodes to the middle of the range.
pub fn jpeg2000(signed: bool, tile: [usize; 2]) -> Vec<u8> {
    let sizes = [COLUMNS, ROWS, 0, 0, tile[0], tile[1], 0, 0].map(|number| (number as u32).to_be_bytes());
    let siz = [b"\xff\x4f\xff\x51\0\x29\0\0", sizes.as_flattened(), &[0, 1, 15 | u8::from(signed) << 7, 1, 1]].concat();
    let (cod, qcd) = (b"\xff\x52\0\x0c\0\0\0\x01\0\0\x04\x04\0\x01", b"\xff\x5c\0\x04\x40\x80");
    let part = |index: usize| [&b"\xff\x90\0\x0a\0"[..], &[index as u8], b"\0\0\0\x0f\0\x01\xff\x93\0"].concat();
    let tiles: Vec<_> = (0..in_tiles(tile).count()).flat_map(part).collect();
    [&siz[..], cod, qcd, &tiles, b"\xff\xd9"].concat()
}

/// A JP2 file that GML places on Earth.
pub fn jp2() -> Files {
    let boxed = |kind: &[u8], body: &[u8]| [&(body.len() as u32 + 8).to_be_bytes(), kind, body].concat();
    let gml = r#"<gml:RectifiedGrid srsName="urn:ogc:def:crs:EPSG::4326"><gml:pos>40 -100</gml:pos>
        <gml:offsetVector>0 0.5</gml:offsetVector><gml:offsetVector>-0.25 0</gml:offsetVector></gml:RectifiedGrid>"#;
    let boxes = [
        boxed(b"jP  ", b"\r\n\x87\n"),
        boxed(b"asoc", &boxed(b"xml ", gml.as_bytes())),
        boxed(b"jp2c", &jpeg2000(false, [8, 4])),
    ];
    Files::one("earth.jp2", boxes.concat())
}

/// In UTM zone 12 at 30 m, with the south-west sample at 376,230 E, 4,012,590 N.
pub fn usgs() -> Files {
    let real = |value: f64| format!("{:>24}", format!("{value:.15E}").replace('E', "D"));
    let ([west, south], [east, north]) = ([376_230.0, 4_012_590.0], [376_560.0, 4_012_740.0]);
    let corners = [west, south, west, north, east, north, east, south, -2500.0, 2907.0, 0.0].map(real).concat();
    let header = format!(
        "{:144}     1     1     1    12{}     2     2     4{corners}     03.000000E+013.000000E+011.000000E+00     1{COLUMNS:6}",
        "SYNTHETIC",
        real(0.0).repeat(15),
    );
    let profile = |column: usize| {
        let place = [west + 30.0 * column as f64, south, 0.0, -2500.0, 2907.0].map(real).concat();
        let heights: String = (0..ROWS).rev().map(|row| format!("{:6}", stored(column, row))).collect();
        format!("     1{:6}{ROWS:6}     1{place}{heights}", column + 1)
    };
    let records = [header].into_iter().chain((0..COLUMNS).map(profile));
    Files::one("quad.dem", records.map(|record| format!("{record:1024}")).collect::<String>())
}

pub fn ascii_grid() -> Files {
    let row =
        |row| (0..COLUMNS).map(|column| format!("{}.25", stored(column, row))).collect::<Vec<_>>().join(" ") + "\n";
    let header =
        format!("ncols {COLUMNS}\nnrows {ROWS}\nxllcorner 0\nyllcorner -90\ncellsize 30\nNODATA_value -9999\n");
    Files::one("grid.asc", header + &(0..ROWS).map(row).collect::<String>())
}

/// The same heights and place as [`ascii_grid`].
pub fn xyz() -> Files {
    let point = |(index, value): (usize, i16)| {
        format!("{} {} {value}.25\n", 15 + 30 * (index % COLUMNS), 75 - 30 * (index / COLUMNS) as i32)
    };
    Files::one("points.xyz", values().enumerate().map(point).collect::<String>())
}

pub const MOON_WKT: &str = r#"GEOGCS["GCS_Moon_2000",DATUM["D_Moon_2000",SPHEROID["Moon_2000_IAU_IAG",1737400.0,0.0]],
    PRIMEM["Reference_Meridian",0.0],UNIT["Degree",0.0174532925199433]]"#;

pub fn npy(description: &str, samples: Vec<u8>) -> Files {
    Files::one("array.npy", [b"\x93NUMPY\x01\0\x76\0".into(), format!("{description:117}\n").into(), samples].concat())
}

pub fn plain_npy() -> Files {
    npy("{'descr': '<i2', 'fortran_order': False, 'shape': (6, 12), }", little())
}

/// 16-bit grey, 10,000 above the stored values.
pub fn png() -> Files {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, COLUMNS as u32, ROWS as u32);
    encoder.set_depth(png::BitDepth::Sixteen);
    let samples: Vec<_> = values().flat_map(|value| (value + 10_000).to_be_bytes()).collect();
    encoder.write_header().unwrap().write_image_data(&samples).unwrap();
    Files::one("grey.png", bytes)
}

/// One sound file of each kind that has a header.
pub fn every_kind() -> Vec<Files> {
    let polar = format!(
        r#"PROJCS["South",{MOON_WKT},PROJECTION["Stereographic_South_Pole"],PARAMETER["Central_Meridian",0.0],
        PARAMETER["Standard_Parallel_1",-90.0],UNIT["Meter",1.0]]"#
    );
    let auxiliary = format!(
        "<PAMDataset><SRS>{MOON_WKT}</SRS><GeoTransform>0, 30, 0, 90, 0, -30</GeoTransform>
         <PAMRasterBand band=\"1\"><Scale>2</Scale><NoDataValue>7</NoDataValue></PAMRasterBand></PAMDataset>"
    );
    let arc_info =
        "Projection ALBERS\nDatum NAD83\nUnits METERS\nParameters\n29 30 0\n45 30 0\n-96 0 0\n23 0 0\n0\n0\n";
    let mut kinds = vec![pds3(), pds3_attached("101"), pds4(), isis(Some([5, 4]), None), isis(None, None), jp2()];
    kinds.extend([
        usgs(),
        xyz(),
        plain_npy(),
        ascii_grid().and("grid.prj", polar),
        ascii_grid().and("grid.prj", arc_info),
    ]);
    kinds.extend([png().and("grey.pgw", "30\n0\n0\n-30\n15\n75\n"), png().and("grey.png.aux.xml", auxiliary)]);
    kinds.extend(crate::tiff::layouts().step_by(7).map(|layout| layout.file()));
    kinds
}
