use std::time::Duration;

use serde_json::json;

use super::fake_host::{DROP_IN, FATAL, FakeHost};
use super::node::{Node, pods};
use crate::system::Host;

const CHANGE: &str = "write-files restart-kubelet await-health";
const ROLLED_BACK: &str =
    "write-files:undone restart-kubelet await-health:failed roll-back restart-kubelet await-health";
const HEALTHY_AGAIN: &str = "error kubelet-unhealthy: rolled back, and the kubelet is healthy again";

fn crash_loop(host: &FakeHost, seconds: u64) {
    let now = host.now().ticks;
    host.state().kubelet = Some((now, true));
    host.sleep(Duration::from_secs(seconds));
}

#[test]
fn a_long_healthy_kubelet_is_not_waited_for() {
    let node = Node::joined();
    let before = node.host.now();
    assert_eq!(node.run(&pods(50)).expect(0, "", "").json["in_sync"], true);
    assert!(node.host.now().since(&before) < Duration::from_secs(1));
    node.run(&pods(60)).expect(0, CHANGE, "");
}

#[test]
fn a_kubelet_that_is_down_is_restarted_or_warned_of() {
    let faults: [fn(&FakeHost); 3] =
        [|host| host.state().kubelet = None, |host| host.state().is_hung = true, |host| crash_loop(host, 5)];
    for fault in faults {
        let mut node = Node::joined();
        fault(&node.host);
        node.asked.policy.restart = false;
        let warned =
            node.run(&pods(50)).expect(0, "await-health:failed", "warning kubelet-unhealthy: left as it is");
        assert!(warned.commands.is_empty() && warned.json["in_sync"] == false);
        node.asked.policy.restart = true;
        node.run(&pods(50)).expect(0, "restart-kubelet await-health", "");
    }
}

#[test]
fn a_crash_loop_that_is_caught_while_running_is_not_green() {
    let node = Node::joined();
    crash_loop(&node.host, 1);
    node.run(&pods(50)).expect(3, "await-health:failed", "error kubelet-unhealthy: does not stay up");
}

#[test]
fn a_masked_or_outdated_kubelet_is_only_warned_of() {
    let node = Node::joined();
    node.host.state().is_outdated = true;
    node.run(&pods(50)).expect(0, "", "warning kubelet-outdated: 1.33.4");
    node.host.state().is_masked = true;
    let masked = node.run(&pods(60)).expect(
        0,
        "write-files restart-kubelet:skipped",
        "warning kubelet-unhealthy: masked",
    );
    assert_eq!(masked.json["restart_required"], json!(["kubelet"]));
}

#[test]
fn a_fatal_change_is_rolled_back_and_not_repeated_until_something_differs() {
    let mut node = Node::joined();
    let before = node.host.read(DROP_IN);
    assert_eq!(node.run(&pods(FATAL)).expect(3, ROLLED_BACK, HEALTHY_AGAIN).json["rolled_back"], true);
    assert_eq!(node.host.read(DROP_IN), before);
    node.run(&pods(50)).expect(0, "", "");
    assert!(node.run(&pods(FATAL)).expect(3, "", "error failed-before: died in").commands.is_empty());

    node.asked.policy.retry = true;
    node.run(&pods(FATAL)).expect(3, ROLLED_BACK, HEALTHY_AGAIN);
    node.asked.policy.retry = false;
    node.host.write("/etc/default/kubelet", "KUBELET_EXTRA_ARGS=--v=2");
    node.run(&pods(FATAL)).expect(3, ROLLED_BACK, HEALTHY_AGAIN);
    node.run(&pods(60)).expect(0, CHANGE, "");
}

#[test]
fn a_change_is_not_blamed_when_its_rollback_does_not_help() {
    let node = Node::joined();
    node.host.state().is_broken = true;
    node.run(&pods(60)).expect(
        3,
        &format!("{ROLLED_BACK}:failed"),
        "error kubelet-unhealthy: did not repair",
    );
    node.host.state().is_broken = false;
    node.run(&pods(60)).expect(0, CHANGE, "");
}

#[test]
fn a_rollback_goes_to_the_last_healthy_state() {
    let mut node = Node::joined();
    node.asked.policy.restart = false;
    for count in ["6660", FATAL] {
        let withheld = node.run(&pods(count)).expect(0, "write-files restart-kubelet:skipped", "");
        assert_eq!(
            [&withheld.json["restart_required"], &withheld.json["in_sync"]],
            [&json!(["kubelet"]), &json!(false)]
        );
    }
    node.asked.policy.restart = true;
    node.run(&pods(FATAL)).expect(3, ROLLED_BACK.trim_start_matches("write-files:undone "), HEALTHY_AGAIN);
    assert!(node.host.read(DROP_IN).contains("maxPods: 50"));
    node.run(&pods(FATAL)).expect(3, "", "error failed-before: died in");
}

#[test]
fn a_restart_stays_due_until_the_kubelet_has_been_healthy() {
    let mut node = Node::joined();
    node.asked.policy.restart = false;
    node.run(&pods(FATAL));
    node.host.start_kubelet();
    for seconds in [1, 4] {
        node.host.sleep(Duration::from_secs(seconds));
        assert_eq!(node.run(&pods(FATAL)).json["restart_required"], json!(["kubelet"]));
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
        let (node, request) = (Node::joined(), format!("{}, {options}", pods(50)));
        assert_eq!(
            node.run(&request).expect(0, steps, "warning node-object-unchanged: kubectl").json["restart_required"],
            json!([])
        );
    }
}

#[test]
fn a_runtime_that_does_not_restart_is_rolled_back() {
    let node = Node::joined();
    node.host.write("/etc/containerd/config.toml", "version = 2\n");
    node.host.state().has_broken_runtime = true;
    let request = format!("configure_runtime: true, pause_image: 'pause:{FATAL}', {}", pods(50));
    let steps =
        "write-files:undone restart-runtime:failed roll-back restart-runtime restart-kubelet await-health";
    node.run(&request).expect(3, steps, "error step-failed: containerd did not start");
    assert_eq!(node.host.read("/etc/containerd/config.toml"), "version = 2\n");
}

#[test]
fn a_change_that_is_killed_at_any_command_is_finished_by_the_next_run() {
    let cases = [("60", 1, 0, "60"), (FATAL, 1, 3, "50"), (FATAL, 2, 3, "50")];
    for ((count, at, status, left), is_after) in
        cases.into_iter().flat_map(|case| [(case, false), (case, true)])
    {
        let node = Node::joined();
        assert!(node.run_killed(&pods(count), (at, is_after)));
        assert_eq!(node.run(&pods(count)).status, status);
        assert!(node.host.read(DROP_IN).contains(&format!("maxPods: {left}")));
        node.run(&pods(left)).expect(0, "", "");
    }
}

#[test]
fn a_role_with_no_request_says_what_it_removes_and_stops_at_a_misspelling() {
    let mut node = Node::joined();
    node.asked.variables = Some(vec!["worker_restart".into(), "worker_conifg".into()]);
    node.run("").expect(1, "", "error unknown-option: worker_conifg");
    node.asked.variables = Some(vec!["worker_restart".into()]);
    node.run("").expect(0, CHANGE, "warning settings-removed: removes maxPods.");
}
