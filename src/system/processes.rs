//! When a service's process started, from /proc.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};

use crate::files::{FileError, Seen};
use crate::node::Moment;
use crate::runtime::process_name;

pub fn now() -> Moment {
    let since_boot = Duration::try_from(clock_gettime(ClockId::Boottime)).unwrap_or_default();
    // Without it every boot looks the same, which can only keep a restart due for longer.
    let boot_id = fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default();
    let ticks = (since_boot.as_secs_f64() * Moment::TICKS_PER_SECOND as f64) as u64;
    Moment { boot_id: boot_id.trim().to_owned(), ticks }
}

/// The start time of a service's process, and its folder in /proc.
pub fn find(service: &str) -> Seen<(u64, PathBuf)> {
    let program = process_name(service);
    let namespace = |process: &Path| fs::read_link(process.join("ns/pid")).ok();
    let own = namespace(Path::new("/proc/self"));
    let oldest = fs::read_dir("/proc").map_err(FileError::to("list", "/proc")).map(|processes| {
        // Pods can run programs of the same name. Of the node's own, the oldest is the service.
        let started = processes.flatten().map(|entry| entry.path()).filter_map(|process| {
            let ticks = start_time(&process, program)?;
            namespace(&process).is_none_or(|found| Some(found) == own).then_some((ticks, process))
        });
        started.min()
    });
    oldest.into()
}

/// `None` for another program, or a process that has ended meanwhile.
fn start_time(process: &Path, program: &str) -> Option<u64> {
    let status = fs::read_to_string(process.join("stat")).ok()?;
    let (name, fields) = status.split_once('(')?.1.rsplit_once(") ")?;
    let is_alive = name == program && !fields.starts_with('Z');
    fields.split(' ').nth(19).filter(|_| is_alive)?.parse().ok()
}
