//! What `configure_runtime` gives back, and what it must not switch on.

use serde_json::Value;

use crate::node::{Node, RECORD};
use crate::support::run;

const CONTAINERD: &str = "/etc/containerd/config.toml";
const CRI: &str = "plugins.\"io.containerd.grpc.v1.cri\"";
const WRONG: &str = "configure_runtime: true, pause_image: 'a.example/puase:9'";
const SYSTEMD: &str = "[plugins.\"io.containerd.grpc.v1.cri\".containerd.runtimes.runc]
runtime_type = \"io.containerd.runc.v2\"
options.SystemdCgroup = true
";

fn facts(node: &Node) -> Value {
    serde_json::from_str(&run(&["facts", "--root", node.root()], "").stdout).unwrap()
}

fn install_containerd(node: &Node, version: &str) {
    let status = format!("Package: containerd\nStatus: install ok installed\nVersion: {version}\n");
    node.write("/var/lib/dpkg/status", &status);
}

#[test]
fn a_pause_image_that_leaves_the_request_leaves_each_runtime() {
    const SHIM: &str = "/lib/systemd/system/cri-docker.service";
    let cases = [
        (CONTAINERD, "version = 2\n".to_owned()),
        (CONTAINERD, format!("version = 2\n[{CRI}]\nsandbox_image = \"old:1\"\n")),
        (CONTAINERD, "version = 3\n".to_owned()),
        ("/etc/crio/crio.conf", "[crio.image]\n".to_owned()),
        ("/etc/crio/crio.conf", "[crio.image]\npause_image = \"old:1\"\n".to_owned()),
        (SHIM, "[Service]\nExecStart=/usr/bin/cri-dockerd\n".to_owned()),
        (SHIM, "[Service]\nExecStart=/usr/bin/cri-dockerd --pod-infra-container-image old:1\n".to_owned()),
    ];
    for (path, text) in &cases {
        for rest in ["configure_runtime: true", ""] {
            let node = Node::bare("1.34.3");
            node.write(path, text);
            let found = facts(&node);
            node.apply_once(&WRONG.replace(":9", ":8")).accepted();
            node.apply_once(WRONG).accepted();
            assert_eq!(facts(&node)["runtime_pause_image"], "a.example/puase:9");
            assert!(node.apply(rest).accepted()["restart_required"][0].is_string());
            assert_eq!(facts(&node)["runtime_pause_image"], found["runtime_pause_image"], "{text}");
            assert_eq!(facts(&node)["runtime_cgroup_driver"], "systemd");
        }
    }
}

#[test]
fn a_pause_image_that_is_someone_elses_stays() {
    let node = Node::joined("1.34.3");
    let config = format!("version = 2\n[{CRI}]\nsandbox_image = \"a.example/puase:9\"\n{SYSTEMD}");
    node.write(CONTAINERD, &config);
    node.apply(WRONG).accepted();
    node.apply("configure_runtime: true").accepted();
    assert_eq!(node.read(CONTAINERD), config);

    node.apply(&WRONG.replace(":9", ":8")).accepted();
    node.write(CONTAINERD, &config.replace(":9", ":7"));
    node.apply("").accepted();
    assert_eq!(node.read(CONTAINERD), config.replace(":9", ":7"));
}

#[test]
fn a_record_without_the_claim_gives_the_image_back_from_its_last_change() {
    let node = Node::joined("1.34.3");
    let config = format!("version = 2\n[{CRI}]\nsandbox_image = \"old:1\"\n{SYSTEMD}");
    node.write(CONTAINERD, &config);
    node.apply(WRONG).accepted();
    let mut record: Value = serde_json::from_str(&node.read(RECORD)).unwrap();
    record["owned"].as_object_mut().unwrap().remove("runtime").unwrap();
    node.write(RECORD, &record.to_string());
    node.apply("").accepted();
    assert_eq!(node.read(CONTAINERD), config);
}

#[test]
fn an_edit_wakes_no_dormant_setting() {
    let cases = [
        ("2.1.4", format!("[{CRI}.containerd]\nsnapshotter = \"zfs\"\n"), "containerd.snapshotter"),
        (
            "2.1.4",
            "[plugins.cri.registry.mirrors.a]\nendpoint = [\"http://b\"]\n".to_owned(),
            "registry.mirrors",
        ),
        ("1.7.27", format!("[{CRI}]\nsandbox_image = \"old:1\"\n"), "sandbox_image"),
        ("1.7.27", "[plugins.\"io.containerd.internal.v1.opt\"]\npath = \"/a\"\n".to_owned(), "opt.path"),
        (
            "1.7.27",
            "disabled_plugins = [\"io.containerd.snapshotter.v1.zfs\"]\n".to_owned(),
            "disabled_plugins",
        ),
    ];
    for (version, config, name) in &cases {
        for (node, code) in
            [(Node::bare("1.34.3"), "runtime-change"), (Node::joined("1.34.3"), "needs-drain")]
        {
            install_containerd(&node, version);
            node.write(CONTAINERD, config);
            node.apply_once("configure_runtime: true").assert_finding(&format!("error {code}"), name);
            node.apply_once(&format!("configure_runtime: true, allow: [{code}]")).accepted();
        }
    }
}

#[test]
fn settings_that_are_in_effect_or_requested_are_not_dormant() {
    for (version, config) in [
        ("2.1.4", format!("[{CRI}]\nsandbox_image = \"old:1\"\n{SYSTEMD}")),
        ("2.1.4", format!("[{CRI}]\nsandbox_image = \"a.example/puase:9\"\n")),
        ("1.7.27", "[plugins.cri.containerd]\nsnapshotter = \"zfs\"\n".to_owned()),
        ("1.7.27", "[plugins.'io.containerd.cri.v1.images']\nsnapshotter = 'zfs'\n".to_owned()),
        ("1.7.27", "disabled_plugins = [\"cri\"]\n".to_owned()),
    ] {
        let node = Node::bare("1.34.3");
        install_containerd(&node, version);
        node.write(CONTAINERD, &config);
        node.apply_once(WRONG).accepted();
    }
}

#[test]
fn a_cgroup_driver_goes_back_only_with_the_kubelets_and_a_drain() {
    let node = Node::joined("1.34.3");
    node.write(CONTAINERD, &format!("version = 2\n{SYSTEMD}"));
    let found = node.read(CONTAINERD);
    node.apply("configure_runtime: true, cgroup_driver: cgroupfs, allow: [needs-drain]").accepted();
    assert_eq!(node.apply("cgroup_driver: cgroupfs").accepted()["changed"], false);
    node.apply("").assert_finding("error needs-drain", "cgroupDriver");
    node.apply("allow: [needs-drain]").accepted();
    assert_eq!(node.read(CONTAINERD), found);
}
