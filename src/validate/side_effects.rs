//! What works, but not as a reader of the request would expect.

use serde_json::Value as Json;

use crate::catalog::{Flag, field};
use crate::finding::{Code, Place, Report, listed};
use crate::resolve::Worker;
use crate::settings::{Effective, Setting, is_empty, text_of};
use crate::types::{Route, shell_line};

pub fn check(worker: &Worker, report: &mut Report) {
    let effective = worker.effective();
    for (name, setting) in worker.settings.iter() {
        if effective.zero_becomes_default(name) {
            zero(name, setting, effective, report);
        } else if setting.value.is_object() && name != field::FEATURE_GATES {
            map(name, setting, effective, report);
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

fn zero(name: &str, setting: &Setting, effective: Effective<'_>, report: &mut Report) {
    let default = text_of(&effective.default(name));
    let message = format!(
        "In a config file {name}: {} means unset, so the kubelet runs with its default, {default}.",
        setting.value
    );
    let help = match Flag::for_field(name, effective.release) {
        Some(flag) => format!(
            "Give another value. The flag {} in kubelet_extra_arguments would pass this one on as it is.",
            flag.name
        ),
        None => "Give another value, or leave it out.".to_owned(),
    };
    report.warn(Code::ZeroBecomesDefault, &setting.at, message, help).about(name);
}

fn map(name: &str, setting: &Setting, effective: Effective<'_>, report: &mut Report) {
    let without = effective.without_request().get(name);
    if without.is_null() {
        return;
    }
    let with = effective.get(name);
    if is_empty(&setting.value) && !is_empty(&with) {
        let message = format!("An empty {name} merges into what the kubelet has, so it removes nothing.");
        let help = "Give each key a value (0% switches an eviction signal off), or give the empty flag in kubelet_extra_arguments.";
        report.warn(Code::NoEffect, &setting.at, message, help).about(name);
    }
    let entries = without.as_object().into_iter().flatten();
    let lost: Vec<(&String, &Json)> = entries.filter(|(key, _)| with.get(key).is_none()).collect();
    if lost.is_empty() || is_empty(&setting.value) {
        return;
    }
    let lost = listed(lost.iter().map(|(key, value)| format!("{key}: {}", text_of(value))), "and");
    if !effective.in_config_file(name).is_null() || name != field::EVICTION_HARD {
        let message = format!("As a flag, {name} replaces the cluster's whole map, and so drops {lost}.");
        report
            .warn(Code::ReplacesClusterMap, &setting.at, message, "Add those keys, to keep them.")
            .about(name);
    } else if setting.as_flag || !effective.merges_eviction_defaults() {
        let message = format!("Setting some of {name} switches the other default thresholds off: {lost}.");
        let assumed = if effective.base.config.is_none() {
            " This assumes that the cluster sets none; cluster_kubelet_config can tell."
        } else {
            ""
        };
        report
            .warn(
                Code::EvictionDefaultsDropped,
                &setting.at,
                message,
                format!("Add those thresholds, to keep them.{assumed}"),
            )
            .about(name);
    }
}
