//! Walls and a floor, for printing.

use super::Frame;
use super::mesh::{Mesh, area, bounds, drop_unused, outline};
use crate::Result;

/// Closes a surface from below. A globe is closed already and stays as it is.
pub(super) fn enclose(mesh: &mut Mesh, thickness: Option<f64>) -> Result<()> {
    let placement = mesh.placement.clone();
    let (vertices, triangles) = mesh.edit();
    let outline = outline(triangles, vertices.len());
    if outline.is_empty() {
        return Ok(());
    }
    let [low, high] = bounds(vertices.iter().copied());
    let cell = placement.cell_size(placement.centre());
    let width = ((high[0] - low[0]) * cell[0]).max((high[1] - low[1]) * cell[1]);
    let floor = low[2] - thickness.unwrap_or(width / 50.0) / placement.exaggeration;
    placement.check_depth(floor)?;

    let count = vertices.len() as u32;
    vertices.extend_from_within(..);
    vertices[count as usize..].iter_mut().for_each(|vertex| vertex[2] = floor);
    let centre = [(low[0] + high[0]) / 2.0, (low[1] + high[1]) / 2.0, floor];
    let faces_centre = |&[a, b]: &[u32; 2]| area([vertices[a as usize], vertices[b as usize], centre]) > 0.0;
    if placement.frame != Frame::Body && outline.iter().all(faces_centre) {
        vertices.push(centre);
        triangles.extend(outline.iter().map(|&[a, b]| [b + count, a + count, 2 * count]));
    } else {
        // A floor that is curved, ragged or holed repeats the surface's triangles.
        let underside: Vec<_> = triangles.iter().map(|&[a, b, c]| [a, c, b].map(|index| index + count)).collect();
        triangles.extend(underside);
    }
    triangles.extend(outline.iter().flat_map(|&[a, b]| [[b, a, a + count], [b, a + count, b + count]]));
    drop_unused(vertices, triangles);
    Ok(())
}
