//! Completing a file's georeference from what the caller knows.

use super::{Options, Raster};
use crate::dem::georef::crs::{Kind, Origin};
use crate::dem::{Body, Crs, Georef};
use crate::error::ensure;
use crate::{Error, Result};

pub(super) fn apply(raster: &mut Raster, options: &Options) -> Result<()> {
    let [columns, rows] = raster.size.map(|samples| samples as f64);
    let mut crs = options.crs.clone().unwrap_or(raster.georef.crs.clone());
    let mut transform = raster.georef.transform;
    if let Some(body) =
        options.body.clone().map(Body::checked).transpose()?.filter(|body| Some(body) != crs.body.as_ref())
    {
        crs = Crs { body: Some(body), datum: None, origin: Origin::Fields, ..crs };
    }
    let unstated = |crs: &Crs| crs.kind == Kind::Plane && crs.origin == Origin::Fields && crs.unit == 1.0;

    if let Some([x, y]) = options.pixel_size {
        ensure!(x > 0.0 && y > 0.0, "the pixel size must be positive");
        // A file's own coordinates cannot be right if its pixel size is not, so the grid becomes a plain one.
        if options.crs.is_none() {
            crs = Crs { body: crs.body, ..Crs::default() };
        }
        let [east, north] = transform.map_or([1.0, -1.0], |t| [t[1].signum(), t[5].signum()]);
        transform = Some([0.0, x * east, 0.0, 0.0, 0.0, y * north]);
    } else if let Some([west, south, east, north]) = options.extent {
        ensure!(west < east && south < north, "the extent is west, south, east, north, each less than its opposite");
        if options.crs.is_none() {
            ensure!(south >= -90.0 && north <= 90.0, "the extent is in degrees, unless --crs says otherwise");
            crs = Crs::geographic(crs.body.ok_or(Error::invalid("an extent in degrees needs --body"))?);
        }
        transform = Some([west, (east - west) / columns, 0.0, north, 0.0, (south - north) / rows]);
    } else if let Some(t) = transform.filter(|_| unstated(&crs)) {
        let fits = |start: f64, step: f64, count: f64, limit: f64| {
            [start + step / 2.0, start + step * (count - 0.5)].iter().all(|centre| centre.abs() <= limit + 1e-6)
        };
        let likely = raster.says_degrees || t[1].abs() < 1.0 || (t[1] * columns).abs() >= 359.0;
        match (likely && fits(t[0], t[1], columns, 360.0) && fits(t[3], t[5], rows, 90.0), &crs.body) {
            (true, Some(body)) => {
                raster.about.notes.push("coordinates are taken as degrees of longitude and latitude".into());
                crs = Crs::geographic(body.clone());
            }
            (true, None) => raster.warn("its coordinates look like degrees, but without --body they count as metres"),
            (false, _) => {}
        }
    }
    raster.georef = match transform {
        Some(transform) => Georef::new(transform, crs)?,
        None => Georef { transform, crs: Crs { body: crs.body, ..Crs::default() } },
    };
    Ok(())
}
