use std::collections::HashMap;
use std::fs;
use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::PathBuf;

use lunatin::globe::Server;
use tempfile::TempDir;

struct Site {
    work: TempDir,
    address: SocketAddr,
}

struct Reply {
    status: u16,
    headers: HashMap<String, String>,
    body: Vec<u8>,
}

const GZIP: &str = "Accept-Encoding: br, gzip\r\n";

fn tile() -> Vec<u8> {
    (0..5000).map(|k| (k % 7) as u8).collect()
}

impl Site {
    fn new(configure: impl FnOnce(Server) -> Server) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let site = Self { work: tempfile::tempdir().unwrap(), address: listener.local_addr().unwrap() };
        site.put("tiles/layer.json", b"{}");
        site.put("tiles/0/0/0.terrain", &tile());
        let server = configure(Server::new(site.work.path().join("tiles")).unwrap());
        std::thread::spawn(|| server.run(listener));
        site
    }

    fn put(&self, name: &str, bytes: &[u8]) -> PathBuf {
        let path = self.work.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(&path, bytes)).unwrap();
        path
    }

    fn send(&self, line: &str, headers: &str) -> Reply {
        let (mut stream, mut bytes) = (TcpStream::connect(self.address).unwrap(), Vec::new());
        write!(stream, "{line} HTTP/1.1\r\nConnection: close\r\n{headers}\r\n").unwrap();
        stream.read_to_end(&mut bytes).unwrap();
        let body = bytes.split_off(bytes.windows(4).position(|four| four == b"\r\n\r\n").unwrap() + 4);
        let head = String::from_utf8(bytes).unwrap();
        let headers =
            head.lines().filter_map(|line| line.split_once(": ")).map(|(name, value)| (name.into(), value.into()));
        Reply { status: head[9..12].parse().unwrap(), headers: headers.collect(), body }
    }

    fn get(&self, path: &str, headers: &str) -> Reply {
        self.send(&format!("GET {path}"), &format!("Host: {}\r\n{headers}", self.address))
    }
}

fn gunzip(bytes: &[u8]) -> Vec<u8> {
    let mut out = vec![0; tile().len()];
    libdeflater::Decompressor::new().gzip_decompress(bytes, &mut out).unwrap();
    out
}

#[test]
fn a_tile_is_gzipped_only_for_those_who_accept_it_however_it_is_stored() {
    let site = Site::new(|server| server);
    site.put("tiles/0/1/0.terrain", &site.get("/0/0/0.terrain", GZIP).body);
    for path in ["/0/0/0.terrain", "/0/1/0.terrain"] {
        for accepted in [GZIP, "Accept-Encoding: *\r\n", "Accept-Encoding: GZIP ; q=0.5\r\n"] {
            let reply = site.get(path, accepted);
            assert_eq!((&*reply.headers["content-encoding"], gunzip(&reply.body)), ("gzip", tile()));
        }
        for refused in ["", "Accept-Encoding: br\r\n", "Accept-Encoding: *, gzip;q=0\r\n"] {
            let reply = site.get(path, refused);
            assert!(reply.body == tile() && !reply.headers.contains_key("content-encoding"));
            assert_eq!(reply.headers["vary"], "Accept-Encoding");
            assert_eq!(reply.headers["content-type"], "application/vnd.quantized-mesh");
        }
    }
}

#[test]
fn validators_and_lifetimes_follow_the_content() {
    let site = Site::new(|server| server);
    let [plain, gzipped] = ["", GZIP].map(|accepted| site.get("/0/0/0.terrain", accepted).headers["etag"].clone());
    let ask = |tags: &str| site.get("/0/0/0.terrain", &format!("If-None-Match: {tags}\r\n"));
    let known = ask(&format!("\"other\", W/{plain}"));
    assert!(known.status == 304 && known.body.is_empty() && known.headers["etag"] == plain);
    assert_eq!(ask(&gzipped).status, 200);
    let head = site.send("HEAD /0/0/0.terrain", "Host: localhost\r\n");
    assert!(head.body.is_empty() && head.headers["content-length"] == "5000");

    let lifetime = |path| site.get(path, "").headers["cache-control"].clone();
    assert!(lifetime("/0/0/0.terrain?v=1.0.3141592653").contains("immutable"));
    assert_eq!([lifetime("/0/0/0.terrain"), lifetime("/0/0/0.terrain?v=1.0.0")], ["public, max-age=60"; 2]);
    assert_eq!([lifetime("/layer.json?v=1.0.3141592653"), lifetime("/")], ["no-cache"; 2]);
    assert_eq!(lifetime("/9/9/9.terrain?v=1.0.3141592653"), "no-store");

    site.put("tiles/0/0/0.terrain", b"changed");
    fs::remove_file(site.work.path().join("tiles/layer.json")).unwrap();
    std::thread::sleep(std::time::Duration::from_millis(1100));
    assert_eq!((ask(&plain).body, site.get("/layer.json", "").status), (b"changed".into(), 404));
}

#[test]
fn nothing_hidden_or_outside_the_folder_is_served() {
    let site = Site::new(|server| server);
    let outside = site.put("outside.txt", b"private");
    site.put("tiles/.hidden/a.txt", b"private");
    #[cfg(unix)]
    for (target, name) in [("../outside.txt", "link.txt"), ("..", "up"), ("0/0/0.terrain", "inside.terrain")] {
        std::os::unix::fs::symlink(target, site.work.path().join("tiles").join(name)).unwrap();
    }
    let absolute = [format!("/{}", outside.display()), format!("/%2f{}", outside.display())];
    let paths = ["/../outside.txt", "/%2e%2e%2foutside.txt", "/0/../../outside.txt", "/link.txt", "/up/outside.txt"];
    let others = ["/.hidden/a.txt", "/0", "/0/", "/layer.json/a", "/%00", "/%ff", "/cesium/Cesium.js"];
    for path in paths.into_iter().chain(others).chain(absolute.iter().map(String::as_str)) {
        assert_eq!(site.get(path, "").status, 404, "{path}");
    }
    #[cfg(unix)]
    assert_eq!(site.get("/inside.terrain", "").body, tile());
    assert_eq!(site.send("DELETE /layer.json", "Host: localhost\r\n").status, 405);
}

#[test]
fn other_sites_read_nothing_unless_allowed() {
    let site = Site::new(|server| server);
    for (host, status) in [("moon.example:1737", 421), ("localhost:1737", 200), ("[::1]:1737", 200)] {
        assert_eq!(site.send("GET /layer.json", &format!("Host: {host}\r\n")).status, status);
    }
    assert!(!site.get("/layer.json", "").headers.contains_key("access-control-allow-origin"));
    let open = Site::new(|server| server.allow_origin("https://moon.example/").unwrap());
    assert_eq!(open.get("/layer.json", "").headers["access-control-allow-origin"], "https://moon.example");
    assert!(Server::new(site.work.path()).unwrap_err().to_string().contains("no layer.json"));
}

#[test]
fn files_are_served_whole_with_no_cache_and_past_its_limit() {
    let site = Site::new(|server| server.cache(0));
    let large = vec![7; (32 << 20) + 1];
    site.put("tiles/large.tif", &large);
    assert!(site.get("/large.tif", GZIP).body == large && site.get("/0/0/0.terrain", "").body == tile());
}

#[test]
fn the_page_loads_the_cesium_that_it_is_checked_with_and_every_module_is_built_in() {
    let site = Site::new(|server| server);
    let packages: serde_json::Value = serde_json::from_str(include_str!("../../checks/package.json")).unwrap();
    let release = packages["devDependencies"]["cesium"].as_str().unwrap().trim_end_matches(".0");
    assert!(String::from_utf8(site.get("/", "").body).unwrap().contains(&format!("/releases/{release}/Build/Cesium/")));
    for entry in fs::read_dir("src/globe/viewer").unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let is_module = name.ends_with(".js") && name != "offline.js";
        assert!(!is_module || site.get(&format!("/viewer/{name}"), "").status == 200, "{name}");
    }
}
