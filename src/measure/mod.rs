//! A mesh against its grid: error, size and speed.

mod speed;

use std::fmt;

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

pub use speed::{QueryTimes, time_queries};

use crate::{Dem, Result, Tin};

/// How a mesh differs from a DEM. Errors are in metres, over the valid samples that the mesh covers.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The DEM's valid samples.
    pub samples: usize,
    /// Valid samples that no triangle covers. For a mesh built here, those that are in no whole cell.
    pub uncovered: usize,
    /// Triangles in the full-grid mesh: two for each whole cell.
    pub grid_triangles: usize,
    /// The mesh's vertices.
    pub vertices: usize,
    /// The mesh's triangles.
    pub triangles: usize,
    /// The largest error, to the nanometre.
    pub max_error: f64,
    /// The root mean square error, to the nanometre.
    pub rmse: f64,
}

const LANES: usize = 8;

/// Sums kept in fixed lanes, so that they vectorise and yet add up alike on every machine.
#[derive(Default)]
struct Totals {
    valid: usize,
    covered: usize,
    whole_cells: usize,
    squares: [f64; LANES],
    worst: [f64; LANES],
}

impl Totals {
    #[inline(always)]
    fn of(dem: &Dem, first_row: usize, surface: &[f64]) -> Self {
        let mut totals = Self::default();
        let heights = &dem.heights()[first_row * dem.columns()..][..surface.len()];
        let ((surfaces, surface_rest), (blocks, rest)) = (surface.as_chunks::<LANES>(), heights.as_chunks::<LANES>());
        let mut last = ([0.0; LANES], [0.0; LANES]);
        last.0[..rest.len()].copy_from_slice(surface_rest);
        last.1[..rest.len()].copy_from_slice(rest);
        totals.add(&last.0, &last.1);
        surfaces.iter().zip(blocks).for_each(|(surface, heights)| totals.add(surface, heights));

        totals.valid = heights.iter().filter(|height| !height.is_nan()).count();
        totals.covered = heights.iter().zip(surface).filter(|(z, mesh)| !z.is_nan() & !mesh.is_nan()).count();
        for row in first_row..(first_row + surface.len() / dem.columns()).min(dem.rows() - 1) {
            totals.whole_cells += dem.whole_cells(row).map(u32::from).sum::<u32>() as usize;
        }
        totals
    }

    #[inline(always)]
    fn add(&mut self, surface: &[f64; LANES], heights: &[f32; LANES]) {
        for lane in 0..LANES {
            let error = (surface[lane] - f64::from(heights[lane])).abs();
            let error = if error > 0.0 { error } else { 0.0 };
            self.squares[lane] += error * error;
            self.worst[lane] = if error > self.worst[lane] { error } else { self.worst[lane] };
        }
    }
}

/// Measures a mesh at every sample of a DEM.
///
/// # Errors
/// The mesh is of a grid of another size or place.
pub fn compare(dem: &Dem, tin: &Tin) -> Result<Comparison> {
    tin.grid().ensure_same(dem.grid())?;
    let (simd, strips) = (Level::new(), (0..dem.rows().div_ceil(tin.strip_rows())).into_par_iter());
    let strips = tin.draw_strips(strips, |row, surface, _| dispatch!(simd, _ => Totals::of(dem, row, surface)));
    let sum = |field: fn(&Totals) -> usize| strips.iter().map(field).sum::<usize>();
    let squares: f64 = strips.iter().flat_map(|strip| strip.squares).sum();
    // Interpolation itself rounds, by some 1e-13 m, which would put an exact mesh over a bound of zero.
    let to_nanometres = |metres: f64| (metres * 1e9).round() / 1e9;
    let worst = strips.iter().flat_map(|strip| strip.worst).fold(0.0, f64::max);
    Ok(Comparison {
        samples: sum(|strip| strip.valid),
        uncovered: sum(|strip| strip.valid - strip.covered),
        grid_triangles: 2 * sum(|strip| strip.whole_cells),
        vertices: tin.vertices().len(),
        triangles: tin.triangles().len(),
        max_error: to_nanometres(worst)
            .min(tin.guaranteed_error().filter(|&bound| worst <= bound).unwrap_or(f64::INFINITY)),
        rmse: to_nanometres((squares / sum(|strip| strip.covered).max(1) as f64).sqrt()),
    })
}

/// The mesh's height minus the DEM's at every sample, with no-data where either has none.
///
/// # Errors
/// The mesh is of a grid of another size or place, or covers no valid sample.
pub fn error_map(dem: &Dem, tin: &Tin) -> Result<Dem> {
    tin.grid().ensure_same(dem.grid())?;
    let mut errors = dem.heights().to_vec();
    tin.draw_strips(errors.par_chunks_mut(tin.strip_rows() * dem.columns()), |_, surface, strip| {
        strip.iter_mut().zip(surface).for_each(|(z, mesh)| *z = (mesh - f64::from(*z)) as f32);
    });
    Dem::on_grid(dem.grid().clone(), errors)
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { samples, vertices, triangles, max_error, rmse, .. } = *self;
        let share = 100.0 * vertices as f64 / samples as f64;
        write!(f, "{vertices} vertices ({share:.1}% of {samples} samples), {triangles} triangles, ")?;
        write!(f, "maximum error {max_error:.3} m, RMSE {rmse:.3} m")
    }
}
