//! A file in memory, and the response that a request for it gets: its encoding, validators and lifetime.

use axum::body::{Body, Bytes};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::Response;
use libdeflater::{CompressionLvl, Compressor, Decompressor};

/// Files up to this size are held in memory and compressed. Larger ones are streamed as they are.
pub(super) const MAX_BYTES: usize = 32 << 20;
const TERRAIN: &str = "application/vnd.quantized-mesh";
const GZIP_MAGIC: [u8; 3] = [0x1f, 0x8b, 8];

pub(super) struct Document {
    media_type: &'static str,
    plain: Encoded,
    /// Unless that would save little.
    gzipped: Option<Encoded>,
}

struct Encoded {
    bytes: Bytes,
    /// From the bytes alone, so every server of a cluster gives the same.
    etag: HeaderValue,
}

impl Encoded {
    fn new(mut bytes: Vec<u8>) -> Self {
        bytes.shrink_to_fit();
        let etag = format!("\"{:x}-{:08x}\"", bytes.len(), crc32fast::hash(&bytes));
        Self { bytes: bytes.into(), etag: etag.try_into().expect("hexadecimal digits suit a header") }
    }
}

impl Document {
    pub fn new(name: &str, bytes: Vec<u8>) -> Self {
        let media_type = media_type(name);
        // Other tilers store their terrain gzipped.
        let (plain, gzipped) = match Some(&bytes).filter(|_| media_type == TERRAIN).and_then(|bytes| gunzip(bytes)) {
            Some(plain) => (plain, Some(bytes)),
            None if matches!(media_type, "image/png" | "image/jpeg" | "image/webp") => (bytes, None),
            None => {
                let gzipped = gzip(&bytes);
                (bytes, gzipped)
            }
        };
        Self { media_type, plain: Encoded::new(plain), gzipped: gzipped.map(Encoded::new) }
    }

    pub fn bytes(&self) -> usize {
        self.plain.bytes.len() + self.gzipped.as_ref().map_or(0, |gzipped| gzipped.bytes.len())
    }

    pub fn respond(&self, request: &Parts) -> Response {
        let gzipped = self.gzipped.as_ref().filter(|_| accepts_gzip(&request.headers));
        let Encoded { bytes, etag } = gzipped.unwrap_or(&self.plain);
        let mut response = respond(request, self.media_type, etag, || Body::from(bytes.clone()));
        if self.gzipped.is_some() {
            response.headers_mut().insert(header::VARY, HeaderValue::from_static("Accept-Encoding"));
        }
        if gzipped.is_some() && response.status() == StatusCode::OK {
            response.headers_mut().insert(header::CONTENT_ENCODING, HeaderValue::from_static("gzip"));
        }
        response
    }
}

/// The body, or 304 if the client has it.
pub(super) fn respond(
    request: &Parts,
    media_type: &'static str,
    etag: &HeaderValue,
    body: impl FnOnce() -> Body,
) -> Response {
    let is_known =
        items(&request.headers, header::IF_NONE_MATCH).any(|tag| tag == "*" || tag.trim_start_matches("W/") == etag);
    let mut response = Response::new(if is_known { Body::empty() } else { body() });
    *response.status_mut() = if is_known { StatusCode::NOT_MODIFIED } else { StatusCode::OK };
    // `layer.json` puts the pyramid's version into the address of each tile, and is itself always checked.
    let is_tile = media_type == TERRAIN || media_type.starts_with("image/");
    let version = request.uri.query().and_then(|query| query.split('&').find_map(|pair| pair.strip_prefix("v=")));
    let lifetime = match version {
        _ if !is_tile => "no-cache",
        // Other tilers give every pyramid the same version.
        Some(version) if version.rsplit('.').next().is_some_and(|last| last.len() > 3) => {
            "public, max-age=31536000, immutable"
        }
        _ => "public, max-age=60",
    };
    let headers = response.headers_mut();
    headers.reserve(8);
    headers.insert(header::ETAG, etag.clone());
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static(lifetime));
    if !is_known {
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(media_type));
        headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    }
    response
}

/// The items of a header that is a list.
fn items(headers: &HeaderMap, name: header::HeaderName) -> impl Iterator<Item = &str> {
    headers
        .get_all(name)
        .into_iter()
        .filter_map(|value| value.to_str().ok())
        .flat_map(|list| list.split(','))
        .map(str::trim)
}

fn accepts_gzip(headers: &HeaderMap) -> bool {
    let quality = |coding: &str| {
        let mut offers =
            items(headers, header::ACCEPT_ENCODING).map(|item| item.split_once(';').unwrap_or((item, "q=1")));
        let (_, weight) = offers.find(|(name, _)| name.trim().eq_ignore_ascii_case(coding))?;
        weight.split_once('=')?.1.trim().parse::<f32>().ok()
    };
    quality("gzip").or_else(|| quality("*")).is_some_and(|quality| quality > 0.0)
}

pub(super) fn media_type(name: &str) -> &'static str {
    match name.rsplit('.').next().unwrap_or_default() {
        "terrain" => TERRAIN,
        "png" => "image/png",
        "jpg" | "jpeg" => "image/jpeg",
        "webp" => "image/webp",
        "svg" => "image/svg+xml",
        "json" => "application/json",
        "wasm" => "application/wasm",
        "html" => "text/html; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "js" | "mjs" => "text/javascript; charset=utf-8",
        "txt" | "tsv" | "csv" => "text/plain; charset=utf-8",
        _ => "application/octet-stream",
    }
}

/// `None` unless it saves a twentieth.
fn gzip(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut out = vec![0; bytes.len() - bytes.len() / 20];
    let length = Compressor::new(CompressionLvl::default()).gzip_compress(bytes, &mut out).ok()?;
    out.truncate(length);
    Some(out)
}

/// `None` unless the bytes are a whole gzip file, which a plain tile's first bytes may only look like.
fn gunzip(bytes: &[u8]) -> Option<Vec<u8>> {
    let length = u32::from_le_bytes(*bytes.strip_prefix(&GZIP_MAGIC)?.last_chunk()?) as usize;
    let mut out = vec![0; Some(length).filter(|&length| length <= MAX_BYTES)?];
    Decompressor::new().gzip_decompress(bytes, &mut out).is_ok_and(|written| written == length).then_some(out)
}
