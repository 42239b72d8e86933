//! Files that appear whole or not at all.

use std::fs::File;
use std::io::{self, BufWriter};
use std::path::Path;

use crate::{Error, Result};

/// Writes beside `path`, then renames into place. Returns the file's size in bytes.
pub(crate) fn write_whole(path: &Path, write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>) -> Result<u64> {
    let attempt = || {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        // `create_new` gives the user's usual permissions; a plain temporary file would be private.
        let draft = tempfile::Builder::new().prefix(".lunatin").make_in(folder, |name| File::create_new(name))?;
        let mut out = BufWriter::with_capacity(1 << 18, draft.as_file());
        write(&mut out)?;
        let bytes = out.into_inner()?.metadata()?.len();
        draft.persist(path)?;
        Ok(bytes)
    };
    attempt().map_err(|cause| Error::io(path, cause))
}
