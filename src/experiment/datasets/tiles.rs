//! Regions of the lunar GLD100 grid, put together from public one-degree PNG tiles.

use std::io::Cursor;

use serde::{Deserialize, Serialize};

use super::download::Client;
use crate::dem::georef::method::{EQUIRECTANGULAR, Parameters};
use crate::dem::{Body, Crs, Georef, Grid, ensure_memory};
use crate::error::ensure;
use crate::{Dem, Error, Result};

/// Samples along a tile's side.
const SIDE: usize = 256;
/// A height is red + 256 × green, less this many metres.
const ZERO: f32 = 10_000.0;
/// Four times what a tile takes without compression.
const MAX_TILE_BYTES: u64 = 1 << 20;

/// A rectangle of tiles.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Tiles {
    /// A tile's address, where `{lon}` and `{lat}` stand for its south-west corner, each with its sign.
    pub url: String,
    /// West, south, east and north, in whole degrees.
    pub bounds: [i16; 4],
    /// How many samples west and north of their names the tiles truly lie.
    #[serde(default)]
    pub shift: [i16; 2],
    /// The [checksum of the samples](super::sample_checksum).
    pub sha256: String,
}

impl Tiles {
    pub(super) fn check(&self) -> Result<()> {
        let [west, south, east, north] = self.bounds;
        let on_the_moon = -180 <= west && west < east && east <= 180 && -90 <= south && south < north && north <= 90;
        ensure!(on_the_moon, "the bounds {:?} are not a west, south, east and north in degrees", self.bounds);
        Ok(())
    }

    pub(super) fn assemble(&self, client: &Client) -> Result<Dem> {
        self.check()?;
        let [west, south, east, north] = self.bounds;
        let [columns, rows] = [east - west, north - south].map(|degrees| degrees as usize * SIDE);
        ensure_memory(8 * (columns * rows) as u64, &format!("a region of {columns} × {rows} samples"))?;
        let url = |lon, lat| self.url.replace("{lon}", &format!("{lon:+}")).replace("{lat}", &format!("{lat:+}"));
        let urls: Vec<_> = (south..north).rev().flat_map(|lat| (west..east).map(move |lon| url(lon, lat))).collect();
        let tiles = client.get_all(&urls, MAX_TILE_BYTES, |_, png| decode(&png))?;

        let mut heights = Vec::with_capacity(columns * rows);
        for band in tiles.chunks(columns / SIDE) {
            (0..SIDE).for_each(|row| band.iter().for_each(|tile| heights.extend(&tile[row * SIDE..][..SIDE])));
        }
        let step = Body::moon().equatorial_radius.to_radians() / SIDE as f64;
        let metres = |degrees: i16, samples: f64| (f64::from(degrees) * SIDE as f64 + samples) * step;
        let [left, up] = self.shift.map(f64::from);
        let crs = Crs::projected(Some(Body::moon()), EQUIRECTANGULAR, Parameters::default())?;
        let georef = Georef::new([metres(west, -left), step, 0.0, metres(north, up), 0.0, -step], crs)?;
        Dem::on_grid(Grid { columns, rows, georef }, heights)
    }
}

fn decode(bytes: &[u8]) -> Result<Vec<f32>> {
    let damaged = |cause| Error::Invalid(format!("this is not a whole PNG: {cause}"));
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut reader = decoder.read_info().map_err(damaged)?;
    let ((colour, depth), size) = (reader.output_color_type(), reader.info().size());
    ensure!(
        size == (SIDE as u32, SIDE as u32) && depth == png::BitDepth::Eight,
        "this is not a {SIDE}-pixel 8-bit tile"
    );
    let mut pixels = vec![0; SIDE * SIDE * colour.samples()];
    reader.next_frame(&mut pixels).map_err(damaged)?;
    let green = usize::from(colour.samples() >= 3);
    Ok(pixels.chunks(colour.samples()).map(|p| f32::from(u16::from_le_bytes([p[0], p[green]])) - ZERO).collect())
}
