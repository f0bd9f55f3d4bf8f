//! Runs `kubeadm join`, which by itself would wait minutes for a kubelet that cannot start.

use std::time::Duration;

use super::health::{POLL, Watch};
use super::{Executor, Failure, logs};
use crate::files::Mode;
use crate::files::paths::JOIN_MARKER;
use crate::finding::Code;

impl Executor<'_> {
    pub(super) fn join(
        &mut self,
        command: &[String],
        time_limit: Duration,
        down_limit: Duration,
    ) -> Result<(), Failure> {
        let (host, failed) = (self.host()?, |cause: String| Failure::Step(Code::JoinFailed, cause));
        let cannot_run = |error| failed(format!("Cannot run kubeadm: {error}."));
        self.lock.iter_mut().try_for_each(|lock| lock.make_record_folder())?;
        self.system.disk.prepare(JOIN_MARKER, Some(""), Some(Mode::SECRET))?.commit()?;
        let mut kubeadm =
            host.spawn(&command.iter().map(String::as_str).collect::<Vec<_>>()).map_err(cannot_run)?;
        let (began, mut watch) = (host.now(), None::<Watch<'_>>);
        loop {
            let (ended, printed) = (kubeadm.poll().map_err(cannot_run)?, kubeadm.output().both());
            // Until then the kubelet has no config, and dies as it did before.
            if watch.is_none() && printed.lines().any(|line| line.starts_with("[kubelet")) {
                (watch, self.since) = (Some(Watch::new(host)), logs::now());
            }
            if ended == Some(true) {
                return Ok(());
            }
            watch.as_mut().map(Watch::look).transpose()?;
            let reason = match ended {
                Some(_) => format!("kubeadm failed: {}.", logs::kubeadms_reason(&printed)),
                None if host.now().since(&began) > time_limit => {
                    format!(
                        "kubeadm was stopped after {} seconds, at: {}.",
                        time_limit.as_secs(),
                        logs::kubeadms_reason(&printed)
                    )
                }
                None if watch.as_ref().is_some_and(|watch| watch.keeps_dying(down_limit)) => {
                    "So kubeadm was stopped.".to_owned()
                }
                None => {
                    host.sleep(POLL / 2);
                    self.progress.tick();
                    continue;
                }
            };
            let is_down = |watch: &Watch<'_>| !watch.unit.is_running() || watch.has_died();
            let cause = watch
                .filter(is_down)
                .map(|watch| watch.explain("The kubelet does not stay up", self.since) + " ");
            return Err(failed(cause.unwrap_or_default() + &reason));
        }
    }
}
