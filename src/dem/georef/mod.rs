//! Where a grid lies: its transform to map coordinates, their coordinate system, and the body.

mod body;
pub(crate) mod crs;
mod encode;
pub(crate) mod footprint;
pub(crate) mod method;
pub(crate) mod projection;
pub(crate) mod wkt;

pub use body::Body;
pub use crs::Crs;
pub use footprint::Footprint;

use crate::Result;
use crate::error::ensure;

/// Puts the centre of a sample at (column, −row), so that a grid with no place is still the right way up.
const UNPLACED: [f64; 6] = [-0.5, 1.0, 0.0, 0.5, 0.0, -1.0];

/// Where a grid lies on its body.
///
/// Grid coordinates are `[column, row]`, whole at the centres of samples. The default has no place: its map
/// coordinates are (column, −row), taken as metres.
///
/// ```
/// use lunatin::dem::{Body, Crs, Georef};
///
/// let quarter_degree = Georef::new([0.0, 0.25, 0.0, 90.0, 0.0, -0.25], Crs::geographic(Body::moon()))?;
/// assert_eq!(quarter_degree.to_lon_lat([0.0, 0.0]), Some([0.125, 89.875]));
/// assert_eq!(quarter_degree.from_lon_lat([-0.125, 89.875]), Some([1439.0, 0.0]));
/// # Ok::<(), lunatin::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Georef {
    pub(crate) transform: Option<[f64; 6]>,
    pub(crate) crs: Crs,
}

impl Georef {
    /// A georeference from GDAL's six-number transform: the outer corner of the first sample is at `(t[0], t[3])`,
    /// a column adds `(t[1], t[4])` and a row adds `(t[2], t[5])`.
    pub fn new(transform: [f64; 6], crs: Crs) -> Result<Self> {
        let t = transform.map(|value| value + 0.0);
        let usable = t.iter().all(|value| value.abs() < 1e15) && (t[1] * t[5] - t[2] * t[4]).is_normal();
        ensure!(usable, "the georeference gives samples no size or no finite place: {t:?}");
        Ok(Self { transform: Some(t), crs: Crs { body: crs.body.map(Body::checked).transpose()?, ..crs } })
    }

    /// The six numbers that [`Georef::new`] takes, unless the grid has no place.
    pub fn transform(&self) -> Option<[f64; 6]> {
        self.transform
    }

    /// What the map coordinates mean.
    pub fn crs(&self) -> &Crs {
        &self.crs
    }

    /// The DEM's own coordinates of a place in the grid.
    pub fn to_map(&self, [column, row]: [f64; 2]) -> [f64; 2] {
        let (t, u, v) = (self.transform.unwrap_or(UNPLACED), column + 0.5, row + 0.5);
        [t[0] + u * t[1] + v * t[2], t[3] + u * t[4] + v * t[5]]
    }

    /// The inverse of [`Georef::to_map`].
    pub fn from_map(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        let t = self.transform.unwrap_or(UNPLACED);
        let (x, y, area) = (x - t[0], y - t[3], t[1] * t[5] - t[2] * t[4]);
        [(x * t[5] - y * t[2]) / area - 0.5, (y * t[1] - x * t[4]) / area - 0.5]
    }

    /// Degrees east and north, for geographic, equirectangular and polar stereographic grids.
    ///
    /// Longitude is continuous across a cylindrical grid, so it may pass 180° or 360°. On a polar grid it is
    /// −180° to 180°.
    pub fn to_lon_lat(&self, place: [f64; 2]) -> Option<[f64; 2]> {
        self.transform.and(self.crs.inverse(self.to_map(place)))
    }

    /// The inverse of [`Georef::to_lon_lat`], for a longitude in any range.
    ///
    /// On a cylindrical grid the column is at least −0.5, so a place west of the grid appears far to its east.
    pub fn from_lon_lat(&self, lon_lat: [f64; 2]) -> Option<[f64; 2]> {
        let [column, row] = self.transform.and(self.crs.forward(lon_lat)).map(|map| self.from_map(map))?;
        // The margin keeps a place on the west edge from going round the body by a rounding error.
        let turns = |period: f64| ((column + 0.5 + 1e-6) / period).floor() * period;
        Some([column - self.columns_per_turn().map_or(0.0, turns), row])
    }

    /// Columns in 360° of longitude, if each column is a meridian.
    pub(crate) fn columns_per_turn(&self) -> Option<f64> {
        let t = self.transform.filter(|t| t[2] == 0.0 && t[4] == 0.0)?;
        Some(self.crs.period()? / t[1].abs())
    }

    /// The body, if the file states one.
    pub fn body(&self) -> Option<&Body> {
        self.crs.body.as_ref()
    }

    /// True metres on the ground for one map unit, along map x and along map y, at a place in the grid.
    ///
    /// It includes the scale of cylindrical, Mercator and stereographic projections. Others count as true to scale.
    pub fn metres_per_unit(&self, place: [f64; 2]) -> [f64; 2] {
        self.crs.metres_per_unit(self.to_map(place))
    }

    /// True metres on the ground from one column to the next and from one row to the next, at a place in the grid.
    pub fn spacing(&self, place: [f64; 2]) -> [f64; 2] {
        let (t, [x, y]) = (self.transform.unwrap_or(UNPLACED), self.metres_per_unit(place));
        [(t[1] * x).hypot(t[4] * y), (t[2] * x).hypot(t[5] * y)]
    }

    /// The map's coordinate system as well-known text.
    pub fn wkt(&self) -> Option<String> {
        self.crs.wkt()
    }

    /// Longitude and latitude on the body, as well-known text.
    pub fn geographic_wkt(&self) -> Option<String> {
        self.crs.geographic_wkt()
    }

    /// The EPSG code of the map's coordinate system.
    pub fn epsg(&self) -> Option<u32> {
        match self.crs.origin {
            crs::Origin::Epsg(code) => Some(code.into()),
            _ => None,
        }
    }

    /// The georeference of the part of the grid that starts at a column and row.
    pub fn shifted(&self, column: f64, row: f64) -> Self {
        let [x, y] = self.to_map([column - 0.5, row - 0.5]);
        Self { transform: self.transform.map(|t| [x, t[1], t[2], y, t[4], t[5]]), crs: self.crs.clone() }
    }
}
