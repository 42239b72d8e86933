use lunatin::globe::Tile;
use proptest::prelude::*;

/// The paper's Table 1 and its recursion, on columns and rows that count from one.
fn by_the_paper(mut x: u32, mut y: u32, level: u8) -> String {
    let mut index = String::new();
    for _ in 0..=level {
        index.insert_str(0, ["00", "01", "10", "11"][(2 * (y % 2) + x % 2) as usize]);
        (x, y) = (x.div_ceil(2), y.div_ceil(2));
    }
    index
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(7), ..Default::default() })]

    #[test]
    fn names_agree_with_the_paper_and_convert_back(level in 0..=Tile::MAX_LEVEL, east in -180.0..180.0, north in -90.0..90.0) {
        let tile = Tile::containing(level, [east, north])?;
        let [west, south, right, top] = tile.bounds();
        prop_assert!((west..=right).contains(&east) && (south..=top).contains(&north));
        prop_assert_eq!(tile.quadtree_index(), by_the_paper(tile.x() + 1, tile.y() + 1, level));
        prop_assert_eq!(Tile::from_quadtree_index(&tile.quadtree_index())?, tile);
        prop_assert_eq!(tile.to_string().parse::<Tile>()?, tile);
    }
}

#[test]
fn names_of_no_tile_are_refused() {
    for name in ["", "1_2", "2_0_0", "0_1_0", "0_0_25", "0_0_256", "-1_0_3", "0_0_0_0"] {
        assert!(name.parse::<Tile>().is_err(), "{name}");
    }
    for index in ["", "1", "110", "01", "1120", &"11".repeat(26)] {
        assert!(Tile::from_quadtree_index(index).is_err(), "{index}");
    }
}
