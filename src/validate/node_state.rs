//! Whether kubejoin may change this node at all.

use crate::files::paths::RECORD;
use crate::files::{FileError, Seen};
use crate::finding::{Code, Place, Report, listed};
use crate::node::Membership;
use crate::observe::Observed;
use crate::record::{self, Unusable};
use crate::resolve::KnownNode;

/// False where nothing more can be judged.
pub fn node_state(known: &KnownNode<'_>, report: &mut Report) -> bool {
    let join = &known.observed.join;
    let nowhere = &Place::default();
    let evidence = listed(&join.evidence, "and");
    let is_joined = known.is_joined();
    usable_record(known.observed, report);
    if let Some(error) = &join.error {
        let finding = report.add(error.finding());
        if matches!(error, FileError::Content { .. }) {
            finding.help =
                "Without it kubejoin cannot tell whether the node has joined, so it changes nothing. \
                Restore the file. To start afresh instead, run `kubeadm reset`."
                    .into();
        }
        return false;
    }
    match join.membership {
        Membership::ControlPlane if join.credentials.is_none() || !is_joined => {
            let message = format!(
                "The node is a control plane: it has {evidence}. kubejoin does not join one as a worker."
            );
            let help = match join.credentials {
                None => "Its kubelet has no credentials. Restore them, and kubejoin can change its settings.",
                Some(_) => "Take joined out of host_facts.",
            };
            report.error(Code::ControlPlane, nowhere, message, help);
            return false;
        }
        Membership::Interrupted if !is_joined && !evidence.is_empty() => {
            let message = format!("An earlier join left {evidence}, and kubeadm does not join over that.");
            let help = "`kubejoin converge` cleans up first. By hand, stop the kubelet and delete the response's join_leftovers.";
            report.note(Code::InterruptedJoin, nowhere, message, help);
        }
        Membership::Worker if !is_joined => {
            let message =
                "host_facts says that the node has not joined, but its kubelet has credentials, which stay.";
            report.note(
                Code::NoEffect,
                &Place::option("host_facts.joined"),
                message,
                "To join it again, run `kubejoin leave --yes` first.",
            );
        }
        _ => {}
    }
    true
}

pub fn usable_record(observed: &Observed, report: &mut Report) {
    let Seen::Present(Err(unusable)) = observed.record else { return };
    let (code, message, help) = match unusable {
        Unusable::Newer(format) => (
            Code::NewerRecord,
            format!(
                "The record {RECORD} has format {format}, and this kubejoin reads up to format {}.",
                record::FORMAT
            ),
            "Use the later kubejoin that wrote it.",
        ),
        Unusable::Damaged => (
            Code::DamagedRecord,
            format!("The record {RECORD} is damaged, so kubejoin cannot tell which settings are its own."),
            "Restore it from a backup, or delete it and run apply, which adopts the node again.",
        ),
    };
    report.error(code, &Place::default(), message, help);
}
