//! The first mesh: the outline, and whatever else must be there from the start.

use rustc_hash::FxHashMap;

use super::border::{Border, profile_error, runs, simplify_profile};
use super::draft::{Draft, Role, Tiling, Vertex};
use super::goal::Goal;
use crate::Result;
use crate::contour::Contours;
use crate::error::ensure;
use crate::lattice::Point;
use crate::tin::delaunay::Delaunay;
use crate::tin::extent;
use crate::tin::outline::Outline;
use crate::tin::topology::{Mark, NONE};

/// Seams use this share of the bound. With all of it, their edges would be far longer than the others, beside slivers.
const SEAM_SHARE: f64 = 0.7;

pub(super) struct Seed<'a> {
    goal: &'a Goal<'a>,
    outline: Outline,
    draft: Draft,
    /// The vertices that are on samples.
    numbers: FxHashMap<Point, u32>,
    lines: Vec<[u32; 2]>,
    /// What the lines become once they are edges.
    line_mark: Mark,
    locked: bool,
}

impl<'a> Seed<'a> {
    pub fn new(goal: &'a Goal) -> Self {
        let (outline, draft, numbers) = (Outline::of(goal.dem), Draft::default(), FxHashMap::default());
        let mut seed = Self { goal, outline, draft, numbers, lines: Vec::new(), line_mark: Mark::Free, locked: false };
        for [column, row] in seed.outline.corners() {
            let (column, row) = (column as usize, row as usize);
            let vertex = seed.sample([column, row]);
            // Where two cells touch only at a corner, its faces make two fans.
            let cells = seed.goal.dem.cells_round(column, row);
            let is_pinch = cells[0] == cells[3] && cells[1] == cells[2];
            seed.draft.vertices[vertex as usize].role = if is_pinch { Role::Fixed } else { Role::Corner };
        }
        seed
    }

    pub fn vertex_count(&self) -> usize {
        self.draft.points.len()
    }

    fn push(&mut self, point: Point, height: f64, role: Role, source: u32) -> u32 {
        self.draft.points.push(point);
        self.draft.vertices.push(Vertex { height, source, role, on_outline: false });
        self.draft.points.len() as u32 - 1
    }

    /// The vertex on a sample, made if there is none.
    fn sample(&mut self, sample: [usize; 2]) -> u32 {
        let point = sample.map(|samples| samples as i32 * self.goal.subdivision);
        let vertex = self.numbers.get(&point).copied().unwrap_or_else(|| {
            let ground = self.goal.ground(point);
            self.push(point, self.goal.allowed_height(ground, ground), Role::Free, NONE)
        });
        self.numbers.insert(point, vertex);
        vertex
    }

    /// Adds every sample in a whole cell as a vertex, but for those on a locked border or inside a plane.
    ///
    /// Unit edges ring each plane, and are always Delaunay, so its triangles stay in it. Contours, which are rounded
    /// to the lattice, and a locked border would break that ring.
    pub fn add_samples(&mut self) {
        let (dem, subdivision) = (self.goal.dem, self.goal.subdivision);
        let (last, may_skip) = (extent(dem.grid(), subdivision), !self.locked && self.lines.is_empty());
        if may_skip && dem.range()[0] == dem.range()[1] {
            return;
        }
        for (x, y) in (0..dem.rows()).flat_map(|y| (0..dem.columns()).map(move |x| (x, y))) {
            let (point, cells) = ([x, y].map(|samples| samples as i32 * subdivision), dem.cells_round(x, y));
            let z = |k: usize| f64::from(dem.sample(x + k % 3 - 1, y + k / 3 - 1));
            let on_plane = |k: usize| z(k) - z(0) == (k % 3) as f64 * (z(1) - z(0)) + (k / 3) as f64 * (z(3) - z(0));
            let is_needless = match cells {
                [true, true, true, true] => may_skip && (2..9).all(on_plane),
                [false, false, false, false] => true,
                _ => self.numbers.contains_key(&point) || self.locked && on_border(point, last),
            };
            if !is_needless {
                self.push(point, self.goal.ground(point), Role::Free, NONE);
            }
        }
    }

    pub fn add_contours(&mut self, contours: &Contours) {
        let first = self.draft.points.len() as u32;
        for line in &contours.lines {
            for source in line.points.clone() {
                let is_end = !line.closed && (source == line.points.start || source + 1 == line.points.end);
                let role = if is_end { Role::Fixed } else { Role::Line };
                self.push(contours.points[source as usize], contours.levels.height(line.level), role, source);
            }
            self.lines.extend(line.segments().map(|ends| ends.map(|end| first + end)));
        }
        self.line_mark = Mark::Line;
    }

    /// Adds edges along the sides of a tiling that already keep the bound, so that each tile can be refined alone.
    pub fn add_seams(&mut self, tiling: Tiling) {
        let (goal, samples) = (self.goal, [self.goal.dem.columns(), self.goal.dem.rows()]);
        for axis in 0..2 {
            let (along, across) = (tiling.size[axis], tiling.size[1 - axis]);
            for seam in (across..samples[1 - axis] - 1).step_by(across) {
                let place = |k: usize| if axis == 0 { [k, seam] } else { [seam, k] };
                let ground = |k: usize| f64::from(goal.dem.sample(place(k)[0], place(k)[1]));
                let height = |k: usize| goal.allowed_height(ground(k), ground(k));
                let is_inner = |k: usize| {
                    let cells = goal.dem.cells_round(place(k)[0], place(k)[1]);
                    cells[3] && cells[1 + axis]
                };
                for start in (0..samples[axis]).step_by(along) {
                    for run in runs(start..samples[axis].min(start + along), is_inner) {
                        let kept = simplify_profile(run, ground, height, SEAM_SHARE * goal.bound);
                        let kept: Vec<u32> = kept.into_iter().map(|k| self.sample(place(k))).collect();
                        self.lines.extend(kept.windows(2).map(|pair| [pair[0], pair[1]]));
                    }
                }
            }
        }
    }

    /// Fixes the vertices on the grid's border. Those that no-data leaves out of the mesh are passed over.
    pub fn lock(&mut self, border: &Border) -> Result<()> {
        let (dem, last) = (self.goal.dem, extent(self.goal.dem.grid(), 1));
        let mut given = border.vertices.clone();
        given.sort_by_key(|&(column, row, _)| (column, row));
        given.dedup();
        for (k, &(x, y, height)) in given.iter().enumerate() {
            let is_on_border = x < dem.columns() && y < dem.rows() && on_border([x as i32, y as i32], last);
            ensure!(is_on_border && height.is_finite(), "the border's vertex at {x}, {y} is not on the grid's border");
            ensure!(k == 0 || (given[k - 1].0, given[k - 1].1) != (x, y), "the border has two heights at {x}, {y}");
            if dem.cells_round(x, y).contains(&true) {
                self.sample([x, y]);
            }
        }
        // A corner of the outline that was not given goes on the line between its neighbours, to leave no gap.
        for (side, axis) in [(0, 0), (last[1], 0), (0, 1), (last[0], 1)] {
            let on_side = given.iter().filter(|&&(x, y, _)| [y, x][axis] == side as usize);
            let line: Vec<(i32, f64)> = on_side.map(|&(x, y, height)| ([x, y][axis] as i32, height)).collect();
            for (point, vertex) in self.draft.points.iter().zip(&mut self.draft.vertices) {
                if point[1 - axis] == side {
                    let after = line.partition_point(|&(at, _)| at < point[axis]);
                    vertex.role = Role::Fixed;
                    vertex.height = match (line.get(after.wrapping_sub(1)), line.get(after)) {
                        (_, Some(&(at, height))) if at == point[axis] => height,
                        (Some(a), Some(b)) => a.1 + (b.1 - a.1) * f64::from(point[axis] - a.0) / f64::from(b.0 - a.0),
                        _ => return Err(crate::Error::invalid(format!("the border does not reach {point:?}"))),
                    };
                }
            }
        }
        self.locked = true;
        Ok(())
    }

    /// Triangulates what has been added. A locked border must keep `max_error`.
    pub fn triangulate(self, max_error: f64) -> Result<Draft> {
        let Self { goal, outline, draft: Draft { points, mut vertices, .. }, lines, line_mark, locked, .. } = self;
        let last = extent(goal.dem.grid(), goal.subdivision);
        let may_be_on_outline = |&v: &u32| match vertices[v as usize] {
            Vertex { source: NONE, .. } => {
                let [x, y] = points[v as usize].map(|steps| (steps / goal.subdivision) as usize);
                goal.dem.cells_round(x, y).contains(&false)
            }
            vertex => vertex.role == Role::Fixed,
        };
        let sides = outline.edges(&points, goal.subdivision, (0..points.len() as u32).filter(may_be_on_outline));
        let mut delaunay = Delaunay::new(last, points)?;
        let inside = delaunay.enclose(&sides, lines)?;

        for &[a, b] in &sides {
            let vertex = &mut vertices[a as usize];
            vertex.on_outline = true;
            vertex.role = if vertex.role == Role::Free { Role::Side } else { vertex.role };
            let (from, to) = (delaunay.mesh.point(a), delaunay.mesh.point(b));
            let axis = usize::from(from[0] == to[0]);
            if locked && (from[1 - axis] == 0 || from[1 - axis] == last[1 - axis]) {
                let (ends, heights) = ([from[axis], to[axis]], [a, b].map(|v| vertices[v as usize].height));
                let order = if ends[0] < ends[1] { [0, 1] } else { [1, 0] };
                let ground = |k: usize| goal.ground(if axis == 0 { [k as i32, from[1]] } else { [from[0], k as i32] });
                let error = profile_error(order.map(|k| ends[k] as usize), order.map(|k| heights[k]), ground);
                ensure!(error <= max_error + 1e-9, "the border is {error} m from the DEM between {from:?} and {to:?}");
                delaunay.constrain(a, b, Mark::Locked)?;
            }
        }
        let mut faces: Vec<_> = inside.into_iter().map(|face| delaunay.mesh.face(face)).collect();
        let marks = faces.iter_mut().flat_map(|face| &mut face.marks);
        marks.filter(|mark| **mark == Mark::Line).for_each(|mark| *mark = line_mark);
        let mut points = delaunay.mesh.points;
        points.truncate(vertices.len());
        Ok(Draft { points, vertices, faces })
    }
}

fn on_border([x, y]: Point, last: Point) -> bool {
    x == 0 || y == 0 || x == last[0] || y == last[1]
}
