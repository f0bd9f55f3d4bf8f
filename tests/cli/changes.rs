//! `apply` and `rollback` on a joined node.

use std::fs;

use serde_json::json;

use crate::node::{CLUSTER_CONFIG, CONFIG, DROP_IN, FLAGS, HEADER, KUBEADM_FLAGS, Node, RECORD};

const SETTINGS: &str =
    "CONFIG: {maxPods: 57, kubeReserved: {memory: 64Mi}}, feature_gates: QOSReserved=true, FLAGS: {v: 3}";

/// A node that kubejoin prepared on the patch route, and that kubeadm then joined.
fn patched_at_join(options: &str, from: &str, to: &str) -> Node {
    let node = Node::bare("1.29.4");
    node.apply(options).accepted();
    node.join(&CLUSTER_CONFIG.replace(from, to), KUBEADM_FLAGS);
    assert_eq!(node.apply(options).accepted()["changed"], false);
    node
}

#[test]
fn removing_everything_gives_back_the_same_bytes_on_each_route() {
    for version in ["1.24.3", "1.29.4", "1.34.3"] {
        let node = Node::joined(version);
        let response = node.apply(SETTINGS).accepted();
        assert_eq!(
            (&response["restart_required"], &response["command"]),
            (&json!(["kubelet"]), &json!(null))
        );
        assert!([FLAGS, CONFIG, DROP_IN].iter().any(|path| node.read(path).contains("57")));
        assert_eq!(node.read(FLAGS).lines().count(), 1);
        assert_eq!(node.apply("").accepted()["refresh_command"], json!(null));
        assert_eq!(
            [node.read(CONFIG), node.read(FLAGS), node.read(DROP_IN)],
            [CLUSTER_CONFIG, KUBEADM_FLAGS, ""]
        );
    }
}

#[test]
fn the_flags_of_others_stay_and_come_back() {
    let node = Node::joined("1.34.3");
    let theirs = "KUBELET_KUBEADM_ARGS=\"--node-labels=site=a --provider-id='a b' --max-pods=9 --feature-gates=AllBeta=true\"\n";
    node.write(FLAGS, theirs);
    node.apply("node_labels: {pool: b}, CONFIG: {maxPods: 57}, feature_gates: QOSReserved=true").accepted();
    let ours = "--node-labels=pool=b,site=a --provider-id='a b' --max-pods=57 --feature-gates=AllBeta=true --config-dir=";
    assert!(node.read(FLAGS).contains(ours), "{}", node.read(FLAGS));
    node.apply("").accepted();
    assert_eq!(node.read(FLAGS), theirs);
}

#[test]
fn an_allowed_flag_of_a_vendor_converges() {
    let node = Node::joined("1.34.3");
    node.apply("FLAGS: {vendor_mode: a, eviction-hard: ''}, allow: vendor_mode").accepted();
    assert!(node.read(FLAGS).ends_with(" --eviction-hard= --vendor-mode=a\"\n"));
    node.apply("").accepted();
    assert_eq!(node.read(FLAGS), KUBEADM_FLAGS);
}

#[test]
fn the_drop_in_folder_stays_in_use_while_others_have_files_there() {
    let node = Node::joined("1.34.3");
    node.apply("CONFIG: {maxPods: 57}");
    node.write("/etc/kubernetes/kubelet.conf.d/10-theirs.conf", &format!("{HEADER}podsPerCore: 4\n"));
    node.apply("").accepted();
    assert!(node.read(FLAGS).contains("--config-dir") && !node.path(DROP_IN).exists());
}

#[test]
fn a_value_that_the_join_replaced_comes_from_the_cluster_config_or_is_removed() {
    let node = patched_at_join("CONFIG: {maxPods: 57}", "200", "57");
    let told = node.apply("cluster_kubelet_config: {maxPods: 200}").accepted();
    assert_eq!((&node.config()["maxPods"], &told["refresh_command"]), (&json!(200), &json!(null)));

    let node = patched_at_join("CONFIG: {maxPods: 57}", "200", "57");
    node.apply("").assert_finding("warning cluster-value-unknown", "maxPods");
    assert_eq!(node.config()["maxPods"], json!(null));
    assert_eq!(node.apply("")["refresh_command"][6], "/etc/kubernetes/patches");
    assert!(node.path("/etc/kubernetes/patches").is_dir());
}

#[test]
fn a_value_that_kubeadm_always_writes_is_not_guessed() {
    let node = patched_at_join("CONFIG: {clusterDNS: [192.0.2.53]}", "10.96.0.10", "192.0.2.53");
    node.apply("").assert_finding("warning cluster-value-unknown", "clusterDNS");
    assert_eq!(node.config()["clusterDNS"], json!(["192.0.2.53"]));
}

#[test]
fn a_patched_value_does_not_come_back_after_a_move_to_drop_ins() {
    let mut node = patched_at_join("CONFIG: {maxPods: 57}", "200", "57");
    node.version = "1.30.3";
    assert_eq!(node.apply("CONFIG: {maxPods: 58}").accepted().codes("warning"), [""; 0]);
    node.apply("").accepted();
    assert_eq!(node.config()["maxPods"], json!(null));
}

#[test]
fn what_an_upgrade_wiped_is_restored_without_a_drain() {
    let options = "cgroup_driver: cgroupfs";
    let node = patched_at_join(options, "systemd", "cgroupfs");
    node.write(CONFIG, CLUSTER_CONFIG);
    assert_eq!(node.apply(options).accepted()["restart_required"], json!(["kubelet"]));
    assert_eq!(node.config()["cgroupDriver"], "cgroupfs");
    node.apply("").assert_finding("error needs-drain", "cgroupDriver");
}

#[test]
fn an_allowed_policy_change_names_the_state_file() {
    let node = Node::joined("1.34.3");
    let policy = "CONFIG: {cpuManagerPolicy: static, reservedSystemCPUs: '0'";
    let response = node.apply(&format!("{policy}}}, allow: 'needs-drain:cpuManagerPolicy'")).accepted();
    assert_eq!(response["remove_while_stopped"], json!(["/var/lib/kubelet/cpu_manager_state"]));
    let option = format!("{policy}, cpuManagerPolicyOptions: {{full-pcpus-only: true}}}}");
    node.apply(&option).assert_finding("error needs-drain", "cpuManagerPolicyOptions");
}

#[test]
fn files_are_written_in_an_order_that_a_restart_survives() {
    let written = |from: &str, to: &str| {
        let node = Node::joined("1.34.3");
        node.write("/proc/swaps", "Filename\n/swap\n");
        node.apply(&format!("fail_swap_on: false, kubelet_config_route: {from}")).accepted();
        let response = node.apply(&format!("fail_swap_on: false, kubelet_config_route: {to}")).accepted();
        let paths = response["changes"]
            .as_array()
            .unwrap()
            .iter()
            .map(|change| change["path"].as_str().unwrap().to_owned());
        paths.filter(|path| [CONFIG, FLAGS, DROP_IN].contains(&path.as_str())).collect::<Vec<_>>()
    };
    assert_eq!(written("flags", "patch"), [CONFIG, FLAGS]);
    assert_eq!(written("patch", "flags"), [FLAGS, CONFIG]);
    assert_eq!(written("patch", "drop_in"), [DROP_IN, FLAGS, CONFIG]);
    assert_eq!(written("drop_in", "patch")[0], CONFIG);
}

#[test]
fn rollback_puts_back_the_last_change_once() {
    for version in ["1.24.3", "1.29.4", "1.34.3"] {
        let node = Node::joined(version);
        node.apply(SETTINGS);
        let files = || [CONFIG, FLAGS, DROP_IN].map(|path| node.read(path));
        let before = files();
        node.apply("CONFIG: {podsPerCore: 4}").accepted();
        assert_eq!(node.rollback().accepted()["restart_required"], json!(["kubelet"]));
        assert_eq!(files(), before);
        assert_eq!(node.rollback()["changed"], false);
        assert_eq!(node.apply(SETTINGS)["changed"], false);
    }
}

#[test]
fn a_lost_record_is_said_and_the_node_still_converges() {
    let node = Node::joined("1.29.4");
    node.apply("CONFIG: {podsPerCore: 4}");
    fs::remove_file(node.path(RECORD)).unwrap();
    node.apply("CONFIG: {maxPods: 57}").assert_finding("warning damaged-record", "missing");
    assert_eq!((&node.config()["maxPods"], &node.config()["podsPerCore"]), (&json!(57), &json!(null)));
}

/// The fixture is a record as the first release wrote it. It must never be regenerated.
#[test]
fn a_record_of_format_1_opens_whole() {
    let record = include_str!("../fixtures/record-format-1.json");
    let node = Node::joined("1.29.4");
    node.apply("CONFIG: {maxPods: 57}, FLAGS: {v: 3}");
    node.write(RECORD, record);
    assert_eq!(node.apply("CONFIG: {maxPods: 57}, FLAGS: {v: 3}").accepted()["changed"], false);
    node.rollback().accepted();
    assert_eq!([node.read(CONFIG), node.read(FLAGS)], [CLUSTER_CONFIG, KUBEADM_FLAGS]);
}

#[test]
fn a_config_that_kubeadm_has_only_reordered_is_left_alone() {
    let node = Node::joined("1.29.4");
    node.apply("CONFIG: {podsPerCore: 4}").accepted();
    node.write(CONFIG, &CLUSTER_CONFIG.replace("syncFrequency", "podsPerCore: 4\nsyncFrequency"));
    assert_eq!(node.apply("CONFIG: {podsPerCore: 4}")["changed"], false);
}

#[test]
fn a_record_of_format_1_becomes_format_2_with_all_that_it_held() {
    let (node, old) = (Node::joined("1.29.4"), include_str!("../fixtures/record-format-1.json"));
    node.apply("CONFIG: {maxPods: 57}, FLAGS: {v: 3}");
    node.write(RECORD, old);
    node.apply("CONFIG: {maxPods: 57}, FLAGS: {v: 3}").accepted();
    let [old, new] =
        [old, &node.read(RECORD)].map(|text| serde_json::from_str::<serde_json::Value>(text).unwrap());
    assert_eq!(new["format"], 2);
    for key in ["/owned/flags", "/owned/fields", "/owned/files", "/undo/files", "/restarts"] {
        assert_eq!(new.pointer(key), old.pointer(key), "{key}");
    }
}
