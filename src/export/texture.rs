//! What a glTF mesh is coloured with.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::Path;

use super::Frame;
use super::mesh::{Mesh, bounds};
use super::relief::{RELIEF, png, ramp};
use crate::error::ensure;
use crate::{Error, Result};

const RAMP_PIXELS: u32 = 256;
/// Above any texture that a GPU takes, and well inside glTF's 4 GiB.
const MOST_IMAGE_BYTES: u64 = 1 << 30;

/// A picture for a glTF mesh to carry.
#[derive(Clone, Debug)]
pub struct Texture(Kind);

#[derive(Clone, Debug)]
enum Kind {
    Relief,
    Draped { bytes: Vec<u8>, media_type: &'static str },
}

impl Texture {
    /// Colour by height. The picture is a strip of colours that the height indexes, so it is sharp at any size.
    pub fn relief() -> Self {
        Self(Kind::Relief)
    }

    /// A PNG or JPEG image of any size that covers the same ground as the DEM, with its top row on the DEM's first.
    pub fn draped(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let read = || {
            let size = path.metadata().map_err(|cause| Error::io(path, cause))?.len();
            ensure!(size <= MOST_IMAGE_BYTES, "an image to drape can be 1 GiB at most");
            let bytes = std::fs::read(path).map_err(|cause| Error::io(path, cause))?;
            let (media_type, end): (_, &[u8]) = match bytes[..] {
                [0x89, b'P', b'N', b'G', ..] => ("image/png", b"IEND"),
                [0xFF, 0xD8, 0xFF, ..] => ("image/jpeg", b"\xFF\xD9"),
                _ => return Err(Error::invalid("glTF can carry a PNG or a JPEG image, and this is neither")),
            };
            ensure!(bytes.windows(end.len()).rev().any(|window| window == end), "the image is cut short");
            Ok(Self(Kind::Draped { bytes, media_type }))
        };
        read().map_err(|error| error.in_file(path))
    }

    /// The image file and its media type.
    pub(super) fn image(&self) -> Result<(Cow<'_, [u8]>, &'static str)> {
        Ok(match &self.0 {
            Kind::Draped { bytes, media_type } => (bytes.into(), media_type),
            Kind::Relief => {
                let strip = (0..RAMP_PIXELS).flat_map(|k| ramp(&RELIEF, f64::from(k) / f64::from(RAMP_PIXELS - 1)));
                (png(&strip.collect::<Vec<_>>(), [RAMP_PIXELS, 1]).map_err(Error::invalid)?.into(), "image/png")
            }
        })
    }

    /// Whether the image's left edge continues its right.
    pub(super) fn repeats(&self, mesh: &Mesh) -> bool {
        matches!(self.0, Kind::Draped { .. }) && mesh.placement.frame == Frame::Body && mesh.placement.grid.wraps()
    }

    /// Texture coordinates for vertices, each named by the mesh's vertex that it stands for. Across a globe's seam and
    /// at its poles one vertex needs several, so copies are added to `sources` and `triangles` are pointed at them.
    pub(super) fn coordinates(&self, mesh: &Mesh, sources: &mut Vec<u32>, triangles: &mut [[u32; 3]]) -> Vec<[f32; 2]> {
        let mut vertices: Vec<_> = sources.iter().map(|&source| mesh.vertex(source as usize)).collect();
        if matches!(self.0, Kind::Relief) {
            let [low, high] = bounds(vertices.iter().copied()).map(|corner| corner[2]);
            let share = |height: f64| if high > low { (height - low) / (high - low) } else { 0.5 };
            return vertices.iter().map(|vertex| [share(vertex[2]) as f32, 0.5]).collect();
        }
        if let Some(cylinder) = mesh.placement.cylinder {
            let mut copies = HashMap::new();
            for triangle in triangles {
                let corners = triangle.map(|index| vertices[index as usize]);
                for (index, column) in triangle.iter_mut().zip(cylinder.unwrap(corners)) {
                    let [was, row, height] = vertices[*index as usize];
                    if column != was {
                        *index = *copies.entry((*index, column.to_bits())).or_insert_with(|| {
                            sources.push(sources[*index as usize]);
                            vertices.push([column, row, height]);
                            vertices.len() as u32 - 1
                        });
                    }
                }
            }
        }
        let size = [mesh.placement.grid.columns, mesh.placement.grid.rows];
        vertices.iter().map(|vertex| [0, 1].map(|k| ((vertex[k] + 0.5) / size[k] as f64) as f32)).collect()
    }
}
