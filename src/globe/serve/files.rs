//! Files under a folder and nothing outside it, behind a bounded cache.
//!
//! As in Chen and others' platform, a tile has a life that runs down and that each visit lengthens. When memory is
//! short, moka's TinyLFU keeps the tiles that are asked for most often.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant, SystemTime};

use axum::body::Body;
use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use moka::sync::Cache;
use percent_encoding::percent_decode_str;
use tokio_util::io::ReaderStream;

use super::document::{self, Document, MAX_BYTES};

/// The life that a file starts with and that each visit adds, and the most that it can have.
const LIFE: [Duration; 2] = [Duration::from_secs(120), Duration::from_secs(3600)];
/// How long a cached file is trusted before the disk is asked whether it has changed.
const TRUST_MILLISECONDS: u64 = 1000;
/// What an entry takes besides its name and its content.
const OVERHEAD_BYTES: usize = 512;

#[derive(Clone)]
pub(super) struct Files {
    /// By the path of the request.
    cache: Cache<String, Arc<Entry>, rustc_hash::FxBuildHasher>,
    started: Instant,
}

struct Entry {
    document: Document,
    stamp: Stamp,
    /// When the stamp was last compared, in milliseconds from the start.
    checked: AtomicU64,
}

/// A file's length, and when it was last changed.
type Stamp = (u64, SystemTime);

struct Life;

impl moka::Expiry<String, Arc<Entry>> for Life {
    fn expire_after_create(&self, _: &String, _: &Arc<Entry>, _: Instant) -> Option<Duration> {
        Some(LIFE[0])
    }

    fn expire_after_read(
        &self,
        _: &String,
        _: &Arc<Entry>,
        _: Instant,
        left: Option<Duration>,
        _: Instant,
    ) -> Option<Duration> {
        // Setting a new time is not free, and the most popular tiles need none.
        left.map(|left| if left + LIFE[0] > LIFE[1] { left } else { left + LIFE[0] })
    }
}

impl Files {
    pub fn new(bytes: u64) -> Self {
        let weigh = |path: &String, entry: &Arc<Entry>| (OVERHEAD_BYTES + path.len() + entry.document.bytes()) as u32;
        let cache = Cache::builder().max_capacity(bytes).weigher(weigh).expire_after(Life);
        Self { cache: cache.build_with_hasher(rustc_hash::FxBuildHasher), started: Instant::now() }
    }

    /// Answers with the file at a percent-encoded path under `root`, which must be canonical.
    pub async fn respond(&self, root: &Path, path: &str, request: &Parts) -> Response {
        let now = self.started.elapsed().as_millis() as u64;
        let cached = self.cache.get(request.uri.path());
        if let Some(entry) = cached.as_ref().filter(|entry| now < entry.checked.load(Relaxed) + TRUST_MILLISECONDS) {
            return entry.document.respond(request);
        }
        let (files, root, path, request) = (self.clone(), root.to_owned(), path.to_owned(), request.clone());
        let read = move || {
            let response = resolve(&root, &path).and_then(|file| files.read(&file, cached, now, &request));
            response.inspect_err(|_| files.cache.invalidate(request.uri.path()))
        };
        match tokio::task::spawn_blocking(read)
            .await
            .unwrap_or_else(|cause| Err(cause.into()))
            .map_err(|cause| cause.kind())
        {
            Ok(response) => response,
            Err(
                ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidFilename | ErrorKind::InvalidInput,
            ) => (StatusCode::NOT_FOUND, [(header::CACHE_CONTROL, "no-store")], "not found\n").into_response(),
            Err(ErrorKind::PermissionDenied) => StatusCode::FORBIDDEN.into_response(),
            Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
        }
    }

    fn read(&self, file: &Path, cached: Option<Arc<Entry>>, now: u64, request: &Parts) -> io::Result<Response> {
        let (key, about) = (request.uri.path(), file.metadata()?);
        let stamp @ (length, modified) = (about.len(), about.modified()?);
        if !about.is_file() {
            return Err(ErrorKind::NotFound.into());
        }
        if length > MAX_BYTES as u64 {
            let age = modified.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_nanos();
            let etag = HeaderValue::try_from(format!("\"{length:x}-{age:x}\"")).map_err(io::Error::other)?;
            let stream = ReaderStream::with_capacity(tokio::fs::File::from_std(File::open(file)?), 1 << 18);
            let mut response =
                document::respond(request, document::media_type(key), &etag, || Body::from_stream(stream));
            response.headers_mut().insert(header::CONTENT_LENGTH, length.into());
            return Ok(response);
        }
        if cached.is_some_and(|entry| entry.stamp != stamp) {
            self.cache.invalidate(key);
        }
        // Requests that miss together wait for one read.
        let load =
            || Ok(Arc::new(Entry { document: Document::new(key, std::fs::read(file)?), stamp, checked: now.into() }));
        let entry = self.cache.try_get_with_by_ref(key, load).map_err(|cause: Arc<io::Error>| cause.kind())?;
        entry.checked.store(now, Relaxed);
        Ok(entry.document.respond(request))
    }
}

/// The file that a path names, unless it or the target of a link on its way is hidden or outside `root`.
fn resolve(root: &Path, path: &str) -> io::Result<PathBuf> {
    let is_plain = |path: &Path| {
        path.components()
            .all(|part| matches!(part, Component::Normal(name) if !name.as_encoded_bytes().starts_with(b".")))
    };
    let path = percent_decode_str(path).decode_utf8().map_err(|_| ErrorKind::NotFound)?;
    let path = Some(Path::new(&*path)).filter(|path| is_plain(path)).ok_or(ErrorKind::NotFound)?;
    let file = root.join(path).canonicalize()?;
    if file.strip_prefix(root).is_ok_and(is_plain) { Ok(file) } else { Err(ErrorKind::NotFound.into()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ask(files: &Files, root: &Path, name: &str) {
        let (request, ()) = axum::http::Request::get(format!("/{name}")).body(()).unwrap().into_parts();
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        assert_eq!(runtime.block_on(files.respond(root, name, &request)).status(), StatusCode::OK);
        files.cache.run_pending_tasks();
    }

    #[test]
    fn a_sweep_of_tiles_neither_overfills_the_cache_nor_drives_out_a_popular_one() {
        let (folder, files) = (tempfile::tempdir().unwrap(), Files::new(100_000));
        let root = folder.path().canonicalize().unwrap();
        (0..100).for_each(|k| std::fs::write(root.join(format!("{k}.png")), [0; 10_000]).unwrap());
        let names = (0..9).chain([0; 10]).chain(9..100).map(|k| format!("{k}.png"));
        names.for_each(|name| ask(&files, &root, &name));
        assert!((50_000..=100_000).contains(&files.cache.weighted_size()));
        assert!(files.cache.contains_key("/0.png"));
    }
}
