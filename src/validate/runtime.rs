//! The kubelet's cgroup driver and pause image against the container runtime's.

use crate::catalog::field;
use crate::finding::{Code, Finding, Place, Report, Severity};
use crate::resolve::Worker;
use crate::runtime::RuntimeConfig;
use crate::types::Runtime;

pub fn check(worker: &Worker, config: Option<&RuntimeConfig>, report: &mut Report) {
    let runtime = worker.registration.runtime;
    // Facts about another runtime say nothing of the one that was chosen.
    let facts = Some(&worker.facts)
        .filter(|facts| facts.container_runtime.is_none_or(|found| Some(found) == runtime));
    let name = runtime.map_or_else(|| "the container runtime".to_owned(), |runtime| runtime.to_string());
    let key = |read: Option<&String>, usual: fn(Runtime) -> &'static str, any: &str| {
        read.cloned().unwrap_or_else(|| runtime.map_or(any, usual).to_owned())
    };

    let drivers = facts
        .and_then(|facts| facts.runtime_cgroup_driver)
        .and_then(|found| Some((worker.cgroup_driver()?, found)));
    if let Some((wanted, found)) = drivers.filter(|(wanted, found)| wanted != found) {
        let key = key(
            config.map(|config| &config.cgroup_driver_key),
            Runtime::cgroup_driver_key,
            "its cgroup driver (SystemdCgroup, for containerd)",
        );
        let asked = worker.settings.get(field::CGROUP_DRIVER);
        if let Some(at) = &worker.configure_runtime {
            let message =
                format!("apply changes the cgroup driver of {name} from {found} to {wanted}: {key}.");
            let (severity, help) = match worker.is_joined() {
                true => (Severity::Warning, "Running pods keep their old cgroups, so drain the node first."),
                false => (Severity::Note, "Restart the runtime before the join."),
            };
            report.add(Finding::new(severity, Code::RuntimeChange, at, message, help.into()));
        } else {
            let at = asked.map_or_else(|| Place::option("cgroup_driver"), |asked| asked.at.clone());
            let severity = if asked.is_some() { Severity::Error } else { Severity::Warning };
            let message = format!("The kubelet's cgroup driver is {wanted}, and that of {name} is {found}.");
            let assumed = if worker.effective().is_assumed(field::CGROUP_DRIVER) {
                " This assumes kubeadm's default; give cluster_kubelet_config if the cluster has its own."
            } else {
                ""
            };
            let help = format!(
                "Change {key}, or let configure_runtime do so, or set cgroup_driver to {found}.{assumed}"
            );
            report
                .add(Finding::new(severity, Code::CgroupDriverMismatch, &at, message, help))
                .about(field::CGROUP_DRIVER);
        }
    }

    let found = facts.and_then(|facts| facts.runtime_pause_image.as_deref());
    if let Some(image) = worker.runtime_pause_image().filter(|image| Some(&*image.value) != found) {
        let key = key(
            config.map(|config| &config.pause_image_key),
            Runtime::pause_image_key,
            "its sandbox image (sandbox_image, for containerd)",
        );
        if let Some(at) = &worker.configure_runtime {
            let message = format!("apply sets the sandbox image of {name} to {}: {key}.", image.value);
            report.note(Code::RuntimeChange, at, message, "It takes effect when the runtime restarts.");
        } else {
            let now = found.map(|found| format!(", which is {found}")).unwrap_or_default();
            let message =
                format!("Pods use the sandbox image of {name}{now}. pause_image alone does not change that.");
            report.warn(
                Code::PauseImageNotUsed,
                &image.at,
                message,
                format!("Set configure_runtime to true, or change {key}."),
            );
        }
    }
}
