//! Watches the kubelet. One good answer proves little: it can serve /healthz and exit a moment later.

use std::time::Duration;

use super::{Executor, logs};
use crate::files::FileError;
use crate::finding::Code;
use crate::node::{KUBELET, Moment, UnitState};
use crate::procedure::{Failure, HealthWait};
use crate::system::Host;

pub const POLL: Duration = Duration::from_millis(500);
/// One death can be chance, such as a runtime that was not ready yet.
const MOST_DEATHS: usize = 3;

/// Follows the kubelet across the restarts that systemd gives it.
pub struct KubeletWatch<'a> {
    host: &'a dyn Host,
    unit: UnitState,
    process: Option<Process>,
    began: Moment,
    last_look: Moment,
    down: Duration,
    deaths: usize,
    /// The start whose log has the cause.
    last_dead: Option<String>,
}

/// One start of the kubelet.
struct Process {
    invocation: String,
    /// Between its fork and its exec, a process does not have the kubelet's name yet.
    started: Option<Moment>,
    /// Since when it has answered every health check.
    healthy_since: Option<Moment>,
}

impl<'a> KubeletWatch<'a> {
    pub fn new(host: &'a dyn Host) -> Self {
        Self {
            host,
            unit: UnitState::default(),
            process: None,
            began: host.now(),
            last_look: host.now(),
            down: Duration::ZERO,
            deaths: 0,
            last_dead: None,
        }
    }

    pub fn look(&mut self) -> Result<(), FileError> {
        let unit = self.host.unit(KUBELET).known()?.unwrap_or_default();
        let started = self.host.started(KUBELET).known()?;
        let now = self.host.now();
        let has_ended = |process: &mut Process| {
            !unit.is_running()
                || process.invocation != unit.invocation
                || process.started.is_some() && process.started != started
        };
        if let Some(dead) = self.process.take_if(has_ended) {
            self.deaths += 1;
            self.last_dead = Some(dead.invocation);
        }
        if unit.is_running() {
            let healthy_since = self.process.take().and_then(|process| process.healthy_since);
            self.process = Some(Process { invocation: unit.invocation.clone(), started, healthy_since });
        } else {
            self.down += now.since(&self.last_look);
            self.last_dead = Some(unit.invocation.clone());
        }
        self.unit = unit;
        self.last_look = now;
        Ok(())
    }

    /// How long the same process has been answering. `None` if it does not answer now.
    fn check_health(&mut self, url: Option<&str>) -> Option<Duration> {
        let process = self.process.as_mut()?;
        if url.is_some_and(|url| !self.host.answers(url)) {
            process.healthy_since = None;
            return None;
        }
        let now = self.host.now();
        Some(now.since(process.healthy_since.get_or_insert(now.clone())))
    }

    pub fn elapsed(&self) -> Duration {
        self.host.now().since(&self.began)
    }

    pub fn keeps_dying(&self, down_limit: Duration) -> bool {
        self.deaths >= MOST_DEATHS || self.down >= down_limit
    }

    pub fn has_died(&self) -> bool {
        self.last_dead.is_some()
    }

    /// `what` is the start of a sentence, which the kubelet's own words end.
    pub fn explain(&self, what: &str, since: u64) -> String {
        let invocation = self.last_dead.as_deref().unwrap_or(&self.unit.invocation);
        match logs::fatal_line(self.host, KUBELET, Some(invocation), since) {
            Some(line) => format!("{what}: {line}."),
            None => format!("{what}, and its log does not say why."),
        }
    }
}

impl Executor<'_> {
    pub(super) fn await_health(&mut self, wait: &HealthWait) -> Result<(), Failure> {
        let host = self.host()?;
        let mut watch = KubeletWatch::new(host);
        let what = loop {
            let is_overdue = watch.elapsed() > wait.time_limit;
            match watch.look() {
                Ok(()) => {
                    let healthy_for = watch.check_health(wait.url.as_deref());
                    if healthy_for.is_some_and(|time| time >= wait.period) {
                        return wait
                            .node
                            .iter()
                            .try_for_each(|node| self.await_node(node, Code::KubeletUnhealthy));
                    }
                    if watch.unit.is_stopped()
                        || watch.keeps_dying(wait.down_limit())
                        || is_overdue && !watch.unit.is_running()
                    {
                        break "The kubelet does not stay up".to_owned();
                    }
                    if is_overdue && healthy_for.is_none() {
                        break format!(
                            "The kubelet did not become healthy in {} seconds",
                            wait.time_limit.as_secs()
                        );
                    }
                }
                Err(error) if is_overdue => {
                    return Err(Failure::Step(
                        Code::StepFailed,
                        format!("The kubelet's health is not known. {error}"),
                    ));
                }
                Err(_) => {}
            }
            host.sleep(POLL);
            self.progress.tick();
        };
        Err(Failure::Step(Code::KubeletUnhealthy, watch.explain(&what, self.since)))
    }
}
