//! Bytes that any thread can read at any offset, and the files that lie beside them.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use crate::dem::memory::{ensure_memory, ensure_whole_fits};
use crate::error::ensure;
use crate::{Error, Result};

/// Bytes of memory for each byte of text: itself, and a number for every two characters, held twice while joined.
const TEXT_FACTOR: u64 = 9;

/// An open file, or what was decoded from one.
pub(crate) struct Input {
    pub path: PathBuf,
    pub len: u64,
    backing: Backing,
}

enum Backing {
    File(File),
    Bytes(Vec<u8>),
    Numbers(Vec<f64>),
}

impl Input {
    pub fn open(path: &Path) -> Result<Self> {
        let about = std::fs::metadata(path).map_err(|cause| Error::io(path, cause))?;
        if !about.is_file() {
            return Err(Error::invalid("it is a folder, pipe or device, not a file").in_file(path));
        }
        let file = File::open(path).map_err(|cause| Error::io(path, cause))?;
        Ok(Self { path: path.into(), len: about.len(), backing: Backing::File(file) })
    }

    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        Self { path: PathBuf::new(), len: bytes.len() as u64, backing: Backing::Bytes(bytes) }
    }

    pub fn from_numbers(numbers: Vec<f64>) -> Self {
        Self { path: PathBuf::new(), len: numbers.len() as u64 * 8, backing: Backing::Numbers(numbers) }
    }

    /// Refuses a file that ends before `count` bytes from `offset` do.
    pub fn require(&self, offset: u64, count: u64) -> Result<()> {
        let (end, len) = (offset.saturating_add(count), self.len);
        if end > len {
            let cause = format!("the file is cut short or damaged: it has {len} bytes and should have at least {end}");
            let error = Error::Invalid(cause);
            return Err(if matches!(self.backing, Backing::File(_)) { error.in_file(&self.path) } else { error });
        }
        Ok(())
    }

    /// `count` bytes from `offset`, read into `buffer` unless they are in memory already.
    pub fn view<'a>(&'a self, offset: u64, count: usize, buffer: &'a mut Vec<u8>) -> Result<&'a [u8]> {
        self.require(offset, count as u64)?;
        match &self.backing {
            Backing::Bytes(bytes) => Ok(&bytes[offset as usize..][..count]),
            Backing::Numbers(numbers) => Ok(&bytemuck::cast_slice(numbers)[offset as usize..][..count]),
            Backing::File(file) => {
                let bytes = room(buffer, count)?;
                read_at(file, offset, bytes).map_err(|cause| Error::io(&self.path, cause))?;
                Ok(bytes)
            }
        }
    }

    /// `count` bytes from `offset`.
    pub fn read(&self, offset: u64, count: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let view = self.view(offset, usize::try_from(count).unwrap_or(usize::MAX), &mut bytes)?;
        Ok(if matches!(self.backing, Backing::File(_)) { bytes } else { view.to_vec() })
    }

    /// The file's first bytes, `limit` at most.
    pub fn head(&self, limit: u64) -> Result<Vec<u8>> {
        self.read(0, self.len.min(limit))
    }

    /// The file's first `limit` bytes as text.
    pub fn text(&self, limit: u64) -> Result<String> {
        ensure_whole_fits(self.len.min(limit).saturating_mul(TEXT_FACTOR), "parsing this text")?;
        Ok(decode(&self.head(limit)?).into_owned())
    }

    /// The whole of a small text file, such as a `.prj`.
    pub fn short_text(&self, limit: u64) -> Result<String> {
        ensure!(self.len <= limit, "it is over {limit} bytes long, too long for a label");
        self.text(limit)
    }
}

pub(crate) fn decode(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// The first `count` bytes of a reusable buffer. It grows by fresh zero pages, which cost nothing until written.
pub(crate) fn room(buffer: &mut Vec<u8>, count: usize) -> Result<&mut [u8]> {
    if buffer.len() < count {
        ensure_memory(count as u64, "one piece of the file")?;
        *buffer = vec![0; count];
    }
    Ok(&mut buffer[..count])
}

#[cfg(unix)]
fn read_at(file: &File, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, bytes, offset)
}

#[cfg(windows)]
fn read_at(file: &File, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
    let mut done = 0;
    while done < bytes.len() {
        match std::os::windows::fs::FileExt::seek_read(file, &mut bytes[done..], offset + done as u64)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            count => done += count,
        }
    }
    Ok(())
}

/// The names in a file's folder.
pub(crate) fn names_beside(path: &Path) -> impl Iterator<Item = OsString> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name())
}

/// The files beside `path` that have one of some names in any letter case, in the order of the names.
///
/// Archives were made on systems that ignore case, so labels and the files that they name often disagree.
pub(crate) fn beside(path: &Path, names: &[String]) -> Vec<PathBuf> {
    let mut found: Vec<_> = names_beside(path)
        .filter_map(|entry| {
            let rank = names.iter().position(|name| entry.eq_ignore_ascii_case(name))?;
            Some((rank, entry != *names[rank], path.with_file_name(entry)))
        })
        .collect();
    found.sort();
    found.into_iter().map(|(.., path)| path).collect()
}

/// Names made from a file's, where `*` stands for its stem and `?` for its whole name.
pub(crate) fn names_like(path: &Path, patterns: &[&str]) -> Vec<String> {
    let [stem, name] = [path.file_stem(), path.file_name()].map(|part| part.unwrap_or_default().to_string_lossy());
    let made = |pattern: &&str| format!("{}{}", if pattern.starts_with('*') { &stem } else { &name }, &pattern[1..]);
    patterns.iter().map(made).collect()
}
