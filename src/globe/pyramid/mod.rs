//! Cutting DEMs into a pyramid of tiles.
//!
//! A tile depends on the sources alone, never on another tile. So jobs can run in any order, on any machine, and
//! again after a crash, and give the same bytes.

mod between;
mod facet;
mod folder;
mod ground;
mod imagery;
mod mosaic;
mod pictures;
mod plan;
mod quantized;
mod settle;
mod sheet;
mod side;
mod source;
mod summary;
mod survey;
mod terrain;
mod witness;

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;
use serde_json::json;

pub use summary::{Level, Pyramid};

use super::Tile;
use crate::dem::DemFile;
use crate::error::ensure;
use crate::tin::Effort;
use crate::{Error, Result};
use folder::{Folder, put};
use ground::Ground;
use imagery::Relief;
use mosaic::Mosaic;
use pictures::Pictures;
use plan::{COARSE_SHARE, Job, Plan};
use source::Source;
use survey::Survey;

/// Samples, over all inputs, that are kept in memory. Larger files are read again for each level.
const KEPT_SAMPLES: usize = 64 << 20;
/// Jobs under way at once, each with up to about 100 MiB. All threads share their tiles.
const JOBS_AT_ONCE: usize = 4;

/// Raised whenever the same inputs would give other tiles, which must not be mixed with the old in a folder or a cache.
const REVISION: u32 = 2;

/// Hears what is being counted, how many are done, and how many there are.
type Progress<'a> = dyn Fn(&'static str, u64, u64) + Sync + 'a;

/// What the imagery tiles show.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Imagery {
    /// There are none.
    None,
    /// Colour by height.
    #[default]
    Relief,
    /// Grey or colour rasters, the finer one winning, and relief where they have no data.
    Pictures(Vec<PathBuf>),
}

/// One of several shares of the work, parsed from `I/N`. `N/N` is `0/N`, so I may count from 0 or from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.split_once('/').map(|(index, count)| (index.parse::<usize>(), count.parse())) {
            Some((Ok(index), Ok(count @ 1..))) if index <= count => Ok(Self { index: index % count, count }),
            _ => Err(Error::invalid("a shard is I/N, with I from 1 to N or from 0 to N - 1")),
        }
    }
}

/// Writes DEMs as a pyramid of quantized-mesh terrain and of imagery.
///
/// ```
/// use lunatin::dem::{DemFile, Options};
/// use lunatin::globe::Tiler;
///
/// let folder = tempfile::tempdir()?;
/// let moon = DemFile::open("datasets/moon.tif", &Options::default())?;
/// let pyramid = Tiler::within(2000.0).tile(vec![moon], folder.path())?;
/// assert!(pyramid.total().max_error <= 2000.0 && folder.path().join("1/3/1.terrain").exists());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Tiler {
    max_error: f64,
    effort: Effort,
    imagery: Imagery,
    shard: Shard,
}

/// What every job of a run needs.
struct Run<'a> {
    tiler: &'a Tiler,
    plan: &'a Plan,
    pictures: Option<&'a Pictures>,
    relief: Relief,
    folder: Folder<'a>,
    /// A tile cannot keep the bound.
    is_hopeless: AtomicBool,
}

impl Tiler {
    /// The deepest tile over each sample will be within `max_error` metres of it.
    pub fn within(max_error: f64) -> Self {
        Self { max_error, effort: Effort::default(), imagery: Imagery::default(), shard: Shard { index: 0, count: 1 } }
    }

    /// How long the mesher works on each tile.
    pub fn effort(self, effort: Effort) -> Self {
        Self { effort, ..self }
    }

    /// What the imagery shows.
    pub fn imagery(self, imagery: Imagery) -> Self {
        Self { imagery, ..self }
    }

    /// Does only a share of the work. Whichever shard ends last completes the pyramid.
    pub fn shard(self, shard: Shard) -> Self {
        Self { shard, ..self }
    }

    /// Makes the tiles that `folder` still lacks. Where DEMs overlap the finer wins, and of equals the first.
    ///
    /// # Errors
    /// A DEM has no place on the body or is on another body, the bound is finer than the format can hold, or the
    /// folder holds something else.
    pub fn tile(&self, dems: Vec<DemFile>, folder: impl AsRef<Path>) -> Result<Pyramid> {
        self.tile_with_progress(dems, folder, |_, _, _| {})
    }

    /// As [`tile`](Self::tile), and tells `progress`, from any thread, what is being counted (`"samples"` as the
    /// inputs are first read, then `"tiles"`), how many are done, and how many there are.
    ///
    /// # Errors
    /// As [`tile`](Self::tile).
    pub fn tile_with_progress(
        &self,
        dems: Vec<DemFile>,
        folder: impl AsRef<Path>,
        progress: impl Fn(&'static str, u64, u64) + Sync,
    ) -> Result<Pyramid> {
        let (max_error, mut room) = (self.max_error, KEPT_SAMPLES);
        ensure!(max_error > 0.0 && max_error.is_finite(), "the maximum error must be above 0, not {max_error}");
        let sources = dems.into_iter().map(|file| Source::open(file, &mut room)).collect::<Result<_>>()?;
        let plan = Plan::new(sources, max_error, &progress)?;
        let pictures = match &self.imagery {
            Imagery::Pictures(paths) => Some(Pictures::open(paths, &plan.body, &mut room, &progress)?),
            _ => None,
        };
        let recipe = json!({
            "lunatin": env!("CARGO_PKG_VERSION"),
            "revision": REVISION,
            "dems": plan.checksum,
            "max_error": max_error,
            "effort": format!("{:?}", self.effort),
            "imagery": self.imagery != Imagery::None,
            "pictures": pictures.as_ref().map(|pictures| pictures.checksum),
        });
        let folder = Folder::open(folder.as_ref(), &recipe)?;
        Run {
            tiler: self,
            plan: &plan,
            pictures: pictures.as_ref(),
            relief: Relief::new(&plan),
            folder,
            is_hopeless: false.into(),
        }
        .run(&progress)
    }
}

impl Run<'_> {
    fn run(&self, progress: &Progress) -> Result<Pyramid> {
        let (jobs, Shard { index, count }) = (self.plan.jobs(self.pictures), self.tiler.shard);
        let own = || jobs.iter().copied().skip(index).step_by(count);
        let waiting: Vec<Job> = own().filter(|&job| self.folder.finished(job).is_none()).collect();
        let total: u64 = own().map(|job| u64::from(job.count)).sum();
        let kept = total - waiting.iter().map(|job| u64::from(job.count)).sum::<u64>();
        let (next, done) = (AtomicUsize::new(0), AtomicU64::new(kept));
        let work = |_| -> Result<()> {
            while let Some(&job) = waiting.get(next.fetch_add(1, Relaxed)) {
                let worked = self.work(job, &|| progress("tiles", done.fetch_add(1, Relaxed) + 1, total));
                worked.inspect_err(|_| next.store(waiting.len(), Relaxed))?;
            }
            Ok(())
        };
        let worked =
            (0..JOBS_AT_ONCE.min(rayon::current_num_threads())).into_par_iter().with_max_len(1).try_for_each(work);
        if self.is_hopeless.load(Relaxed) {
            self.folder.discard(&jobs);
        }
        worked?;

        let warnings = self.plan.sources.iter().flat_map(Source::warnings).collect();
        let mut pyramid = Pyramid { levels: Vec::new(), kept, missing: 0, warnings };
        for level in jobs.chunk_by(|a, b| a.first.level == b.first.level) {
            let mut sum = Level { assumed_error: self.plan.assumed_error(level[0].first.level), ..Level::default() };
            for &job in level {
                match self.folder.finished(job) {
                    Some(figures) => sum = sum.and(figures),
                    None => pyramid.missing += u64::from(job.count),
                }
            }
            pyramid.levels.push(sum);
        }
        if pyramid.missing == 0 {
            let images = jobs.iter().flat_map(|job| job.tiles()).filter(|_| self.tiler.imagery != Imagery::None);
            self.folder.describe(self.plan, &Vec::from_iter(images))?;
        }
        Ok(pyramid)
    }

    fn work(&self, job: Job, tile_done: &(dyn Fn() + Sync)) -> Result<()> {
        let (plan, level, bounds @ [_, south, east, north]) = (self.plan, job.first.level, job.bounds());
        let read = |sources, bounds| -> Result<Mosaic> {
            let (mut mosaic, limit) = (Mosaic::read(sources, level, bounds)?, COARSE_SHARE * plan.assumed_error(level));
            mosaic.sheets.iter_mut().try_for_each(|sheet| sheet.find_outliers(limit as f32))?;
            Ok(mosaic)
        };
        let mosaic = read(&plan.sources, bounds)?;
        let seam = read(if east == 180.0 { &plan.sources } else { &[] }, [-180.0, south, -180.0, north])?;
        let bands = self.pictures.map(|pictures| pictures.read(level, bounds)).transpose()?.unwrap_or_default();

        let make = |tile: Tile| -> Result<Level> {
            let finest = plan::lineage(tile).find_map(|above| plan.tiles.get(&above)).map_or(0, |entry| entry.source);
            let (ground, mut figures) = (Ground::new(tile, &mosaic, &plan.sources[finest]), Level::default());
            if plan.tiles.contains_key(&tile) {
                let bytes;
                (bytes, figures) = terrain::terrain(plan, &ground, [&mosaic, &seam], self.tiler.effort)
                    .inspect_err(|_| self.is_hopeless.store(true, Relaxed))?;
                put(&self.folder.terrain(tile), &bytes)?;
            }
            if self.tiler.imagery != Imagery::None {
                let bytes = imagery::image(
                    &ground,
                    &self.relief,
                    &bands,
                    self.pictures.map_or(0.0, |pictures| pictures.no_data),
                )?;
                (figures.images, figures.image_bytes) = (1, bytes.len() as u64);
                put(&self.folder.image(tile), &bytes)?;
            }
            tile_done();
            Ok(figures)
        };
        let tiles = Vec::from_iter(job.tiles()).into_par_iter().with_max_len(1);
        self.folder.finish(job, &tiles.map(make).try_reduce(Level::default, |a, b| Ok(a.and(b)))?)
    }
}

fn survey_all(sources: &[Source], progress: &Progress) -> Result<Vec<Survey>> {
    let total = sources.iter().map(|source| source.grid.columns as u64 * source.grid.rows as u64).sum();
    let done = AtomicU64::new(0);
    let add = |more: usize| progress("samples", done.fetch_add(more as u64, Relaxed) + more as u64, total);
    sources.iter().map(|source| Survey::of(source, add)).collect()
}
