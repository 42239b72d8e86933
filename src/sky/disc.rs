//! How much of the Sun's disc shows. The disc is evenly bright.

use std::f64::consts::PI;

use super::Object;

pub(crate) fn angular_radius(object: Object, distance: f64) -> f64 {
    (object.radius() / distance).min(1.0).asin()
}

/// The share of a disc on one side of a straight edge, when its centre is so many radii to that side.
#[inline]
pub(crate) fn clear_of_edge(radii: f64) -> f64 {
    match radii {
        ..=-1.0 => 0.0,
        1.0.. => 1.0,
        _ => 0.5 + (radii * (1.0 - radii * radii).sqrt() + radii.asin()) / PI,
    }
}

/// The share of the first of two discs that the second leaves uncovered, when their centres are `apart`.
pub(super) fn clear_of_disc([own, other]: [f64; 2], apart: f64) -> f64 {
    // The overlap is a segment of each disc, cut off by their common chord.
    let chord = (apart * apart + own * own - other * other) / (2.0 * apart.max(1e-12));
    let hidden = clear_of_edge(-chord / own) + clear_of_edge((chord - apart) / other) * (other / own).powi(2);
    (1.0 - hidden).clamp(0.0, 1.0)
}
