//! The three parts of the coded data, in their order. Each is given the truth when encoding and nothing when decoding,
//! and returns what a decoder then knows.

use fearless_simd::{Level, dispatch};

use super::coder::Coder;
use super::edges::{self, Apexes};
use super::header::Header;
use super::heights::{Height, Heights, MAX_STEPS};
use super::lines::Lines;
use super::plane::FRACTION;
use super::{by_row, outline, positions};
use crate::Result;
use crate::contour::Line;
use crate::error::ensure;
use crate::lattice::Point;
use crate::tin::delaunay::{Conflict, Delaunay};
use crate::tin::extent;
use crate::tin::outline::Outline;

/// A mesh without its triangles and heights.
#[derive(Default)]
pub(super) struct Places {
    pub outline: Outline,
    pub lines: Vec<Line>,
    /// The lines' points in order, then all others by row.
    pub points: Vec<Point>,
}

/// `loose` has the points that are neither on a line nor corners of the outline, in grains.
pub(super) fn places(coder: &mut impl Coder, header: &Header, truth: &Places, loose: &[Point]) -> Result<Places> {
    let (&Header { shift, grain, .. }, last) = (header, extent(&header.grid, 1));
    let outline = Outline { sides: outline::code(coder, last, header.sides, &truth.outline.sides)? };
    let (lines, mut points) = match header.contours {
        Some(of) => Lines::new(shift, last, of.traced).code(coder, of.points, (&truth.lines, &truth.points))?,
        None => Default::default(),
    };
    let on_lines = points.len();
    let loose = positions::code(coder, last.map(|samples| samples << shift >> grain), header.loose, loose)?;
    points.extend(loose.into_iter().map(|point| point.map(|grains| grains << grain)));
    points.extend(outline.corners().into_iter().map(|point| point.map(|samples| samples << shift)));
    points[on_lines..].sort_unstable_by_key(|&point| by_row(point));
    Ok(Places { outline, lines, points })
}

pub(super) fn triangles(
    coder: &mut impl Coder,
    header: &Header,
    Places { outline, lines, points }: &Places,
    truth: Option<&Apexes>,
) -> Result<Vec<[u32; 3]>> {
    let sides = outline.edges(points, 1 << header.shift, 0..points.len() as u32);
    let mut delaunay = Delaunay::new(extent(&header.grid, 1 << header.shift), points.clone())?;
    let lines = lines.iter().flat_map(Line::segments);
    let triangles = if header.is_delaunay {
        delaunay.enclose(&sides, lines)?.into_iter().map(|face| delaunay.mesh.face(face).corners).collect()
    } else {
        delaunay.constrain_all(&sides, lines)?;
        edges::code(coder, &mut delaunay, header.shift, &sides, truth)?
    };
    let mut unused = vec![true; points.len()];
    for &vertex in triangles.as_flattened() {
        *unused.get_mut(vertex as usize).ok_or(Conflict::Leak)? = false;
    }
    ensure!(!unused.contains(&true), "a vertex is outside the outline");
    Ok(triangles)
}

/// `truth` has the heights of the vertices after the lines'.
pub(super) fn heights(
    coder: &mut impl Coder,
    header: &Header,
    Places { lines, points, .. }: &Places,
    triangles: &[[u32; 3]],
    truth: &[Height],
) -> Result<Vec<f64>> {
    let (mut model, mut heights) = (Heights::new(points, triangles, header.shift, header.has_raw), Vec::new());
    if let Some(contours) = header.contours {
        let ([zero, interval], limit) = (contours.on_ladder, i128::from(MAX_STEPS << FRACTION));
        for line in lines {
            let on_ladder = (i128::from(zero) + i128::from(line.level) * i128::from(interval)).clamp(-limit, limit);
            line.points.clone().for_each(|vertex| model.give(vertex as usize, on_ladder as i64));
            heights.resize(line.points.end as usize, contours.levels.height(line.level));
        }
    }
    let coded = dispatch!(Level::new(), _ => model.code(coder, heights.len(), truth))?;
    heights.extend(coded.into_iter().map(|height| match height {
        Height::Steps(steps) => header.ladder.height(steps),
        Height::Raw(metres) => metres,
    }));
    Ok(heights)
}
