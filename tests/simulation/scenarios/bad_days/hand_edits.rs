//! Files that differ from what runs, after a hand edit or a `rollback`.

use crate::model::paths::{DROP_IN, RECORD};
use crate::scenarios::node::{Node, STATIC, pods};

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
