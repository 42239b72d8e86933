use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use lunatin::Dem;
use lunatin::experiment::datasets::{Catalogue, Store, sample_checksum};
use tempfile::TempDir;

use crate::{assert_refused, lunatin, names_in};

/// SHA-256 of "abc" and of nothing, from FIPS 180.
const ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
const EMPTY: &str = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";

fn reply(status: u16, body: &[u8]) -> Vec<u8> {
    [format!("HTTP/1.1 {status} X\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len()).as_bytes(), body]
        .concat()
}

/// A folder with a catalogue whose addresses are a server's, and how many requests that has had.
fn site(source: &str, answer: impl Fn(&str, usize) -> Vec<u8> + Send + 'static) -> (TempDir, String, Arc<AtomicUsize>) {
    let (listener, requests) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(AtomicUsize::new(0)));
    let (address, count) = (format!("http://{}", listener.local_addr().unwrap()), requests.clone());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let path = head[0].split(' ').nth(1).unwrap();
            _ = stream.write_all(&answer(path, count.fetch_add(1, Ordering::SeqCst)));
        }
    });
    let folder = tempfile::tempdir().unwrap();
    let entry = format!("[[dataset]]\nname = 'x'\nfile = 'x.tif'\nabout = ''\ncredit = ''\n{source}");
    fs::write(folder.path().join("own.toml"), entry.replace("HOST", &address)).unwrap();
    (folder, address, requests)
}

fn two_files() -> String {
    format!(
        "source.files = [{{name = 'x.img', url = 'HOST/a', sha256 = '{EMPTY}'}}, {{url = 'HOST/b', sha256 = '{ABC}'}}]"
    )
}

fn honest(path: &str, _: usize) -> Vec<u8> {
    reply(200, if path.ends_with("/b") { b"abc" } else { b"" })
}

fn fetch(folder: &TempDir, flags: &str) -> Result<String, String> {
    lunatin(folder.path(), &format!("fetch x --catalogue own.toml{flags}"))
}

#[test]
fn a_download_is_kept_and_not_repeated() {
    let (folder, _, requests) = site(&two_files(), honest);
    for _ in 0..2 {
        let path = fetch(&folder, "").unwrap();
        assert_eq!(fs::read(folder.path().join(path.trim())).unwrap(), b"abc");
        assert_eq!(requests.load(Ordering::SeqCst), 2);
    }
    assert_eq!(names_in(folder.path().join("cache")), ["x.img", "x.tif"]);
}

#[test]
fn a_wrong_short_or_missing_file_leaves_nothing() {
    let cut_short = reply(200, b"abc").split_last().unwrap().1.to_vec();
    for (answer, cause) in [(reply(200, b"abd"), "checksum"), (cut_short, "/b"), (reply(404, b""), "404")] {
        let (folder, address, _) =
            site(&two_files(), move |path, _| if path == "/b" { answer.clone() } else { honest(path, 0) });
        assert_refused(fetch(&folder, ""), &[&address, cause]);
        assert!(names_in(folder.path().join("cache")).is_empty());
    }
}

#[test]
fn a_busy_server_is_asked_again_and_a_mirror_keeps_the_path() {
    let answer =
        |path: &str, count| if count == 0 || !path.starts_with("/copy/") { reply(503, b"") } else { honest(path, 0) };
    let (folder, address, requests) = site(&two_files(), answer);
    fetch(&folder, &format!(" --mirror {address}/copy/")).unwrap();
    assert_eq!(requests.load(Ordering::SeqCst), 3);
}

#[test]
fn a_file_at_hand_is_used_and_another_of_its_name_is_never_replaced() {
    let (folder, _, requests) = site(&two_files(), honest);
    for (name, text) in [("cache", "mine"), ("data/a", "other"), ("data/b", "abc")] {
        fs::create_dir_all(folder.path().join(name)).unwrap();
        fs::write(folder.path().join(name).join("x.tif"), text).unwrap();
        fs::write(folder.path().join(name).join("x.img"), "").unwrap();
    }
    assert_refused(fetch(&folder, ""), &["x.tif", "checksum", "remove"]);
    assert_eq!(fs::read(folder.path().join("cache/x.tif")).unwrap(), b"mine");
    assert_eq!(fetch(&folder, " --data data").unwrap().trim().replace('\\', "/"), "data/b/x.tif");
    assert_eq!(requests.load(Ordering::SeqCst), 0);
}

#[test]
fn tiles_are_put_together_in_their_places() {
    // Synthetic: the height tells the sample's place.
    let height = |column: usize, row: usize| (column + 20 * row) as f32 - 9000.0;
    let expected = Dem::from_fn(512, 512, height).unwrap();
    let tile = move |path: &str, _| {
        let Some(index) = ["/-1/t-1+4", "/+0/t+0+4", "/-1/t-1+3", "/+0/t+0+3"].iter().position(|&p| p == path) else {
            return reply(404, b"");
        };
        let stored = |i: usize| (height(index % 2 * 256 + i % 256, index / 2 * 256 + i / 256) + 10_000.0) as u16;
        let pixels: Vec<u8> = (0..1 << 16).flat_map(|i| [stored(i) as u8, (stored(i) >> 8) as u8, 7]).collect();
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, 256, 256);
        encoder.set_color(png::ColorType::Rgb);
        encoder.write_header().unwrap().write_image_data(&pixels).unwrap();
        reply(200, &bytes)
    };
    let source = |sum: &str| {
        format!(
            "source.tiles = {{url = 'HOST/{{lon}}/t{{lon}}{{lat}}', bounds = [-1, 3, 1, 5], shift = [1, 2], sha256 = '{sum}'}}"
        )
    };
    let (folder, ..) = site(&source(&sample_checksum(&expected)), tile);
    let dem = Dem::open(folder.path().join(fetch(&folder, "").unwrap().trim())).unwrap();
    assert!(dem.heights() == expected.heights());
    let [longitude, latitude] = dem.grid().georef.to_lon_lat([0.5, 1.5]).unwrap();
    assert!((longitude + 1.0).abs() < 1e-9 && (latitude - 5.0).abs() < 1e-9);

    let (folder, ..) = site(&source(ABC), tile);
    assert_refused(fetch(&folder, ""), &["have changed"]);
    assert!(names_in(folder.path().join("cache")).is_empty());
}

#[test]
fn a_catalogue_cannot_write_outside_the_cache() {
    let (folder, ..) = site(&two_files().replace("x.img", "../x.img"), honest);
    assert_refused(fetch(&folder, ""), &["own.toml", "plain file name"]);
}

#[test]
fn the_sample_checksum_is_that_of_little_endian_floats() {
    // hashlib.sha256(struct.pack("<4f", 1, -2.5, nan, 0))
    let dem = Dem::new(2, 2, vec![1.0, -2.5, -f32::NAN, -0.0]).unwrap();
    assert_eq!(sample_checksum(&dem), "f8080152773da95d84cb0f9e381cfbe63856586e5f67444f92055c94cd63a8ed");
}

#[test]
fn the_built_in_catalogue_is_valid_and_its_bundled_files_match_it() {
    let folder = tempfile::tempdir().unwrap();
    let catalogue = Catalogue::open("datasets/catalogue.toml").unwrap();
    let store = Store { catalogue, data: vec!["datasets".into()], cache: folder.path().into(), mirror: None };
    for name in ["moon", "Grand_Canyon"] {
        assert!(store.find(store.catalogue.get(name).unwrap()).unwrap().is_some());
    }
    assert!(lunatin(folder.path(), "fetch").unwrap().contains("copernicus"));
    assert_refused(lunatin(folder.path(), "fetch havasupai"), &["gdalwarp"]);
    assert_refused(lunatin(folder.path(), "fetch tycho"), &["tycho", "copernicus"]);
}
