//! SRTM tiles: one degree of big-endian 16-bit heights with no header, placed by the file's name.

use crate::dem::read::input::Input;
use crate::dem::read::raw::Layout;
use crate::dem::read::sample::{Number, Sample};
use crate::dem::read::{Raster, choose_band};
use crate::dem::{Crs, Georef};
use crate::{Error, Result};

/// Three, one, two by one and half an arc-second.
const SIZES: [[usize; 2]; 4] = [[1201, 1201], [3601, 3601], [1801, 3601], [7201, 7201]];

pub(super) fn open(input: Input, band: Option<usize>) -> Result<Raster> {
    choose_band(band, 1, |_| None)?;
    let size = SIZES.into_iter().find(|size| 2 * (size[0] * size[1]) as u64 == input.len).ok_or_else(|| {
        Error::Invalid(format!("it is cut short or not SRTM: {} bytes is not 1201² or 3601² samples", input.len))
    })?;
    let name = input.path.file_name().unwrap_or_default().to_string_lossy().to_ascii_uppercase();
    let layout = Layout::packed(Sample::new(Number::Signed, 16, true)?, 0, size[0]);
    let mut raster = Raster::raw("SRTM", input, layout, size)?;
    raster.meaning.missing.push(-32768.0);
    match (0..name.len()).find_map(|start| corner(name.get(start..start + 7)?)) {
        Some([west, south]) => {
            let [dx, dy] = size.map(|samples| 1.0 / (samples - 1) as f64);
            let transform = [west - dx / 2.0, dx, 0.0, south + 1.0 + dy / 2.0, 0.0, -dy];
            raster.georef = Georef::new(transform, Crs::from_epsg(4326))?;
        }
        None => raster.warn("its name is not like N36W113.hgt, so it has no place; rename it or give --extent"),
    }
    Ok(raster)
}

/// The centre of the south-west sample, from a name such as `N36W113`.
fn corner(name: &str) -> Option<[f64; 2]> {
    let angle = |text: &str, signs: &str| {
        let (letter, digits) = text.split_at_checked(1)?;
        Some([1.0, -1.0][signs.find(letter)?] * f64::from(digits.parse::<u8>().ok()?))
    };
    let (latitude, longitude) = name.split_at_checked(3)?;
    Some([angle(longitude, "EW")?, angle(latitude, "NS")?])
}
