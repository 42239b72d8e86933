//! Binary PLY, in doubles.

use std::io::{self, Write};

use super::mesh::Mesh;
use super::record::Record;
use super::stream::write_records;

pub(super) fn write(mesh: &Mesh, record: &Record, out: &mut (impl Write + Send)) -> io::Result<()> {
    let (vertices, faces) = (mesh.vertex_count(), mesh.triangles.len());
    writeln!(out, "ply\nformat binary_little_endian 1.0")?;
    record.lines().iter().try_for_each(|line| writeln!(out, "comment {line}"))?;
    writeln!(out, "element vertex {vertices}\nproperty double x\nproperty double y\nproperty double z")?;
    writeln!(out, "element face {faces}\nproperty list uchar int vertex_indices\nend_header")?;
    write_records::<24>(out, vertices, |index, record| {
        *record = bytemuck::cast(<[f64; 3]>::from(mesh.position(index)).map(f64::to_le_bytes));
    })?;
    write_records::<13>(out, faces, |index, record| {
        record[0] = 3;
        record[1..].copy_from_slice(mesh.face(index).map(u32::to_le_bytes).as_flattened());
    })
}
