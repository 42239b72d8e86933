//! Wavefront OBJ, with the shortest digits that give each double back.

use std::io::{self, Write};

use super::mesh::Mesh;
use super::record::Record;
use super::stream::{CHUNK, write_chunks};

pub(super) fn write(mesh: &Mesh, record: &Record, out: &mut (impl Write + Send)) -> io::Result<()> {
    record.lines().iter().try_for_each(|line| writeln!(out, "# {line}"))?;
    // OBJ states no counts, so without this a file cut at the end of a line would read as whole.
    writeln!(out, "# faces {}", mesh.triangles.len())?;
    write_chunks(out, mesh.vertex_count(), CHUNK, |range, text| {
        let mut digits = zmij::Buffer::new();
        for index in range {
            text.push(b'v');
            for &coordinate in &mesh.position(index) {
                text.push(b' ');
                let number = digits.format(coordinate).as_bytes();
                text.extend_from_slice(number.strip_suffix(b".0").unwrap_or(number));
            }
            text.push(b'\n');
        }
    })?;
    write_chunks(out, mesh.triangles.len(), CHUNK, |range, text| {
        let mut digits = itoa::Buffer::new();
        for index in range {
            text.push(b'f');
            for corner in mesh.face(index) {
                text.push(b' ');
                text.extend_from_slice(digits.format(corner + 1).as_bytes());
            }
            text.push(b'\n');
        }
    })
}
