//! What the machine says about its processes, disks and memory.

use std::path::Path;

use sysinfo::{ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

/// With nothing read yet.
pub(crate) fn system() -> System {
    System::new().expect("Linux and macOS are supported")
}

/// A `pattern` is the name of a program or of its script, or, if it has a space, a part of a command line.
pub fn is_process_running(pattern: &str) -> bool {
    let mut system = system();
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_cmd(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted);
    let is_meant = |process: &sysinfo::Process| {
        let words: Vec<_> = process.cmd().iter().map(|word| word.to_string_lossy()).collect();
        let is_named = |word: &std::borrow::Cow<'_, str>| Path::new(&**word).ends_with(pattern);
        // These only mention it.
        let is_bystander =
            process.name() == "matins" || words.get(1).is_some_and(|word| word == "-c") && words[0].ends_with("sh");
        process.name() == pattern
            || words.iter().filter(|word| !word.starts_with('-')).take(2).any(is_named) && !is_bystander
            || pattern.contains(' ') && words.join(" ").contains(pattern) && !is_bystander
    };
    system.processes().values().any(|process| process.status() != ProcessStatus::Zombie && is_meant(process))
}

/// The bytes that one process holds.
pub fn memory_of(id: u32) -> u64 {
    let (mut system, id) = (system(), sysinfo::Pid::from_u32(id));
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), true, wanted);
    system.process(id).map_or(0, sysinfo::Process::memory)
}

/// In bytes, within a container's limit.
pub fn total_memory() -> u64 {
    let mut system = system();
    system.refresh_memory();
    system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory)
}

/// The bytes that are free to this user on the disk that holds `path`, and those that are in use.
#[allow(clippy::unnecessary_cast, reason = "the counts are narrower on macOS")]
pub fn disk_space(path: &Path) -> std::io::Result<(u64, u64)> {
    let disk = nix::sys::statvfs::statvfs(path)?;
    let bytes = |blocks| blocks as u64 * disk.fragment_size() as u64;
    Ok((bytes(disk.blocks_available()), bytes(disk.blocks() - disk.blocks_free())))
}
