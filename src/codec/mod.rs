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
mod parts;
mod plan;
mod plane;
mod positions;

use std::io::{Read, Write};
use std::path::Path;

use coder::{Decoder, Encoder, Tape};
use envelope::MAGIC;
use header::Header;
use parts::Places;
use plan::Plan;
use rayon::prelude::*;

use crate::dem::ensure_room;
use crate::error::ensure;
use crate::lattice::Point;
use crate::output::write_whole;
use crate::{Error, Result, Tin};

/// A file is padded to hold no more vertices a byte than this, so that a small one cannot ask for much work. Meshes
/// of terrain have about one, and full grids up to ten.
const VERTICES_A_BYTE: usize = 32;
/// Peak memory.
const DECODING_BYTES_A_VERTEX: u64 = 160;
const ENCODING_BYTES_A_VERTEX: u64 = 350;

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
    /// Memory is too short; or, only for a mesh from elsewhere, it overlaps itself or its outline does not follow the
    /// grid's lines.
    pub fn to_ltin(&self) -> Result<Vec<u8>> {
        encode(self).map_err(|error| Error::invalid(format!("this mesh cannot be stored as .ltin: {error}")))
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
        ensure_room(
            header.most_vertices() as u64 * DECODING_BYTES_A_VERTEX,
            "decoding this mesh",
            "use a larger machine",
        )?;

        let mut decoder = Decoder::new(data);
        let tin = decode(&mut decoder, &header).map_err(damaged)?;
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

/// The encoder knows every part beforehand, so it works on all three at once. It rebuilds the places and the triangles
/// just as a decoder will, so a mesh that the format cannot hold shows here.
fn encode(tin: &Tin) -> Result<Vec<u8>> {
    ensure_room(tin.points.len() as u64 * ENCODING_BYTES_A_VERTEX, "encoding it", "allow more error, or write .ply")?;
    let (header, plan) = Plan::of(tin)?;
    let mut bytes = Vec::new();
    header.write(&mut bytes);
    Header::read(&mut &bytes[..])?;
    let (mut encoder, [mut edges, mut heights]) = (Encoder::after(bytes), <[Tape; 2]>::default());
    let (triangles, (places, raised)) = rayon::join(
        || parts::triangles(&mut edges, &header, &plan.places, Some(&plan.apexes)),
        || {
            rayon::join(
                || parts::places(&mut encoder, &header, &plan.places, &plan.loose),
                || parts::heights(&mut heights, &header, &plan.places, &plan.triangles, &plan.heights),
            )
        },
    );
    let (places, triangles, _) = (places?, triangles?, raised?);
    let is_known = |&[a, b, c]: &[u32; 3]| plan.apexes.get(a, b) == Some(c);
    let is_same = places.points == plan.places.points && triangles.len() == plan.triangles.len();
    ensure!(is_same && triangles.par_iter().all(is_known), "its triangles do not tile its outline");

    [edges, heights].into_iter().for_each(|tape| encoder.play(tape));
    let mut body = encoder.finish();
    body.resize(body.len().max(least_length(&header)), 0);
    Ok(envelope::seal(&body))
}

fn decode(decoder: &mut Decoder, header: &Header) -> Result<Tin> {
    let places = parts::places(decoder, header, &Places::default(), &[])?;
    let triangles = parts::triangles(decoder, header, &places, None)?;
    let heights = parts::heights(decoder, header, &places, &triangles, &[])?;
    let Places { lines, points, .. } = places;
    let contours = header.contours.map(|contours| (contours.levels, lines));
    Ok(Tin { points, heights, triangles, contours, ..Tin::empty(header.grid.clone(), 1 << header.shift, header.bound) })
}
