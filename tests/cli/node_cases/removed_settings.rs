//! What a setting goes back to once it is no longer asked for.

use super::MAX_PODS;
use super::case::{Case, joined};
use crate::node::{CONFIG, FLAGS};

const CLUSTER_150: &str = "cluster_kubelet_config: {maxPods: 150}";
const TOLD_200: &str = "CONFIG: {maxPods: 57}, cluster_kubelet_config: {maxPods: 200}";

fn patched(name: &str) -> Case {
    joined(name).version("1.29.4")
}

fn config_comes_back(name: &str, fields: &str, options: &str) -> Case {
    let case = patched(name).config(CONFIG, &format!("cgroupDriver: systemd\n{fields}"));
    case.apply(options).responds("restart_required: [kubelet]").apply("").has_original_bytes(CONFIG)
}

fn flags_come_back(name: &str, flags: &str, options: &str) -> Case {
    let case = joined(name).file(FLAGS, format!("KUBELET_KUBEADM_ARGS=\"{flags}\"\n"));
    case.apply(options).apply("").has_original_bytes(FLAGS)
}

#[rustfmt::skip]
pub fn cases() -> Vec<Case> {
    vec![
        flags_come_back("a flag that had the same value", "--v=4", "FLAGS: {v: 4}"),
        flags_come_back("a flag that had another value", "--v=4", "FLAGS: {v: 2}"),
        flags_come_back("a label that had the same value", "--node-labels=site=a", "node_labels: {site: a}"),
        flags_come_back("a flag that had the field's value", "--max-pods=57", MAX_PODS),
        joined("a flag that had the same value, after a change").edit(FLAGS, ".sock", ".sock --v=4")
            .apply("FLAGS: {v: 4}").apply("FLAGS: {v: 5}").apply("").has_original_bytes(FLAGS),

        config_comes_back("an empty map", "evictionHard: {}\n", "CONFIG: {evictionHard: {memory.available: 200Mi}}"),
        config_comes_back("an empty map in a map", "logging:\n  options: {}\n", "CONFIG: {logging: {verbosity: 3}}"),
        config_comes_back("an empty list", "clusterDNS: []\n", "CONFIG: {clusterDNS: [192.0.2.53]}"),
        config_comes_back("a key with no value", "kubeReserved:\n", "CONFIG: {kubeReserved: {cpu: 100m}}"),
        config_comes_back("a null", "podPidsLimit: null\n", "CONFIG: {podPidsLimit: 4096}"),
        config_comes_back("a comment after the value", "podPidsLimit: 1 # a reason\n", "CONFIG: {podPidsLimit: 4096}"),
        config_comes_back("a comment in a map", "kubeReserved: # ours\n  cpu: 50m # measured\n", "CONFIG: {kubeReserved: {cpu: 100m, memory: 64Mi}}"),
        config_comes_back("a yes that is replaced", "serializeImagePulls: yes\n", "CONFIG: {serializeImagePulls: false}"),
        config_comes_back("a yes beside the value", "featureGates: {QOSReserved: yes}\n", "feature_gates: {MemoryQoS: true}"),
        patched("a comment stays while the field is set").config(CONFIG, "podPidsLimit: 1 # a reason\n")
            .apply("CONFIG: {podPidsLimit: 4096}").has(CONFIG, "podPidsLimit: 4096 # a reason"),

        patched("the cluster's current value, after an upgrade").version("1.28.4").apply(MAX_PODS)
            .config(CONFIG, "cgroupDriver: systemd\nmaxPods: 57\npodPidsLimit: 4096\n").version("1.29.4")
            .apply(CLUSTER_150).has(CONFIG, "\nmaxPods: 150\npodPidsLimit: 4096\n"),
        patched("the cluster's current value, where the node had its earlier one").apply(TOLD_200).apply(CLUSTER_150).has(CONFIG, "maxPods: 150"),
        patched("the cluster no longer sets the field").apply(TOLD_200).apply("cluster_kubelet_config: {cgroupDriver: systemd}").lacks(CONFIG, "maxPods"),
        patched("a hand edit comes back").edit(CONFIG, "200", "99").apply(TOLD_200).apply(CLUSTER_150).has_original_bytes(CONFIG),
        patched("a hand edit made since stays").apply(MAX_PODS).edit(CONFIG, "57", "99").apply(CLUSTER_150).has(CONFIG, "maxPods: 99"),
        joined("the join replaced the cluster's value").file("/etc/kubernetes/patches/kubeletconfiguration-kubejoin+merge.yaml", "maxPods: 200")
            .apply("").finds("warning cluster-value-unknown", &["maxPods"]),
    ]
}
