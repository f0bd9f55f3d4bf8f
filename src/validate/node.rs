//! The request against the node: swap, cgroups and the container runtime.

use super::validator::Validator;
use crate::catalog::{Behaviour, field, flag};
use crate::finding::{Code, Finding, Place, Report, Severity};
use crate::host::{CA_CERTIFICATE, Root, RuntimeConfig};
use crate::resolve::Worker;
use crate::types::{HostFacts, Runtime};

pub fn kernel(validator: &mut Validator<'_>, facts: &HostFacts) {
    let live = validator.live;
    let mut refuse = |code, name: &str, fact: &str, message: &str, help: &str| {
        let is_asked = live.request.contains_key(name);
        if let Some(finding) = validator.refuse(code, &[name], message.to_owned(), help).filter(|_| !is_asked)
        {
            finding.path = format!("host_facts.{fact}");
        }
    };
    if facts.swap == Some(true) && live.boolean(field::FAIL_SWAP_ON) == Some(true) {
        let message = "The node has swap on, and with failSwapOn true the kubelet does not start.";
        let help = "Set fail_swap_on to false, or run `swapoff -a` and take the swap out of /etc/fstab.";
        refuse(Code::SwapEnabled, field::FAIL_SWAP_ON, "swap", message, help);
    }
    if facts.cgroup_version == Some(1) && live.boolean(field::FAIL_CGROUP_V1) == Some(true) {
        let message = "The node has cgroup v1, and with failCgroupV1 true the kubelet does not start.";
        let help = "Boot with systemd.unified_cgroup_hierarchy=1, or set failCgroupV1 to false in kubelet_extra_config.";
        refuse(Code::CgroupV1, field::FAIL_CGROUP_V1, "cgroup_version", message, help);
    }
    if facts.cgroup_version == Some(1)
        && live.release.has(Behaviour::LimitedSwapNeedsCgroupV2)
        && live.text(field::MEMORY_SWAP_SWAP_BEHAVIOR) == "LimitedSwap"
    {
        let message = "The node has cgroup v1, and LimitedSwap needs cgroup v2.";
        refuse(
            Code::CgroupV1,
            field::MEMORY_SWAP_SWAP_BEHAVIOR,
            "cgroup_version",
            message,
            "Remove it, or move the node to cgroup v2.",
        );
    }
    if facts.cgroup_version == Some(1) && live.boolean(field::SINGLE_PROCESS_OOM_KILL) == Some(false) {
        let message = "The node has cgroup v1, where the kubelet refuses singleProcessOOMKill: false.";
        refuse(
            Code::CgroupV1,
            field::SINGLE_PROCESS_OOM_KILL,
            "cgroup_version",
            message,
            "Remove it, or move the node to cgroup v2.",
        );
    }
}

/// Only a warning, since another task may put the file there before the kubelet starts.
pub fn named_files(worker: &Worker, root: &Root, report: &mut Report) {
    const NEEDED: [&str; 6] = [
        field::AUTHENTICATION_X509_CLIENT_CA_FILE,
        field::TLS_CERT_FILE,
        field::TLS_PRIVATE_KEY_FILE,
        flag::CLOUD_CONFIG,
        flag::IMAGE_CREDENTIAL_PROVIDER_CONFIG,
        flag::IMAGE_CREDENTIAL_PROVIDER_BIN_DIR,
    ];
    let settings = NEEDED.iter().filter_map(|name| worker.settings.get(*name));
    let discovery = worker.join.as_ref().and_then(|join| join.trust.file.as_deref());
    let paths = settings.filter_map(|setting| Some((setting.value.as_str()?, setting.at.clone())));
    for (path, at) in paths.chain(discovery.map(|path| (path, Place::option("discovery_file")))) {
        let comes_with_join = worker
            .join
            .as_ref()
            .is_some_and(|join| path == join.ca_cert_path.as_deref().unwrap_or(CA_CERTIFICATE));
        if path.starts_with('/') && !comes_with_join && !root.exists(path) {
            let message = format!("The node has no {path}, and without it the join or the kubelet fails.");
            report.warn(Code::MissingFile, &at, message, "Put it there before the join or the next restart.");
        }
    }
}

pub fn runtime(worker: &Worker, config: Option<&RuntimeConfig>, report: &mut Report) {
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
