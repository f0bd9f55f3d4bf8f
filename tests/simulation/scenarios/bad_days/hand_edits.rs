//! Files that differ from what runs, after a hand edit or a `rollback`.

use crate::model::FATAL_PORT;
use crate::model::paths::{CONFIG_FILE, DROP_IN, RECORD};
use crate::scenarios::node::{Node, STATIC, TOKEN, pods};

#[test]
fn undoing_a_drained_change_needs_a_drain_too() {
    let first = "configure_runtime: true, cgroup_driver: systemd";
    for change in ["configure_runtime: true, cgroup_driver: cgroupfs", &format!("{first}, {STATIC}")] {
        let node = Node::bare().join(first);
        assert_eq!(node.run(&format!("drain: true, {change}")).status, Some(0));
        let node = node.busy();
        assert_eq!(node.command("rollback", "", None).status, Some(0));
        let refused = node.run(first).ends(1, "error needs-drain: ");
        assert_eq!(refused.trace.changes, [""; 0]);
        let drained = node.run(&format!("drain: true, {first}"));
        assert_eq!((drained.status, drained.trace.disruptions), (Some(0), Vec::new()));
        assert_eq!([node.running("cgroupDriver"), node.running("cpuManagerPolicy")], ["systemd", "none"]);
    }
}

#[test]
fn a_kubelet_that_does_not_run_its_files_is_restarted() {
    let node = Node::bare().join(&pods(80));
    node.write(DROP_IN, &node.read(DROP_IN).replace("80", "90"));
    assert_eq!(node.run(&pods(90)).status, Some(0));
    assert_eq!(node.running("maxPods"), 90);

    let node = Node::bare().join(&pods(80));
    node.run(&format!("restart: false, {}", pods(90))).ends(0, "");
    node.world().files.remove(RECORD);
    assert_eq!(node.run(&pods(90)).status, Some(0));
    assert_eq!(node.running("maxPods"), 90);
}

#[test]
fn status_reports_a_truncated_record() {
    let node = Node::joined();
    node.write(RECORD, &node.read(RECORD)[..40]);
    let run = node.status("");
    assert!(run.json["findings"].to_string().contains("damaged-record"), "{:#}", run.json["findings"]);
    assert_eq!(run.json["in_sync"], false);
}

#[test]
fn a_hand_edit_is_judged_before_the_restart_that_it_needs() {
    let node = Node::joined().busy();
    let config = node.read(CONFIG_FILE);
    node.write("/etc/default/kubelet", "KUBELET_EXTRA_ARGS=--max-pod=5");
    assert_eq!(node.run(&pods(50)).ends(1, "error unknown-flag: max-pod").trace.changes, [""; 0]);
    node.write("/etc/default/kubelet", "");
    node.write(CONFIG_FILE, &config.replace("cgroupDriver: systemd", "cgroupDriver: cgroupfs"));
    assert_eq!(node.run(&pods(50)).ends(1, "error needs-drain: cgroupDriver").trace.changes, [""; 0]);

    node.write(CONFIG_FILE, &config);
    node.run(&pods(50)).expect(0, "", "");
    node.write(CONFIG_FILE, &format!("{config}podPidsLimit: 999\n"));
    node.run(&pods(50)).expect(0, "restart-kubelet await-health", "");
    assert_eq!(node.running("podPidsLimit"), 999);
}

#[test]
fn a_fatal_hand_edit_is_named_and_stays() {
    let node = Node::joined();
    node.write(CONFIG_FILE, &format!("{}port: {FATAL_PORT}\n", node.read(CONFIG_FILE)));
    node.run(&pods(50)).ends(3, "note advice: these settings have changed: port.");
    assert!(node.read(CONFIG_FILE).contains("port: 6443"));
}

#[test]
fn a_rollback_keeps_an_edit_that_came_between_two_changes() {
    let patched = |config: &str| format!("kubelet_config_route: patch, kubelet_extra_config: {{{config}}}");
    let node = Node::bare().join(&patched("maxPods: 50"));
    node.run(&format!("restart: false, {}", patched("maxPods: 60")));
    node.write(CONFIG_FILE, &(node.read(CONFIG_FILE) + "podPidsLimit: 999\n"));
    assert_eq!(node.run(&patched(&format!("port: {FATAL_PORT}"))).json["rolled_back"], true);
    assert_eq!([node.running("maxPods"), node.running("podPidsLimit")], [50, 999]);
}

#[test]
fn a_runtime_that_has_not_read_the_requested_pause_image_is_restarted() {
    let node = Node::joined();
    let request = format!("configure_runtime: true, pause_image: 'a.example/pause:3.10', {}", pods(50));
    node.run(&format!("restart: false, {request}"));
    node.world().files.remove(RECORD);
    assert!(node.run(&request).steps().contains("restart-runtime"));
    node.run(&request).expect(0, "", "");
}

#[test]
fn a_runtime_restart_that_leave_has_forgotten_comes_with_the_next_join() {
    let node = Node::joined();
    let request = "configure_runtime: true, cgroup_driver: cgroupfs, allow: [needs-drain]";
    node.run(&format!("restart: false, {request}"));
    assert_eq!(node.leave().status, Some(0));
    node.world().wait(60);
    assert!(node.run(&format!("{TOKEN}, {request}")).steps().contains("restart-runtime"));
}
