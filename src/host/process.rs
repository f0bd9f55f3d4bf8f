//! Whether a service has started since a given moment. Wall-clock time can jump, so time since boot is used.

use std::fs;
use std::path::Path;
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Moment {
    boot_id: String,
    /// Clock ticks since that boot, the unit of a process's start time.
    ticks: u64,
}

impl Moment {
    pub fn now() -> Self {
        Self::ago(Duration::ZERO)
    }

    pub fn ago(age: Duration) -> Self {
        let since_boot =
            Duration::try_from(clock_gettime(ClockId::Boottime)).unwrap_or_default().saturating_sub(age);
        let ticks = since_boot.as_millis() * u128::from(rustix::param::clock_ticks_per_second()) / 1000;
        let boot_id = fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default();
        Self { boot_id: boot_id.trim().to_owned(), ticks: u64::try_from(ticks).unwrap_or(u64::MAX) }
    }

    /// Whether the service is running, and was started at or after this moment.
    pub fn precedes_start_of(&self, service: &str) -> bool {
        let program = match service {
            "docker" => "dockerd",
            "cri-docker" => "cri-dockerd",
            same => same,
        };
        let namespace = |process: &Path| fs::read_link(process.join("ns/pid")).ok();
        let own = namespace(Path::new("/proc/self"));
        let processes = fs::read_dir("/proc").into_iter().flatten().flatten().map(|entry| entry.path());
        // Pods can run programs of the same name. Of the node's own, the oldest is the service.
        let started = processes.filter_map(|process| {
            start_time(&process, program)
                .filter(|_| namespace(&process).is_none_or(|found| Some(found) == own))
        });
        started.min().is_some_and(|started| started >= self.ticks || self.boot_id != Self::now().boot_id)
    }
}

fn start_time(process: &Path, program: &str) -> Option<u64> {
    let status = fs::read_to_string(process.join("stat")).ok()?;
    let (name, fields) = status.split_once('(')?.1.rsplit_once(") ")?;
    let is_alive = name == program && !fields.starts_with('Z');
    fields.split(' ').nth(19).filter(|_| is_alive)?.parse().ok()
}
