//! Compresses elevation grids (DEMs) into triangle meshes (TINs) with a guaranteed error.
//!
//! ```
//! use lunatin::{Dem, Levels, Tin, compare};
//!
//! let dem = Dem::open("datasets/moon.tif")?;
//! let tin = Tin::from_contours(&dem, Levels::every(1000.0))?;
//! println!("{}", compare(&dem, &tin)?);
//! # Ok::<(), lunatin::Error>(())
//! ```
//!
//! That is Kim and Park's method, whose stages are in [`contour`]. [`tin::Mesher`] makes the smallest mesh within a
//! bound, [`Tin::save`] stores any mesh as a [`.ltin` file](codec), and [`export`] writes it for other programs.
//!
//! With `default-features = false` that is all there is. The features `plot`, `render`, `sky`, `impact`, `globe` and
//! `experiment` each add the module of their name, and `cli` is all of them and the command.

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
mod varint;

pub use contour::Levels;
pub use dem::Dem;
pub use error::{Error, Result};
pub use measure::compare;
pub use tin::Tin;
