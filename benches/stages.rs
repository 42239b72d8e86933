//! Each stage on an easy input, smooth synthetic hills, and a hostile one, the bundled Moon, which is rough at every
//! sample. Both have 1024 × 512 samples. Setting up is not timed.
#![allow(missing_docs)]

use std::time::Duration;

use criterion::{Criterion, Throughput};
use lunatin::contour::{Containment, Contours, Tree, fit_extremes};
use lunatin::tin::{Effort, Mesher, Triangulator};
use lunatin::{Dem, Levels, Tin, compare};

fn relief(dem: &Dem) -> f64 {
    f64::from(dem.range()[1] - dem.range()[0])
}

fn tracing(criterion: &mut Criterion, name: &str, dem: &Dem) {
    let values: Vec<f64> = dem.heights().iter().map(|&height| height.into()).collect();
    for count in [20, 200] {
        let levels = Levels::every(relief(dem) / f64::from(count));
        let levels = levels.with_base(f64::from(dem.range()[0]) + levels.interval() / 2.0);
        let heights: Vec<f64> = (0..count).map(|level| levels.height(level)).collect();
        let builder = contour::ContourBuilder::new(dem.columns(), dem.rows(), true);
        let mut group = criterion.benchmark_group(format!("{name}/trace {count} levels"));
        group.bench_function("lunatin", |bench| bench.iter(|| Contours::trace(dem, levels).unwrap()));
        group.bench_function("contour crate", |bench| bench.iter(|| builder.lines(&values, &heights).unwrap()));
    }
}

fn pipeline(criterion: &mut Criterion, name: &str, dem: &Dem) {
    let contours = Contours::trace(dem, Levels::every(relief(dem) / 20.0)).unwrap();
    let tree = Tree::new(&contours, Containment::Exact);
    let extremes = fit_extremes(dem, &contours, &tree);
    let triangulate = |with: Triangulator| with.triangulate(dem, &contours, &extremes).unwrap();
    let tin = triangulate(Triangulator::Lattice);
    let mut group = criterion.benchmark_group(format!("{name}/20 levels"));
    group.bench_function("tree", |bench| bench.iter(|| Tree::new(&contours, Containment::Exact)));
    group.bench_function("extremes", |bench| bench.iter(|| fit_extremes(dem, &contours, &tree)));
    group.bench_function("triangulate", |bench| bench.iter(|| triangulate(Triangulator::Lattice)));
    group.bench_function("triangulate with spade", |bench| bench.iter(|| triangulate(Triangulator::Spade)));
    group.bench_function("compare", |bench| bench.iter(|| compare(dem, &tin).unwrap()));
}

fn within_a_bound(criterion: &mut Criterion, name: &str, dem: &Dem) {
    let mesher = Mesher::within(relief(dem) * 0.02);
    let mut group = criterion.benchmark_group(format!("{name}/within 2%"));
    for effort in [Effort::Fast, Effort::Default] {
        let mesher = mesher.clone().effort(effort);
        group.bench_function(format!("{effort:?}"), |bench| bench.iter(|| mesher.mesh(dem).unwrap()));
    }
    let tin = mesher.mesh(dem).unwrap();
    let bytes = tin.to_ltin().unwrap();
    group.throughput(Throughput::Elements(tin.vertices().len() as u64));
    group.bench_function("encode", |bench| bench.iter(|| tin.to_ltin().unwrap()));
    group.bench_function("decode", |bench| bench.iter(|| Tin::from_ltin(&bytes).unwrap()));
}

fn main() {
    let quick = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(200));
    let mut criterion = quick.measurement_time(Duration::from_secs(1)).configure_from_args();
    let hills = |x: usize, y: usize| {
        let (x, y) = (x as f32, y as f32);
        900.0 * (x / 70.0).sin() * (y / 55.0).cos() + 200.0 * ((x + 2.0 * y) / 31.0).sin()
    };
    for (name, dem) in [("easy", Dem::from_fn(1024, 512, hills)), ("hostile", Dem::open("datasets/moon.tif"))] {
        let dem = dem.unwrap();
        [tracing, pipeline, within_a_bound].iter().for_each(|benches| benches(&mut criterion, name, &dem));
    }
    criterion.final_summary();
}
