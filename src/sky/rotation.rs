//! How each world is turned among the stars.

use nalgebra::{Matrix3, Rotation3, Vector3};
use sofars::consts::DJ00;

use super::{Time, World};

/// The IAU's 2009 model of the Moon's librations. Each argument is a phase and a daily rate, followed by its share
/// in the pole's right ascension, the pole's declination and the prime meridian. All are degrees.
#[rustfmt::skip]
const LIBRATIONS: [[f64; 5]; 13] = [
    [125.045, -0.0529921, -3.8787,  1.5419,  3.5610],
    [250.089, -0.1059842, -0.1204,  0.0239,  0.1208],
    [260.008, 13.0120009,  0.0700, -0.0278, -0.0642],
    [176.625, 13.3407154, -0.0172,  0.0068,  0.0158],
    [357.529,  0.9856003,  0.0,     0.0,     0.0252],
    [311.589, 26.4057084,  0.0072, -0.0029, -0.0066],
    [134.963, 13.0649930,  0.0,     0.0009, -0.0047],
    [276.617,  0.3287146,  0.0,     0.0,    -0.0046],
    [ 34.226,  1.7484877,  0.0,     0.0,     0.0028],
    [ 15.134, -0.1589763, -0.0052,  0.0008,  0.0052],
    [119.743,  0.0036096,  0.0,     0.0,     0.0040],
    [239.961,  0.1643573,  0.0,     0.0,     0.0019],
    [ 25.053, 12.9590088,  0.0043, -0.0009, -0.0044],
];

/// Takes a vector from the celestial frame (ICRS) to the one that turns with a world.
pub(super) fn from_celestial(world: World, time: Time) -> Matrix3<f64> {
    let days = time.terrestrial_days();
    match world {
        World::Moon => lunar(days),
        // Polar motion, left out, is under 0.0002°.
        World::Earth => {
            Matrix3::from(sofars::pnp::c2t00b(DJ00, days, DJ00, time.universal_days(), 0.0, 0.0)).transpose()
        }
    }
}

fn lunar(days: f64) -> Matrix3<f64> {
    let centuries = days / 36_525.0;
    let (mut ascension, mut declination) = (269.9949 + 0.0031 * centuries, 66.5392 + 0.0130 * centuries);
    let mut meridian = 38.3213 + 13.176_358_15 * days - 1.4e-12 * days * days;
    for [phase, rate, a, b, c] in LIBRATIONS {
        let (sine, cosine) = (phase + rate * days).to_radians().sin_cos();
        ascension += a * sine;
        declination += b * cosine;
        meridian += c * sine;
    }
    let turn = |axis, degrees: f64| Rotation3::from_axis_angle(&axis, -degrees.to_radians());
    let (x, z) = (Vector3::x_axis(), Vector3::z_axis());
    (turn(z, meridian) * turn(x, 90.0 - declination) * turn(z, 90.0 + ascension)).into_inner()
}
