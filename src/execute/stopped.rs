//! Keeps a service stopped while its files are removed.

use super::Executor;
use crate::files::{Mode, Seen};
use crate::procedure::Failure;

impl Executor<'_> {
    pub(super) fn while_stopped(
        &mut self,
        service: &str,
        work: impl FnOnce(&mut Self) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let is_upheld = matches!(self.host()?.unit(service), Seen::Present(unit) if unit.is_upheld);
        if !is_upheld {
            self.stop(service)?;
            return work(self);
        }
        let drop_in = format!("/run/systemd/system/{service}.service.d/zz-kubejoin-stopped.conf");
        let done = self.forbid_start(&drop_in).and_then(|()| self.stop(service)).and_then(|()| work(self));
        let allowed = self.allow_start(&drop_in);
        done.and(allowed)
    }

    fn stop(&mut self, service: &str) -> Result<(), Failure> {
        let command = ["systemctl", "stop", service];
        self.command(&command).or_else(|_| self.command(&command))
    }

    /// Unlike a mask, the condition lapses when this process ends, so a killed run leaves the service free.
    fn forbid_start(&mut self, drop_in: &str) -> Result<(), Failure> {
        let content = format!("[Unit]\nConditionPathExists=!/proc/{}\n", std::process::id());
        self.system.disk.prepare(drop_in, Some(&content), Some(Mode::FILE))?.commit()?;
        self.reload_units()
    }

    fn allow_start(&mut self, drop_in: &str) -> Result<(), Failure> {
        self.remove([drop_in])?;
        self.reload_units().or_else(|_| self.reload_units())
    }
}
