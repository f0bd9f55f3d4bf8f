//! The container runtime's part of a plan.

use super::change::Change;
use crate::finding::{Code, Place, Report, listed};
use crate::node::{FileError, Files};
use crate::observe::Observed;
use crate::resolve::Worker;

pub fn changes(observed: &Observed, worker: &Worker, report: &mut Report) -> Result<Vec<Change>, FileError> {
    const HELP: &str = "Name it as container_runtime.";
    let registration = &worker.registration;
    if !worker.is_joined() && registration.socket.is_none() {
        let installed = observed.runtimes().installed()?;
        if installed.len() > 1 {
            let message = format!(
                "The node has several container runtimes, {}, and kubeadm will not choose.",
                listed(installed.iter().map(ToString::to_string), "and")
            );
            report.error(Code::UnknownRuntime, &Place::option("container_runtime"), message, HELP);
            return Ok(Vec::new());
        }
    }
    let Some(at) = &worker.configure_runtime else { return Ok(Vec::new()) };
    let Some(runtime) = registration.runtime else {
        report.error(
            Code::UnknownRuntime,
            at,
            "configure_runtime is set, but the node's container runtime is not known.",
            HELP,
        );
        return Ok(Vec::new());
    };
    let image = worker.runtime_pause_image().map(|image| &*image.value);
    let edits = observed.runtimes().edits(runtime, worker.cgroup_driver(), image).unwrap_or_else(|invalid| {
        report.error(Code::UnreadableNodeFile, at, invalid.problem, invalid.remedy);
        Vec::new()
    });
    let mut changes = Vec::new();
    for edit in edits {
        // An edit must not mangle a comment in another encoding.
        observed.files.text(&edit.path).known()?;
        let change = Change::to(&observed.files, &edit.path, Some(&edit.content), None, Some(edit.service))?;
        changes.extend(change.map(|change| Change { daemon_reload: edit.daemon_reload, ..change }));
    }
    Ok(changes)
}
