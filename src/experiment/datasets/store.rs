//! Finding, verifying and fetching datasets.

use std::io::Write;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::download::Client;
use super::{Catalogue, Dataset, Source, ensure_bytes, ensure_checksum, sample_checksum};
use crate::output::write_whole;
use crate::{Dem, Error, Result};

/// How many folders deep a data folder is searched.
const SEARCH_DEPTH: usize = 4;
/// A file is held in memory until it is verified.
const MAX_FILE_BYTES: u64 = 4 << 30;

/// A catalogue, and the places where its datasets may be.
#[derive(Clone, Debug)]
pub struct Store {
    /// The datasets that have names.
    pub catalogue: Catalogue,
    /// Folders of files at hand, which are searched first and never written.
    pub data: Vec<PathBuf>,
    /// Where downloads go: by default `$LUNATIN_CACHE`, or `lunatin` in the user's cache folder.
    pub cache: PathBuf,
    /// An address that stands in for the scheme and host of each download.
    pub mirror: Option<String>,
}

impl Default for Store {
    fn default() -> Self {
        let chosen = std::env::var_os("LUNATIN_CACHE").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let cache = chosen.unwrap_or_else(|| dirs::cache_dir().unwrap_or(".cache".into()).join("lunatin"));
        Self { catalogue: Catalogue::default(), data: Vec::new(), cache, mirror: None }
    }
}

impl Store {
    /// Files that have a dataset's name, unverified, in the order in which they are tried.
    pub fn candidates(&self, dataset: &Dataset) -> Vec<PathBuf> {
        let walk = |folder| WalkDir::new(folder).max_depth(SEARCH_DEPTH).follow_links(true).sort_by_file_name();
        let at_hand = self.data.iter().flat_map(walk).flatten().filter(|entry| entry.file_name() == &*dataset.file);
        let cached = self.cache.join(&dataset.file);
        at_hand.map(|entry| entry.into_path()).chain([cached]).filter(|path| path.is_file()).collect()
    }

    /// The first copy of a dataset that has the right checksum.
    ///
    /// # Errors
    /// There are copies, and none is right.
    pub fn find(&self, dataset: &Dataset) -> Result<Option<PathBuf>> {
        let mut outcome = Ok(None);
        for path in self.candidates(dataset) {
            match verify(dataset, &path) {
                Ok(()) => return Ok(Some(path)),
                Err(error) => outcome = outcome.and(Err(error)),
            }
        }
        outcome
    }

    /// Reads a dataset if it is built in or at hand. Nothing is downloaded.
    pub fn open(&self, dataset: &Dataset) -> Result<Option<Dem>> {
        self.with_file(dataset, |path| Dem::open(path))
    }

    /// Hands over the path of a dataset that is built in or at hand.
    pub(crate) fn with_file<T>(&self, dataset: &Dataset, read: impl FnOnce(&Path) -> Result<T>) -> Result<Option<T>> {
        let Some(bytes) = dataset.bundled() else { return self.find(dataset)?.as_deref().map(read).transpose() };
        let folder = tempfile::tempdir().map_err(|cause| Error::io(&std::env::temp_dir(), cause))?;
        let path = folder.path().join(&dataset.file);
        write_whole(&path, |out| out.write_all(bytes))?;
        read(&path).map(Some)
    }

    /// The path of a verified copy, which is downloaded into the cache unless there is one. Nothing is written until
    /// all of it has arrived and matches the catalogue. `progress` hears how many files are done, and of how many.
    ///
    /// # Errors
    /// A download fails or does not match, the dataset has only a recipe, or another file has its name in the cache.
    pub fn fetch(&self, dataset: &Dataset, progress: impl Fn(usize, usize) + Sync) -> Result<PathBuf> {
        if let Ok(Some(path)) = self.find(dataset) {
            return Ok(path);
        }
        let (path, files) = (self.cache.join(&dataset.file), dataset.checked_files());
        // The folder may be the user's own, so nothing in it is replaced by something else.
        let in_the_way = |error: Error| Error::Invalid(format!("{error}; remove that file to fetch {}", dataset.name));
        for &(name, sha256) in files.iter().filter(|file| self.cache.join(file.0).exists()) {
            verify_file(&self.cache.join(name), sha256).map_err(in_the_way)?;
        }
        if files.is_empty() && path.exists() {
            verify(dataset, &path).map_err(in_the_way)?;
        }
        let client = Client { mirror: self.mirror.as_deref(), progress: &progress };
        let make_cache = || std::fs::create_dir_all(&self.cache).map_err(|cause| Error::io(&self.cache, cause));
        let bodies = match &dataset.source {
            Source::Recipe(_) => {
                return Err(Error::Invalid(format!("{} has no download: {}", dataset.name, dataset.how_to_get())));
            }
            Source::Tiles(tiles) => {
                let dem = tiles.assemble(&client)?;
                let wrong = |error| Error::Invalid(format!("the tiles of {} have changed: {error}", dataset.name));
                ensure_checksum(&sample_checksum(&dem), &tiles.sha256).map_err(wrong)?;
                return make_cache().and_then(|()| dem.save(&path)).map(|_| path);
            }
            Source::Bundled { .. } => dataset.bundled().into_iter().map(Vec::from).collect(),
            Source::Files(downloads) => {
                let urls: Vec<_> = downloads.iter().map(|download| download.url.clone()).collect();
                client
                    .get_all(&urls, MAX_FILE_BYTES, |index, body| ensure_bytes(&body, files[index].1).map(|()| body))?
            }
        };
        make_cache()?;
        for ((name, _), body) in files.into_iter().zip(bodies) {
            write_whole(&self.cache.join(name), |out| out.write_all(&body))?;
        }
        Ok(path)
    }
}

fn verify(dataset: &Dataset, path: &Path) -> Result<()> {
    if let Source::Tiles(tiles) = &dataset.source {
        return ensure_checksum(&sample_checksum(&Dem::open(path)?), &tiles.sha256)
            .map_err(|error| error.in_file(path));
    }
    dataset.checked_files().into_iter().try_for_each(|(name, sha256)| verify_file(&path.with_file_name(name), sha256))
}

fn verify_file(path: &Path, sha256: &str) -> Result<()> {
    let bytes = std::fs::read(path).map_err(|cause| Error::io(path, cause))?;
    ensure_bytes(&bytes, sha256).map_err(|error| error.in_file(path))
}
