//! The kubelet's cgroup driver and pause image against the container runtime's, and faults of its config.

use crate::catalog::field;
use crate::finding::{Code, Finding, Place, Report, Severity, Stops};
use crate::resolve::Worker;
use crate::runtime::{Harm, OtherHandler, RuntimeConfig, RuntimeFault};
use crate::types::{CgroupDriver, Runtime};

pub fn check(worker: &Worker, config: Option<&RuntimeConfig>, report: &mut Report) {
    let runtime = worker.registration.runtime;
    let facts = worker.runtime_facts();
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
            |runtime| runtime.descriptor().cgroup_driver_key,
            "its cgroup driver (SystemdCgroup, for containerd)",
        );
        let asked = worker.settings.get(field::CGROUP_DRIVER);
        if let Some(at) = &worker.configure_runtime {
            let message =
                format!("kubejoin changes the cgroup driver of {name} from {found} to {wanted}: {key}.");
            let (severity, help) = match worker.is_joined() {
                true => (Severity::Warning, "Running pods keep their old cgroups, so drain the node first."),
                false => (
                    Severity::Note,
                    "converge restarts the runtime for this. After apply, restart it yourself before the join.",
                ),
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

    if let Some((wanted, _)) = drivers.filter(|(wanted, found)| wanted == found) {
        unused_driver(worker, &name, wanted, report);
        let others = config.into_iter().flat_map(|config| &config.other_handlers);
        others
            .filter(|other| other.driver != wanted)
            .for_each(|other| other_handler(worker, other, wanted, report));
    }
    config
        .into_iter()
        .flat_map(|config| &config.faults)
        .for_each(|fault| config_fault(worker, fault, report));

    let found = facts.and_then(|facts| facts.runtime_pause_image.as_deref());
    if let Some(image) = worker.runtime_pause_image().filter(|image| Some(&*image.value) != found) {
        let key = key(
            config.map(|config| &config.pause_image_key),
            |runtime| runtime.descriptor().pause_image_key,
            "its sandbox image (sandbox_image, for containerd)",
        );
        if let Some(at) = &worker.configure_runtime {
            let message = format!("kubejoin sets the sandbox image of {name} to {}: {key}.", image.value);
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

/// The request can differ from the kubelet's driver only where the kubelet takes the runtime's.
fn unused_driver(worker: &Worker, runtime: &str, driver: CgroupDriver, report: &mut Report) {
    let is_other = |value: &str| value.parse().is_ok_and(|asked: CgroupDriver| asked != driver);
    let asked = worker.settings.get(field::CGROUP_DRIVER).filter(|_| worker.takes_driver_from_runtime());
    if let Some(asked) = asked.filter(|asked| asked.value.as_str().is_some_and(is_other)) {
        let message = format!(
            "cgroupDriver has no effect: this kubelet takes the driver of {runtime}, which is {driver}."
        );
        let help = "Set configure_runtime to true, which changes the driver for both.";
        report.note(Code::NoEffect, &asked.at, message, help).about(field::CGROUP_DRIVER);
    }
}

fn other_handler(worker: &Worker, handler: &OtherHandler, wanted: CgroupDriver, report: &mut Report) {
    let OtherHandler { name, driver, key } = handler;
    if let Some(at) = &worker.configure_runtime {
        let message = format!(
            "kubejoin changes the cgroup driver of the handler {name:?} from {driver} to {wanted}: {key}."
        );
        report.note(Code::RuntimeChange, at, message, "It takes effect when the runtime restarts.");
    } else {
        let message = format!(
            "The kubelet's cgroup driver is {wanted}, and that of containerd's handler {name:?} is {driver}."
        );
        let help = format!("Change its {key}, or let configure_runtime do so.");
        report
            .warn(Code::CgroupDriverMismatch, &Place::option("cgroup_driver"), message, help)
            .about(field::CGROUP_DRIVER);
    }
}

fn config_fault(worker: &Worker, fault: &RuntimeFault, report: &mut Report) {
    let at = Place::from(fault.source.clone());
    let remedy = &fault.remedy;
    match &worker.configure_runtime {
        Some(option) if fault.is_repairable => {
            let (severity, help) = match fault.harm {
                Harm::Ignored if worker.is_joined() => (
                    Severity::Warning,
                    "They take effect when the runtime restarts, so check that they suit running pods.",
                ),
                _ => (Severity::Note, "It takes effect when the runtime restarts."),
            };
            let message = format!("{fault} configure_runtime corrects that.");
            report.add(Finding::new(severity, Code::RuntimeChange, option, message, help.into()));
        }
        // A restart for another change would take a working daemon down.
        Some(_) if fault.harm.stops_all_pods() => {
            let help = format!("{remedy}. configure_runtime does not repair this.");
            report.error(Code::BrokenRuntimeConfig, &at, fault.to_string(), help);
        }
        _ => {
            let or_option = if fault.is_repairable { ", or let configure_runtime do so" } else { "" };
            let finding = report.warn(
                Code::BrokenRuntimeConfig,
                &at,
                fault.to_string(),
                format!("{remedy}{or_option}."),
            );
            // Another socket may be that of a second containerd, with files of its own.
            let usual = Runtime::Containerd.socket(worker.target.kubelet);
            if fault.harm.stops_cri()
                && worker.registration.socket.as_ref().is_none_or(|socket| socket.value.is_same(&usual))
            {
                finding.stops(Stops::Join);
            }
        }
    }
}
