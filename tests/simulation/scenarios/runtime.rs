//! The container runtime is asked, started and tested before the kubelet depends on it.

use super::node::{Node, TOKEN, pods};
use crate::model::paths::{CONTAINERD_CONFIG, RECORD};
use crate::model::{FATAL_PAUSE_IMAGE, MISSING_IMAGE, Mishap, Point, UNTRUSTED_MIRROR};

const JOIN: &str = "enable-kubelet join await-health remove-join-file";
const HOSTS: &str = "/etc/containerd/certs.d/registry.k8s.io/hosts.toml";

fn containerd(node: &Node, verb: &str) {
    node.world().systemctl(&[verb, "containerd"]).unwrap();
}

fn with_image(image: &str) -> String {
    format!("configure_runtime: true, pause_image: '{image}', {}", pods(50))
}

fn with_mirror(url: &str) -> String {
    format!("configure_runtime: true, registry_mirrors: {{registry.k8s.io: ['{url}']}}, {}", pods(50))
}

fn running_image(node: &Node) -> serde_json::Value {
    node.world().containerd.healthy().unwrap().settings["pauseImage"].clone()
}

/// Someone edits the config, and does not restart containerd.
fn edit_image(node: &Node, image: &str) {
    let table = format!("[plugins.\"io.containerd.grpc.v1.cri\"]\nsandbox_image = \"{image}\"\n");
    node.write(CONTAINERD_CONFIG, &(node.read(CONTAINERD_CONFIG) + &table));
}

#[test]
fn a_stopped_and_disabled_runtime_is_started_and_enabled_before_the_join() {
    let node = Node::bare();
    containerd(&node, "stop");
    node.world().containerd.is_enabled = false;
    let steps = format!("start-runtime await-runtime test-sandbox enable-runtime write-files {JOIN}");
    node.run(TOKEN).expect(0, &steps, "");
    assert!(node.world().would_survive_reboot() && !node.world().images.has_test_sandbox);
}

#[test]
fn status_and_a_dry_run_only_ask() {
    let mut node = Node::joined();
    containerd(&node, "stop");
    let status = node.status(&pods(50)).ends(3, "error runtime-down: containerd is stopped");
    node.set_dry_run(true);
    let dry = node.run(&with_image(MISSING_IMAGE)).ends(0, "warning runtime-down: containerd is stopped");
    assert!(status.trace.changes.is_empty() && dry.trace.changes.is_empty());
}

#[test]
fn a_runtime_that_would_not_start_at_boot_is_reported_and_enabled() {
    let node = Node::joined();
    node.world().containerd.is_enabled = false;
    node.status(&pods(50)).ends(0, "warning runtime-down: not enabled");
    node.run(&pods(50)).expect(0, "enable-runtime", "");
    node.status(&pods(50)).ends(0, "");
}

#[test]
fn the_kubelet_is_left_alone_while_the_runtime_is_down() {
    // How it is broken, the steps, and the finding.
    type Row = (fn(&Node), &'static str, &'static str);
    let rows: [Row; 3] = [
        (
            |node| {
                containerd(node, "stop");
                node.world().containerd.is_masked = true;
            },
            "",
            "error runtime-down: masked",
        ),
        (
            |node| node.world().containerd.process.as_mut().unwrap().is_hung = true,
            "await-runtime:failed",
            "error runtime-down: runs, but does not answer",
        ),
        (
            |node| {
                edit_image(node, FATAL_PAUSE_IMAGE);
                containerd(node, "stop");
            },
            "start-runtime:failed",
            "error runtime-down: failed to load plugin",
        ),
    ];
    for (spoil, steps, finding) in rows {
        let node = Node::joined();
        spoil(&node);
        let changes = node.run(&pods(60)).expect(3, steps, finding).trace.changes;
        assert!(changes.iter().all(|change| change.ends_with(" containerd")), "{changes:?}");
    }
}

#[test]
fn a_machine_that_can_start_no_pod_does_not_join_and_stays_as_it_was() {
    let rows = [
        (with_image(MISSING_IMAGE), false, "error sandbox-failed: no such image"),
        (with_mirror(UNTRUSTED_MIRROR), false, "error sandbox-failed: certificate of untrusted.example"),
        (pods(50), true, "error sandbox-failed: The OCI runtime"),
    ];
    for (request, is_runc_missing, finding) in rows {
        let node = Node::bare();
        node.world().images.is_runc_missing = is_runc_missing;
        let before = (node.read(CONTAINERD_CONFIG), running_image(&node));
        node.run(&format!("{TOKEN}, {request}")).ends(3, finding);
        assert_eq!((node.read(CONTAINERD_CONFIG), running_image(&node)), before);
        assert!(node.world().cluster.nodes.is_empty() && !node.has(RECORD) && !node.has(HOSTS));

        node.world().images.is_runc_missing = false;
        node.run(TOKEN).ends(0, "");
    }
}

#[test]
fn an_image_that_arrives_later_can_be_allowed() {
    let request = format!("{TOKEN}, allow: sandbox-failed, {}", with_image(MISSING_IMAGE));
    let node = Node::bare();
    node.run(&request).ends(0, "warning sandbox-failed: no such image");
    assert_eq!(running_image(&node), MISSING_IMAGE);
}

#[test]
fn a_change_after_which_no_pod_starts_is_rolled_back_without_the_kubelet() {
    for request in [with_image(MISSING_IMAGE), with_mirror(UNTRUSTED_MIRROR)] {
        let node = Node::joined().busy();
        let before = (node.read(CONTAINERD_CONFIG), running_image(&node));
        let run = node.run(&request).ends(3, "error sandbox-failed: rolled back");
        assert!(!run.trace.commands.iter().any(|command| command.ends_with("kubelet")), "{}", run.steps());
        assert_eq!((node.read(CONTAINERD_CONFIG), running_image(&node)), before);
        assert!(!node.has(HOSTS) && run.json["steps"].to_string().contains("healthy for 2 s"));
        node.run(&pods(50)).expect(0, "", "");
    }
}

#[test]
fn only_the_first_mirror_restarts_the_runtime() {
    let node = Node::joined();
    let steps = "write-files restart-runtime await-runtime test-sandbox await-health";
    node.run(&with_mirror("https://a.example")).expect(0, steps, "");
    let run = node.run(&with_mirror("https://b.example")).ends(0, "");
    assert!(run.trace.commands.is_empty() && run.steps().contains("test-sandbox"), "{}", run.steps());
    node.run(&with_mirror("https://b.example")).expect(0, "", "");
}

#[test]
fn a_run_that_is_killed_at_any_write_leaves_nothing_behind_the_next() {
    let join = format!("{TOKEN}, {}", with_mirror("https://a.example"));
    // The node, the request, and the status of the next run.
    type Row<'a> = (fn() -> Node, &'a str, u8);
    let rows: [Row<'_>; 4] = [
        (Node::bare, &join, 0),
        (Node::bare, &format!("{TOKEN}, {}", with_image(MISSING_IMAGE)), 3),
        (Node::joined, &with_mirror("https://a.example"), 0),
        (Node::joined, &with_mirror(UNTRUSTED_MIRROR), 3),
    ];
    for (start, request, status) in rows {
        for write in 1.. {
            let node = start();
            if node.run_with(request, Mishap::KillAfter, Point::Write(write)).status.is_some() {
                break;
            }
            let next = node.run(request);
            assert_eq!(next.status, Some(status), "write {write}: {:#}", next.json["findings"]);
            assert!(!node.world().images.has_test_sandbox, "write {write}");
            assert_eq!(node.has(HOSTS), status == 0, "write {write}: {}", next.steps());
        }
    }
}

#[test]
fn what_the_runtime_says_beats_its_files() {
    let node = Node::joined();
    edit_image(&node, "a.example/pause:1");
    node.status(&pods(50)).ends(0, "warning runtime-change: A restart of the container runtime is due");
    assert!(!node.run(&pods(60)).trace.commands.iter().any(|command| command.ends_with("containerd")));
    node.run(&with_mirror("https://a.example")).expect(1, "", "error runtime-change: someone's edit");

    node.run(&with_image("a.example/pause:1")).ends(0, "");
    assert_eq!(running_image(&node), "a.example/pause:1");
}

#[test]
fn before_the_join_a_runtime_that_lags_behind_its_files_is_restarted() {
    let node = Node::bare();
    edit_image(&node, "a.example/pause:1");
    node.run(TOKEN).ends(0, "");
    assert_eq!(running_image(&node), "a.example/pause:1");
}

#[test]
fn it_is_not_restarted_into_someones_edit_that_it_would_reject() {
    let node = Node::joined();
    node.write(CONTAINERD_CONFIG, &node.read(CONTAINERD_CONFIG).replace("-999", "'low'"));
    let run = node.run(&with_image("a.example/pause:1"));
    assert!(run.expect(1, "", "error broken-runtime-config: oom_score").trace.changes.is_empty());
}

#[test]
fn leave_takes_the_mirrors_and_passwords_with_it() {
    let node = Node::bare();
    let before = node.read(CONTAINERD_CONFIG);
    let login = "registry_auth: {a.example: {username: me, password: hunter2}}";
    let node = node.join(&format!("{login}, {}", with_mirror("https://a.example")));
    assert!(node.has(HOSTS) && node.read(CONTAINERD_CONFIG).contains("hunter2"));
    assert_eq!(node.leave().status, Some(0));
    assert_eq!((node.has(HOSTS), node.read(CONTAINERD_CONFIG)), (false, before));
}
