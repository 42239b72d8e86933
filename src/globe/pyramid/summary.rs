//! The figures of a pyramid.

use serde::{Deserialize, Serialize};

/// What a folder holds after a run, the work of other shards and of earlier runs included.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Pyramid {
    /// From level 0 down.
    pub levels: Vec<Level>,
    /// Tiles of this run's share that an earlier run had made.
    pub kept: u64,
    /// Tiles that other shards have yet to make. With none, the pyramid is complete and has its `layer.json`.
    pub missing: u64,
    /// Doubts about the inputs that the user should hear of.
    pub warnings: Vec<String>,
}

/// Counts and errors over some tiles. Errors are metres, measured on the tiles as they decode.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Level {
    /// Terrain tiles.
    pub tiles: u64,
    /// Their vertices.
    pub vertices: u64,
    /// Their triangles.
    pub triangles: u64,
    /// Their size.
    pub bytes: u64,
    /// Imagery tiles.
    pub images: u64,
    /// Their size.
    pub image_bytes: u64,
    /// The largest bound that a tile was meshed to, against the samples or their averages.
    pub tolerance: f64,
    /// The error that CesiumJS takes the level to have.
    pub assumed_error: f64,
    /// The largest error at the samples of longitude-latitude DEMs, in the tiles that are deepest for them.
    pub max_error: f64,
    /// The same for DEMs in other projections.
    pub resampled_error: f64,
    /// In the tiles above those, the largest error at the samples that stand out from their averages.
    pub outlier_error: f64,
}

impl Pyramid {
    /// The sums of the levels' counts, and the largest of their errors.
    pub fn total(&self) -> Level {
        self.levels.iter().copied().fold(Level::default(), Level::and)
    }
}

impl Level {
    pub(super) fn and(self, other: Self) -> Self {
        Self {
            tiles: self.tiles + other.tiles,
            vertices: self.vertices + other.vertices,
            triangles: self.triangles + other.triangles,
            bytes: self.bytes + other.bytes,
            images: self.images + other.images,
            image_bytes: self.image_bytes + other.image_bytes,
            tolerance: self.tolerance.max(other.tolerance),
            assumed_error: self.assumed_error.max(other.assumed_error),
            max_error: self.max_error.max(other.max_error),
            resampled_error: self.resampled_error.max(other.resampled_error),
            outlier_error: self.outlier_error.max(other.outlier_error),
        }
    }
}
