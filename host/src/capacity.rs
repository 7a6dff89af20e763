//! How much of the machine this process may use.

use std::fs::read_to_string;
use std::path::Path;

/// The cores that this process may run on, within any CPU quota.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// The bytes that can be allocated without swapping or passing a container's or service's limit.
pub fn free_memory() -> u64 {
    let mut system = crate::vitals::system();
    system.refresh_memory();
    // A group's usage includes file cache, which the kernel gives up on demand, so only its own pages count.
    let container = system.cgroup_limits().map(|limits| limits.total_memory.saturating_sub(limits.rss));
    [container, room_in_own_group()].into_iter().flatten().fold(system.available_memory(), u64::min)
}

/// The bytes of all NVIDIA and AMD graphics cards together.
pub async fn graphics_memory() -> u64 {
    let cards = std::fs::read_dir("/sys/class/drm").into_iter().flatten().flatten();
    let cards = cards.filter(|card| card.file_name().to_str().is_some_and(|name| name.starts_with("card")));
    let amd = cards
        .filter_map(|card| {
            read_to_string(card.path().join("device/mem_info_vram_total")).ok()?.trim().parse::<u64>().ok()
        })
        .sum::<u64>();
    let mut query = crate::plain_command("nvidia-smi");
    query.args(["--query-gpu=memory.total", "--format=csv,noheader,nounits"]);
    let nvidia = crate::run(query, crate::Limits { time: std::time::Duration::from_secs(5), memory: u64::MAX }).await;
    amd + nvidia
        .iter()
        .flat_map(|it| it.output.lines())
        .filter_map(|line| line.trim().parse::<u64>().ok())
        .map(|mib| mib << 20)
        .sum::<u64>()
}

/// sysinfo reads only the root group, which misses a limit such as systemd's `MemoryMax`.
fn room_in_own_group() -> Option<u64> {
    let groups = read_to_string("/proc/self/cgroup").ok()?;
    let own = groups.lines().find_map(|line| line.strip_prefix("0::/"))?;
    Path::new(own).ancestors().filter_map(|group| room_in(&Path::new("/sys/fs/cgroup").join(group))).min()
}

fn room_in(group: &Path) -> Option<u64> {
    let limit: u64 = read_to_string(group.join("memory.max")).ok()?.trim().parse().ok()?;
    let counters = read_to_string(group.join("memory.stat")).ok()?;
    let used = counters.lines().find_map(|line| line.strip_prefix("anon "))?.parse().ok()?;
    Some(limit.saturating_sub(used))
}

/// Hands freed memory back to the system, which glibc would otherwise keep for later.
pub fn release_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[allow(unsafe_code)]
    // SAFETY: `malloc_trim` takes no pointer, locks each arena itself and touches only pages that are free.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Call first. Left alone, glibc keeps a heap per thread and stops returning large blocks, which doubles the peak of a
/// bulk index.
pub fn keep_memory_tight() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[allow(unsafe_code)]
    // SAFETY: `mallopt` takes no pointer, and only sets limits for later allocations.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, cores().clamp(2, 4) as i32);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 4 << 20);
    }
}

/// Each open model call holds a socket, and macOS allows a process only 256 files unless it asks for more.
pub fn allow_many_files() {
    let _ = rlimit::increase_nofile_limit(4096);
}

/// Lets other processes go first. Call it before any thread is started, since each inherits it.
pub fn yield_to_others() {
    #[allow(unsafe_code)]
    // SAFETY: `nice` takes no pointer.
    unsafe {
        libc::nice(5);
    }
}
