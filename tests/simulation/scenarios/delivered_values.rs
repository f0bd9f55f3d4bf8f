//! Join options that `converge` judges otherwise than `apply`, since it runs the join itself.

use super::node::{Node, TOKEN};

#[test]
fn converge_does_the_waiting_that_kubeadm_ignores() {
    Node::on(30).run(&format!("{TOKEN}, timeouts: {{discovery: 30s}}")).ends(0, "");
}

#[test]
fn a_join_without_its_kubelet_is_refused() {
    let request = format!("{TOKEN}, skip_phases_join: kubelet-start");
    Node::bare().run(&request).expect(1, "", "error join-would-fail: kubelet-start");
}
