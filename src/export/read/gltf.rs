//! Binary glTF as this crate writes it: one list of triangles under one node.

use rayon::prelude::*;
use serde_json::Value;

use super::{CUT_SHORT, Contents, Record};
use crate::error::ensure;
use crate::export::gltf::{FLOAT, UNSIGNED_INT, UNSIGNED_SHORT};
use crate::{Error, Result};

pub(super) fn parse(bytes: &[u8]) -> Result<Contents> {
    ensure!(bytes.starts_with(b"glTF"), "it is not binary glTF");
    let word = |at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize);
    let chunk = |at: usize| word(at).and_then(|size| bytes.get(at + 8..)?.get(..size)).ok_or(Error::invalid(CUT_SHORT));
    let json = chunk(12)?;
    let buffer = chunk(20 + json.len())?;
    let document: Value =
        serde_json::from_slice(json).map_err(|cause| Error::Invalid(format!("its JSON is damaged: {cause}")))?;
    let lines = document["asset"]["extras"]["lunatin"].as_array().into_iter().flatten();
    let record = Record::parse(lines.filter_map(Value::as_str))?;
    let contents = record.as_ref().and_then(|_| geometry(&document, buffer));
    let foreign = || Error::invalid("only glTF as lunatin wrote it can be read; save other meshes as PLY or OBJ");
    Ok(Contents { record, ..contents.ok_or_else(foreign)? })
}

fn geometry(document: &Value, buffer: &[u8]) -> Option<Contents> {
    let size = |value: &Value| usize::try_from(value.as_u64()?).ok();
    let only = |list: &'_ Value| list.as_array().is_some_and(|list| list.len() == 1).then_some(());
    let (node, primitives) = (&document["nodes"][0], &document["meshes"][0]["primitives"]);
    only(&document["nodes"]).and(only(primitives))?;
    let unmoved = ["matrix", "rotation", "scale"].iter().all(|key| node[key].is_null());
    (unmoved && primitives[0]["mode"].is_null()).then_some(())?;
    // An accessor's bytes, if they are packed and of this type.
    let data = |index: &Value, component: u32, bytes_each: usize| {
        let accessor = &document["accessors"][size(index)?];
        let view = &document["bufferViews"][size(&accessor["bufferView"])?];
        (accessor["componentType"] == component && view["byteStride"].is_null()).then_some(())?;
        let start = size(&view["byteOffset"]).unwrap_or(0).checked_add(size(&accessor["byteOffset"]).unwrap_or(0))?;
        buffer.get(start..)?.get(..size(&accessor["count"])?.checked_mul(bytes_each)?)
    };

    let indices = &primitives[0]["indices"];
    let triangles = match data(indices, UNSIGNED_SHORT, 2) {
        Some(shorts) => triples(shorts, |index| u16::from_le_bytes(index).into()),
        None => triples(data(indices, UNSIGNED_INT, 4)?, u32::from_le_bytes),
    };
    let positions =
        triples(data(&primitives[0]["attributes"]["POSITION"], FLOAT, 12)?, |v| f32::from_le_bytes(v).into());
    let z_up = |[x, y, z]: [f64; 3]| [x, -z, y];
    let positions = positions.into_par_iter().map(z_up).collect();
    let mut contents = Contents { positions, triangles, ..Contents::default() }.in_single_precision();
    let origin = z_up([0, 1, 2].map(|k| node["translation"][k].as_f64().unwrap_or(0.0)));
    contents.positions.par_iter_mut().for_each(|position| *position = [0, 1, 2].map(|k| position[k] + origin[k]));
    Some(contents)
}

fn triples<const N: usize, T: Send>(bytes: &[u8], decode: impl Fn([u8; N]) -> T + Sync) -> Vec<[T; 3]> {
    bytes.as_chunks::<N>().0.as_chunks::<3>().0.par_iter().map(|triple| triple.map(&decode)).collect()
}
