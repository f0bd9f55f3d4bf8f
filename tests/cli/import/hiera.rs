//! Hiera data for puppetlabs-kubernetes.

use serde_json::json;

use super::import;
use crate::support::{TOKEN, yaml};

/// Every parameter of `kubernetes::config::worker` in 8.1.1.
const WORKER_PARAMETERS: &str = "
cgroup_driver: cgroupfs
cloud_config: /etc/cloud.conf
cloud_provider: external
config_file: /etc/kubernetes/join.yaml
container_runtime: cri_containerd
controller_address: 192.0.2.1:6443
discovery_file: /etc/kubernetes/discovery.conf
discovery_token: aaaaaa.0123456789abcdef
discovery_token_hash: abab
feature_gates: {MemoryQoS: true}
ignore_preflight_errors: [Swap]
kubelet_extra_arguments: {housekeeping-interval: 20s}
kubelet_extra_config: {maxPods: 70}
kubernetes_cluster_name: shop
kubernetes_version: 1.29.4
node_extra_taints: ['a:NoSchedule']
node_name: web-1
skip_ca_verification: true
skip_phases_join: [preflight]
tls_bootstrap_token: bbbbbb.0123456789abcdef
token: cccccc.0123456789abcdef
";

#[test]
fn every_parameter_of_the_worker_class_is_carried_over() {
    let expected = yaml(WORKER_PARAMETERS);
    let mut data = expected.clone();
    data["feature_gates"] = json!("{MemoryQoS: true}");
    data["kubelet_extra_arguments"] = json!(["housekeeping-interval: \"20s\""]);
    data["node_extra_taints"] = json!([{"key": "a", "effect": "NoSchedule", "operator": "Exists"}]);
    let line = |(name, value)| format!("kubernetes::config::worker::{name}: {value}\n");
    let data: String = data.as_object().unwrap().iter().map(line).collect();
    let imported = import(&["--with-token"], &[&data]).never_mentions("warning");
    assert_eq!(yaml(&imported.stdout), expected);
}

#[test]
fn the_main_classs_other_names_are_known() {
    let data = format!(
        "kubernetes::node_label: web-1
kubernetes::cluster_roles::join_discovery_file: /a.conf
kubernetes::containerd_sandbox_image: a.example/pause:1
kubernetes::containerd_socket: /run/a.sock
kubernetes::cloud_provider: :undef
kubernetes::token: {TOKEN}"
    );
    import(&[], &[&data])
        .gives("node_name: web-1, discovery_file: /a.conf, pause_image: 'a.example/pause:1', cri_socket: /run/a.sock");
}

#[test]
fn the_worker_class_replaces_the_main_one_in_any_file() {
    let worker = "kubernetes::config::worker::kubelet_extra_config: {maxPods: 70}";
    import(&[], &[worker, "kubernetes::kubelet_extra_config: {maxPods: 9, podsPerCore: 2}"])
        .gives("CONFIG: {maxPods: 70}")
        .mentions("kubernetes::kubelet_extra_config is left out");
}

#[test]
fn kubeadms_gates_are_left_out() {
    for key in ["kubernetes::feature_gates", "kubernetes::config::worker::feature_gates"] {
        import(&[], &[&format!("{key}: {{RootlessControlPlane: true}}")])
            .gives("")
            .mentions(&format!("{key} is left out"));
    }
}

#[test]
fn a_default_of_the_module_is_named_unless_some_file_sets_it() {
    import(
        &[],
        &["kubernetes::kubelet_extra_arguments: ['cgroup-driver: cgroupfs']", "kubernetes::node_label: a"],
    )
    .mentions("container_runtime (docker)")
    .never_mentions("cgroup_driver (")
    .never_mentions("node_name (");
}
