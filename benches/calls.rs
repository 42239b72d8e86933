//! The library's main calls, once each: `calls DEM MAX_ERROR INTERVAL`. `commands.py` runs this, on Linux.
//!
//! Prints, as JSON, each call's seconds and the most bytes that the process held during it, its inputs included.

use std::hint::black_box;
use std::time::Instant;

use lunatin::contour::Contours;
use lunatin::tin::Mesher;
use lunatin::{Dem, Levels, Tin, compare};
use serde_json::{Map, Value, json};

fn timed<T>(costs: &mut Map<String, Value>, name: &str, call: impl FnOnce() -> T) -> T {
    std::fs::write("/proc/self/clear_refs", "5").expect("Linux resets the peak");
    let start = Instant::now();
    let result = black_box(call());
    let (seconds, status) = (start.elapsed().as_secs_f64(), std::fs::read_to_string("/proc/self/status").unwrap());
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()).unwrap();
    costs.insert(name.into(), json!([seconds, 1024 * peak.parse::<u64>().unwrap()]));
    result
}

fn main() -> lunatin::Result<()> {
    let [_, path, bound, interval] = &std::env::args().collect::<Vec<_>>()[..] else {
        eprintln!("calls: nothing timed; benches/commands.py gives this its arguments");
        return Ok(());
    };
    let (mesher, levels) = (Mesher::within(bound.parse().unwrap()), Levels::every(interval.parse().unwrap()));
    let costs = &mut Map::new();
    let dem = timed(costs, "Dem::open", || Dem::open(path))?;
    timed(costs, "Contours::trace", || Contours::trace(&dem, levels))?;
    timed(costs, "Tin::from_contours", || Tin::from_contours(&dem, levels))?;
    let tin = timed(costs, "Mesher::mesh", || mesher.mesh(&dem))?;
    timed(costs, "compare", || compare(&dem, &tin))?;
    timed(costs, "Tin::to_dem", || tin.to_dem())?;
    timed(costs, "Tin::surface", || tin.surface());
    let bytes = timed(costs, "Tin::to_ltin", || tin.to_ltin())?;
    drop((dem, tin));
    timed(costs, "Tin::from_ltin", || Tin::from_ltin(&bytes))?;
    println!("{}", json!(costs));
    Ok(())
}
