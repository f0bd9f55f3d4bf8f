//! Changes that a restart does not carry out, and what stands beside a changed value.

use super::MAX_PODS;
use super::case::{Case, joined};
use crate::node::{CONFIG, FLAGS};

const INSTANCE_CONFIG: &str = "/var/lib/kubelet/instance-config.yaml";

#[rustfmt::skip]
pub fn cases() -> Vec<Case> {
    vec![
        joined("kubeadm learns of a new socket").file(INSTANCE_CONFIG, "containerRuntimeEndpoint: \"unix:///run/containerd/containerd.sock\"\n")
            .apply("cri_socket: /run/crio/crio.sock, allow: needs-drain").has(INSTANCE_CONFIG, "unix:///run/crio/crio.sock")
            .apply("cri_socket: /run/crio/crio.sock").responds("changed: false")
            .rollback().has_original_bytes(INSTANCE_CONFIG),
        joined("a gate that has filled in a field is turned off").apply("feature_gates: KubeletCrashLoopBackOffMax=false").quiet()
            .apply("feature_gates: KubeletCrashLoopBackOffMax=false").responds("changed: false"),
        joined("another cgroup driver").apply("cgroup_driver: cgroupfs").finds("error needs-drain", &["needs-drain:cgroupDriver"]),
        joined("another runtime").apply("container_runtime: crio").finds("error needs-drain", &["crio.sock"]),
        joined("another CPU policy in the state file").file("/var/lib/kubelet/cpu_manager_state", r#"{"policyName":"static"}"#)
            .apply(MAX_PODS).finds("error needs-drain", &["cpu_manager_state"]),
        joined("another name").apply("node_name: other").finds("error node-name-changed", &["joined as worker"]),
        joined("a label").apply("node_labels: {a: b}").finds("warning node-object-unchanged", &["kubectl label node worker"]),
        joined("a taint").apply("node_extra_taints: 'a=b:NoSchedule'").finds("warning node-object-unchanged", &["kubectl taint node worker"]),
        joined("a provider ID").apply("FLAGS: {provider-id: 'x://1'}").finds("warning node-object-unchanged", &["kubectl patch node worker"]),

        joined("a label that looks like a duration").apply("node_labels: {ttl: 60m}")
            .apply("node_labels: {ttl: 1h}").has(FLAGS, "ttl=1h").finds("warning node-object-unchanged", &["ttl=1h"]),
        joined("a label that looks like a quantity").apply("node_labels: {disk: 1024Mi}").apply("node_labels: {disk: 1Gi}").has(FLAGS, "disk=1Gi"),
        joined("a label that looks like a number").apply("node_labels: {rack: '1.0'}").apply("node_labels: {rack: '1'}").lacks(FLAGS, "rack=1.0"),
        joined("a long domain is no token").apply("node_labels: {app.elasticsearchcluster.example/role: data}")
            .finds("warning node-object-unchanged", &["app.elasticsearchcluster.example/role=data"]).never_says("redacted"),

        joined("a neighbour that says yes").version("1.29.4").config(CONFIG, "cgroupDriver: systemd\nfeatureGates: {QOSReserved: yes}\n")
            .apply("feature_gates: {MemoryQoS: true}").has(CONFIG, "MemoryQoS")
            .has_one_of(CONFIG, &["QOSReserved: yes", "QOSReserved: true", "QOSReserved\": true"]),
        joined("a neighbour that says off").version("1.29.4").config(CONFIG, "cgroupDriver: systemd\nfeatureGates: {QOSReserved: off}\n")
            .apply("feature_gates: {MemoryQoS: true}").has_one_of(CONFIG, &["QOSReserved: off", "QOSReserved: false", "QOSReserved\": false"]),
        joined("inner quotes in the flags file").edit(FLAGS, ".sock", ".sock --node-ip=\"192.0.2.4\"")
            .apply(MAX_PODS).has_one_of(FLAGS, &["--node-ip=192.0.2.4", "--node-ip=\"192.0.2.4"]).has(FLAGS, "--config-dir="),
    ]
}
