//! Status 0 means a node that works in its cluster.

use std::time::Duration;

use super::node::{Node, TOKEN, pods};
use crate::model::{Mishap, Point, UNHEARD_CONTENT_TYPE};

const ROLLED_BACK: &str =
    "write-files:undone restart-kubelet await-health:failed roll-back restart-kubelet await-health";

fn unheard() -> String {
    format!("kubelet_extra_config: {{contentType: {UNHEARD_CONTENT_TYPE}}}")
}

#[test]
fn a_change_that_leaves_the_node_worse_is_rolled_back_and_not_repeated() {
    let cases = [
        (unheard(), "does not hear from the kubelet"),
        ("kubelet_extra_config: {runtimeRequestTimeout: 3s}".into(), "is not Ready: PLEG is not healthy"),
        ("kubelet_extra_config: {evictionHard: {containerfs.available: 90%}}".into(), "now has DiskPressure"),
    ];
    for (request, cause) in cases {
        let node = Node::joined();
        node.run(&request).expect(3, ROLLED_BACK, &format!("error kubelet-unhealthy: {cause}"));
        assert_eq!(node.running("maxPods"), 50);
        node.run(&request).expect(3, "", &format!("error failed-before: {cause}"));
        node.status(&pods(50)).ends(0, "");
    }
}

#[test]
fn a_change_that_cut_the_kubelet_off_is_rolled_back_by_the_run_after_a_kill() {
    let mut has_tried = false;
    for write in 1..30 {
        let node = Node::joined();
        node.run_with(&unheard(), Mishap::KillAfter, Point::Write(write));
        node.world().wait(600);
        has_tried |= node.running("contentType") == UNHEARD_CONTENT_TYPE;
        assert_eq!(node.run(&unheard()).status, Some(3));
        assert_eq!(node.running("maxPods"), 50, "killed after write {write}");
    }
    assert!(has_tried);
}

#[test]
fn a_sound_change_stays_if_the_control_plane_goes_away() {
    // It is away for good, or comes back just before the time is up.
    for (away, status) in [(100_000, 3), (125, 0)] {
        let node = Node::joined();
        let now = node.world().now();
        node.world().cluster.down_at = now + Duration::from_secs(1);
        node.world().cluster.up_at = now + Duration::from_secs(away);
        let run = node
            .run(&pods(60))
            .ends(status, if status == 0 { "" } else { "error api-unreachable: settings stay" });
        assert_eq!((&run.json["rolled_back"], node.running("maxPods")), (&false.into(), 60.into()));
        node.world().wait(100_000);
        node.run(&pods(60)).expect(0, "", "");
    }
}

#[test]
fn converge_and_status_agree_on_a_node_that_is_not_in_its_cluster() {
    type Trouble = fn(&Node);
    let cases: [(Trouble, &str); 3] = [
        (|node| node.world().cluster.nodes.clear(), "error drift: no Node worker"),
        (|node| node.world().cluster.up_at = Duration::MAX, "error api-unreachable: not known"),
        (
            |node| {
                node.world().kubelet.process.as_mut().unwrap().settings["contentType"] =
                    UNHEARD_CONTENT_TYPE.into()
            },
            "error node-not-ready: Kubelet stopped posting node status",
        ),
    ];
    for (trouble, finding) in cases {
        let mut node = Node::joined();
        trouble(&node);
        node.world().wait(60);
        assert!(!node.run(&pods(50)).expect(3, "", finding).is_in_sync());
        assert!(!node.status(&pods(50)).ends(3, finding).is_in_sync());
        node.flags["restart"] = false.into();
        node.run(&pods(50)).expect(0, "", &finding.replace("error", "warning"));
    }
}

#[test]
fn a_missing_network_plugin_fails_only_status_and_wait_ready() {
    let mut node = Node::bare();
    node.world().cluster.has_pod_network = false;
    let request = format!("{TOKEN}, strict: true");
    assert!(node.run(&request).ends(0, "warning node-not-ready: NetworkPluginNotReady").is_in_sync());
    assert!(node.status(&request).ends(3, "error node-not-ready: NetworkPluginNotReady").is_in_sync());
    node.flags["wait_ready"] = true.into();
    node.run(&request).expect(3, "await-node:failed", "error node-not-ready: has not changed in 120 seconds");
    node.world().cluster.has_pod_network = true;
    node.run(&request).ends(0, "");
}

#[test]
fn a_request_for_another_cluster_is_refused() {
    let node = Node::joined();
    let other = format!("{}, discovery_token_hash: {}", pods(60), "ab".repeat(32));
    assert!(node.run(&other).expect(1, "", "error wrong-cluster: sha256:52d1").trace.changes.is_empty());
    node.command("apply", &other, None).ends(1, "error wrong-cluster: leave");
    assert!(!node.status(&other).ends(3, "error wrong-cluster: another").is_in_sync());
    node.run(&format!("{}, {TOKEN}", pods(60))).ends(0, "");
}

#[test]
fn a_waived_fault_does_not_count_against_the_status() {
    let node = Node::joined();
    node.write("/etc/default/kubelet", "KUBELET_EXTRA_ARGS=--max-pods=44\n");
    node.run(&pods(50)).ends(1, "error overridden: --max-pods");
    let request = format!(
        "{}, allow: [overridden, node-object-unchanged], node_extra_taints: 'a:NoSchedule'",
        pods(50)
    );
    node.run(&request).ends(0, "warning drift: maxPods is 44");
    node.status(&request).ends(0, "warning node-object-unchanged: a:NoSchedule");
}

#[test]
fn no_failed_call_makes_a_due_taint_pass() {
    let request = format!("{}, node_extra_taints: 'a:NoSchedule'", pods(50));
    let joined = Node::joined();
    for number in 1.. {
        let node = Node::bare();
        *node.world() = joined.world().clone();
        let run = node.run_with(&request, Mishap::Failure, Point::Call { after_write: 1, number });
        assert_ne!(run.status, Some(0), "{:?}", run.struck);
        if run.struck.is_none() {
            assert!(number > 20);
            break;
        }
    }
}
