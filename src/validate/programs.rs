//! The programs and units that a join needs.

use crate::files::Seen;
use crate::finding::{Code, Finding, Place, Report, Severity};
use crate::observe::{KubeletService, Observed};
use crate::request::Request;
use crate::resolve::KnownNode;

/// A kubeadm that is slow or broken is not a missing one.
pub fn version(request: &Request, known: &KnownNode<'_>, report: &mut Report) {
    if let Seen::Unreadable(error) = &known.observed.versions.kubeadm
        && request.kubernetes_version.is_none()
        && known.facts.kubernetes_version.is_none()
        && known.facts.kubelet_version.is_none()
    {
        let help = "Run again when the machine is less busy, or give kubernetes_version.";
        report.error(Code::MissingProgram, &Place::option("kubernetes_version"), error.to_string(), help);
    }
}

/// A dry run only warns, since the same playbook or catalog may be about to install them.
pub fn for_join(observed: &Observed, service: &KubeletService, is_dry_run: bool, report: &mut Report) {
    const INSTALL: &str =
        "Install kubeadm, the kubelet and a container runtime first. kubejoin installs no packages.";
    let severity = if is_dry_run { Severity::Warning } else { Severity::Error };
    let faults = [
        (
            matches!(observed.versions.kubeadm, Seen::Absent),
            Code::MissingProgram,
            "kubeadm was not found on PATH.",
            INSTALL,
        ),
        (service.unit.is_missing, Code::MissingProgram, "systemd has no kubelet.service.", INSTALL),
        (
            service.unit.is_masked,
            Code::KubeletUnit,
            "kubelet.service is masked, so the join cannot start it.",
            "Run `systemctl unmask kubelet`.",
        ),
    ];
    for (_, code, message, help) in faults.into_iter().filter(|(holds, ..)| *holds) {
        report.add(Finding::new(severity, code, &Place::default(), message.into(), help.into()));
    }
}
