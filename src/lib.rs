//! Compresses elevation grids (DEMs) into triangle meshes (TINs) with a guaranteed error.

pub mod dem;
mod error;
pub mod export;
mod output;
pub mod tin;

pub use dem::Dem;
pub use error::{Error, Result};
pub use tin::Tin;
