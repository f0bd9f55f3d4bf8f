//! The node's address, name and certificate.

use super::MAX_PODS;
use super::case::{Case, bare, joined};
use super::sizing::addresses;
use crate::node::{CLIENT_CERTIFICATE, FLAGS};

const IDENTITY: &str = "warning node-identity";
const HOST_NAME: &str = "/proc/sys/kernel/hostname";
const TEMPLATE: &str = r#"template: '{"apiVersion": "kubeadm.k8s.io/v1beta4", "kind": "JoinConfiguration", "nodeRegistration": {"name": "a"}, "discovery": {"bootstrapToken": {"apiServerEndpoint": {{ controller_address }}, "token": {{ token }}, "caCertHashes": {{ discovery_token_hash }} } } }'"#;

fn expired(name: &str) -> Case {
    joined(name)
        .file(CLIENT_CERTIFICATE, include_str!("../../fixtures/expired-node.crt"))
        .file(HOST_NAME, "worker-1\n")
}

#[rustfmt::skip]
pub fn cases() -> Vec<Case> {
    vec![
        addresses(bare("a node_ip on no interface"), &["192.0.2.20"]).apply("node_ip: 192.0.2.20").quiet().apply("node_ip: 0.0.0.0").quiet()
            .apply("node_ip: 203.0.113.7").finds(IDENTITY, &["203.0.113.7", "has 192.0.2.20."]),
        bare("addresses that are not known").apply("node_ip: 203.0.113.7").quiet(),
        bare("a host name with an underscore").file(HOST_NAME, "worker_1\n").apply("node_name: worker-1").quiet()
            .apply("").finds(IDENTITY, &["worker_1", "node_name"]).converge(&[], "").finds("error node-identity", &["worker_1"]),
        bare("a template may name the node").file(HOST_NAME, "worker_1\n").apply(TEMPLATE).never_says("node-identity"),
        bare("kubeadm lowers a host name").file(HOST_NAME, "Worker-1\n").apply("").quiet(),
        joined("so does the kubelet").file(HOST_NAME, "Worker\n").apply(MAX_PODS).quiet(),
        joined("the host was renamed").file(HOST_NAME, "other\n").apply(MAX_PODS).finds(IDENTITY, &["other", "node_name to worker"])
            .apply("node_name: worker").quiet().has(FLAGS, "--hostname-override=worker").apply(MAX_PODS).quiet(),
        expired("an expired client certificate").apply(MAX_PODS).finds(IDENTITY, &["expired on 2023-01-01"]),
        expired("a restart would end that kubelet").converge(&[], MAX_PODS).finds("error node-identity", &["expired"]),
        expired("a bootstrap file renews it").file("/etc/kubernetes/bootstrap-kubelet.conf", "").apply(MAX_PODS).never_says("expired"),
    ]
}
