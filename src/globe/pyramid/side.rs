//! The vertices along a tile's sides. Each side is worked out from nothing but the mosaic along it, so the two tiles
//! that share it agree without meeting.

use nalgebra::Vector3;
use rustc_hash::FxHashSet;

use super::mosaic::Mosaic;
use super::plan::Plan;
use super::quantized::STEPS;
use super::source::Source;
use crate::dem::georef::projection::wrap;
use crate::dem::tangent_frame;
use crate::globe::tile::Tile;
use crate::lattice::Point;

/// The share of the tolerance that a side uses, so that samples just beside it seldom need vertices of their own.
const SHARE: f64 = 0.95;
/// How far a chord along a parallel may cut toward the pole, in tiles.
const MOST_DRIFT: f64 = 1.0 / 2048.0;
/// Edges along a pole. They have no length, but spread the imagery evenly round it.
const POLE_EDGES: i32 = 8;
/// Normals come from heights this far to each side, in tiles; near a pole, at most the second figure to east and west.
const BASELINE: [f64; 2] = [1.0 / 96.0, 1.0 / 8.0];

/// The sides of one tile.
pub(super) struct Sides<'a> {
    pub plan: &'a Plan,
    pub tile: Tile,
    pub mosaic: &'a Mosaic<'a>,
    /// Round 180° W, for the sides at 180° E as well.
    pub seam: &'a Mosaic<'a>,
    /// Heights are multiples of this.
    pub grain: f64,
    /// Of the sphere that sag is reckoned on.
    pub radius: f64,
}

/// A place on a side.
#[derive(Clone, Copy)]
struct Knot {
    /// Steps from its start.
    along: f64,
    height: f64,
    /// On a parallel, the ground's rise for each step toward the pole, where a chord passes.
    lean: f64,
}

impl Sides<'_> {
    /// Every vertex once, with its height.
    pub fn vertices(&self) -> Vec<(Point, f64)> {
        let (own, mut vertices) = (self.plan.tiles[&self.tile].tolerance, Vec::new());
        for (side, neighbour) in self.tile.neighbours().into_iter().enumerate() {
            let tolerance = self.plan.tiles.get(&neighbour).map_or(own, |entry| own.min(entry.tolerance));
            let (axis, across) = (1 - side % 2, if side < 2 { 0 } else { STEPS });
            let point = |along: i32| if axis == 0 { [along, across] } else { [across, along] };
            let kept = if neighbour == self.tile {
                let height = self.rounded(self.plan.poles[side / 2]);
                (0..=POLE_EDGES).map(|k| (k * STEPS / POLE_EDGES, height)).collect()
            } else {
                self.simplify(&self.profile(axis, across), axis, across, tolerance)
            };
            // The meridians have the corners.
            let kept = &kept[1 - axis..kept.len() - (1 - axis)];
            vertices.extend(kept.iter().map(|&(along, height)| (point(along), height)));
        }
        vertices
    }

    /// The surface's normal at a point on a side.
    pub fn normal(&self, point: Point) -> Vector3<f64> {
        let (mosaic, [longitude, latitude]) = self.locate(point.map(f64::from));
        if latitude.abs() == 90.0 {
            return Vector3::z() * latitude.signum();
        }
        let [reach, most] = BASELINE.map(|tiles| tiles * self.tile.width());
        let shrink = latitude.to_radians().cos();
        let slope = |[x, y]: [f64; 2]| {
            let rise = mosaic.height([longitude + x, latitude + y]) - mosaic.height([longitude - x, latitude - y]);
            rise / (2.0 * self.radius * (x * shrink + y).to_radians())
        };
        let slopes = [slope([most.min(reach / shrink), 0.0]), slope([0.0, reach])];
        tangent_frame([longitude, latitude]) * Vector3::new(-slopes[0], -slopes[1], 1.0)
    }

    /// The longitude and latitude of a place in steps, and the mosaic that speaks for it.
    fn locate(&self, place: [f64; 2]) -> (&Mosaic<'_>, [f64; 2]) {
        let bounds = self.tile.bounds();
        let [east, north] = [0, 1].map(|axis| bounds[axis] + place[axis] / f64::from(STEPS) * self.tile.width());
        if east == 180.0 { (self.seam, [-180.0, north]) } else { (self.mosaic, [east, north]) }
    }

    fn rounded(&self, height: f64) -> f64 {
        (height / self.grain).round() * self.grain
    }

    /// The heights along a side: wherever a source's rows or columns cross it, beside outliers, and at even steps.
    fn profile(&self, axis: usize, across: i32) -> Vec<Knot> {
        let place = |along: f64| if axis == 0 { [along, across.into()] } else { [across.into(), along] };
        let ((mosaic, start), steps, width) = (self.locate(place(0.0)), f64::from(STEPS), self.tile.width());
        let end = start[1] + [0.0, width][axis];
        let is_resampled = |s: &Source| s.axes.is_none() && s.bounds[1] <= end && s.bounds[3] >= start[1];
        let even = if self.plan.sources.iter().any(is_resampled) { 1024 } else { 32 };
        let mut places: Vec<f64> = (0..=even).map(|k| f64::from(k) * steps / f64::from(even)).collect();
        for sheet in &mosaic.sheets {
            if sheet.source.axes.is_none() && sheet.factor == 1 {
                // A projected grid has no lines to cross, but some of its samples may lie on the side.
                let nearest = |k: usize| sheet.place(self.locate(place(places[k])).1).map(|at| at.round() as i64);
                let samples =
                    (0..=even as usize).map(nearest).filter(|&[column, row]| !sheet.cell(column, row).is_nan());
                let offsets = samples.filter_map(|sample| Some(self.offset(start, axis, sheet.lon_lat(sample)?)));
                let on_side = offsets.filter(|[along, aside]| aside.abs() < 1.0 && (0.5..steps - 0.5).contains(along));
                places.extend(Vec::from_iter(on_side.map(|[along, _]| along)));
            }
            let Some(line) = sheet.cells_at(1 - axis, start[1 - axis]) else { continue };
            let [a, b] = [0.0, width].map(|offset| sheet.cells_at(axis, start[axis] + offset).unwrap_or_default());
            let crossings = (a.min(b).ceil() as i64..=a.max(b) as i64).filter(|cell| sheet.extent(axis).contains(cell));
            let crossings =
                crossings.filter_map(|cell| Some((sheet.degrees_at(axis, cell)? - start[axis]) / width * steps));
            if sheet.extent(1 - axis).contains(&(line.round() as i64)) {
                places.extend(crossings.filter(|along| (0.5..steps - 0.5).contains(along)));
            }
        }
        places.sort_by(f64::total_cmp);
        places.dedup_by(|later, earlier| *later - *earlier < 1e-3);
        let knot = |along: f64| {
            let (mosaic, [east, north]) = self.locate(place(along));
            let height = match along {
                _ if north.abs() == 90.0 => self.plan.poles[usize::from(north > 0.0)],
                _ if along == 0.0 || along == steps => self.corner_height(mosaic, [east, north]),
                _ => mosaic.height([east, north]),
            };
            let rise = if axis == 0 {
                mosaic.height([east, north + (MOST_DRIFT * width).copysign(north)]) - height
            } else {
                0.0
            };
            Knot { along, height, lean: rise / (MOST_DRIFT * steps) }
        };
        let mut knots: Vec<Knot> = places.into_iter().map(knot).collect();

        // An outlier within a step of the side gives the side its height there. One that is further toward the pole
        // keeps the side's chords from cutting over it.
        let (mut pins, is_inner) = (Vec::new(), |along: &f64| (1.0..steps).contains(along));
        for ([along, poleward], height) in self.outliers_near(mosaic, start, axis) {
            let near = |first: f64, last: f64| [first, last].map(|by| along.floor() + by).into_iter().filter(is_inner);
            if poleward.abs() < 1.0 {
                pins.extend(near(0.0, 1.0).map(|along| Knot { height, ..knot(along) }));
                knots.extend(near(-1.0, 2.0).map(knot));
            } else if axis == 0 && poleward > 0.0 {
                let leaning = |knot: Knot| Knot { lean: (height - knot.height) / poleward, ..knot };
                knots.extend(near(0.0, 1.0).map(knot).map(leaning));
            }
        }
        let pinned: FxHashSet<i32> = pins.iter().map(|pin| pin.along as i32).collect();
        knots.retain(|knot| !pinned.contains(&(knot.along.round() as i32)));
        knots.extend(pins);
        knots.sort_by(|a, b| a.along.total_cmp(&b.along));
        knots
    }

    /// That of an outlier within a step of it, if there is one.
    fn corner_height(&self, mosaic: &Mosaic, corner: [f64; 2]) -> f64 {
        let mut outliers = self.outliers_near(mosaic, corner, 0).into_iter();
        let on_corner = outliers.find(|(offset, _)| offset.iter().all(|steps| steps.abs() < 1.0));
        on_corner.map_or_else(|| mosaic.height(corner), |(_, height)| height)
    }

    /// The outliers that a side or its chords may pass over: steps along it and toward the pole, and height.
    fn outliers_near(&self, mosaic: &Mosaic, start: [f64; 2], axis: usize) -> Vec<([f64; 2], f64)> {
        let (width, mut found) = (self.tile.width(), Vec::new());
        let ([x, y], reach) = ([[width, 0.0], [0.0, width]][axis], MOST_DRIFT * width);
        let bounds = [start[0] - reach, start[1] - reach, start[0] + x + reach, start[1] + y + reach];
        for (rank, sheet) in mosaic.sheets.iter().enumerate() {
            for (degrees, height) in sheet.outliers_within(bounds) {
                let offset = self.offset(start, axis, degrees);
                if offset[1].abs() <= MOST_DRIFT * f64::from(STEPS) && !mosaic.is_hidden(rank, degrees) {
                    found.push((offset, height.into()));
                }
            }
        }
        found
    }

    /// How many steps a place is along a side from its start, and to one side: from a parallel, toward the pole.
    fn offset(&self, start: [f64; 2], axis: usize, [east, north]: [f64; 2]) -> [f64; 2] {
        let width = self.tile.width();
        let offset = [wrap(east, start[0] + [width / 2.0, 0.0][axis]) - start[0], north - start[1]];
        [offset[axis], offset[1 - axis] * north.signum()].map(|degrees| degrees / width * f64::from(STEPS))
    }

    /// The knots to keep, on whole steps, so that lines and chords between them stay near the profile.
    fn simplify(&self, knots: &[Knot], axis: usize, across: i32, tolerance: f64) -> Vec<(i32, f64)> {
        // A tile whose heights span too much for the grain rounds them again.
        let coarsest = f64::from(self.plan.range[1].max(0.0) - self.plan.range[0].min(0.0)) / f64::from(STEPS);
        let tolerance = SHARE * tolerance - if coarsest > self.grain / 2.0 { coarsest / 2.0 } else { 0.0 };
        let latitude = if axis == 0 { self.locate([0.0, across.into()]).1[1].to_radians() } else { 0.0 };
        let (radians, last) = (self.tile.width().to_radians() / f64::from(STEPS), knots.len() - 1);
        let bend = self.radius * (radians * latitude.cos()).powi(2) / 2.0;
        let drift = radians * (2.0 * latitude).sin().abs() / 4.0;
        let longest = 2.0 * (MOST_DRIFT * f64::from(STEPS) / drift).sqrt();

        // A vertex misses its knot by up to half a step, so it goes on the line that will pass over the knot.
        let vertex = |k: usize| {
            let (Knot { along, height, .. }, whole) = (knots[k], knots[k].along.round());
            let beyond = knots[if whole < along { k + 1 } else { k.max(1) - 1 }];
            let rise =
                if whole == along { 0.0 } else { (beyond.height - height) * (whole - along) / (beyond.along - along) };
            (whole, self.rounded(height + rise))
        };
        let vertices = Vec::from_iter((0..=last).map(vertex));
        let holds = |from: usize, to: usize| {
            let ((start, low), (end, high)) = (vertices[from], vertices[to]);
            let slope = (high - low) / (end - start);
            let is_near = |&Knot { along, height, lean }: &Knot| {
                let error = height - low - slope * (along - start);
                let sag = (bend + drift * lean) * (along - start) * (end - along);
                !(start..=end).contains(&along) || error.abs().max((error + sag).abs()) <= tolerance
            };
            end - start <= longest && knots[from..=to].iter().all(is_near)
        };
        let mut kept = vec![0];
        while let Some(&from) = kept.last().filter(|&&from| from < last) {
            let next = (from + 1..last).find(|&k| knots[k].along.round() > knots[from].along.round()).unwrap_or(last);
            let (mut furthest, mut to) = (next, next);
            // A longer edge may hold where a shorter one does not.
            while to < last && to - furthest < 8 + (furthest - from) / 2 {
                to = last.min(to + 1 + (to - from) / 16);
                furthest = if holds(from, to) { to } else { furthest };
            }
            kept.push(furthest);
        }
        kept.into_iter().map(|k| (vertices[k].0 as i32, vertices[k].1)).collect()
    }
}
