//! Hiera data for puppetlabs-kubernetes, whose worker parameters are options here.

use std::collections::BTreeMap;

use super::draft::Draft;
use super::kubeadm::KUBEADMS_GATES;
use crate::catalog::{GATES, Tool, rows};
use crate::document::{Map, Value};
use crate::request::{Layers, RequestOption};
use crate::settings::is_empty;

const MAIN: &str = "kubernetes::";
const WORKER: &str = "kubernetes::config::worker::";
/// The classes that make a worker's join. The parameter of a later one replaces that of an earlier one.
const CLASSES: [&str; 3] = [MAIN, "kubernetes::cluster_roles::", WORKER];

/// Ruby's symbol, which Puppet takes for no value.
const UNDEF: &str = ":undef";

/// The parameters whose option has another name.
const RENAMED: [(&str, &str); 4] = [
    ("containerd_sandbox_image", "pause_image"),
    ("containerd_socket", "cri_socket"),
    ("join_discovery_file", "discovery_file"),
    ("node_label", "node_name"),
];

pub fn is_data(object: &Value) -> bool {
    object.entries().is_some_and(|entries| entries.keys().any(|key| key.starts_with(MAIN)))
}

pub fn read(data: &Map, draft: &mut Draft<'_>) {
    draft.tools.insert(Tool::PuppetlabsKubernetes);
    let mut keys: BTreeMap<&'static str, &str> = BTreeMap::new();
    for class in CLASSES {
        for key in data.keys().filter(|key| data[*key].word() != Some(UNDEF)) {
            if let Some(option) = option_of(key, class)
                && let Some(earlier) = keys.insert(option, key)
                && data[earlier].to_json() != data[key].to_json()
            {
                draft.leave_out(&data[earlier].at(earlier), &format!("{key} takes its place"));
            }
        }
    }
    let is_docker = keys.get("container_runtime").is_some_and(|key| data[*key].word() == Some("docker"));
    for (option, key) in keys {
        let input = &data[key];
        if option == "feature_gates" {
            gates(key, input, draft);
        } else if is_docker && key.contains("::containerd_") {
            draft.leave_out(&input.at(key), "the container runtime is docker");
        } else {
            draft.option(option, input, key);
        }
    }
    let of_runtime = registries(data, is_docker, draft);
    let has_no_option =
        |key: &&str| !of_runtime.contains(key) && CLASSES.iter().all(|class| option_of(key, class).is_none());
    draft
        .pass_over(data.keys().map(String::as_str).filter(|key| key.starts_with(MAIN)).filter(has_no_option));
}

/// Reads the runtime's mirrors, passwords and proxy, and gives the keys that it has used.
fn registries(data: &Map, is_docker: bool, draft: &mut Draft<'_>) -> Vec<&'static str> {
    const REGISTRIES: &str = "kubernetes::containerd_plugins_registry";
    const SWITCH: &str = "kubernetes::container_runtime_use_proxy";
    const PROXY: [(&str, &str); 3] = [
        ("kubernetes::http_proxy", "http"),
        ("kubernetes::https_proxy", "https"),
        ("kubernetes::no_proxy", "no_proxy"),
    ];
    let mut used = vec![SWITCH];
    if let Some(hosts) = data.get(REGISTRIES).and_then(Value::entries).filter(|_| !is_docker) {
        hosts.iter().for_each(|(host, tables)| draft.old_registry_table(host, tables, REGISTRIES));
        used.push(REGISTRIES);
    }
    if data.get(SWITCH).and_then(Value::boolean) == Some(true) {
        for (name, key) in PROXY {
            data.get(name)
                .filter(|input| input.word() != Some(UNDEF))
                .inspect(|input| draft.proxy(key, input, name));
            used.push(name);
        }
    }
    used
}

fn option_of(key: &str, class: &str) -> Option<&'static str> {
    let parameter = key.strip_prefix(class)?;
    let renamed = RENAMED.iter().find(|(known, _)| *known == parameter).map(|(_, option)| *option);
    RequestOption::find(renamed.unwrap_or(parameter)).map(|option| option.name)
}

/// The module hands its gates to kubeadm. One that a kubelet has, given to the worker class, was meant for it.
fn gates(key: &str, input: &Value, draft: &mut Draft<'_>) {
    if is_empty(&input.to_json()) {
        return;
    }
    if !key.starts_with(WORKER) {
        return draft.leave_out(&input.at(key), KUBEADMS_GATES);
    }
    let Some((option, input)) = RequestOption::find("feature_gates").zip(draft.literal(input, key)) else {
        return;
    };
    let gates = Layers::canonical(option, input, draft.report);
    for (gate, value) in gates.entries().into_iter().flatten() {
        if rows(GATES, gate).is_empty() {
            draft.leave_out(&value.at(format!("{gate} in {key}")), "it is no gate of the kubelet");
        } else {
            draft.option(option.name, &value.clone().under(gate), key);
        }
    }
}
