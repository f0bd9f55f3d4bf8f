//! A call, a join or kubeadm that fails in the middle of a run.

use std::time::Duration;

use crate::model::paths::{CONFIG_FILE, JOIN_MARKER};
use crate::model::{Mishap, Point, Version};
use crate::scenarios::node::{Node, STATIC, TOKEN, fatal, pods};

#[test]
fn a_host_that_cannot_be_prepared_is_rolled_back() {
    let node = Node::joined();
    node.world().set_sysctl("kernel.panic", "0");
    let request = "configure_host: true, kubelet_extra_config: {protectKernelDefaults: true}";
    let run = node.run_with(request, Mishap::Failure, Point::Named("write /proc/sys/kernel/panic"));
    assert!(run.struck.is_some() && run.status != Some(0));
    node.systemctl("restart");
    assert_eq!(node.running("maxPods"), 50);
}

#[test]
fn an_error_between_stop_and_start_is_rolled_back() {
    let node = Node::joined();
    let removal = Point::Named("remove /var/lib/kubelet/cpu_manager_state");
    let run = node.run_with(&format!("drain: true, {STATIC}"), Mishap::Failure, removal);
    assert!(run.struck.is_some() && run.status != Some(0));
    assert_eq!(node.running("maxPods"), 50);
    assert!(!node.is_cordoned());
}

/// Each point at which a run asks systemd about the kubelet, among the first calls after each write.
fn questions_to_systemd(node: fn() -> Node, request: &str) -> Vec<Point> {
    let writes = (1..30).map(|after_write| (1..8).map(move |number| Point::Call { after_write, number }));
    let is_question = |point: &Point| {
        let struck = node().run_with(request, Mishap::KillBefore, *point).struck;
        struck.is_some_and(|call| call.starts_with("systemctl show"))
    };
    writes.filter_map(|mut calls| calls.find(is_question)).collect()
}

#[test]
fn systemd_is_asked_again_if_it_fails_to_answer_once() {
    let points = questions_to_systemd(Node::bare, TOKEN);
    assert!(!points.is_empty());
    for point in points {
        Node::bare().run_with(TOKEN, Mishap::Failure, point).ends(0, "");
    }
    let points = questions_to_systemd(Node::joined, &fatal());
    assert!(!points.is_empty());
    for point in points {
        let node = Node::joined();
        node.run_with(&fatal(), Mishap::Failure, point);
        assert_eq!(node.running("maxPods"), 50);
    }
}

#[test]
fn the_join_after_a_failed_one_starts_clean() {
    for (request, name) in [("node_name: worker-2", "worker-2"), (STATIC, "worker")] {
        let node = Node::bare();
        node.run(&format!("{TOKEN}, {}", fatal())).ends(3, "error join-failed: ");
        assert_eq!(node.run(&format!("{TOKEN}, {request}")).status, Some(0), "{request}");
        assert!(node.world().cluster.is_ready(name), "{request}");
    }
}

fn before_upgrade() -> Node {
    let mut node = Node::on(33).join(&pods(50));
    node.world().install(Version::of(34));
    node.flags["upgrade"] = true.into();
    node.flags["drain"] = true.into();
    node
}

#[test]
fn kubeadms_reason_for_a_failed_upgrade_is_shown() {
    let node = before_upgrade();
    let config = node.read(CONFIG_FILE);
    node.world().kubeadm.preflight_error = Some("unsupported kernel release");
    node.run(&pods(50)).ends(3, "error step-failed: unsupported kernel release");
    assert_eq!(node.read(CONFIG_FILE), config);
}

#[test]
fn kubeadms_warnings_in_an_upgrade_are_shown() {
    let node = before_upgrade();
    node.world().kubeadm.preflight_warning = Some("cgroups v1 is in maintenance mode");
    node.run(&pods(50)).ends(0, "warning kubeadm-warning: maintenance mode");
}

#[test]
fn kubeadms_own_time_limits_hold() {
    let node = before_upgrade();
    node.world().kubeadm.delay = Duration::from_secs(400);
    node.run(&pods(50)).ends(0, "");

    let node = Node::bare();
    node.world().cluster.approves_at = Duration::from_secs(900);
    node.run(&format!("{TOKEN}, timeouts: {{tlsBootstrap: 20m}}")).ends(0, "");
}

#[test]
fn a_kubelet_that_registers_no_node_is_no_success() {
    let node = Node::joined();
    node.write("/var/lib/kubelet/pki/kubelet-client-current.pem", include_str!("../../model/worker-2.crt"));
    node.run(&format!("allow: [node-identity], {}", pods(60)))
        .ends(3, "error node-not-ready: has not registered the Node worker-2");
}

#[test]
fn the_sysctls_stay_while_the_kubelet_needs_them() {
    let node = Node::bare().join("configure_host: true, kubelet_extra_config: {protectKernelDefaults: true}");
    node.write("/etc/default/kubelet", "KUBELET_EXTRA_ARGS=--protect-kernel-defaults=true");
    node.run("").ends(0, "note sysctl: stays without configure_host");
    assert!(node.world().would_survive_reboot());
}

#[test]
fn a_later_change_does_not_cost_an_unsettled_join_its_credentials() {
    let node = Node::joined().busy();
    node.write(JOIN_MARKER, "");
    assert_eq!(node.command("apply", &fatal(), None).status, Some(0));
    node.systemctl("stop");
    let run = node.run(&format!("{TOKEN}, {}", pods(60))).ends(0, "");
    assert!(!run.steps().contains("clean-up"), "{}", run.steps());
}

#[test]
fn a_fatal_join_without_pods_is_made_again_also_after_a_later_change() {
    let node = Node::on(24);
    let kill = Point::Named("kubeadm's phase AwaitTlsBootstrap");
    assert_eq!(node.run_with(&format!("{TOKEN}, {}", fatal()), Mishap::KillAfter, kill).status, None);
    let changed = fatal().replace("port:", "maxPods: 70, port:");
    assert_eq!(node.command("apply", &changed, None).status, Some(0));
    let run = node.run(&format!("{TOKEN}, {}", pods(60))).ends(0, "");
    assert!(run.steps().contains("clean-up"), "{}", run.steps());
}
