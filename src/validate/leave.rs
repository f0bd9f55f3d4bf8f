//! Whether a node may be reset, and what a reset leaves.

use crate::cluster::NodeObject;
use crate::files::Seen;
use crate::finding::{Code, Place, Report, listed};
use crate::node::Membership;
use crate::observe::{Footprint, Observed};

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
            let message = "Under --root no program is run, and this node has a kubelet and pods to stop.";
            report.error(Code::MissingProgram, at, message, "Run leave on the node itself.");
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

pub fn pods_can_go(footprint: &Footprint, report: &mut Report) {
    let at = &Place::default();
    if let Some(user) = &footprint.mount_user {
        let message = format!(
            "The volume at {} cannot be unmounted, since the process {} uses it.",
            user.mount, user.process
        );
        report
            .error(Code::WouldLoseData, at, message, "End that process or let it finish, and run again.")
            .never_allow();
    }
    if let Some(error) = &footprint.runtime_error
        && footprint.has_pods
    {
        let message = format!(
            "{} does not answer: {}. So pods may still be running, and using the files that leave deletes.",
            footprint.runtime,
            error.trim_end_matches('.')
        );
        report.error(Code::WouldLoseData, at, message, "Start it, so that leave can stop them.");
    }
}

pub fn refuse_to_drain_namesake(name: &str, report: &mut Report) {
    let message =
        format!("The node cannot be drained. The Node {name} has another machine ID than this machine.");
    let help =
        "Another machine has taken the name. --no-drain resets this machine and leaves that Node alone.";
    report.error(Code::NodeIdentity, &Place::default(), message, help).never_allow();
}

/// A Node stays Ready for a while after its machine has left, and then only the ID tells it from one in use.
pub fn may_delete(node: &NodeObject, name: &str, machine_id: Option<&str>, report: &mut Report) -> bool {
    let (message, help) = match machine_id {
        Some(id) if node.is_of_other_machine(id) => (
            format!("The Node {name} has another machine ID than the machine that has left."),
            "It is another machine's, so it stays. Check the name, and that the kubeconfig is of the right cluster.",
        ),
        _ if node.is_ready() && machine_id != Some(node.machine_id()) => (
            format!("The Node {name} is Ready, so a machine may still be running its pods."),
            "Run `kubejoin leave` there first. Then give --machine-id from its response, or wait until the Node is not Ready.",
        ),
        _ => return true,
    };
    report.error(Code::NodeIdentity, &Place::default(), message, help).never_allow();
    false
}

pub fn what_remains(others_files: &[String], report: &mut Report) {
    if !others_files.is_empty() {
        let message = format!(
            "Neither the join nor kubejoin made these, so they stay: {}.",
            listed(others_files, "and")
        );
        let help = "Delete those that you no longer need. After a new join the kubelet uses them again.";
        report.note(Code::LeftBehind, &Place::default(), message, help);
    }
    let message = "These stay on the machine: the packages, the enabled kubelet unit, the container runtime's settings and images, /etc/cni/net.d, packet filter rules and the sysctls in effect.";
    report.note(
        Code::LeftBehind,
        &Place::default(),
        message,
        "A reboot clears the last two. None of them stops a new join.",
    );
}
