//! The kubelet as a running service. Only the commands that act on it ask, since this opens a socket.

use std::time::{Duration, SystemTime};

use super::Observed;
use super::versions::program_of;
use crate::files::{FileError, Seen};
use crate::node::{KUBELET, UnitState};
use crate::system::Host;
use crate::types::Version;

/// One missed answer on a busy machine must not cost a restart.
const HEALTH_CHECKS: usize = 3;

#[derive(Clone)]
pub struct KubeletService {
    pub unit: UnitState,
    /// Whether it runs, and answers its health check.
    pub is_up: bool,
    pub uptime: Duration,
    /// By the clock that the kubelet dates its reports with.
    pub started: SystemTime,
    /// The running kubelet's version, if another one is installed.
    pub outdated: Option<Version>,
}

impl KubeletService {
    pub(super) fn read(host: &dyn Host, observed: &Observed) -> Result<Self, FileError> {
        let missing = || FileError::to("run", "systemctl")(std::io::Error::other("it is not installed"));
        let unit = host.unit(KUBELET).known()?.ok_or_else(missing)?;
        let answers = |url: String| {
            (0..HEALTH_CHECKS).any(|check| {
                host.sleep(Duration::from_secs(check.min(1) as u64));
                host.answers(&url)
            })
        };
        let started = host.started(KUBELET).known()?;
        // The files may have another health port by now than the process.
        let url = match observed.record()?.and_then(|record| record.last_start.as_ref()) {
            Some(start) if Some(&start.at) == started.as_ref() => observed.health_url_of(&start.settings),
            _ => observed.health_url(),
        };
        let is_up = unit.is_running() && observed.join.credentials.is_some() && url.is_none_or(answers);
        let uptime = started.map(|started| host.now().since(&started)).unwrap_or_default();
        let started = host.time() - uptime;
        let replaced = host.replaced_program(KUBELET, &program_of(&observed.files, KUBELET));
        let running = match replaced.map(|program| host.ask(&[&program, "--version"])) {
            Some(Seen::Present(text)) => text.trim().parse::<Version>().ok(),
            _ => None,
        };
        let installed = observed.versions.kubelet.clone().known().ok().flatten();
        let outdated = running.filter(|running| installed.is_some_and(|installed| installed != *running));
        Ok(Self { unit, is_up, uptime, started, outdated })
    }

    /// Whether it has been up for so long that no waiting is needed.
    pub fn is_steady(&self, period: Duration) -> bool {
        self.is_up && self.uptime >= period
    }

    /// A kubelet that has only just started may answer yet, so it is not down.
    pub fn is_down(&self, period: Duration) -> bool {
        let is_starting = self.unit.is_running() && self.uptime < period;
        !self.is_up && !is_starting
    }
}
