//! What kubeadm does to a node's files.

use std::fs;

use serde_json::Value;

use super::files::{self, Settings};
use crate::node::{CONFIG, JOIN_FILE, KUBEADM_FLAGS, KUBECONFIG, Node};
use crate::support::yaml;

pub const PATCHES: &str = "/etc/kubernetes/patches";

fn patched(node: &Node, cluster: &Settings, patches: Option<&str>) -> String {
    let patches = patches.map(|folder| files::merged(node, folder)).unwrap_or_default();
    files::config_text(&cluster.clone().into_iter().chain(patches).collect())
}

pub fn upgrade(node: &Node, cluster: &Settings, patches: Option<&str>) {
    node.write(CONFIG, &patched(node, cluster, patches));
}

pub fn reset(node: &Node) {
    fs::remove_dir_all(node.path("/var/lib/kubelet")).unwrap();
    node.delete(KUBECONFIG);
}

pub fn join(node: &Node, cluster: &Settings) {
    let join = yaml(&node.read(JOIN_FILE));
    let word = |name: &str, value: &Value| format!(" --{name}={}", value.as_str().unwrap());
    let extra: String = match &join["nodeRegistration"]["kubeletExtraArgs"] {
        Value::Object(flags) => flags.iter().map(|(name, value)| word(name, value)).collect(),
        Value::Array(flags) => {
            flags.iter().map(|flag| word(flag["name"].as_str().unwrap(), &flag["value"])).collect()
        }
        _ => String::new(),
    };
    let flags = KUBEADM_FLAGS.replace("\"\n", &format!("{extra}\"\n"));
    node.join(&patched(node, cluster, join["patches"]["directory"].as_str()), &flags);
}
