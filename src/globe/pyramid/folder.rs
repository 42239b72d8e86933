//! The output folder: its files, and the records that let a run resume and let shards work apart.
//!
//! `.lunatin/recipe.json` says what the pyramid is made from, and each finished job leaves its figures beside that.
//! `layer.json` comes last, so a folder that has one is complete.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::Level;
use super::imagery::PIXELS;
use super::plan::{Job, Plan, runs};
use crate::globe::tile::Tile;
use crate::output::write_whole;
use crate::{Error, Result};

const RECORDS: &str = ".lunatin";

pub(super) struct Folder<'a> {
    root: &'a Path,
    /// Changes whenever a tile would, so that browsers may keep tiles for ever.
    version: String,
}

impl<'a> Folder<'a> {
    /// Starts a pyramid, or goes on with one that has the same recipe.
    pub fn open(root: &'a Path, recipe: &Value) -> Result<Self> {
        let (path, text) = (root.join(RECORDS).join("recipe.json"), format!("{recipe:#}\n"));
        let refuse =
            |what: &str| Err(Error::Invalid(format!("it holds {what}; remove it, or choose another")).in_file(root));
        // This is looked at before the recipe, which another shard writes before any of these.
        let is_ours = |name: &str| name == "layer.json" || name == "imagery" || name.parse::<u8>().is_ok();
        let mut names = fs::read_dir(root).into_iter().flatten().flatten().map(|entry| entry.file_name());
        let is_taken = names.any(|name| name.to_str().is_some_and(is_ours));
        match fs::read_to_string(&path) {
            Ok(found) if found == text => {}
            Ok(_) => return refuse("tiles made from other data or with other settings"),
            Err(_) if is_taken => return refuse("files that the tiles would replace"),
            Err(_) => {
                fs::create_dir_all(root.join(RECORDS)).map_err(|cause| Error::io(root, cause))?;
                write_whole(&path, |out| out.write_all(text.as_bytes()))?;
            }
        }
        Ok(Self { root, version: format!("1.0.{}", crc32fast::hash(text.as_bytes())) })
    }

    pub fn terrain(&self, Tile { level, y, x }: Tile) -> PathBuf {
        self.root.join(format!("{level}/{x}/{y}.terrain"))
    }

    pub fn image(&self, Tile { level, y, x }: Tile) -> PathBuf {
        self.root.join(format!("imagery/{level}/{x}/{y}.png"))
    }

    fn record(&self, job: Job) -> PathBuf {
        self.root.join(RECORDS).join(format!("{}.json", job.first))
    }

    /// A job's figures, if it is finished and its files are still there.
    pub fn finished(&self, job: Job) -> Option<Level> {
        let level: Level = serde_json::from_slice(&fs::read(self.record(job)).ok()?).ok()?;
        let files = job.tiles().flat_map(|tile| [self.terrain(tile), self.image(tile)]);
        let bytes: u64 = files.filter_map(|file| Some(file.metadata().ok()?.len())).sum();
        (bytes == level.bytes + level.image_bytes).then_some(level)
    }

    pub fn finish(&self, job: Job, level: &Level) -> Result<()> {
        put(&self.record(job), json!(level).to_string().as_bytes())
    }

    /// Takes away what was made from a recipe that cannot be finished, so that the folder is free for another.
    pub fn discard(&self, jobs: &[Job]) {
        let tiles = jobs.iter().flat_map(|job| job.tiles()).flat_map(|tile| [self.terrain(tile), self.image(tile)]);
        let records = jobs.iter().map(|&job| self.record(job));
        for file in tiles.chain(records).chain([self.root.join(RECORDS).join("recipe.json")]) {
            if fs::remove_file(&file).is_ok() {
                // Only an empty folder can be removed.
                let folders = file.ancestors().skip(1).take_while(|&folder| folder != self.root);
                _ = { folders }.try_for_each(fs::remove_dir);
            }
        }
    }

    /// Writes the two `layer.json` files. `images` are the imagery's tiles, in order.
    pub fn describe(&self, plan: &Plan, images: &[Tile]) -> Result<()> {
        let write = |name: &str, format: &str, extension: &str, tiles: &[Tile], more: Value| {
            let mut layer = json!({
                "tilejson": "2.1.0",
                "name": plan.body.name,
                "version": self.version,
                "format": format,
                "scheme": "tms",
                "projection": "EPSG:4326",
                "bounds": [-180, -90, 180, 90],
                "tiles": [format!("{{z}}/{{x}}/{{y}}.{extension}?v={{version}}")],
                "minzoom": 0,
                "maxzoom": tiles.last().map(|tile| tile.level),
            });
            more.as_object().into_iter().flatten().for_each(|(key, value)| layer[key] = value.clone());
            layer["available"] = available(tiles);
            let (path, text) = (self.root.join(name), format!("{layer}\n"));
            if fs::read(&path).is_ok_and(|found| found == text.as_bytes()) {
                return Ok(());
            }
            write_whole(&path, |out| out.write_all(text.as_bytes())).map(drop)
        };
        if !images.is_empty() {
            write("imagery/layer.json", "png", "png", images, json!({ "tileSize": PIXELS }))?;
        }
        let about = json!({
            "radii": [plan.body.equatorial_radius, plan.body.polar_radius],
            "max_error": plan.max_error,
            "heights": plan.range,
            "extents": Vec::from_iter(plan.sources.iter().map(|source| source.bounds)),
            "imagery": !images.is_empty(),
        });
        let more = json!({ "extensions": ["octvertexnormals"], "lunatin": about });
        write("layer.json", "quantized-mesh-1.0", "terrain", &Vec::from_iter(plan.tiles.keys().copied()), more)
    }
}

/// Writes a file whole or not at all. The draft's name is fixed, so a run that resumes takes up what a killed one
/// left.
pub(super) fn put(path: &Path, bytes: &[u8]) -> Result<()> {
    let draft = path.with_added_extension("part");
    let written = match fs::write(&draft, bytes) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => {
            path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&draft, bytes))
        }
        other => other,
    };
    written.and_then(|()| fs::rename(&draft, path)).map_err(|cause| Error::io(path, cause))
}

/// For each level, rectangles that cover exactly its tiles.
fn available(tiles: &[Tile]) -> Value {
    let level = |tiles: &[Tile]| {
        let mut runs = runs(tiles.iter().copied());
        runs.sort_by_key(|run| (run.first.x, run.count, run.first.y));
        let stacks = runs.chunk_by(|a, b| (a.first.x, a.count, a.first.y + 1) == (b.first.x, b.count, b.first.y));
        let rectangle = |stack: &[Job]| {
            let Job { first: Tile { x, y, .. }, count } = stack[0];
            json!({ "startX": x, "startY": y, "endX": x + count - 1, "endY": y + stack.len() as u32 - 1 })
        };
        Value::from_iter(stacks.map(rectangle))
    };
    tiles.chunk_by(|a, b| a.level == b.level).map(level).collect()
}
