//! The container runtime's part of a plan.

use super::change::Change;
use crate::files::{FileError, Files, PlannedFiles};
use crate::finding::{Code, Place, Report, listed};
use crate::node::KUBELET;
use crate::observe::Observed;
use crate::resolve::Worker;
use crate::runtime::{RuntimeFiles, dependent_service};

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
    let version = worker.cri_server().map(|(_, version)| version);
    let edits = observed.runtimes().edits(runtime, version, worker.cgroup_driver(), image);
    let edits = edits.unwrap_or_else(|invalid| {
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

/// The services that read none of the changed files, but learnt the cgroup driver from one that does.
pub fn dependent_services(observed: &Observed, changes: &[Change]) -> Result<Vec<&'static str>, FileError> {
    let (mut services, mut files) = (Vec::new(), None);
    for change in changes {
        if let Some(service) = change.service.as_ref().filter(|service| *service != KUBELET) {
            services.extend(dependent_service(&observed.files, service)?);
            let planned = files.unwrap_or_else(|| PlannedFiles::over(&observed.files));
            files = Some(planned.with(&change.path, change.after.as_deref()));
        }
    }
    if let Some((runtime, files)) = observed.facts.container_runtime.zip(files) {
        let (before, after) = (observed.runtimes(), RuntimeFiles { files: &files, ..observed.runtimes() });
        let has_new_driver = before.config(runtime).cgroup_driver != after.config(runtime).cgroup_driver;
        services.extend(has_new_driver.then_some(KUBELET));
    }
    Ok(services)
}
