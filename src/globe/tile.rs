//! A tile's place in the pyramid, and its two names.

use std::fmt;
use std::str::FromStr;

use crate::error::ensure;
use crate::{Error, Result};

/// A square of longitude and latitude. Level 0 has two, the western and the eastern hemisphere, and each level has
/// four for every one above. They are counted from zero, from the bottom left.
///
/// ```
/// use lunatin::globe::Tile;
///
/// let copernicus = Tile::containing(2, [-20.08, 9.62])?;
/// assert_eq!(copernicus.to_string(), "3_2_2");
/// assert_eq!(copernicus.bounds(), [-45.0, 0.0, 0.0, 45.0]);
/// assert_eq!(copernicus.quadtree_index(), "110010");
/// assert_eq!(Tile::from_quadtree_index("110010")?, "3_2_2".parse()?);
/// # Ok::<(), lunatin::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Tile {
    pub(super) level: u8,
    pub(super) y: u32,
    pub(super) x: u32,
}

impl Tile {
    /// The deepest level. Its tiles are 33 cm wide on the Moon.
    pub const MAX_LEVEL: u8 = 24;

    /// The tile in column `x` and row `y` of a level.
    pub fn new(x: u32, y: u32, level: u8) -> Result<Self> {
        ensure!(level <= Self::MAX_LEVEL, "level {level} is past the deepest, which is {}", Self::MAX_LEVEL);
        ensure!(x < 2 << level && y < 1 << level, "level {level} has no tile in column {x} and row {y}");
        Ok(Self { level, y, x })
    }

    /// The tile of a level that holds a place, given in degrees east and north.
    pub fn containing(level: u8, [longitude, latitude]: [f64; 2]) -> Result<Self> {
        ensure!(longitude.is_finite() && latitude.abs() <= 90.0, "{longitude}° E, {latitude}° N is not a place");
        let width = Self::new(0, 0, level)?.width();
        let [x, y] = [(longitude + 180.0).rem_euclid(360.0), latitude + 90.0].map(|degrees| (degrees / width) as u32);
        Self::new(x % (2 << level), y.min((1 << level) - 1), level)
    }

    /// The column, from 180° W.
    pub fn x(self) -> u32 {
        self.x
    }

    /// The row, from the south pole.
    pub fn y(self) -> u32 {
        self.y
    }

    /// The level, which the paper calls Z.
    pub fn level(self) -> u8 {
        self.level
    }

    /// West, south, east and north, in degrees.
    pub fn bounds(self) -> [f64; 4] {
        let edge = |count: u32, first: f64| first + f64::from(count) * self.width();
        [edge(self.x, -180.0), edge(self.y, -90.0), edge(self.x + 1, -180.0), edge(self.y + 1, -90.0)]
    }

    /// The tile one level up, unless this is a root.
    pub fn parent(self) -> Option<Self> {
        Some(Self { level: self.level.checked_sub(1)?, y: self.y / 2, x: self.x / 2 })
    }

    /// The index of Chen and others: two digits a level, from the root down. The first is 1 for an odd row and the
    /// second for an odd column, which they count from one. So 11 is the south-western child and 00 the north-eastern.
    pub fn quadtree_index(self) -> String {
        let digits = (0..=self.level).rev().flat_map(|bit| [self.y, self.x].map(|count| count >> bit & 1));
        digits.map(|bit| if bit == 0 { '1' } else { '0' }).collect()
    }

    /// The inverse of [`Tile::quadtree_index`].
    pub fn from_quadtree_index(index: &str) -> Result<Self> {
        let (pairs, rest) = index.as_bytes().as_chunks::<2>();
        let is_binary = index.bytes().all(|digit| matches!(digit, b'0' | b'1'));
        let is_whole = rest.is_empty() && (1..=usize::from(Self::MAX_LEVEL) + 1).contains(&pairs.len());
        ensure!(is_binary && is_whole, "a quadtree index is 1 to 25 pairs of binary digits, not {index:?}");
        let count = |axis: usize| pairs.iter().fold(0, |count, pair| 2 * count + u32::from(pair[axis] == b'0'));
        Self::new(count(1), count(0), pairs.len() as u8 - 1)
    }

    /// Degrees on a side.
    pub(super) fn width(self) -> f64 {
        width(self.level)
    }

    /// South-west, south-east, north-west, north-east.
    pub(super) fn children(self) -> [Self; 4] {
        [0, 1, 2, 3].map(|k| Self { level: self.level + 1, y: 2 * self.y + k / 2, x: 2 * self.x + k % 2 })
    }

    /// West, south, east and north. Past a pole it is the tile itself.
    pub(super) fn neighbours(self) -> [Self; 4] {
        let (columns, top) = (2 << self.level, (1 << self.level) - 1);
        let [west, east] = [columns - 1, 1].map(|step| Self { x: (self.x + step) % columns, ..self });
        [west, Self { y: self.y.saturating_sub(1), ..self }, east, Self { y: top.min(self.y + 1), ..self }]
    }
}

/// Degrees on a side of a level's tiles.
pub(super) fn width(level: u8) -> f64 {
    180.0 / f64::from(1u32 << level)
}

/// `X_Y_Z`.
impl fmt::Display for Tile {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}_{}_{}", self.x, self.y, self.level)
    }
}

/// `X_Y_Z`.
impl FromStr for Tile {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let numbers = name.split('_').map(|number| number.parse().ok()).collect::<Option<Vec<u32>>>();
        match numbers.as_deref() {
            Some(&[x, y, level @ ..256]) => Self::new(x, y, level as u8),
            _ => Err(Error::Invalid(format!("a tile's name is X_Y_Z, not {name:?}"))),
        }
    }
}
