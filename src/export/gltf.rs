//! Binary glTF 2.0. Its y axis is up, so a frame's (x, y, z) is stored as (x, z, −y).

use std::borrow::Cow;
use std::io::{self, Write};

use nalgebra::Vector3;
use rayon::prelude::*;
use serde_json::{Value, json};

use super::mesh::{Mesh, bounds};
use super::record::Record;
use super::stream::write_records;
use super::{Frame, Texture, cache};
use crate::Result;
use crate::error::ensure;

pub(super) const UNSIGNED_SHORT: u32 = 5123;
pub(super) const UNSIGNED_INT: u32 = 5125;
pub(super) const FLOAT: u32 = 5126;
const ARRAY_BUFFER: u32 = 34962;
const ELEMENT_ARRAY_BUFFER: u32 = 34963;
const LINEAR: u32 = 9729;
const LINEAR_MIPMAP_LINEAR: u32 = 9987;
const CLAMP_TO_EDGE: u32 = 33071;
const REPEAT: u32 = 10497;
const TOO_LARGE: &str = "a .glb file holds 4 GiB at most; allow more error, or write .ply";

/// A mesh laid out for the GPU.
pub(super) struct Model<'a> {
    json: Vec<u8>,
    /// For each vertex written, its index in `positions` and `normals`.
    sources: Vec<u32>,
    positions: Vec<[f32; 3]>,
    normals: Vec<[f32; 3]>,
    coordinates: Vec<[f32; 2]>,
    triangles: Vec<[u32; 3]>,
    image: Cow<'a, [u8]>,
    pub cache_misses: f64,
}

impl<'a> Model<'a> {
    pub fn new(mesh: &Mesh, record: &Record, texture: Option<&'a Texture>) -> Result<Self> {
        ensure!(mesh.triangles.len() < u32::MAX as usize / 12, "{TOO_LARGE}");
        let ((mut sources, mut triangles, cache_misses), (origin, positions, normals)) =
            rayon::join(|| order(mesh), || geometry(mesh));
        let coordinates = texture.map_or(Vec::new(), |texture| texture.coordinates(mesh, &mut sources, &mut triangles));
        let (image, media_type) = texture.map(Texture::image).transpose()?.unwrap_or_default();
        let mut model =
            Self { json: Vec::new(), sources, positions, normals, coordinates, triangles, image, cache_misses };

        let mut document = model.document(origin, record);
        if let Some(texture) = texture {
            let across = if texture.repeats(mesh) { REPEAT } else { CLAMP_TO_EDGE };
            document["meshes"][0]["primitives"][0]["attributes"]["TEXCOORD_0"] = json!(3);
            document["materials"][0]["pbrMetallicRoughness"] =
                json!({"baseColorTexture": {"index": 0}, "metallicFactor": 0});
            document["textures"] = json!([{"source": 0, "sampler": 0}]);
            document["images"] = json!([{"bufferView": 4, "mimeType": media_type}]);
            document["samplers"] = json!([{"magFilter": LINEAR, "minFilter": LINEAR_MIPMAP_LINEAR, "wrapS": across, "wrapT": CLAMP_TO_EDGE}]);
        }
        model.json = document.to_string().into_bytes();
        model.json.resize(model.json.len().next_multiple_of(4), b' ');
        ensure!(model.file_size() <= u32::MAX as usize, "{TOO_LARGE}");
        Ok(model)
    }

    pub fn vertex_count(&self) -> usize {
        self.sources.len()
    }

    /// The largest short is not an index: it restarts a strip.
    fn has_short_indices(&self) -> bool {
        self.sources.len() <= usize::from(u16::MAX)
    }

    /// The bytes of indices, positions, normals, texture coordinates and image, before each is padded.
    fn view_sizes(&self) -> [usize; 5] {
        let indices = self.triangles.len() * if self.has_short_indices() { 6 } else { 12 };
        [indices, 12 * self.sources.len(), 12 * self.sources.len(), 8 * self.coordinates.len(), self.image.len()]
    }

    fn buffer_size(&self) -> usize {
        self.view_sizes().iter().map(|size| size.next_multiple_of(4)).sum()
    }

    fn file_size(&self) -> usize {
        12 + 8 + self.json.len() + 8 + self.buffer_size()
    }

    fn document(&self, origin: Vector3<f64>, record: &Record) -> Value {
        let targets = [Some(ELEMENT_ARRAY_BUFFER), Some(ARRAY_BUFFER), Some(ARRAY_BUFFER), Some(ARRAY_BUFFER), None];
        let (mut views, mut offset) = (Vec::new(), 0);
        for (size, target) in self.view_sizes().into_iter().zip(targets).filter(|&(size, _)| size > 0) {
            let mut view = json!({"buffer": 0, "byteOffset": offset, "byteLength": size});
            if let Some(target) = target {
                view["target"] = json!(target);
            }
            views.push(view);
            offset += size.next_multiple_of(4);
        }
        let count = self.sources.len();
        let [min, max] = bounds(self.sources.iter().map(|&source| self.positions[source as usize].map(f64::from)));
        let index_type = if self.has_short_indices() { UNSIGNED_SHORT } else { UNSIGNED_INT };
        let mut accessors = vec![
            json!({"bufferView": 0, "componentType": index_type, "count": 3 * self.triangles.len(), "type": "SCALAR"}),
            json!({"bufferView": 1, "componentType": FLOAT, "count": count, "type": "VEC3", "min": min, "max": max}),
            json!({"bufferView": 2, "componentType": FLOAT, "count": count, "type": "VEC3"}),
        ];
        if !self.coordinates.is_empty() {
            accessors.push(json!({"bufferView": 3, "componentType": FLOAT, "count": count, "type": "VEC2"}));
        }
        let mut node = json!({"name": "terrain", "mesh": 0});
        if origin != Vector3::zeros() {
            node["translation"] = json!(y_up(origin));
        }
        json!({
            "asset": {"version": "2.0", "generator": "lunatin", "extras": {"lunatin": record.lines()}},
            "scene": 0,
            "scenes": [{"nodes": [0]}],
            "nodes": [node],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 1, "NORMAL": 2}, "indices": 0, "material": 0}]}],
            // The default material is a metal, which is black without an environment to mirror.
            "materials": [{"pbrMetallicRoughness": {"baseColorFactor": [0.5, 0.5, 0.5, 1], "metallicFactor": 0}}],
            "accessors": accessors,
            "bufferViews": views,
            "buffers": [{"byteLength": offset}],
        })
    }

    pub fn write(&self, out: &mut (impl Write + Send)) -> io::Result<()> {
        let word = |number: usize| (number as u32).to_le_bytes();
        out.write_all([*b"glTF", word(2), word(self.file_size()), word(self.json.len()), *b"JSON"].as_flattened())?;
        out.write_all(&self.json)?;
        out.write_all([word(self.buffer_size()), *b"BIN\0"].as_flattened())?;
        let padding = self.view_sizes().map(|size| &[0; 3][..size.next_multiple_of(4) - size]);
        if self.has_short_indices() {
            write_records::<6>(out, self.triangles.len(), |k, record| {
                *record = bytemuck::cast(self.triangles[k].map(|index| (index as u16).to_le_bytes()));
            })?;
        } else {
            write_records::<12>(out, self.triangles.len(), |k, record| {
                *record = bytemuck::cast(self.triangles[k].map(u32::to_le_bytes));
            })?;
        }
        out.write_all(padding[0])?;
        for vectors in [&self.positions, &self.normals] {
            write_records::<12>(out, self.sources.len(), |k, record| {
                *record = bytemuck::cast(vectors[self.sources[k] as usize].map(f32::to_le_bytes));
            })?;
        }
        write_records::<8>(out, self.coordinates.len(), |k, record| {
            *record = bytemuck::cast(self.coordinates[k].map(f32::to_le_bytes));
        })?;
        out.write_all(&self.image)?;
        out.write_all(padding[4])
    }
}

fn y_up(vector: Vector3<f64>) -> [f64; 3] {
    [vector.x, vector.z, -vector.y]
}

/// Triangles in cache order over vertices numbered by first use, and the mesh's index for each of those.
fn order(mesh: &Mesh) -> (Vec<u32>, Vec<[u32; 3]>, f64) {
    let (mut triangles, misses) = cache::reorder(&mesh.faces(), mesh.vertex_count());
    let (mut sources, mut renamed) = (Vec::with_capacity(mesh.vertex_count()), vec![u32::MAX; mesh.vertex_count()]);
    for index in triangles.as_flattened_mut() {
        let name = &mut renamed[*index as usize];
        if *name == u32::MAX {
            *name = sources.len() as u32;
            sources.push(*index);
        }
        *index = *name;
    }
    (sources, triangles, misses)
}

/// An origin, positions from it, and normals weighted by area.
fn geometry(mesh: &Mesh) -> (Vector3<f64>, Vec<[f32; 3]>, Vec<[f32; 3]>) {
    let positions: Vec<Vector3<f64>> = mesh.positions().collect();
    let [low, high] = bounds(positions.iter().map(|&position| position.into()));
    // An f32 steps by 0.125 m at the lunar radius, so a mesh far from the origin is stored from its own middle.
    let offset = |k: usize| match mesh.placement.frame {
        Frame::Map if k < 2 => (low[k] + high[k]) / 2.0,
        Frame::Body if !mesh.placement.grid.is_global() => (low[k] + high[k]) / 2.0,
        _ => 0.0,
    };
    let origin = Vector3::new(offset(0), offset(1), offset(2));

    let mut sums = vec![Vector3::<f64>::zeros(); positions.len()];
    for index in 0..mesh.triangles.len() {
        let face = mesh.face(index).map(|corner| corner as usize);
        let normal = (positions[face[1]] - positions[face[0]]).cross(&(positions[face[2]] - positions[face[0]]));
        face.iter().for_each(|&corner| sums[corner] += normal);
    }
    let narrow = |vector| y_up(vector).map(|coordinate| coordinate as f32);
    let normals = sums.into_par_iter().map(|sum| narrow(sum.try_normalize(0.0).unwrap_or(Vector3::z()))).collect();
    (origin, positions.into_par_iter().map(|position| narrow(position - origin)).collect(), normals)
}
