//! A kubelet that systemd starts again after any stop, as on Flatcar.

use super::node::{Node, STATIC, TOKEN, fatal};
use crate::model::Run;
use crate::model::paths::{CA_CERTIFICATE, KUBECONFIG};

fn upheld(node: Node) -> Node {
    node.world().kubelet.is_upheld = true;
    node
}

#[track_caller]
fn assert_removed_while_stopped(node: &Node, run: &Run, path: &str) {
    let changes = &run.trace.changes;
    let removal = changes.iter().position(|change| *change == format!("remove {path}"));
    let before = &changes[..removal.unwrap_or_else(|| panic!("{path} stays: {changes:#?}"))];
    let stop = before.iter().rposition(|change| change == "systemctl stop kubelet").unwrap();
    assert!(!before[stop..].iter().any(|change| change.contains("upholds")), "{changes:#?}");
    assert!(node.world().files.below("/run/systemd/system").iter().all(|path| !path.ends_with(".conf")));
}

#[test]
fn a_state_file_goes_while_it_is_stopped() {
    let node = upheld(Node::joined());
    let run = node.run(&format!("drain: true, {STATIC}"));
    assert_removed_while_stopped(&node, &run, "/var/lib/kubelet/cpu_manager_state");
    assert_eq!(node.running("cpuManagerPolicy"), "static");
}

#[test]
fn so_do_the_credentials_of_a_failed_join() {
    let node = upheld(Node::bare());
    let run = node.run(&format!("{TOKEN}, {}", fatal()));
    assert_removed_while_stopped(&node, &run, CA_CERTIFICATE);
}

#[test]
fn and_those_of_a_node_that_leaves() {
    let node = upheld(Node::joined());
    let run = node.leave();
    assert_removed_while_stopped(&node, &run, KUBECONFIG);
}
