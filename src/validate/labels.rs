//! The labels that a kubelet may give its own node.

use crate::catalog::needs_administrator;
use crate::catalog::{Behaviour, flag};
use crate::finding::{Code, Finding, Place, Report, Severity};
use crate::resolve::Worker;
use crate::settings::{Effective, text_of};
use crate::types::{check_label_key, check_label_value, shell_line};

const FLAG: &str = flag::NODE_LABELS;

pub fn check(effective: Effective<'_>, report: &mut Report) {
    for (key, value, at) in effective.request.get(FLAG).into_iter().flat_map(|labels| labels.entries()) {
        let value = text_of(value);
        for fault in [check_label_key(key), check_label_value(&value)].into_iter().filter_map(Result::err) {
            report.error(Code::InvalidValue, at, fault.problem, fault.remedy).about(key);
        }
        let severity = match effective.release {
            release if release.has(Behaviour::RestrictedLabelsRefused) => Severity::Error,
            release if release.has(Behaviour::RestrictedLabelsWarn) => Severity::Warning,
            _ => continue,
        };
        if needs_administrator(key, effective.release) {
            let since = Behaviour::RestrictedLabelsRefused.releases().first;
            let message = format!(
                "The label {key} is in Kubernetes' own namespace, and from {since} a kubelet that sets it does not start."
            );
            let command = shell_line(["kubectl", "label", "node", "NODE", &format!("{key}={value}")]);
            let help = format!(
                "Move it to node_admin_labels, run `{command}` after the join, or use a prefix of your own."
            );
            report.add(Finding::new(severity, Code::RestrictedLabel, at, message, help)).about(key);
        }
    }
}

pub fn of_administrator(worker: &Worker, report: &mut Report) {
    if worker.wanted_node.upkeep == crate::cluster::Upkeep::Untouched
        && !worker.wanted_node.admin_labels.is_empty()
    {
        let message = "The kubelet does not set node_admin_labels, and with configure_node false converge does not check them.";
        report.warn(
            Code::NoEffect,
            &Place::option("node_admin_labels"),
            message,
            "Take configure_node out, or run sync-node.",
        );
    }
}
