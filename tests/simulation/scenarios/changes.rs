//! Changes to a joined node, and their rollback.

use std::time::Duration;

use serde_json::json;

use super::node::{Node, fatal, pods};
use crate::model::paths::{CONTAINERD_CONFIG, DROP_IN};
use crate::model::{FATAL_PAUSE_IMAGE, Mishap, Point, Version};

const CHANGE: &str = "write-files restart-kubelet await-health";
const ROLLED_BACK: &str =
    "write-files:undone restart-kubelet await-health:failed roll-back restart-kubelet await-health";
const HEALTHY_AGAIN: &str = "error kubelet-unhealthy: rolled back, and the kubelet is healthy again";

#[test]
fn a_long_healthy_kubelet_is_not_waited_for() {
    let node = Node::joined();
    let run = node.run(&pods(50)).expect(0, "", "");
    assert_eq!(run.json["in_sync"], true);
    assert!(run.took < Duration::from_secs(1));
    node.run(&pods(60)).expect(0, CHANGE, "");
}

#[test]
fn a_kubelet_that_is_down_is_restarted_or_warned_of() {
    let faults: [fn(&Node); 3] = [
        |node| node.systemctl("stop"),
        |node| node.world().kubelet.process.as_mut().unwrap().is_hung = true,
        |node| {
            node.world().kubelet.is_broken = true;
            node.systemctl("restart");
            node.world().wait(5);
        },
    ];
    for fault in faults {
        let mut node = Node::joined();
        fault(&node);
        node.flags["restart"] = false.into();
        let warned =
            node.run(&pods(50)).expect(0, "await-health:failed", "warning kubelet-unhealthy: left as it is");
        assert!(warned.trace.commands.is_empty() && warned.json["in_sync"] == false);
        node.world().kubelet.is_broken = false;
        node.flags["restart"] = true.into();
        node.run(&pods(50)).expect(0, "restart-kubelet await-health", "");
    }
}

#[test]
fn a_crash_loop_that_is_caught_while_running_is_not_green() {
    let node = Node::joined();
    node.world().kubelet.is_broken = true;
    node.systemctl("restart");
    node.world().wait(1);
    node.run(&pods(50)).expect(3, "await-health:failed", "error kubelet-unhealthy: does not stay up");
}

#[test]
fn a_masked_or_outdated_kubelet_is_left_alone_and_is_no_success() {
    let node = Node::joined();
    node.world().install(Version { minor: 34, patch: 4 });
    node.run(&pods(50)).expect(3, "", "error kubelet-outdated: 1.34.3");
    node.world().kubelet.is_masked = true;
    let masked = node.run(&pods(60)).expect(
        3,
        "write-files restart-kubelet:skipped",
        "warning kubelet-unhealthy: masked",
    );
    assert_eq!(masked.json["restart_required"], json!(["kubelet"]));
}

#[test]
fn a_fatal_change_is_rolled_back_and_not_repeated_until_something_differs() {
    let mut node = Node::joined();
    let before = node.read(DROP_IN);
    assert_eq!(node.run(&fatal()).expect(3, ROLLED_BACK, HEALTHY_AGAIN).json["rolled_back"], true);
    assert_eq!(node.read(DROP_IN), before);
    node.run(&pods(50)).expect(0, "", "");
    assert!(
        node.run(&fatal())
            .expect(3, "", "error failed-before: address already in use")
            .trace
            .commands
            .is_empty()
    );

    node.flags["retry"] = true.into();
    node.run(&fatal()).expect(3, ROLLED_BACK, HEALTHY_AGAIN);
    node.flags["retry"] = false.into();
    node.write("/etc/default/kubelet", "KUBELET_EXTRA_ARGS=--v=2");
    node.run(&fatal()).expect(3, ROLLED_BACK, HEALTHY_AGAIN);
    node.run(&pods(60)).expect(0, CHANGE, "");
}

#[test]
fn a_change_is_not_blamed_when_its_rollback_does_not_help() {
    let node = Node::joined();
    node.world().kubelet.is_broken = true;
    node.run(&pods(60)).expect(
        3,
        &format!("{ROLLED_BACK}:failed"),
        "error kubelet-unhealthy: did not repair",
    );
    node.world().kubelet.is_broken = false;
    node.run(&pods(60)).expect(0, CHANGE, "");
}

#[test]
fn a_rollback_goes_to_the_last_healthy_state() {
    let mut node = Node::joined();
    node.flags["restart"] = false.into();
    for request in [pods(60), fatal()] {
        let withheld = node.run(&request).expect(0, "write-files restart-kubelet:skipped", "");
        assert_eq!(
            [&withheld.json["restart_required"], &withheld.json["in_sync"]],
            [&json!(["kubelet"]), &json!(false)]
        );
    }
    node.flags["restart"] = true.into();
    node.run(&fatal()).expect(3, ROLLED_BACK.trim_start_matches("write-files:undone "), HEALTHY_AGAIN);
    assert!(node.read(DROP_IN).contains("maxPods: 50"));
    node.run(&fatal()).expect(3, "", "error failed-before: address already in use");
}

#[test]
fn a_restart_stays_due_until_the_kubelet_has_been_healthy() {
    let mut node = Node::joined();
    node.flags["restart"] = false.into();
    node.run(&fatal());
    node.systemctl("restart");
    for seconds in [1, 4] {
        node.world().wait(seconds);
        assert_eq!(node.run(&fatal()).json["restart_required"], json!(["kubelet"]));
    }
}

#[test]
fn only_what_a_restart_acts_on_causes_one() {
    let cases = [
        ("node_labels: {pool: a}", "write-files"),
        ("node_extra_taints: 'a:NoSchedule'", "write-files"),
        ("node_labels: {topology.kubernetes.io/zone: a}", CHANGE),
    ];
    for (options, steps) in cases {
        let node = Node::joined();
        let request = format!("{}, configure_node: false, {options}", pods(50));
        assert_eq!(
            node.run(&request).expect(0, steps, "warning node-object-unchanged: kubectl").json["restart_required"],
            json!([])
        );
    }
}

#[test]
fn a_runtime_that_does_not_restart_is_rolled_back() {
    let node = Node::joined();
    let before = node.read(CONTAINERD_CONFIG);
    let request = format!("configure_runtime: true, pause_image: '{FATAL_PAUSE_IMAGE}', {}", pods(50));
    let steps =
        "write-files:undone restart-runtime:failed roll-back restart-runtime await-runtime await-health";
    node.run(&request).expect(3, steps, "error runtime-down: containerd did not start");
    assert_eq!(node.read(CONTAINERD_CONFIG), before);
}

#[test]
fn a_change_that_is_killed_at_any_write_is_finished_by_the_next_run() {
    for (request, status, left) in [(pods(60), 0, 60), (fatal(), 3, 50)] {
        for mishap in [Mishap::KillBefore, Mishap::KillAfter] {
            for write in 1.. {
                let node = Node::joined();
                if node.run_with(&request, mishap, Point::Write(write)).status.is_some() {
                    assert!(write > 3);
                    break;
                }
                assert_eq!(node.run(&request).status, Some(status));
                assert!(node.read(DROP_IN).contains(&format!("maxPods: {left}")));
                node.run(&pods(left)).expect(0, "", "");
            }
        }
    }
}
