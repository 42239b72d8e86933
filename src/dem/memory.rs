//! Refusing a job that cannot fit in memory, before any of it is allocated.

use std::fs::read_to_string;

use crate::Result;
use crate::error::ensure;

/// Jobs under this size are let through without asking the system, which takes some tens of microseconds.
const ALWAYS_FITS: u64 = 64 << 20;

/// Refuses to go on unless `bytes` more can be had. `what` is the job, such as "reading 9 × 9 samples".
pub(crate) fn ensure_memory(bytes: u64, what: &str) -> Result<()> {
    ensure_room(bytes, what, "take a part with --window or --bounds")
}

/// The same for a file that is decoded whole, where a window would not help.
pub(super) fn ensure_whole_fits(bytes: u64, what: &str) -> Result<()> {
    ensure_room(bytes, what, "convert it to a tiled GeoTIFF (gdal_translate -co TILED=YES), and take a part of that")
}

/// The same with any advice.
pub(crate) fn ensure_room(bytes: u64, what: &str, way_out: &str) -> Result<()> {
    if bytes < ALWAYS_FITS {
        return Ok(());
    }
    let needs = format!("{what} needs {} of memory", gibibytes(bytes));
    let free = available().unwrap_or(u64::MAX);
    ensure!(bytes <= free, "{needs} and {} is available; {way_out}", gibibytes(free));
    // Reserving touches no page. It finds a limit on the address space, and is the only test outside Linux.
    let granted = usize::try_from(bytes).is_ok_and(|bytes| {
        let mut probe = Vec::<u8>::new();
        let granted = probe.try_reserve_exact(bytes).is_ok();
        std::hint::black_box(&probe);
        granted
    });
    ensure!(granted, "{needs}, more than the system grants; {way_out}");
    Ok(())
}

fn gibibytes(bytes: u64) -> String {
    format!("{:.2} GiB", bytes as f64 / f64::from(1 << 30))
}

/// What Linux says can be used without swapping, or less if a control group (a container, a batch job) sets a limit.
fn available() -> Option<u64> {
    let field = |text: &str, name: &str| -> Option<u64> {
        text.lines().find_map(|line| line.strip_prefix(name))?.split_whitespace().next()?.parse().ok()
    };
    let system = field(&read_to_string("/proc/meminfo").ok()?, "MemAvailable:")? * 1024;
    let groups = read_to_string("/proc/self/cgroup").unwrap_or_default();
    let own = groups.lines().find_map(|line| line.strip_prefix("0::/")).unwrap_or("");
    let version_2 = std::path::Path::new(own).ancestors().map(|group| (group, "memory.max", "anon "));
    let version_1 = (std::path::Path::new("memory"), "memory.limit_in_bytes", "total_rss ");
    let room = version_2.chain([version_1]).filter_map(|(group, limit, used)| {
        let read = |name| read_to_string(std::path::Path::new("/sys/fs/cgroup").join(group).join(name)).ok();
        Some(field(&read(limit)?, "")?.saturating_sub(field(&read("memory.stat")?, used)?))
    });
    room.chain([system]).min()
}
