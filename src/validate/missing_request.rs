//! A wrapper that was given no request at all, which is more often a misspelt name or lost data than a wish.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use crate::catalog::flag;
use crate::finding::{Code, Place, Report, listed};
use crate::record::Owned;

const VARIABLE: &str = "worker_config";

/// Options that steer a run or a join, and so leave nothing on the node that an empty request would remove.
const NO_SETTINGS: [&str; 14] = [
    "allow",
    "api_version",
    "cluster_kubelet_config",
    "configure_node",
    "host_facts",
    "ignore_preflight_errors",
    "image_pull_policy",
    "kubelet_config_route",
    "kubernetes_cluster_name",
    "kubernetes_version",
    "skip_ca_verification",
    "skip_phases_join",
    "strict",
    "timeouts",
];

pub fn near_miss(variables: &[String], report: &mut Report) {
    const MOST_EDITS: usize = 2;
    let is_near = |name: &&String| {
        *name != VARIABLE && strsim::damerau_levenshtein(&name.to_lowercase(), VARIABLE) <= MOST_EDITS
    };
    for name in variables.iter().filter(is_near) {
        let message = format!("{VARIABLE} is not set, and {name} is.");
        let help = format!("Rename it to {VARIABLE}. If no settings are meant, set `{VARIABLE}: {{}}`.");
        report.error(Code::UnknownOption, &Place::option(name), message, help);
    }
}

/// `help` says how this caller gives a request, and an empty one.
pub fn would_remove_settings(owned: &Owned, help: &str, report: &mut Report) {
    let names = match owned.request.as_ref().and_then(Json::as_object) {
        Some(options) => requested_settings(options),
        None => owned_settings(owned),
    };
    if !names.is_empty() {
        let message = format!("No request is given, so this run would remove {}.", listed(names, "and"));
        report.error(Code::SettingsRemoved, &Place::default(), message, help);
    }
}

/// An administrator's run that has only the Node's name would take away what kubejoin has set on it.
pub fn would_remove_labels_and_taints(report: &mut Report) {
    report.error(
        Code::SettingsRemoved,
        &Place::option("request"),
        "No request is given, so this run would remove the labels and taints that kubejoin has set.",
        "Give the worker's request. To remove them all, give `request: {}`.",
    );
}

fn requested_settings(options: &serde_json::Map<String, Json>) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for (option, value) in options {
        match value {
            _ if NO_SETTINGS.contains(&option.as_str()) => {}
            Json::Object(fields) if option == "kubelet_extra_config" => names.extend(fields.keys().cloned()),
            Json::Object(entries) if entries.is_empty() => {}
            Json::Array(items) if items.is_empty() => {}
            _ => _ = names.insert(option.clone()),
        }
    }
    names
}

/// For a record that does not hold the request.
fn owned_settings(owned: &Owned) -> BTreeSet<String> {
    let flags = owned.flags.iter().filter(|claim| claim.path != [flag::bare(flag::CONFIG_DIR)]);
    let flags = flags.map(|claim| format!("--{}", claim.path.join(" ")));
    let fields = owned.fields.iter().map(|claim| claim.path.join("."));
    flags.chain(fields).chain(owned.files.iter().cloned()).collect()
}
