//! Watches the kubelet. One good answer proves little: it can serve /healthz and exit a moment later.

use std::time::Duration;

use super::{Executor, Failure, logs};
use crate::finding::Code;
use crate::node::{KUBELET, Moment, UnitState};
use crate::plan::HealthWait;
use crate::system::Host;

pub const POLL: Duration = Duration::from_millis(500);
/// One death can be chance, such as a runtime that was not ready yet.
const MOST_DEATHS: usize = 3;

/// Follows the kubelet across the restarts that systemd gives it.
pub struct Watch<'a> {
    host: &'a dyn Host,
    pub unit: UnitState,
    /// When the running process was first seen, and what tells it from the next.
    process: Option<(Moment, (String, Option<Moment>))>,
    last_look: Moment,
    down: Duration,
    deaths: usize,
    /// The start whose log has the cause.
    last_dead: Option<String>,
}

impl<'a> Watch<'a> {
    pub fn new(host: &'a dyn Host) -> Self {
        Self {
            host,
            unit: UnitState::default(),
            process: None,
            last_look: host.now(),
            down: Duration::ZERO,
            deaths: 0,
            last_dead: None,
        }
    }

    /// Gives when the running process was first seen.
    pub fn look(&mut self) -> Result<Option<Moment>, Failure> {
        self.unit = self.host.unit(KUBELET).known()?.unwrap_or_default();
        let (now, identity) =
            (self.host.now(), (self.unit.invocation.clone(), self.host.started(KUBELET).known()?));
        // Between its fork and its exec, a process does not have the kubelet's name yet.
        let is_same = |(_, (invocation, started)): &(Moment, (String, Option<Moment>))| {
            self.unit.is_running()
                && *invocation == identity.0
                && (started.is_none() || *started == identity.1)
        };
        if let Some((_, (invocation, _))) = self.process.take_if(|process| !is_same(process)) {
            (self.deaths, self.last_dead) = (self.deaths + 1, Some(invocation));
        }
        if self.unit.is_running() {
            self.process = Some((self.process.take().map_or(now.clone(), |(first, _)| first), identity));
        } else {
            (self.down, self.last_dead) = (self.down + now.since(&self.last_look), Some(identity.0));
        }
        self.last_look = now;
        Ok(self.process.as_ref().map(|(first, _)| first.clone()))
    }

    pub fn keeps_dying(&self, down_limit: Duration) -> bool {
        self.deaths >= MOST_DEATHS || self.down >= down_limit
    }

    /// `what` is the start of a sentence, which the kubelet's own words end.
    pub fn explain(&self, what: &str, since: u64) -> String {
        let invocation = self.last_dead.as_deref().unwrap_or(&self.unit.invocation);
        match logs::fatal_line(self.host, KUBELET, Some(invocation), since) {
            Some(line) => format!("{what}: {line}."),
            None => format!("{what}, and its log does not say why."),
        }
    }

    pub fn has_died(&self) -> bool {
        self.deaths > 0
    }
}

impl Executor<'_> {
    pub(super) fn await_health(&mut self, wait: &HealthWait) -> Result<(), Failure> {
        let host = self.host()?;
        let (mut watch, began, mut healthy_since) = (Watch::new(host), host.now(), None::<Moment>);
        let what = loop {
            let process = watch.look()?.filter(|_| wait.url.as_ref().is_none_or(|url| host.answers(url)));
            let now = host.now();
            // A new process starts its period afresh.
            healthy_since = process.map(|first| {
                healthy_since.take().filter(|since| first.is_no_later_than(since)).unwrap_or(now.clone())
            });
            match &healthy_since {
                Some(since) if now.since(since) >= wait.period => return Ok(()),
                _ if watch.unit.is_stopped() || watch.keeps_dying(wait.down_limit()) => {
                    break "The kubelet does not stay up".to_owned();
                }
                None if now.since(&began) > wait.time_limit && !watch.unit.is_running() => {
                    break "The kubelet does not stay up".to_owned();
                }
                None if now.since(&began) > wait.time_limit => {
                    break format!(
                        "The kubelet did not become healthy in {} seconds",
                        wait.time_limit.as_secs()
                    );
                }
                _ => host.sleep(POLL),
            }
            self.progress.tick();
        };
        Err(Failure::Step(Code::KubeletUnhealthy, watch.explain(&what, self.since)))
    }
}
