//! The pyramid and its server. Every DEM here is synthetic. `checks/tiles.py` reads the tiles with another's decoder.

mod names;
mod pyramid;
mod server;
