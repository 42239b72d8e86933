//! One judge for every mesh. It shares no code with the library, and tries every sample near every triangle.

use std::collections::{HashMap, HashSet};

use lunatin::{Dem, Tin};

/// Finer than any lattice that the library uses on a test's grid.
const SCALE: i128 = 1 << 16;

pub type Point = [i128; 2];

pub fn exact([x, y]: [f64; 2]) -> Point {
    [x, y].map(|value| {
        assert_eq!((value * SCALE as f64).fract(), 0.0);
        (value * SCALE as f64) as i128
    })
}

pub fn turn(a: Point, b: Point, c: Point) -> i128 {
    (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
}

fn points(tin: &Tin) -> Vec<Point> {
    tin.vertices().map(|[x, y, _]| exact([x, y])).collect()
}

/// The corner that faces each directed edge.
fn apexes(tin: &Tin) -> HashMap<[u32; 2], u32> {
    let mut apexes = HashMap::new();
    for &[a, b, c] in tin.triangles() {
        for (edge, apex) in [([a, b], c), ([b, c], a), ([c, a], b)] {
            assert!(apexes.insert(edge, apex).is_none(), "a directed edge is used twice");
        }
    }
    apexes
}

pub fn is_whole(dem: &Dem, x: i128, y: i128) -> bool {
    let inside = x >= 0 && y >= 0 && x + 1 < dem.columns() as i128 && y + 1 < dem.rows() as i128;
    inside && (0..4).all(|k| !dem.sample(x as usize + k % 2, y as usize + k / 2).is_nan())
}

/// Calls `visit` with the column, row and mesh height of each point at `offset` from a sample that a triangle covers.
fn cover(tin: &Tin, offset: i128, mut visit: impl FnMut(usize, usize, f64)) {
    let points = points(tin);
    for triangle in tin.triangles() {
        let [a, b, c] = triangle.map(|vertex| points[vertex as usize]);
        let span = |k: usize| a[k].min(b[k]).min(c[k]) / SCALE..=a[k].max(b[k]).max(c[k]) / SCALE;
        for (x, y) in span(1).flat_map(|y| span(0).map(move |x| (x, y))) {
            let p = [x * SCALE + offset, y * SCALE + offset];
            let weights = [turn(b, c, p), turn(c, a, p), turn(a, b, p)];
            if weights.iter().all(|&weight| weight >= 0) {
                let share = |k: usize| weights[k] as f64 / turn(a, b, c) as f64 * tin.vertex(triangle[k])[2];
                visit(x as usize, y as usize, share(0) + share(1) + share(2));
            }
        }
    }
}

/// Asserts that the mesh tiles exactly the whole cells and keeps `bound`. Returns its largest error.
pub fn assert_valid(dem: &Dem, tin: &Tin, bound: f64) -> f64 {
    let (points, apexes) = (points(tin), apexes(tin));
    assert_eq!(points.iter().collect::<HashSet<_>>().len(), points.len(), "two vertices coincide");
    assert_eq!(apexes.values().collect::<HashSet<_>>().len(), points.len(), "a vertex is unused");
    let areas = tin.triangles().iter().map(|t| t.map(|v| points[v as usize])).map(|[a, b, c]| turn(a, b, c));
    assert!(areas.clone().all(|area| area > 0), "a triangle is folded or flat");
    let cells = (0..dem.rows() as i128).flat_map(|y| (0..dem.columns() as i128).map(move |x| (x, y)));
    let whole = cells.filter(|&(x, y)| is_whole(dem, x, y)).count() as i128;
    assert_eq!(areas.sum::<i128>(), 2 * whole * SCALE * SCALE, "the area does not add up");

    for &[a, b] in apexes.keys().filter(|&&[a, b]| !apexes.contains_key(&[b, a])) {
        let (a, b) = (points[a as usize], points[b as usize]);
        let step = [0, 1].map(|k| (b[k] - a[k]).signum());
        assert!(step.contains(&0), "a crack");
        for along in (0..(b[0] - a[0] + b[1] - a[1]).abs()).step_by(SCALE as usize) {
            // The cell a hair to one side, a hair further along.
            let beside = |side: i128| {
                let p = [a[0] + step[0] * along, a[1] + step[1] * along];
                let hair = [step[0] - side * step[1], step[1] + side * step[0]];
                let [x, y] = [0, 1].map(|k| (2 * p[k] + hair[k]).div_euclid(2 * SCALE));
                is_whole(dem, x, y)
            };
            assert!(beside(1) && !beside(-1), "an open edge is not on the outline");
        }
    }

    let mut worst = 0.0f64;
    cover(tin, 0, |x, y, height| {
        assert!(!dem.sample(x, y).is_nan(), "no-data at {x}, {y} is covered");
        worst = worst.max((height - f64::from(dem.sample(x, y))).abs());
    });
    assert!(worst <= bound + 1e-9, "an error of {worst} is over {bound}");
    assert_eq!(tin.guaranteed_error(), Some(bound));
    let measured = lunatin::compare(dem, tin).unwrap();
    assert!((measured.max_error - worst).abs() < 1e-6, "measured {}, truly {worst}", measured.max_error);
    assert_eq!(measured.grid_triangles as i128, 2 * whole);
    worst
}

/// Asserts that every contour segment is an edge at its line's height. Returns those edges, both ways round.
pub fn assert_keeps_lines(tin: &Tin) -> HashSet<[u32; 2]> {
    let (contours, apexes, mut kept, mut first) = (tin.contours().unwrap(), apexes(tin), HashSet::new(), 0);
    for line in contours.iter() {
        let count = line.points().len() as u32;
        for (index, [x, y]) in (first..).zip(line.points()) {
            assert_eq!(tin.vertex(index), [x, y, line.height()]);
        }
        for k in 0..count - u32::from(!line.is_closed()) {
            let (a, b) = (first + k, first + (k + 1) % count);
            assert!(apexes.contains_key(&[a, b]) && apexes.contains_key(&[b, a]), "a contour segment is no edge");
            kept.extend([[a, b], [b, a]]);
        }
        first += count;
    }
    kept
}

/// Asserts that every inner edge but the `kept` ones is locally Delaunay.
pub fn assert_delaunay(tin: &Tin, kept: &HashSet<[u32; 2]>) {
    let (points, apexes) = (points(tin), apexes(tin));
    for (&[a, b], &c) in apexes.iter().filter(|(edge, _)| !kept.contains(*edge)) {
        let Some(&d) = apexes.get(&[b, a]) else { continue };
        let [a, b, c, d] = [a, b, c, d].map(|vertex| points[vertex as usize]);
        let lift = |p: Point| p[0] * p[0] + p[1] * p[1];
        let inside = lift(a) * turn(b, c, d) - lift(b) * turn(a, c, d) + lift(c) * turn(a, b, d);
        assert!(inside <= lift(d) * turn(a, b, c), "an edge is not Delaunay");
    }
}

/// How many cell centres are further from the mesh than the bound and the terrain's own bends explain.
pub fn count_strays(dem: &Dem, tin: &Tin, bound: f64) -> usize {
    let z = |x: usize, y: usize| f64::from(dem.sample(x.min(dem.columns() - 1), y.min(dem.rows() - 1)));
    let bend = |x: usize, y: usize| {
        let [across, down] = [z(x.saturating_sub(1), y) + z(x + 1, y), z(x, y.saturating_sub(1)) + z(x, y + 1)];
        (across - 2.0 * z(x, y)).abs().max((down - 2.0 * z(x, y)).abs())
    };
    let mut strays = HashSet::new();
    cover(tin, SCALE / 2, |x, y, height| {
        let [a, b, c, d] = [0, 1, 2, 3].map(|k| z(x + k % 2, y + k / 2));
        let sharpest = (0..4).map(|k| bend(x + k % 2, y + k / 2)).fold(0.0, f64::max);
        if (height - (a + b + c + d) / 4.0).abs() > 2.0 * bound + (a - b - c + d).abs() / 4.0 + sharpest / 2.0 + 1e-9 {
            strays.insert([x, y]);
        }
    });
    strays.len()
}

/// The triangles by their corners' exact values, in an order that does not depend on the mesh's own.
pub fn canonical(tin: &Tin) -> Vec<[[u64; 3]; 3]> {
    let by_value = |triangle: &[u32; 3]| {
        let mut corners = triangle.map(|vertex| tin.vertex(vertex).map(f64::to_bits));
        let least = (0..3).min_by_key(|&k| corners[k]).unwrap();
        corners.rotate_left(least);
        corners
    };
    let mut triangles: Vec<_> = tin.triangles().iter().map(by_value).collect();
    triangles.sort_unstable();
    triangles
}

/// The result of a job on a given number of threads.
pub fn on_threads<T: Send>(count: usize, job: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(count).build().unwrap().install(job)
}
