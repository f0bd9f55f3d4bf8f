//! A fatal change that comes on top of changes which no kubelet has run with yet.

use crate::model::paths::{CONFIG_FILE, RECORD};
use crate::model::{FATAL_PORT, Mishap, Point, Version};
use crate::scenarios::node::{Node, STATIC, fatal, pods};

const PATCH: &str = "kubelet_config_route: patch";

/// Its files are sound, and the oldest that its record knows are fatal.
fn with_fatal_past() -> Node {
    let node = Node::on(25).join(&pods(50));
    assert_eq!(node.command("apply", &format!("{PATCH}, {}", fatal()), None).status, Some(0));
    node.world().files.remove(RECORD);
    assert_eq!(node.command("apply", &pods(60), None).status, Some(0));
    assert!(node.world().would_survive_reboot());
    node
}

#[test]
fn what_the_run_found_comes_back_if_nothing_older_works() {
    for flags in ["allow: [needs-upgrade], ", "upgrade: true, "] {
        let node = with_fatal_past();
        node.world().install(Version::of(26));
        node.run(&format!("{flags}{}", fatal())).ends(3, "error kubelet-unhealthy: healthy again");
        assert_eq!(node.running("maxPods"), 60, "{flags}");
        assert!(node.world().would_survive_reboot());
    }
}

#[test]
fn a_rollback_takes_no_value_from_the_cluster() {
    // The second request drops the field, which then gets the cluster's value.
    for request in [format!("{PATCH}, {}", fatal()), String::new()] {
        let node = Node::on(25).join("");
        node.run(&format!("restart: false, {PATCH}, {}", fatal()));
        node.write(CONFIG_FILE, &(node.read(CONFIG_FILE) + "containerLogMaxFiles: 7\n"));
        node.world().cluster.kubelet_config["port"] = FATAL_PORT.into();
        node.run(&request).ends(3, "error kubelet-unhealthy: healthy again");
        assert_eq!(node.running("containerLogMaxFiles"), 7, "{request}");
        assert!(node.world().would_survive_reboot());
    }
}

#[test]
fn what_the_run_found_does_not_come_back_at_the_cost_of_pods() {
    let node = Node::on(33).busy();
    node.world().join_by_hand();
    node.run(&format!("drain: true, {STATIC}")).ends(0, "");
    let node = node.busy();
    let header = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration";
    node.write("/etc/kubernetes/kubelet.conf.d/92-admin.conf", &format!("{header}\nport: {FATAL_PORT}\n"));
    assert_eq!(node.command("rollback", "", None).status, Some(0));
    let run = node.run(&format!("allow: dormant-drop-in, {STATIC}")).ends(3, "error kubelet-unhealthy: ");
    assert_eq!(run.trace.disruptions, [""; 0]);
}

#[test]
fn a_kubelet_that_has_only_just_started_is_still_known_after_a_write() {
    let node = Node::on(33).join(&pods(50));
    let request = "configure_runtime: true, cgroup_driver: cgroupfs";
    let kill = Point::Named("systemctl restart kubelet");
    assert_eq!(node.run_with(&format!("drain: true, {request}"), Mishap::KillAfter, kill).status, None);
    node.world().wait(1);
    node.world().install(Version::of(34));
    let run = node.run(&format!("upgrade: true, {request}"));
    assert_eq!(run.status, Some(0), "{:#}", run.json["findings"]);
}
