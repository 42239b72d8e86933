//! Figures for a paper, as SVG or PNG: contours, their tree, the mesh, hillshades and the error map.
//!
//! The font is built in, and the colours are told apart with any kind of colour blindness.
//!
//! ```
//! let dem = lunatin::Dem::from_fn(60, 40, |x, y| (x as f32 / 6.0).sin() * (y as f32 / 6.0).cos())?;
//! # let folder = tempfile::tempdir().unwrap();
//! # let path = folder.path().join("waves.svg");
//! lunatin::plot::hillshade(&dem).titled("Synthetic waves").save(&path)?;
//! # Ok::<(), lunatin::Error>(())
//! ```

mod axis;
mod canvas;
pub mod chart;
mod figure;
mod key;
mod labels;
#[cfg(feature = "experiment")]
pub(crate) mod light;
mod lines;
mod maps;
mod shade;
mod tree;
mod view;

pub use figure::{Figure, check_name};
pub use maps::{contours, error_map, hillshade, mesh, mesh_hillshade};
pub use tree::tree;

/// Red, green and blue.
type Colour = [u8; 3];

const HEIGHT: &str = "Height (m)";

const INK: Colour = [28, 28, 32];
const PAPER: Colour = [255; 3];
// Okabe and Ito's pair that stays furthest apart under colour blindness.
const VERMILION: Colour = [213, 94, 0];
const BLUE: Colour = [0, 92, 165];

/// A whole number with thousands separators.
fn count(number: usize) -> String {
    axis::grouped(&number.to_string())
}
