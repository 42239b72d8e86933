//! The tile server. It has three roots: the viewer, which is built in; a copy of CesiumJS, if one is given; and the
//! pyramid's folder.

mod document;
mod files;
mod models;
mod viewer;
mod workers;

use std::collections::HashMap;
use std::net::{IpAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::handler::Handler;
use axum::http::uri::Authority;
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};

use crate::error::ensure;
use crate::{Error, Result};
use document::Document;
use files::Files;

/// Serves a pyramid, and a page that shows it as a globe.
///
/// ```no_run
/// let listener = std::net::TcpListener::bind("127.0.0.1:1737")?;
/// lunatin::globe::Server::new("moon")?.cache(64 << 20).run(listener)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Server {
    folder: PathBuf,
    cesium: Option<PathBuf>,
    cache: u64,
    origin: Option<HeaderValue>,
}

/// What every request needs.
struct Site {
    server: Server,
    /// By path.
    viewer: HashMap<String, Document>,
    files: Files,
    is_loopback: bool,
}

impl Server {
    /// The bytes of files that are kept in memory, unless [`Server::cache`] says otherwise.
    pub const DEFAULT_CACHE: u64 = 256 << 20;

    /// A server for the folder that holds a `layer.json`.
    pub fn new(folder: impl AsRef<Path>) -> Result<Self> {
        let given = folder.as_ref();
        let folder = given.canonicalize().map_err(|cause| Error::io(given, cause))?;
        let lacking = "it has no layer.json; make tiles with `lunatin tile`, or let that finish";
        ensure!(folder.join("layer.json").is_file(), "{}: {lacking}", given.display());
        Ok(Self { folder, cesium: None, cache: Self::DEFAULT_CACHE, origin: None })
    }

    /// Serves CesiumJS from an unpacked release, npm's package, or the `Build/Cesium` folder of either. Otherwise the
    /// browser fetches it from Cesium's site.
    pub fn cesium(self, folder: impl AsRef<Path>) -> Result<Self> {
        let given = folder.as_ref();
        let found = [given.join("Build/Cesium"), given.into()].into_iter().find(|at| at.join("Cesium.js").is_file());
        let found =
            found.ok_or_else(|| Error::invalid("it has no Cesium.js or Build/Cesium/Cesium.js").in_file(given))?;
        Ok(Self { cesium: Some(found.canonicalize().map_err(|cause| Error::io(given, cause))?), ..self })
    }

    /// Keeps at most this many bytes of files in memory.
    pub fn cache(self, bytes: u64) -> Self {
        Self { cache: bytes, ..self }
    }

    /// Lets pages from another origin, or from any if it is `*`, read the tiles.
    pub fn allow_origin(self, origin: &str) -> Result<Self> {
        let origin = origin.trim_end_matches('/');
        let is_origin =
            origin == "*" || origin.split_once("://").is_some_and(|(_, host)| host.parse::<Authority>().is_ok());
        let origin = HeaderValue::from_str(origin).ok().filter(|_| is_origin);
        ensure!(origin.is_some(), "an origin is * or is like https://example.org:8080");
        Ok(Self { origin, ..self })
    }

    /// Answers requests until the process ends, on as many threads as rayon has.
    pub fn run(self, listener: TcpListener) -> Result<()> {
        let serve = || {
            let is_loopback = listener.local_addr()?.ip().is_loopback();
            let (viewer, files) = (viewer::documents(self.cesium.is_some()), Files::new(self.cache));
            let site = Arc::new(Site { server: self, viewer, files, is_loopback });
            workers::run(&listener, |dealt| axum::serve(dealt, answer.with_state(site.clone())).into_future())
        };
        serve().map_err(|cause| Error::Invalid(format!("cannot serve: {cause}")))
    }
}

async fn answer(State(site): State<Arc<Site>>, request: Request) -> Response {
    let (request, _) = request.into_parts();
    if site.is_loopback && !request.headers.get(header::HOST).is_none_or(is_local) {
        return (StatusCode::MISDIRECTED_REQUEST, "ask for this server as localhost, or by its address\n")
            .into_response();
    }
    if !matches!(request.method, Method::GET | Method::HEAD) {
        return (StatusCode::METHOD_NOT_ALLOWED, [(header::ALLOW, "GET, HEAD")]).into_response();
    }
    let path = request.uri.path();
    let mut response = match (site.viewer.get(path), site.server.cesium.as_ref().zip(path.strip_prefix("/cesium/"))) {
        (Some(document), _) => document.respond(&request),
        _ if let Some(answer) = models::respond(&request) => answer,
        (_, Some((cesium, rest))) => site.files.respond(cesium, rest, &request).await,
        _ => site.files.respond(&site.server.folder, path.trim_start_matches('/'), &request).await,
    };
    if let Some(origin) = &site.server.origin {
        response.headers_mut().insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin.clone());
    }
    response
}

/// Whether a `Host` header is one that no web site can have. A site that points its own name at 127.0.0.1 could
/// otherwise read the folder through a visitor's browser.
fn is_local(host: &HeaderValue) -> bool {
    let host = host.to_str().unwrap_or(".");
    let name = host.split(':').next().unwrap_or(host);
    host.starts_with('[') || !name.contains('.') || name.ends_with(".localhost") || name.parse::<IpAddr>().is_ok()
}
