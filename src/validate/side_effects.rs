//! What the kubelet would read otherwise than a reader of the request does.

use crate::catalog::{Flag, field};
use crate::finding::{Code, Lacks, Place, Report, listed};
use crate::resolve::Worker;
use crate::settings::{Effective, Setting, text_of};
use crate::types::{Route, shell_line};

pub fn check(worker: &Worker, report: &mut Report) {
    let effective = worker.effective();
    for (name, setting) in worker.settings.iter() {
        if effective.zero_becomes_default(name) {
            zero(name, setting, effective, report);
        } else if effective.empty_map_is_ignored(name) {
            empty_map(name, setting, effective, report);
        } else if worker.replaces_map(name) {
            map_flag(name, setting, worker, report);
        }
    }
    let patched =
        worker.settings.values().find(|setting| setting.as_field && worker.target.route == Route::Patch);
    if patched.is_some() {
        let message = "`kubeadm upgrade node` rewrites the kubelet's config, and wipes patched settings unless it has --patches.";
        let help = format!(
            "Upgrade with --patches {}, or run apply again before the kubelet restarts.",
            shell_line([&worker.paths.patches])
        );
        report.note(Code::UpgradeNeedsPatches, &Place::option("kubelet_config_route"), message, help);
    }
}

/// A zero that the kubelet can run with has been sent as a flag, and does not get here.
fn zero(name: &str, setting: &Setting, effective: Effective<'_>, report: &mut Report) {
    let default = text_of(&effective.default(name));
    let message = format!(
        "In a config file {name}: {} means unset, so the kubelet would run with its default, {default}.",
        setting.value
    );
    let help = "Give another value, or leave it out.";
    report.error(Code::ZeroBecomesDefault, &setting.at, message, help).about(name);
}

fn empty_map(name: &str, setting: &Setting, effective: Effective<'_>, report: &mut Report) {
    let message = format!("An empty {name} merges into what the kubelet has, so it removes nothing.");
    let help = match Flag::for_field(name, effective.release) {
        Some(flag) => {
            format!("Leave it out. To empty the map, give {}: \"\" in kubelet_extra_arguments.", flag.name)
        }
        None => "Leave it out, or give each key a value.".to_owned(),
    };
    report.error(Code::NoEffect, &setting.at, message, help).about(name);
}

fn map_flag(name: &str, setting: &Setting, worker: &Worker, report: &mut Report) {
    let mut lost = worker.keys_that_flag_replaces(name);
    lost.retain(|key, _| !setting.kept.contains_key(key));
    if !lost.is_empty() {
        let message = format!(
            "As a flag, {name} replaces the cluster's whole map, and so drops {}.",
            listed(lost.keys(), "and")
        );
        let help =
            "Add those keys. kubejoin does not copy them to the command line, since they may be secret.";
        report.error(Code::ReplacesClusterMap, &setting.at, message, help).about(name);
    } else if worker.base.config.is_none() {
        let assumed = if name == field::EVICTION_HARD { "the default thresholds" } else { "no other keys" };
        let message = format!(
            "As a flag, {name} replaces the cluster's whole map. That is not known here, and is taken to have {assumed}."
        );
        let help = "Give cluster_kubelet_config, so that the cluster's other keys are kept. `converge`, and `apply` on a joined node, find them by themselves.";
        report
            .warn(Code::ReplacesClusterMap, &setting.at, message, help)
            .about(name)
            .lacks(Lacks::ClusterConfig);
    }
}
