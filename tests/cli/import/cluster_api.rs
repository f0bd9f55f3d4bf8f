//! The files that a KubeadmConfig writes, and what its machines add.

use serde_json::{Value, json};

use super::groups::template;
use super::import;
use crate::support::Run;

fn with_files(flags: Value, files: Value) -> Run {
    let join = json!({"nodeRegistration": {"kubeletExtraArgs": flags}, "patches": {"directory": "/etc/kubernetes/patches"}});
    import(&[], &[&template("a", &json!({"files": files, "joinConfiguration": join}).to_string())])
}

#[test]
fn the_file_that_config_names_is_read() {
    let flags = json!({"config": "/srv/kubelet.yaml"});
    let plain = json!({"path": "/srv/kubelet.yaml", "content": "kind: KubeletConfiguration\nmaxPods: 70"});
    let encoded = json!({"path": "/srv/kubelet.yaml", "encoding": "base64", "content": "bWF4UG9kczogNzA="});
    for file in [plain, encoded] {
        with_files(flags.clone(), json!([file])).gives("CONFIG: {maxPods: 70}").never_mentions("warning");
    }
}

#[test]
fn a_file_that_cannot_be_read_is_named_with_the_reason() {
    let cases = [
        (json!({"path": "/a", "contentFrom": {"secret": {"name": "a"}}}), "its content is kept elsewhere"),
        (json!({"path": "/a", "encoding": "gzip+base64", "content": "H4sI"}), "its content is compressed"),
        (json!({"path": "/a", "content": "maxPods: {{ pods }}"}), "on its line 1, there is an unexpanded"),
    ];
    for (file, reason) in cases {
        with_files(json!({"config": "/a"}), json!([file]))
            .gives("")
            .mentions(&format!("The file /a is left out, because {reason}"))
            .mentions("the settings in /a");
    }
}

#[test]
fn flags_and_drop_ins_among_the_files_apply_as_on_the_node() {
    let files = json!([
        {"path": "/etc/conf.d/10.conf", "content": "podsPerCore: 3"},
        {"path": "/etc/default/kubelet", "content": "KUBELET_EXTRA_ARGS=--max-pods=70 --config-dir=/etc/conf.d"},
        {"path": "/etc/kubernetes/patches/kubeletconfiguration.yaml", "content": "podsPerCore: 2"},
    ]);
    with_files(json!({"max-pods": "9"}), files)
        .gives("kubelet_config_dir: /etc/conf.d, CONFIG: {maxPods: 70, podsPerCore: 3}");
    let unit = "[Service]\nEnvironment=KUBELET_EXTRA_ARGS=--max-pods=70";
    with_files(
        json!({}),
        json!([{"path": "/etc/systemd/system/kubelet.service.d/20.conf", "content": unit}]),
    )
    .gives("CONFIG: {maxPods: 70}");
}

#[test]
fn a_json_patch_gives_the_fields_that_it_sets_outright() {
    let patch = json!([
        {"op": "replace", "path": "/maxPods", "value": 70},
        {"op": "add", "path": "/clusterDNS/-", "value": "192.0.2.53"},
    ]);
    let path = "/etc/kubernetes/patches/kubeletconfiguration+json.json";
    with_files(json!({}), json!([{"path": path, "content": patch.to_string()}]))
        .gives("CONFIG: {maxPods: 70}")
        .mentions("An operation in");
}

#[test]
fn machines_bring_their_taints_and_labels_to_a_config_that_sets_nothing() {
    let objects = "{kind: KubeadmConfigTemplate, metadata: {name: a}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
spec:
  template:
    metadata: {labels: {node-role.kubernetes.io/web: '', only: machine}}
    spec:
      bootstrap: {configRef: {name: a}}
      taints:
      - {key: web, effect: NoSchedule, propagation: Always}
      - {key: warming, effect: NoSchedule, propagation: OnInitialization}";
    import(&[], &[objects])
        .gives(
            "node_admin_labels: {node-role.kubernetes.io/web: ''}, node_extra_taints: ['web:NoSchedule'],
             node_startup_taints: ['warming:NoSchedule']",
        )
        .mentions("node.cluster.x-k8s.io/uninitialized");
}
