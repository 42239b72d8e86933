//! Which tiles there are, the error that each may have, and their division into jobs.

use std::collections::BTreeMap;
use std::hash::Hash;

use super::quantized::STEPS;
use super::source::Source;
use super::survey::Survey;
use super::{Progress, pictures::Pictures};
use crate::Result;
use crate::dem::{Body, union};
use crate::error::ensure;
use crate::globe::tile::{self, Tile};

/// The share of Cesium's error that a tile above the deepest gives to its mesh, and again to averaging its samples.
pub(super) const COARSE_SHARE: f64 = 1.0 / 3.0;
/// Such a tile may sag as much as a grid of this many squares on a side would. Sag falls twice as fast with each level
/// as the tolerance does, so a small bound would otherwise spend the top levels' triangles on the bare sphere.
const MOST_CHORDS: f64 = 48.0;
/// The most tiles in a job. A row of them is read at once, which suits files that are stored in rows.
const JOB_TILES: f64 = 128.0;

pub(super) struct Plan {
    /// The finest first.
    pub sources: Vec<Source>,
    pub body: Body,
    pub max_error: f64,
    pub tiles: BTreeMap<Tile, Entry>,
    /// For each level, the least and the greatest tolerance of its tiles.
    pub tolerances: Vec<[f64; 2]>,
    /// The height of the south pole and of the north.
    pub poles: [f64; 2],
    pub range: [f32; 2],
    /// The mean height, and its standard deviation.
    pub spread: [f64; 2],
    pub checksum: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Entry {
    /// The finest source with data here.
    pub source: usize,
    /// The coarsest source with data here and in deeper tiles.
    coarsest: usize,
    /// The error of its mesh.
    pub tolerance: f64,
    /// Whether it is the deepest tile for some samples, or at the depth of a source that shows in it.
    pub is_final: bool,
    /// Whether it has no children, or four that are each filled.
    is_filled: bool,
}

/// Tiles side by side in one row.
#[derive(Clone, Copy)]
pub(super) struct Job {
    pub first: Tile,
    pub count: u32,
}

impl Plan {
    pub fn new(mut sources: Vec<Source>, max_error: f64, progress: &Progress) -> Result<Self> {
        sources.sort_by_key(Source::coarseness);
        let body = common_body(&sources)?;
        let surveys = super::survey_all(&sources, progress)?;
        let mut poles = [0.0; 2];
        for (pole, latitude) in poles.iter_mut().zip([-90.0, 90.0]) {
            let known = sources.iter().find_map(|source| source.pole(latitude).transpose());
            *pole = known.transpose()?.unwrap_or(0.0);
        }
        let [area, sum, squares] = [0, 1, 2].map(|k| surveys.iter().map(|survey| survey.moments[k]).sum::<f64>());
        let mut checksum = crc32fast::Hasher::new();
        surveys.iter().for_each(|survey| survey.checksum.hash(&mut checksum));
        let mut plan = Self {
            range: surveys.iter().map(|survey| survey.range).reduce(union).unwrap_or_default(),
            spread: [sum / area, (squares / area - (sum / area).powi(2)).max(0.0).sqrt()],
            checksum: checksum.finalize(),
            tiles: BTreeMap::new(),
            tolerances: Vec::new(),
            sources,
            body,
            max_error,
            poles,
        };
        plan.ensure_the_format_holds(&surveys)?;
        plan.list_tiles(&surveys);
        Ok(plan)
    }

    /// The error that CesiumJS takes a level to have: a quarter of a cell of a 65-sample grid.
    pub fn assumed_error(&self, level: u8) -> f64 {
        self.body.equatorial_radius.max(self.body.polar_radius) * tile::width(level).to_radians() / 260.0
    }

    fn ensure_the_format_holds(&self, surveys: &[Survey]) -> Result<()> {
        let is_global = self.sources.iter().any(|source| source.grid.is_global());
        let largest = f64::from(self.range[0].abs().max(self.range[1].abs()));
        ensure!(largest < self.body.polar_radius / 2.0, "a height of {largest} m is absurd; is --no-data needed?");
        // Where the data ends, a tile goes down or up to the datum.
        let ranges = surveys.iter().flat_map(|survey| survey.tiles.values());
        let ranges = ranges.map(|&range| if is_global { range } else { union(range, [0.0; 2]) });
        let widest = ranges.map(|[low, high]| f64::from(high - low)).fold(0.0, f64::max);
        // Rounding to a step takes half of one, and a vertex that misses its sample needs the rest.
        let least = (2.0 * widest / f64::from(STEPS)).max(32.0 * f64::from(f32::EPSILON) * largest).max(1e-3);
        let digit = 10f64.powi(1 - least.log10().floor() as i32);
        ensure!(
            self.max_error >= least,
            "an error of {} m is finer than the format can hold: a tile here spans {widest:.0} m of height in {STEPS} \
             steps; give --max-error {} or more",
            self.max_error,
            (least * digit).ceil() / digit
        );
        Ok(())
    }

    fn list_tiles(&mut self, surveys: &[Survey]) {
        let entry = |source| Entry { source, coarsest: source, tolerance: 0.0, is_final: false, is_filled: false };
        for (source, survey) in surveys.iter().enumerate() {
            for tile in survey.tiles.keys().flat_map(|&tile| lineage(tile)) {
                let entry = self.tiles.entry(tile).or_insert(entry(source));
                entry.coarsest = if self.sources[source].depth > tile.level { source } else { entry.coarsest };
            }
        }
        // Cesium needs both roots.
        for x in 0..2 {
            self.tiles.entry(Tile { level: 0, y: 0, x }).or_insert(entry(0));
        }
        let deepest_first: Vec<Tile> = self.tiles.keys().rev().copied().collect();
        self.tolerances = vec![[f64::INFINITY, 0.0]; usize::from(deepest_first[0].level) + 1];
        for tile in deepest_first {
            let children = tile.children().map(|child| self.tiles.get(&child).map(|child| child.is_filled));
            let (is_leaf, is_covered) = (children == [None; 4], children == [Some(true); 4]);
            let shows = |(source, survey): (&Source, &Survey)| {
                lineage(tile).any(|above| above.level == source.depth && survey.tiles.contains_key(&above))
            };
            let is_final = !is_covered && self.sources.iter().zip(surveys).any(shows);
            let entry = self.tiles[&tile];
            // Doubling with each level keeps the triangles in a tile about the same. The first step doubles twice.
            let doublings = if is_final { 0 } else { self.sources[entry.coarsest].depth + 1 - tile.level };
            let most = self.assumed_error(tile.level) * if is_leaf && is_final { 1.0 } else { COARSE_SHARE };
            let chord = tile.width().to_radians() / MOST_CHORDS;
            let least = if is_final { 0.0 } else { self.body.equatorial_radius * chord * chord / 4.0 };
            let tolerance = most.min(least.max(self.max_error * f64::from(1 << doublings)));
            self.tiles.insert(tile, Entry { tolerance, is_final, is_filled: is_leaf || is_covered, ..entry });
            let [least, greatest] = &mut self.tolerances[usize::from(tile.level)];
            (*least, *greatest) = (least.min(tolerance), greatest.max(tolerance));
        }
    }

    /// Every tile of terrain or imagery, the coarsest first.
    pub fn jobs(&self, pictures: Option<&Pictures>) -> Vec<Job> {
        let mut tiles: Vec<Tile> = self.tiles.keys().chain(pictures.iter().flat_map(|p| &p.tiles)).copied().collect();
        tiles.sort_unstable();
        tiles.dedup();
        let sources = || self.sources.iter().chain(pictures.iter().flat_map(|pictures| &pictures.bands[0]));
        let most = |tile: Tile| {
            // A row of tiles runs askew over a projected grid, and takes the whole rectangle round it.
            let [_, south, _, north] = tile.bounds();
            let is_askew = sources().any(|s| s.axes.is_none() && s.bounds[1] <= north && s.bounds[3] >= south);
            let width = south.abs().min(north.abs()).to_radians().cos();
            if is_askew { JOB_TILES.min(12.0 / width) } else { JOB_TILES }
        };
        let jobs = runs(tiles.into_iter()).into_iter().flat_map(|run| {
            let length = run.count.div_ceil(run.count.div_ceil(most(run.first) as u32));
            let job =
                move |x| Job { first: Tile { x: run.first.x + x, ..run.first }, count: length.min(run.count - x) };
            (0..run.count).step_by(length as usize).map(job)
        });
        jobs.collect()
    }
}

impl Job {
    pub fn tiles(self) -> impl Iterator<Item = Tile> {
        (0..self.count).map(move |k| Tile { x: self.first.x + k, ..self.first })
    }

    pub fn bounds(self) -> [f64; 4] {
        let [west, south, _, north] = self.first.bounds();
        [west, south, west + f64::from(self.count) * self.first.width(), north]
    }
}

/// The longest runs among tiles that are in order.
pub(super) fn runs(tiles: impl Iterator<Item = Tile>) -> Vec<Job> {
    let mut runs: Vec<Job> = Vec::new();
    for tile in tiles {
        match runs.last_mut() {
            Some(run) if tile == (Tile { x: run.first.x + run.count, ..run.first }) => run.count += 1,
            _ => runs.push(Job { first: tile, count: 1 }),
        }
    }
    runs
}

/// A tile and those above it.
pub(super) fn lineage(tile: Tile) -> impl Iterator<Item = Tile> {
    std::iter::successors(Some(tile), |tile| tile.parent())
}

fn common_body(sources: &[Source]) -> Result<Body> {
    ensure!(!sources.is_empty(), "there is no DEM to tile");
    let describe = |Source { path, body, .. }: &Source| {
        format!("{} is on {} ({} m by {} m)", path.display(), body.name, body.equatorial_radius, body.polar_radius)
    };
    let body = &sources[0].body;
    for other in sources {
        let [a, b] =
            [other.body.equatorial_radius - body.equatorial_radius, other.body.polar_radius - body.polar_radius];
        ensure!(a.hypot(b) < 1.0, "{} and {}; one globe has one datum", describe(&sources[0]), describe(other));
    }
    Ok(body.clone())
}
