//! Putting the files of `configure_host` in place, and in effect before a reboot would.

use super::FileChanges;
use super::change::Change;
use crate::catalog::kernel::BRIDGE_MODULE;
use crate::files::FileError;
use crate::files::paths::HOST_FILES;
use crate::finding::{Code, Place, Report};
use crate::node::{hardware, sysctl};
use crate::observe::Observed;
use crate::resolve::{OnNode, Worker};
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

/// An operator may have given a file of their own one of these names.
pub fn refuse_foreign(changes: &[Change], node: &OnNode, report: &mut Report) {
    for Change { path, before, .. } in changes {
        let has_content = before.as_ref().is_some_and(|text| !text.trim().is_empty());
        if has_content && HOST_FILES.contains(&path.as_str()) && !node.own_files.contains(path) {
            report.error(
                Code::ForeignFile,
                &Place::option("configure_host"),
                format!("{path} was not written by kubejoin, and configure_host would replace it."),
                "Give that file another name in the same folder.",
            );
        }
    }
}
