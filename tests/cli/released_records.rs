//! Nodes that a released kubejoin changed. Each folder named below has the files that one `apply` wrote on the
//! stock joined machine. They must never be regenerated.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::node::{CONFIG, DROP_IN, FLAGS, Node, RECORD, walk};
use crate::stock::CONTAINERD;

const SETTINGS: &str = "CONFIG: {maxPods: 57, kubeReserved: {memory: 64Mi}}, feature_gates: QOSReserved=true, node_labels: {pool: a}, FLAGS: {v: 3}";
const RUNTIME: &str = "CONFIG: {maxPods: 57}, configure_runtime: true, pause_image: 'a.example/pause:3.10'";
const PATCH: &str = "/etc/kubernetes/patches/kubeletconfiguration-kubejoin+merge.yaml";

/// The folder, and the version and options that were applied.
const APPLIED: [(&str, &str, &str); 6] = [
    ("format-1/flags", "1.24.3", SETTINGS),
    ("format-1/drop-in", "1.34.3", SETTINGS),
    ("format-1/runtime", "1.29.4", RUNTIME),
    ("format-2/flags", "1.24.3", SETTINGS),
    ("format-2/drop-in", "1.34.3", SETTINGS),
    ("format-2/runtime", "1.29.4", RUNTIME),
];

fn changed_by_release(name: &str, version: &'static str) -> Node {
    let node = Node::stock_joined(version);
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/released").join(name);
    for file in walk(&folder).iter().filter(|path| path.is_file()) {
        let path = format!("/{}", file.strip_prefix(&folder).unwrap().display());
        node.write(&path, &fs::read_to_string(file).unwrap());
        let mode = if path == RECORD { 0o600 } else { 0o644 };
        fs::set_permissions(node.path(&path), fs::Permissions::from_mode(mode)).unwrap();
    }
    node
}

#[track_caller]
fn assert_stock(node: &Node, paths: &[&str]) {
    let stock = Node::stock_joined(node.version);
    for path in paths {
        let [found, original] = [node, &stock].map(|node| fs::read_to_string(node.path(path)).ok());
        assert_eq!(found, original, "{path} on {}", node.version);
    }
}

#[test]
fn the_same_request_changes_nothing_and_can_still_be_rolled_back() {
    for (name, version, options) in APPLIED {
        let node = changed_by_release(name, version);
        let response = node.apply(options).accepted();
        assert!(
            response["changed"] == false && !response.codes("warning").contains(&"damaged-record"),
            "{:#}",
            *response
        );
        node.rollback().accepted();
        assert_stock(&node, &[CONFIG, FLAGS, DROP_IN, PATCH, CONTAINERD]);
    }
}

#[test]
fn a_rollback_gives_back_the_original_bytes() {
    for (name, version, _) in APPLIED {
        let node = changed_by_release(name, version);
        assert_eq!(node.rollback().accepted()["changed"], true, "{name}");
        assert_stock(&node, &[CONFIG, FLAGS, DROP_IN, PATCH, CONTAINERD]);
    }
}

#[test]
fn removing_the_settings_gives_back_the_original_bytes() {
    for (name, version, _) in APPLIED {
        let node = changed_by_release(name, version);
        assert_eq!(node.apply("").accepted()["changed"], true, "{name}");
        assert_stock(&node, &[CONFIG, FLAGS, DROP_IN, PATCH]);
    }
}
