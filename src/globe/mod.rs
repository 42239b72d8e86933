//!
//! `docs/tiles.md` and `docs/globe.md` are the manuals.

mod pyramid;
mod serve;
mod tile;

pub use pyramid::{Imagery, Level, Pyramid, Shard, Tiler};
pub use serve::Server;
pub use tile::Tile;
