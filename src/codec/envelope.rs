//! What surrounds a file's body: magic, version and length before it, and a checksum after.

use super::header::{put, take};
use crate::Result;
use crate::error::ensure;

pub(super) const MAGIC: &[u8; 4] = b"LTIN";
const VERSION: u8 = 1;
const CHECKSUM_BYTES: usize = 4;

pub(super) fn seal(body: &[u8]) -> Vec<u8> {
    let mut bytes = [MAGIC.as_slice(), &[VERSION]].concat();
    put(&mut bytes, body.len() as u64);
    bytes.extend(body);
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

/// The body of a whole, unaltered file of this version.
pub(super) fn open(bytes: &[u8]) -> Result<&[u8]> {
    ensure!(bytes.starts_with(MAGIC), "not a .ltin file: it does not start with LTIN");
    let (&version, mut rest) = bytes[MAGIC.len()..].split_first().unwrap_or((&VERSION, &[]));
    ensure!(
        version <= VERSION,
        "the file is of .ltin version {version}, and this lunatin reads up to {VERSION}; use a newer lunatin"
    );
    ensure!(version == VERSION, "the file is damaged: there is no version {version}");
    let length = take(&mut rest, 1 << 48).map_or(u64::MAX, |body| body + CHECKSUM_BYTES as u64);
    ensure!(rest.len() as u64 >= length, "the file is cut short");
    ensure!(rest.len() as u64 == length, "the file is padded: it goes on after its checksum");
    let (covered, checksum) = bytes.split_at(bytes.len() - CHECKSUM_BYTES);
    ensure!(crc32fast::hash(covered).to_le_bytes() == checksum, "the file is altered: its checksum does not match");
    Ok(&rest[..rest.len() - CHECKSUM_BYTES])
}
