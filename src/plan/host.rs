//! Making the files of `configure_host` take effect before a reboot would.

use super::FileChanges;
use crate::catalog::kernel::BRIDGE_MODULE;
use crate::node::{FileError, hardware, sysctl};
use crate::observe::Observed;
use crate::resolve::Worker;
use crate::types::shell_line;

/// Only kubejoin's own sysctls are set. Applying all of sysctl.d would undo other people's live changes.
#[derive(Clone, Default, PartialEq)]
pub struct HostChanges {
    pub module: Option<&'static str>,
    pub sysctls: Vec<(&'static str, &'static str)>,
    /// A running kubelet gets its reload with its restart.
    pub reloads_units: bool,
}

impl HostChanges {
    /// The same as commands, for people.
    pub fn commands(&self) -> Vec<String> {
        let module = self.module.map(|module| shell_line(["modprobe", module]));
        let sysctls = self.sysctls.iter().map(|(key, value)| format!("{key}={value}"));
        let sysctls = (!self.sysctls.is_empty()).then(|| format!("sysctl -w {}", shell_line(sysctls)));
        module
            .into_iter()
            .chain(sysctls)
            .chain(self.reloads_units.then(|| "systemctl daemon-reload".to_owned()))
            .collect()
    }
}

pub fn changes(worker: &Worker, files: &FileChanges, observed: &Observed) -> Result<HostChanges, FileError> {
    let mut changes = HostChanges::default();
    if !hardware::is_running(&observed.files)? {
        return Ok(changes);
    }
    for (key, wanted) in worker.provided_sysctls() {
        let found = sysctl::live(&observed.files, key).known()?;
        if found.is_none() && key.starts_with("net.bridge.") {
            changes.module = Some(BRIDGE_MODULE);
        }
        changes.sysctls.extend((found.as_deref() != Some(wanted)).then_some((key, wanted)));
    }
    changes.reloads_units =
        files.changes.iter().any(|change| change.daemon_reload && change.service.is_none());
    Ok(changes)
}
