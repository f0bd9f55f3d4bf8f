//! The mirrors, CAs, passwords and proxy against what the runtime can do.

use crate::catalog::RuntimeTrait;
use crate::finding::{Code, Place, Report};
use crate::resolve::Worker;
use crate::types::{ANY_REGISTRY, DOCKER_HUB, Registries, Runtime, without_port};

const MIRRORS: &str = "registry_mirrors";

pub fn check(worker: &Worker, report: &mut Report) {
    let wanted = &worker.registries;
    match worker.registration.runtime {
        Some(Runtime::Containerd) => containerd(worker, report),
        Some(Runtime::Crio) => crio(wanted, report),
        Some(Runtime::Docker) => docker(wanted, report),
        None => {}
    }
    for host in wanted.ca_certs.keys() {
        other_port("registry_ca_certs", host, wanted, |mirror| wanted.ca_certs.contains_key(mirror), report);
    }
    for host in wanted.logins.keys() {
        other_port("registry_auth", host, wanted, |mirror| wanted.logins.contains_key(mirror), report);
    }
    if wanted.proxy.as_ref().is_some_and(|proxy| proxy.https.is_none()) {
        let message = "runtime_proxy has only http, so registries that use HTTPS are asked directly.";
        report.warn(
            Code::Advice,
            &Place::option("runtime_proxy"),
            message,
            "Give the same URL as https too.",
        );
    }
}

/// Nothing that could be written would deliver it, so it cannot be allowed.
fn refuse(option: &str, message: &str, help: &str, report: &mut Report) {
    report.error(Code::UnsupportedRuntime, &Place::option(option), message, help).never_allow();
}

fn containerd(worker: &Worker, report: &mut Report) {
    let Some((runtime, version)) = worker.cri_server() else { return };
    let wanted = &worker.registries;
    let needs = [
        (RuntimeTrait::HostsFiles, !wanted.mirrors.is_empty(), MIRRORS, "mirrors"),
        (RuntimeTrait::HostsFiles, !wanted.ca_certs.is_empty(), "registry_ca_certs", "a registry's CA"),
        (RuntimeTrait::DefaultHosts, wanted.mirrors.contains_key(ANY_REGISTRY), MIRRORS, "mirrors for *"),
    ];
    for (name, is_needed, option, what) in needs {
        if let Some(first) = runtime.last_gained(name)
            && is_needed
            && version < first
        {
            let message = format!("kubejoin cannot give containerd {version} {what}.");
            refuse(option, &message, &format!("Upgrade containerd to {first} or later."), report);
        }
    }
}

fn crio(wanted: &Registries, report: &mut Report) {
    if wanted.mirrors.contains_key(ANY_REGISTRY) {
        refuse(MIRRORS, "CRI-O has no mirrors for *.", "Name each registry.", report);
    }
    for mirror in wanted.all_mirrors().filter(|mirror| mirror.repository().is_none()) {
        let message = format!("CRI-O cannot use {mirror}, whose path does not begin with /v2.");
        refuse(MIRRORS, &message, "Give the host and project by which images are named there.", report);
    }
}

fn docker(wanted: &Registries, report: &mut Report) {
    const HELP: &str = "Name the mirror in pause_image and in the pods' images instead, or use containerd.";
    for (registry, mirrors) in &wanted.mirrors {
        if registry != DOCKER_HUB && !mirrors.is_empty() {
            refuse(
                MIRRORS,
                &format!("Docker has mirrors only for {DOCKER_HUB}, not for {registry}."),
                HELP,
                report,
            );
        } else if let Some(mirror) = mirrors.iter().find(|mirror| mirror.has_path()) {
            refuse(MIRRORS, &format!("Docker cannot use {mirror}, since it has a path."), HELP, report);
        }
    }
    if !wanted.falls_back() {
        refuse("registry_fallback", "Docker always asks Docker Hub after its mirrors.", "Remove it.", report);
    }
    if !wanted.logins.is_empty() {
        let help = "Give pods an imagePullSecret, and load the pause image beforehand. Or use containerd.";
        refuse("registry_auth", "Docker's daemon keeps no passwords for registries.", help, report);
    }
}

/// A runtime matches a host with its port.
fn other_port(
    option: &str,
    host: &str,
    wanted: &Registries,
    is_given: impl Fn(&str) -> bool,
    report: &mut Report,
) {
    let mut mirrors = wanted.all_mirrors().map(|mirror| mirror.host.as_str());
    if let Some(mirror) =
        mirrors.find(|mirror| !is_given(mirror) && without_port(mirror) == without_port(host))
    {
        let message = format!("{option} has {host}, which does not count for the mirror {mirror}.");
        report.warn(
            Code::NoEffect,
            &Place::option(option),
            message,
            format!("If that is meant, write {mirror}."),
        );
    }
}
