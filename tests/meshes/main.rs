//! Contours, meshes and `.ltin` files against independent truth, on synthetic terrain and the bundled DEM.

mod check;
#[cfg(feature = "cli")]
mod commands;
mod contours;
mod ltin;
mod mesher;
mod pipeline;
mod terrain;
