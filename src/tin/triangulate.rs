//! The constrained Delaunay TIN of contours, peaks and pits.
//!
//! Contours cut the terrain into bands that cannot see one another, so groups of bands are triangulated on separate
//! threads and simply put together.

use std::ops::RangeInclusive;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use spade::Triangulation;

use super::delaunay::{Conflict, Delaunay};
use super::outline::Outline;
use super::{Tin, extent};
use crate::contour::{Containment, Contours, Extreme, Line, Tree, fit_extremes};
use crate::error::ensure;
use crate::lattice::Point;
use crate::{Dem, Levels, Result};

/// The level between two groups is triangulated twice, so groups are few, unless that would make them too large for
/// the cache.
const GROUPS: usize = 4;
const GROUP_POINTS: RangeInclusive<usize> = 20_000..=250_000;

/// Which implementation builds the constrained Delaunay triangulation. They differ only where four points lie on one
/// circle, and in speed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Triangulator {
    /// Exact integer insertion, which .ltin files are also decoded with
    #[default]
    Lattice,
    /// The spade crate's bulk loader
    Spade,
}

/// Part of the terrain, with its own numbering of points.
#[derive(Default)]
struct Group {
    vertices: Vec<u32>,
    /// Directed, with the group on the left.
    boundary: Vec<[u32; 2]>,
    inner: Vec<[u32; 2]>,
}

impl Tin {
    /// Kim and Park's mesh: contours, a fitted peak or pit in each innermost ring, and their constrained Delaunay
    /// triangulation. No sample is more than one interval from it.
    ///
    /// ```
    /// use lunatin::{Dem, Levels, Tin};
    ///
    /// let ramp = Dem::from_fn(50, 40, |column, _| column as f32)?;
    /// let tin = Tin::from_contours(&ramp, Levels::every(10.0))?;
    /// assert_eq!(tin.guaranteed_error(), Some(10.0));
    /// # Ok::<(), lunatin::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`Contours::trace`].
    pub fn from_contours(dem: &Dem, levels: Levels) -> Result<Self> {
        let contours = Contours::trace(dem, levels)?;
        let extremes = fit_extremes(dem, &contours, &Tree::new(&contours, Containment::Exact));
        Triangulator::default().triangulate(dem, &contours, &extremes)
    }
}

impl Triangulator {
    /// Triangulates a DEM's contours with any of their extremes. Every contour segment becomes an edge, and no-data
    /// stays a hole. The vertices are the contours' points in order, the extremes, then the outline's corners.
    ///
    /// # Errors
    /// The contours are not this DEM's, or an extreme is outside its sample's band, on the outline or given twice.
    pub fn triangulate(self, dem: &Dem, contours: &Contours, extremes: &[Extreme]) -> Result<Tin> {
        ensure!(contours.grid() == dem.grid(), "the contours were traced on another grid");
        let (levels, subdivision) = (contours.levels(), contours.subdivision);
        let band = |[x, y]: Point| levels.band(dem.sample((x / subdivision) as usize, (y / subdivision) as usize));
        let mut points = Vec::with_capacity(contours.points.len() + extremes.len() + 4);
        let mut heights = Vec::with_capacity(points.capacity());
        points.extend(&contours.points);
        contours.iter().for_each(|line| heights.resize(heights.len() + line.points().len(), line.height()));
        for &Extreme { column, row, height, .. } in extremes {
            ensure!(column < dem.columns() && row < dem.rows(), "an extreme is outside the grid");
            points.push([column as i32 * subdivision, row as i32 * subdivision]);
            heights.push(height);
            let intervals = (height - levels.base()) / levels.interval() - band(points[points.len() - 1]);
            ensure!((0.0..=1.0).contains(&intervals), "the extreme at {column}, {row} is outside that sample's band");
        }
        let (outline, first_corner) = (Outline::of(dem), points.len() as u32);
        for [column, row] in outline.corners() {
            points.push([column * subdivision, row * subdivision]);
            heights.push(dem.sample(column as usize, row as usize).into());
        }

        let open = contours.lines.iter().filter(|line| !line.closed);
        let ends = open.flat_map(|line| [line.points.start, line.points.end - 1]);
        let outline = outline.edges(&points, subdivision, ends.chain(first_corner..points.len() as u32));
        // An edge of the outline lies in one band. Higher ground is behind it at a line's start, ahead at its end.
        let band_from = |vertex: u32| match contours.lines.partition_point(|line| line.points.end <= vertex) {
            index if index == contours.len() => band(points[vertex as usize]) as i32,
            index => contours.lines[index].level - i32::from(contours.lines[index].points.start == vertex),
        };
        let groups = band_groups(levels.bands(dem)?, &contours.lines);
        let group_of = |band: i32| groups.partition_point(|bands| *bands.end() < band).min(groups.len() - 1);
        let mut parts = vec![(Vec::new(), Vec::new()); groups.len()];
        outline.into_iter().for_each(|edge| parts[group_of(band_from(edge[0]))].0.push(edge));
        for vertex in contours.points.len() as u32..first_corner {
            parts[group_of(band_from(vertex))].1.push(vertex);
        }

        let extent = extent(dem.grid(), subdivision);
        let triangulate = |(bands, (outline, extremes)): (&RangeInclusive<i32>, &(Vec<_>, Vec<_>))| {
            let group = Group::new(bands, &contours.lines, outline, extremes);
            let points = group.vertices.iter().map(|&vertex| points[vertex as usize]).collect();
            let mut triangles = match self {
                Self::Lattice => group.on_lattice(extent, points)?,
                Self::Spade => group.with_spade(&points)?,
            };
            triangles.iter_mut().flatten().for_each(|corner| *corner = group.vertices[*corner as usize]);
            Ok(triangles)
        };
        let triangles: Vec<_> =
            groups.par_iter().zip(&parts).with_max_len(1).map(triangulate).collect::<Result<_>>()?;
        Ok(Tin {
            grid: dem.grid().clone(),
            subdivision,
            points,
            heights,
            triangles: triangles.concat(),
            bound: Some(levels.interval()),
            contours: Some((levels, contours.lines.clone())),
        })
    }
}

/// Consecutive bands with about equal numbers of points. The split depends on the data alone.
fn band_groups([lowest, highest]: [i32; 2], lines: &[Line]) -> Vec<RangeInclusive<i32>> {
    let mut below = vec![0; (highest - lowest) as usize + 1];
    lines.iter().for_each(|line| below[(line.level.clamp(lowest, highest) - lowest) as usize] += line.points.len());
    let total: usize = below.iter().sum();
    let size = (total / GROUPS).clamp(*GROUP_POINTS.start(), *GROUP_POINTS.end());
    let count = total.div_ceil(size.max(1)).max(1);
    let (mut groups, mut first, mut seen) = (Vec::new(), lowest, 0);
    for (level, points) in (lowest..).zip(below).skip(1) {
        seen += points;
        if seen * count > (groups.len() + 1) * total {
            groups.push(first..=level - 1);
            first = level;
        }
    }
    groups.push(first..=highest);
    groups
}

impl Group {
    fn new(bands: &RangeInclusive<i32>, lines: &[Line], outline: &[[u32; 2]], extremes: &[u32]) -> Self {
        let (floor, ceiling) = (*bands.start(), bands.end() + 1);
        let (mut group, mut on_outline) = (Self::default(), FxHashMap::default());
        for line in lines.iter().filter(|line| (floor..=ceiling).contains(&line.level)) {
            let first = group.vertices.len() as u32;
            let local = |vertex: u32| vertex - line.points.start + first;
            group.vertices.extend(line.points.clone());
            let segments = line.segments().map(|ends| ends.map(local));
            match line.level {
                level if level == floor => group.boundary.extend(segments),
                level if level == ceiling => group.boundary.extend(segments.map(|[a, b]| [b, a])),
                _ => group.inner.extend(segments),
            }
            if !line.closed {
                on_outline.extend([line.points.start, line.points.end - 1].map(|end| (end, local(end))));
            }
        }
        group.vertices.extend(extremes);
        for edge in outline {
            group.boundary.push(edge.map(|vertex| {
                *on_outline.entry(vertex).or_insert_with(|| {
                    group.vertices.push(vertex);
                    group.vertices.len() as u32 - 1
                })
            }));
        }
        group
    }

    fn on_lattice(&self, extent: Point, points: Vec<Point>) -> Result<Vec<[u32; 3]>> {
        let mut delaunay = Delaunay::new(extent, points)?;
        let faces = delaunay.enclose(&self.boundary, self.inner.iter().copied())?;
        Ok(faces.into_iter().map(|face| delaunay.mesh.face(face).corners).collect())
    }

    fn with_spade(&self, points: &[Point]) -> Result<Vec<[u32; 3]>> {
        let positions = points.iter().map(|point| point.map(f64::from).into()).collect();
        let edges = self.boundary.iter().chain(&self.inner).map(|edge| edge.map(|end| end as usize)).collect();
        let mut crossed = false;
        let mesh =
            spade::ConstrainedDelaunayTriangulation::<spade::Point2<f64>>::try_bulk_load_cdt(positions, edges, |_| {
                crossed = true
            });
        let mesh = mesh.map_err(crate::Error::invalid)?;
        ensure!(!crossed, "{}", Conflict::Crossing);
        // spade merges duplicates, which would shift the indices.
        ensure!(mesh.num_vertices() == points.len(), "{}", Conflict::Duplicate);

        let handle = |vertex: u32| spade::handles::FixedVertexHandle::from_index(vertex as usize);
        let boundary = self.boundary.iter().map(|&[a, b]| mesh.get_edge_from_neighbors(handle(a), handle(b)));
        let mut pending: Vec<_> = boundary.collect::<Option<_>>().ok_or(Conflict::Crossing)?;
        let walls: FxHashSet<_> = pending.iter().map(|edge| edge.fix()).collect();
        let (mut reached, mut triangles) = (vec![false; mesh.num_all_faces()], Vec::new());
        while let Some(edge) = pending.pop() {
            let face = edge.face().as_inner().ok_or(Conflict::Leak)?;
            if !std::mem::replace(&mut reached[face.index()], true) {
                triangles.push(face.vertices().map(|vertex| vertex.index() as u32));
                pending.extend(face.adjacent_edges().iter().filter(|e| !walls.contains(&e.fix())).map(|e| e.rev()));
            }
        }
        Ok(triangles)
    }
}
