//! Whether a node may be reset, and what a reset leaves.

use crate::files::Seen;
use crate::finding::{Code, Place, Report};
use crate::node::Membership;
use crate::observe::Observed;

pub fn may_leave(observed: &Observed, report: &mut Report) -> bool {
    let at = &Place::default();
    match observed.join.membership {
        Membership::ControlPlane => {
            let message =
                format!("This node is a control plane, as {} shows.", observed.join.evidence.join(", "));
            report.error(Code::ControlPlane, at, message, "kubejoin takes only workers out of a cluster.");
        }
        Membership::Unknown => observed.join.error.iter().for_each(|error| _ = report.add(error.finding())),
        Membership::Bare => {}
        _ if observed.processes.is_none() => {
            let message = "Under --root no program is run, and this node needs `kubeadm reset`.";
            report.error(Code::MissingProgram, at, message, "Run leave on the node itself.");
        }
        _ if matches!(observed.versions.kubeadm, Seen::Absent) => {
            report.error(
                Code::MissingProgram,
                at,
                "kubeadm was not found on PATH.",
                "Install it again, since it does the reset.",
            );
        }
        _ => {}
    }
    if let Seen::Present(Err(crate::record::Unusable::Newer(format))) = observed.record {
        let message =
            format!("The record has format {format}, so this kubejoin cannot tell which files are its own.");
        report.error(Code::NewerRecord, at, message, "Use the later kubejoin that wrote it.");
    }
    !report.refuses() && observed.join.membership != Membership::Unknown
}

pub fn what_remains(report: &mut Report) {
    let message = "These stay on the machine: the packages, the enabled kubelet unit, the container runtime's settings and images, /etc/cni/net.d, packet filter rules and the sysctls in effect.";
    report.note(
        Code::LeftBehind,
        &Place::default(),
        message,
        "A reboot clears the last two. None of them stops a new join.",
    );
}
