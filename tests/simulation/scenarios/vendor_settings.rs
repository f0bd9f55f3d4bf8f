//! A setting that the catalog lacks, which only a running kubelet can vouch for.

use super::node::{Node, pods};
use crate::model::paths::CONFIG_FILE;

#[test]
fn a_gate_that_the_kubelet_runs_with_stops_no_change() {
    let node = Node::joined();
    node.write(CONFIG_FILE, &(node.read(CONFIG_FILE) + "featureGates: {VendorGate: true}\n"));
    node.run(&pods(50)).ends(1, "error unknown-gate: VendorGate");
    node.systemctl("restart");
    node.world().wait(120);
    node.run(&pods(50)).ends(0, "warning unknown-gate: VendorGate");
    node.run(&pods(60)).ends(0, "warning unknown-gate: VendorGate");
    assert_eq!(node.running("maxPods"), 60);
}

#[test]
fn a_kubelet_that_keeps_dying_vouches_for_nothing() {
    let node = Node::bare();
    node.world().join_by_hand();
    node.write("/etc/default/kubelet", "KUBELET_EXTRA_ARGS=--max-pod=5");
    node.systemctl("restart");
    node.world().wait(120);
    assert_eq!(node.run(&pods(50)).ends(1, "error unknown-flag: max-pod").trace.changes, [""; 0]);
}
