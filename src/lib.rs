//! Compresses elevation grids (DEMs) into triangle meshes (TINs) with a guaranteed error.

mod buckets;
pub mod codec;
pub mod contour;
pub mod dem;
mod error;
#[cfg(feature = "experiment")]
pub mod experiment;
pub mod export;
#[cfg(feature = "globe")]
pub mod globe;
#[cfg(feature = "impact")]
pub mod impact;
mod lattice;
pub mod measure;
mod output;
#[cfg(feature = "plot")]
pub mod plot;
#[cfg(feature = "render")]
pub mod render;
#[cfg(feature = "sky")]
pub mod sky;
pub mod tin;

pub use contour::Levels;
pub use dem::Dem;
pub use error::{Error, Result};
pub use measure::compare;
pub use tin::Tin;
