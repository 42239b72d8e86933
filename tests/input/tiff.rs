//! GeoTIFF in each layout and coding.

use lunatin::Dem;
use lunatin::dem::{Body, Crs, Georef, Grid};

use crate::files::in_tiles;
use crate::*;

#[derive(Clone, Copy, Debug)]
pub struct Layout {
    big_endian: bool,
    bigtiff: bool,
    tiled: bool,
    compression: u16,
    predictor: bool,
}

pub const PLAIN: Layout = Layout { big_endian: false, bigtiff: false, tiled: false, compression: 1, predictor: false };

pub fn layouts() -> impl Iterator<Item = Layout> {
    let all = [1, 5, 8, 32773, 50000].into_iter().flat_map(|compression| {
        let flags = (0..16).map(|bits| [1, 2, 4, 8].map(|bit| bits & bit != 0));
        flags.map(move |[big_endian, bigtiff, tiled, predictor]| Layout {
            big_endian,
            bigtiff,
            tiled,
            compression,
            predictor,
        })
    });
    all.filter(|layout| !layout.predictor || ![1, 32773].contains(&layout.compression))
}

pub enum Value {
    Shorts(Vec<u16>),
    Longs(Vec<usize>),
    Doubles(Vec<f64>),
    Text(&'static str),
}

use Value::*;

/// A geographic system on a sphere whose radius is the first double, registered by area (1) or point (2).
fn keys(registration: u16) -> Value {
    Shorts(vec![1, 1, 0, 3, 1024, 0, 1, 2, 1025, 0, 1, registration, 2057, 34736, 1, 0])
}

impl Layout {
    pub fn file(self) -> Files {
        self.with(Vec::new())
    }

    fn number(self, value: u64, bytes: usize) -> Vec<u8> {
        if self.big_endian { value.to_be_bytes()[8 - bytes..].into() } else { value.to_le_bytes()[..bytes].into() }
    }

    fn chunk(self, samples: &[[usize; 2]], across: usize) -> Vec<u8> {
        let value = |&[column, row]: &[usize; 2]| {
            let before = if self.predictor && column % across > 0 { stored(column - 1, row) } else { 0 };
            self.number((stored(column, row) - before) as u64, 2)
        };
        let bytes: Vec<u8> = samples.iter().filter(|place| self.tiled || place[1] < ROWS).flat_map(value).collect();
        match self.compression {
            5 => weezl::encode::Encoder::with_tiff_size_switch(weezl::BitOrder::Msb, 8).encode(&bytes).unwrap(),
            8 => {
                let mut packed = vec![0; 1000];
                let length = libdeflater::Compressor::default().zlib_compress(&bytes, &mut packed).unwrap();
                packed[..length].into()
            }
            32773 => bytes.chunks(8).flat_map(|run| [&[run.len() as u8 - 1], run].concat()).collect(),
            50000 => zstd::bulk::compress(&bytes, 1).unwrap(),
            _ => bytes,
        }
    }

    /// The Moon at 30° a sample from 0° E, with some tags added or replaced.
    pub fn with(self, changes: Vec<(u16, Value)>) -> Files {
        let (size, width) = (if self.tiled { [8, 4] } else { [COLUMNS, 4] }, if self.bigtiff { 8 } else { 4 });
        let chunks: Vec<_> = in_tiles(size).map(|samples| self.chunk(&samples, size[0])).collect();
        let lengths: Vec<_> = chunks.iter().map(Vec::len).collect();
        let offsets = Longs((0..chunks.len()).map(|k| 16 + lengths[..k].iter().sum::<usize>()).collect());
        let mut tags = std::collections::BTreeMap::from([
            (256, Longs(vec![COLUMNS])),
            (257, Longs(vec![ROWS])),
            (258, Shorts(vec![16])),
            (259, Shorts(vec![self.compression])),
            (317, Shorts(vec![1 + u16::from(self.predictor)])),
            (339, Shorts(vec![2])),
            (33550, Doubles(vec![30.0, 30.0, 0.0])),
            (33922, Doubles(vec![0.0, 0.0, 0.0, 0.0, 90.0, 0.0])),
            (34735, keys(1)),
            (34736, Doubles(vec![1_737_400.0])),
        ]);
        match self.tiled {
            true => tags.extend([(322, Longs(vec![8])), (323, Longs(vec![4])), (324, offsets), (325, Longs(lengths))]),
            false => tags.extend([(278, Longs(vec![4])), (273, offsets), (279, Longs(lengths))]),
        }
        tags.extend(changes);

        let mut bytes = [vec![0; 16], chunks.concat()].concat();
        let mut directory = self.number(tags.len() as u64, if self.bigtiff { 8 } else { 2 });
        for (tag, value) in tags {
            let (kind, each, numbers): (_, _, Vec<u64>) = match value {
                Shorts(values) => (3, 2, values.into_iter().map(u64::from).collect()),
                Longs(values) => (4, 4, values.into_iter().map(|value| value as u64).collect()),
                Doubles(values) => (12, 8, values.into_iter().map(f64::to_bits).collect()),
                Text(text) => (2, 1, text.bytes().chain([0]).map(u64::from).collect()),
            };
            let mut field: Vec<_> = numbers.iter().flat_map(|&number| self.number(number, each)).collect();
            if field.len() > width {
                let offset = self.number(bytes.len() as u64, width);
                bytes.extend(std::mem::replace(&mut field, offset));
            }
            field.resize(width, 0);
            let count = self.number(numbers.len() as u64, width);
            directory.extend([self.number(tag.into(), 2), self.number(kind, 2), count, field].concat());
        }
        let version = if self.bigtiff { &[43, 8, 0][..] } else { &[42] };
        let mut header = Vec::from(if self.big_endian { "MM" } else { "II" });
        header.extend(version.iter().flat_map(|&word| self.number(word, 2)));
        header.extend(self.number(bytes.len() as u64, width));
        bytes[..header.len()].copy_from_slice(&header);
        Files::one("moon.tif", [bytes, directory, vec![0; width]].concat())
    }
}

#[test]
fn every_layout_and_coding_gives_the_same_heights_and_place() {
    for layout in layouts() {
        let dem = layout.file().read();
        assert_heights(&dem, |stored| stored);
        assert_place(&dem, [0.0, 0.0], [15.0, 75.0]);
        assert_eq!(body(&dem), Some("Moon"), "{layout:?}");
    }
}

#[test]
fn point_registration_puts_the_tie_on_a_sample() {
    assert_place(&PLAIN.with(vec![(34735, keys(2))]).read(), [0.0, 0.0], [0.0, 90.0]);
}

#[test]
fn gdals_scale_offset_unit_and_no_data_apply() {
    let metadata = r#"<GDALMetadata><Item sample="0" role="scale">0.002</Item><Item sample="0" role="offset">1</Item>
        <Item sample="0" role="unittype">km</Item></GDALMetadata>"#;
    let dem = PLAIN.with(vec![(42112, Text(metadata)), (42113, Text("-2463"))]).read();
    assert_heights(&dem, |stored| if stored == -2463.0 { f32::NAN } else { 2.0 * stored + 1000.0 });
}

#[test]
fn a_sparse_strip_is_no_data() {
    let dem = PLAIN.with(vec![(279, Longs(vec![96, 0])), (42113, Text("-32768"))]).read();
    assert_heights(&dem, |stored| if stored >= 1500.0 { f32::NAN } else { stored });
}

#[test]
fn the_radius_names_the_body_and_nothing_is_taken_for_earth() {
    for (radius, name) in [(3_396_190.0, "Mars"), (6_371_000.0, "Earth"), (470_000.0, "unnamed")] {
        assert_eq!(body(&PLAIN.with(vec![(34736, Doubles(vec![radius]))]).read()), Some(name));
    }
    assert_eq!(body(&PLAIN.with(vec![(34735, Shorts(vec![1, 1, 0, 1, 1024, 0, 1, 2]))]).read()), None);
}

#[test]
fn what_is_written_reads_back() {
    for crs in [Crs::geographic(Body::mars()), Crs::from_epsg(32612)] {
        let grid = Grid { columns: 300, rows: 2, georef: Georef::new([10.0, 0.5, 0.0, 40.0, 0.0, -0.5], crs).unwrap() };
        let dem = Dem::on_grid(grid, (0..600).map(|k| (k as f32 - 9.0).sqrt()).collect()).unwrap();
        let bits = |dem: &Dem| dem.heights().iter().map(|z| (!z.is_nan()).then(|| z.to_bits())).collect::<Vec<_>>();
        let folder = tempfile::tempdir().unwrap();
        let [tiff, npy] = ["a.tif", "a.npy"].map(|name| folder.path().join(name)).map(|path| {
            dem.save(&path).unwrap();
            Dem::open(path).unwrap()
        });
        assert_eq!((bits(&tiff), bits(&npy), tiff.grid()), (bits(&dem), bits(&dem), dem.grid()));
    }
}
