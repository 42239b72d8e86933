//! The Yale Bright Star Catalogue.

use std::sync::LazyLock;

use crate::dem::up_at;

/// A star that the naked eye can see, or nearly.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Star {
    /// A unit vector in the celestial frame, at J2000. [`Sky::from_celestial`](super::Sky::from_celestial) turns it.
    pub direction: [f64; 3],
    /// Visual magnitude.
    pub magnitude: f64,
}

/// The catalogue's stars, brightest first.
///
/// ```
/// let sirius = lunatin::sky::stars()[0];
/// assert_eq!(sirius.magnitude, -1.46);
/// ```
pub fn stars() -> &'static [Star] {
    static STARS: LazyLock<Vec<Star>> = LazyLock::new(|| {
        let star = |line: &str| {
            let mut fields = line.split(',').map_while(|field| field.parse::<f64>().ok());
            let direction = up_at([15.0 * fields.next()?, fields.next()?]).into();
            Some(Star { direction, magnitude: fields.next()? })
        };
        include_str!("../../datasets/stars.csv").lines().filter_map(star).collect()
    });
    &STARS
}
