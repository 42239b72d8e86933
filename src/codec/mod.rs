//! The `.ltin` file: a mesh, without loss, in a dozen or two bits a vertex. `docs/ltin.md` specifies it.
//!
//! ```
//! use lunatin::tin::Mesher;
//! use lunatin::{Dem, Tin};
//!
//! let dem = Dem::from_fn(100, 100, |x, y| 50.0 * (x as f32 / 9.0).sin() * (y as f32 / 14.0).cos())?;
//! let tin = Mesher::within(1.0).mesh(&dem)?;
//! let bytes = tin.to_ltin()?;
//! assert!(bytes.len() < 3 * tin.vertices().len());
//! assert!(lunatin::compare(&dem, &Tin::from_ltin(&bytes)?)?.max_error <= 1.0);
//! # Ok::<(), lunatin::Error>(())
//! ```

mod coder;
mod edges;
mod envelope;
mod header;
mod heights;
mod lines;
mod outline;
mod plan;
mod plane;
mod positions;

use std::io::{Read, Write};
use std::path::Path;

use coder::{Coder, Decoder, Encoder};
use envelope::MAGIC;
use header::Header;
use heights::{Height, Heights, MAX_STEPS};
use lines::Lines;
use plan::Plan;

use crate::contour::Line;
use crate::dem::ensure_room;
use crate::error::ensure;
use crate::lattice::Point;
use crate::output::write_whole;
use crate::tin::delaunay::Delaunay;
use crate::tin::extent;
use crate::tin::outline::Outline;
use crate::{Error, Result, Tin};

/// A file is padded to hold no more vertices a byte than this, so that a small one cannot ask for much work. Meshes
/// of terrain have about one, and full grids up to ten.
const VERTICES_A_BYTE: usize = 32;
/// The decoder's peak memory.
const BYTES_A_VERTEX: u64 = 160;

impl Tin {
    /// Reads a `.ltin` file.
    ///
    /// # Errors
    /// As [`from_ltin`](Self::from_ltin), or the file cannot be read.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        // Checked first, so that a large file of another kind is not read whole.
        let bytes = if is_ltin(path)? { std::fs::read(path).map_err(|cause| Error::io(path, cause))? } else { vec![] };
        Self::from_ltin(&bytes).map_err(|error| error.in_file(path))
    }

    /// Writes a `.ltin` file, whole or not at all. Returns its size.
    ///
    /// # Errors
    /// As [`to_ltin`](Self::to_ltin), or the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<u64> {
        let bytes = self.to_ltin().map_err(|error| error.in_file(&path))?;
        write_whole(path.as_ref(), |out| out.write_all(&bytes))
    }

    /// The bytes of a `.ltin` file that decodes to exactly these vertices and triangles, in another order.
    ///
    /// # Errors
    /// Only for a mesh from elsewhere: it overlaps itself, or its outline does not follow the grid's lines.
    pub fn to_ltin(&self) -> Result<Vec<u8>> {
        let encode = || {
            let (header, plan) = Plan::of(self)?;
            let mut bytes = Vec::new();
            header.write(&mut bytes);
            Header::read(&mut &bytes[..])?;
            let mut encoder = Encoder::after(bytes);
            // Encoding builds the mesh just as decoding will, so a mesh that the format cannot hold shows here.
            let copy = code(&mut encoder, &header, &plan)?;
            let is_known = |&[a, b, c]: &[u32; 3]| plan.apexes.as_ref().and_then(|apexes| apexes.get(a, b)) == Some(c);
            let same_size = (copy.points.len(), copy.triangles.len()) == (self.points.len(), self.triangles.len());
            ensure!(same_size && copy.triangles.iter().all(is_known), "its triangles do not tile its outline");
            let mut body = encoder.finish();
            body.resize(body.len().max(least_length(&header)), 0);
            Ok(envelope::seal(&body))
        };
        encode().map_err(|error| Error::invalid(format!("this mesh cannot be stored as .ltin: {error}")))
    }

    /// Decodes the bytes of a `.ltin` file.
    ///
    /// # Errors
    /// They are of another kind, of a newer version, or cut short, altered or padded.
    pub fn from_ltin(bytes: &[u8]) -> Result<Self> {
        let body = envelope::open(bytes)?;
        let damaged = |error: Error| Error::invalid(format!("the file is damaged: {error}"));
        let mut data = body;
        let header = Header::read(&mut data).map_err(damaged)?;
        ensure!(body.len() >= least_length(&header), "the file is damaged: it is too short for its vertices");
        ensure_room(header.most_vertices() as u64 * BYTES_A_VERTEX, "decoding this mesh", "use a larger machine")?;

        let mut decoder = Decoder::new(data);
        let tin = code(&mut decoder, &header, &Plan::default()).map_err(damaged)?;
        let rest = decoder.finish().map_err(damaged)?;
        let is_padding = body.len() == least_length(&header) && rest.iter().all(|&byte| byte == 0);
        ensure!(rest.is_empty() || is_padding, "the file is damaged: it goes on after the mesh");
        Ok(tin)
    }
}

/// Whether a file starts as a `.ltin` file does.
///
/// # Errors
/// It cannot be read.
pub fn is_ltin(path: impl AsRef<Path>) -> Result<bool> {
    let mut start = Vec::new();
    let read = std::fs::File::open(&path).and_then(|file| file.take(MAGIC.len() as u64).read_to_end(&mut start));
    read.map(|_| start == MAGIC).map_err(|cause| Error::io(path.as_ref(), cause))
}

/// The least length of a file's body.
fn least_length(header: &Header) -> usize {
    header.most_vertices() / VERTICES_A_BYTE
}

fn by_row([x, y]: Point) -> u64 {
    (y as u64) << 32 | x as u64
}

/// A coordinate after a change that must leave it between zero and `last`.
#[inline(always)]
fn moved(coordinate: i32, change: i64, last: i32) -> Result<i32> {
    let sum = i64::from(coordinate) + change;
    ensure!((0..=last.into()).contains(&sum), "a line leaves the grid");
    Ok(sum as i32)
}

/// Builds the mesh from its coded parts, writing them from the plan or reading them.
fn code<C: Coder>(coder: &mut C, header: &Header, plan: &Plan) -> Result<Tin> {
    let Header { shift, grain, .. } = *header;
    let mut tin = Tin::empty(header.grid.clone(), 1 << shift, header.bound);
    let (last_sample, last) = (extent(&tin.grid, 1), extent(&tin.grid, tin.subdivision));

    let outline = Outline { sides: outline::code(coder, last_sample, header.sides, &plan.sides)? };
    let (lines, mut points) = match header.contours {
        Some(contours) => Lines::new(shift, last_sample, contours.traced).code(
            coder,
            contours.points,
            (plan.lines, plan.line_points),
        )?,
        None => Default::default(),
    };
    let on_lines = points.len();
    let loose = positions::code(coder, last.map(|steps| steps >> grain), header.loose, &plan.loose)?;
    points.extend(loose.into_iter().map(|point| point.map(|grains| grains << grain)));
    points.extend(outline.corners().into_iter().map(|point| point.map(|samples| samples << shift)));
    points[on_lines..].sort_unstable_by_key(|&point| by_row(point));

    let count = points.len();
    let sides = outline.edges(&points, tin.subdivision, 0..count as u32);
    let mut delaunay = Delaunay::new(last, points)?;
    let inside = delaunay.enclose(&sides, lines.iter().flat_map(Line::segments))?;
    tin.triangles = match header.is_delaunay {
        true => inside.into_iter().map(|face| delaunay.mesh.face(face).corners).collect(),
        false => edges::code(coder, &mut delaunay, shift, &sides, plan.apexes.as_ref())?,
    };
    tin.points = delaunay.mesh.points;
    tin.points.truncate(count);
    drop(delaunay.mesh.edges);
    let mut unused = vec![true; count];
    for &vertex in tin.triangles.as_flattened() {
        *unused.get_mut(vertex as usize).ok_or_else(|| Error::invalid("the outline does not close"))? = false;
    }
    ensure!(!unused.contains(&true), "a vertex is outside the outline");

    let mut heights = Heights::new(&tin.points, &tin.triangles, shift, header.has_raw);
    if let Some(contours) = header.contours {
        let ([zero, interval], limit) = (contours.on_ladder, i128::from(MAX_STEPS << plane::FRACTION));
        for line in &lines {
            let on_ladder = (i128::from(zero) + i128::from(line.level) * i128::from(interval)).clamp(-limit, limit);
            line.points.clone().for_each(|vertex| heights.give(vertex as usize, on_ladder as i64));
            tin.heights.resize(line.points.end as usize, contours.levels.height(line.level));
        }
        tin.contours = Some((contours.levels, lines));
    }
    tin.heights.extend(heights.code(coder, on_lines, &plan.heights)?.into_iter().map(|height| match height {
        Height::Steps(steps) => header.ladder.height(steps),
        Height::Raw(metres) => metres,
    }));
    Ok(tin)
}
