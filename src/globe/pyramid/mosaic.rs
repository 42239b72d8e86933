//! Several sources as one surface, on which the finest that has data wins.

use super::sheet::{Sheet, split};
use super::source::Source;
use crate::Result;
use crate::globe::tile;

/// How far past its tiles a mosaic reaches, east and north, in tiles. Normals and shading look over the edge.
const APRON: [f64; 2] = [0.25, 0.0625];

pub(super) struct Mosaic<'a> {
    /// The finest first.
    pub sheets: Vec<Sheet<'a>>,
}

impl<'a> Mosaic<'a> {
    /// Reads what the tiles of a level within some bounds need.
    pub fn read(sources: &'a [Source], level: u8, [west, south, east, north]: [f64; 4]) -> Result<Self> {
        let ([x, y], mut sheets) = (APRON.map(|tiles| tiles * tile::width(level)), Vec::new());
        for source in sources {
            sheets.extend(Sheet::read(source, level, [west - x, south - y, east + x, north + y])?);
        }
        Ok(Self { sheets })
    }

    /// The height at each longitude for each latitude in turn; NaN where no source has data.
    pub fn heights(&self, longitudes: &[f64], latitudes: &[f64]) -> Vec<f32> {
        let mut heights = vec![f32::NAN; longitudes.len() * latitudes.len()];
        for sheet in &self.sheets {
            let columns: Option<Vec<_>> = longitudes.iter().map(|&east| sheet.cells_at(0, east).map(split)).collect();
            for (line, &north) in heights.chunks_mut(longitudes.len()).zip(latitudes) {
                let gaps = line.iter_mut().enumerate().filter(|(_, height)| height.is_nan());
                match columns.as_ref().zip(sheet.cells_at(1, north).map(split)) {
                    Some((columns, row)) => gaps.for_each(|(k, height)| *height = sheet.height(columns[k], row)),
                    None => gaps.for_each(|(k, height)| *height = height_of(sheet, [longitudes[k], north])),
                }
            }
        }
        heights
    }

    /// Whether a sheet before the one of some rank has data at a place.
    pub fn is_hidden(&self, rank: usize, place: [f64; 2]) -> bool {
        self.sheets[..rank].iter().any(|finer| !height_of(finer, place).is_nan())
    }

    /// The height at one place; the datum where no source has data.
    pub fn height(&self, place: [f64; 2]) -> f64 {
        self.sheets.iter().map(|sheet| height_of(sheet, place)).find(|height| !height.is_nan()).map_or(0.0, f64::from)
    }
}

/// NaN where the sheet has no data.
pub(super) fn height_of(sheet: &Sheet, place: [f64; 2]) -> f32 {
    let [column, row] = sheet.place(place).map(split);
    sheet.height(column, row)
}
