//! The flags that select part of a DEM or supply what its file lacks.

use std::path::Path;
use std::str::FromStr;

use lunatin::dem::{About, Body, Crs, DemFile, Options, Part, Window};
use lunatin::{Dem, Error, Result};

use crate::input::is_tin;

#[derive(clap::Args, Clone, Debug, Default, PartialEq)]
#[command(next_help_heading = "Reading a DEM")]
pub struct Source {
    /// Read only these samples, counted from 0; a global DEM continues past its seam
    #[arg(long, value_name = "COL,ROW,COLS,ROWS", value_parser = four::<usize>, allow_hyphen_values = true)]
    window: Option<[usize; 4]>,
    /// Read only this area: degrees east and north, or the DEM's own coordinates if it does not map to degrees
    #[arg(long, value_name = "W,S,E,N", value_parser = four::<f64>, allow_hyphen_values = true)]
    #[arg(conflicts_with = "window")]
    bounds: Option<[f64; 4]>,
    /// The band that holds heights, counted from 1
    #[arg(long, value_name = "N")]
    band: Option<usize>,
    /// A stored value that means no data, besides any that the file declares
    #[arg(long, alias = "nodata", value_name = "VALUE", allow_hyphen_values = true)]
    no_data: Option<f64>,
    /// Metres in one stored unit, in place of the file's scale, offset and unit
    #[arg(long, value_name = "M", allow_hyphen_values = true)]
    height_scale: Option<f64>,
    /// Metres to add after scaling, in place of the file's offset
    #[arg(long, value_name = "M", allow_hyphen_values = true)]
    height_offset: Option<f64>,
    /// Metres between samples, in place of the file's georeference
    #[arg(long, value_name = "M[,M]", value_parser = one_or_two, conflicts_with_all = ["extent", "crs"])]
    pixel_size: Option<[f64; 2]>,
    /// The grid's outer edges, in place of the file's: degrees, or the coordinates of --crs
    #[arg(long, value_name = "W,S,E,N", value_parser = four::<f64>, allow_hyphen_values = true)]
    extent: Option<[f64; 4]>,
    /// The body, in place of the file's: moon, earth, mars, mercury, venus, or a radius in metres
    #[arg(long, value_name = "NAME|RADIUS")]
    body: Option<Body>,
    /// The coordinate system, in place of the file's
    #[arg(long, value_name = "EPSG:N|WKT")]
    crs: Option<Crs>,
}

impl Source {
    /// Reads the DEM, and tells the user of any doubt about it.
    pub fn open(&self, path: &Path) -> Result<Dem> {
        let dem = self.header(path)?.read()?;
        warn(path, dem.about());
        Ok(dem)
    }

    pub fn header(&self, path: &Path) -> Result<DemFile> {
        if is_tin(path)? {
            let cause = "this is a TIN, where a DEM is needed; `lunatin convert` can make a raster of it";
            return Err(Error::Invalid(cause.into()).in_file(path));
        }
        let Self { window, bounds, band, no_data, height_scale, height_offset, pixel_size, extent, body, crs } =
            self.clone();
        let window = window.map(|[column, row, columns, rows]| Part::Window(Window { column, row, columns, rows }));
        let part = window.or(bounds.map(Part::Bounds)).unwrap_or_default();
        DemFile::open(
            path,
            &Options { part, band, no_data, height_scale, height_offset, pixel_size, extent, body, crs },
        )
    }
}

pub fn warn(path: &Path, about: &About) {
    about.warnings.iter().for_each(|warning| eprintln!("lunatin: warning: {}: {warning}", path.display()));
}

fn list<T: FromStr>(text: &str) -> Option<Vec<T>> {
    text.split(',').map(|item| item.trim().parse().ok()).collect()
}

fn four<T: FromStr>(text: &str) -> std::result::Result<[T; 4], &'static str> {
    let wrong = "give four numbers with commas between them; a window's are whole and not negative";
    list(text).and_then(|items| items.try_into().ok()).ok_or(wrong)
}

fn one_or_two(text: &str) -> std::result::Result<[f64; 2], &'static str> {
    match list(text).as_deref() {
        Some(&[both]) => Ok([both; 2]),
        Some(&[x, y]) => Ok([x, y]),
        _ => Err("give one number, or two with a comma between them"),
    }
}
