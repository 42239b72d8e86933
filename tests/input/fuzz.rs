//! Damaged files give an error that names them, or a sound DEM: never a panic.
//!
//! For a longer run set `PROPTEST_CASES` and `PROPTEST_RNG_SEED`. `LUNATIN_FUZZ_FILES` names a folder of further files
//! to start from, each of which is a DEM by itself.

use std::sync::LazyLock;

use lunatin::dem::{Part, Window};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::*;

static SOUND: LazyLock<Vec<Files>> = LazyLock::new(|| {
    let folder =
        std::env::var_os("LUNATIN_FUZZ_FILES").into_iter().flat_map(|folder| std::fs::read_dir(folder).unwrap());
    let further = folder.flatten().map(|file| Files::one("seed", std::fs::read(file.path()).unwrap()));
    files::every_kind().into_iter().chain(further).collect()
});

const NUMBERS: &[&str] = &[
    "0",
    "1",
    "2",
    "3",
    "-1",
    "90",
    "-90",
    "0.5",
    "1e-300",
    "1e300",
    "1e-9",
    "NaN",
    "inf",
    "65536",
    "2147483647",
    "4294967296",
    "999999999999999",
    "18446744073709551615",
    "",
];
const WORDS: &[&str] = &[
    "\n",
    "\"",
    "(",
    ")",
    "[",
    "]",
    "<",
    ">",
    "=",
    ",",
    ";",
    "-\n",
    "/*",
    "#",
    "&",
    "é",
    "\0",
    " ",
    "END\n",
    "OBJECT = A\n",
    "BANDS = 3\n",
    "<a>",
    "</a>",
    "16#",
];
const FIELDS: &[u64] = &[0, 1, 2, 3, 8, 16, 64, 255, 32767, 65535, 0x7fff_ffff, 0x7ff8 << 48, u64::MAX];

#[derive(Clone, Debug)]
enum Damage {
    Byte(u8),
    /// A binary number: its value, its bytes, and whether it is big-endian.
    Field(u64, usize, bool),
    /// In place of one of the numbers in a text; with `true`, in as many bytes.
    Number(&'static str, bool),
    Insert(&'static str),
    Delete(usize),
    Copy(Index, usize),
    Cut,
}

impl Damage {
    fn apply(&self, bytes: &mut Vec<u8>, place: Index) {
        let (at, end) = (place.index(bytes.len() + 1), bytes.len());
        let (removed, added) = match *self {
            Self::Byte(byte) => (at..at + 1, vec![byte]),
            Self::Field(value, size, true) => (at..at + size, value.to_be_bytes()[8 - size..].into()),
            Self::Field(value, size, false) => (at..at + size, value.to_le_bytes()[..size].into()),
            Self::Number(text, padded) => {
                let in_number = |at: &usize| b"0123456789.-".contains(&bytes[*at]);
                let starts: Vec<_> = (1..end).filter(|at| in_number(at) && !in_number(&(at - 1))).collect();
                let start = if starts.is_empty() { at } else { *place.get(&starts) };
                let length = (start..end).take_while(in_number).count();
                (start..start + length, if padded { format!("{text:>length$.length$}").into() } else { text.into() })
            }
            Self::Insert(text) => (at..at, text.into()),
            Self::Delete(count) => (at..at + count, Vec::new()),
            Self::Copy(from, count) => (at..at, bytes[from.index(end + 1)..].iter().copied().take(count).collect()),
            Self::Cut => (at..end, Vec::new()),
        };
        bytes.splice(removed.start..removed.end.min(end), added);
    }
}

fn damage() -> impl Strategy<Value = Damage> {
    prop_oneof![
        4 => any::<u8>().prop_map(Damage::Byte),
        6 => (select(FIELDS), select(&[1, 2, 4, 8][..]), any::<bool>()).prop_map(|(a, b, c)| Damage::Field(a, b, c)),
        8 => (select(NUMBERS), any::<bool>()).prop_map(|(text, padded)| Damage::Number(text, padded)),
        2 => select(WORDS).prop_map(Damage::Insert),
        1 => (1..40usize).prop_map(Damage::Delete),
        1 => (any::<Index>(), 1..80usize).prop_map(|(from, count)| Damage::Copy(from, count)),
        1 => Just(Damage::Cut),
    ]
}

fn part() -> impl Strategy<Value = Part> {
    let window = Part::Window(Window { column: 7, row: 1, columns: 5, rows: 4 });
    select(vec![Part::Whole, Part::Whole, window, Part::Bounds([-100.0, -80.0, 50.0, 50.0])])
}

fn read(path: &std::path::Path, options: &Options) -> lunatin::Result<Option<Dem>> {
    let file = DemFile::open(path, options)?;
    let grid = file.grid();
    std::hint::black_box((grid.bounds(), grid.is_global(), grid.georef.wkt(), grid.georef.spacing(grid.centre())));
    // A sparse or constant image may soundly be enormous.
    (grid.columns * grid.rows < 1 << 22).then(|| file.read()).transpose()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_damaged_file_is_refused_by_name_or_gives_a_sound_dem(
        kind: Index,
        damages in prop::collection::vec((any::<Index>(), any::<Index>(), damage()), 1..5),
        part in part(),
        band in prop::option::weighted(0.2, 1..3usize),
    ) {
        let mut files = kind.get(&SOUND).clone();
        damages.iter().for_each(|(file, place, damage)| damage.apply(&mut file.get_mut(&mut files.0).1, *place));
        let (folder, path) = files.save();
        match read(&path, &Options { part, band, ..Options::default() }) {
            Ok(Some(dem)) => {
                let [low, high] = dem.range();
                prop_assert!(low.is_finite() && high.is_finite());
                prop_assert!(dem.heights().iter().all(|height| height.is_nan() || (low..=high).contains(height)));
            }
            Ok(None) => {}
            Err(error) => prop_assert!(error.to_string().starts_with(folder.path().to_str().unwrap()), "{error}"),
        }
    }
}
