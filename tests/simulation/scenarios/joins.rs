//! Joins that succeed, fail or are cut short.

use std::time::Duration;

use super::node::{Node, TOKEN, fatal, pods};
use crate::model::paths::{CA_CERTIFICATE, CA_KEY, JOIN_FILE, JOIN_MARKER, KUBECONFIG};
use crate::model::{Mishap, Point, World};

const JOIN: &str = "test-sandbox write-files enable-kubelet join await-health remove-join-file";

#[test]
fn a_dry_run_lists_the_steps_of_a_join_and_a_second_run_has_none() {
    let mut node = Node::bare();
    node.set_dry_run(true);
    let listed = node.run(TOKEN).expect(0, &(JOIN.replace(' ', ":would ") + ":would"), "");
    assert!(listed.trace.commands.is_empty() && !node.has(JOIN_FILE));
    node.set_dry_run(false);
    let joined = node.run(TOKEN).expect(0, JOIN, "").json;
    assert_eq!(
        [&joined["membership"], &joined["in_sync"]],
        [&"worker".into(), &serde_json::Value::from(true)]
    );
    assert!(!node.has(JOIN_FILE) && !node.has(JOIN_MARKER));
    assert_eq!(node.run("").expect(0, "", "").json["changed"], false);
}

#[test]
fn the_settings_arrive_by_every_route_and_outlast_a_reboot() {
    for minor in [24, 25, 29, 30, 33, 34] {
        let node = Node::on(minor).join(&pods(50));
        assert_eq!(node.running("maxPods"), 50);
        node.run(&pods(60)).ends(0, "");
        node.world().reboot();
        assert_eq!(node.running("maxPods"), 60);
    }
}

#[test]
fn a_machine_that_was_prepared_without_a_token_joins_later_also_by_hand() {
    for minor in [24, 29, 34] {
        let prepared = || {
            let node = Node::on(minor);
            node.run(&format!("{}, join: false", pods(50))).ends(0, "note missing-option: no join file");
            assert!(!node.has(JOIN_FILE) && !node.has(KUBECONFIG));
            node.world().reboot();
            node
        };
        assert_eq!(prepared().join(&pods(50)).running("maxPods"), 50);

        let node = prepared();
        node.world().join_by_hand();
        node.run(&pods(50)).ends(0, "");
        assert_eq!(node.running("maxPods"), 50);
        node.run("kubelet_extra_config: {}, refresh: true").ends(0, "");
        assert_ne!(node.running("maxPods"), 50);
    }
}

#[test]
fn a_node_that_kubeadm_joined_is_adopted_also_after_a_failed_call() {
    let node = Node::bare();
    node.world().join_by_hand();
    let early = Point::Call { after_write: 1, number: 1 };
    let failed = node.run_with(&pods(50), Mishap::Failure, early);
    assert!(failed.struck.is_some());
    assert_eq!(node.run(&pods(50)).status, Some(0));
    assert_eq!(node.running("maxPods"), 50);
}

#[test]
fn a_failed_join_gives_its_cause_is_cleaned_up_and_is_tried_again() {
    let failed = "test-sandbox write-files enable-kubelet join:failed clean-up";
    let cases: [(fn(&mut World), _, _, _); 3] = [
        (
            |world| world.kubeadm.preflight_error = Some("token abcdef.0123456789abcdef is invalid"),
            pods(50),
            failed,
            "error join-failed: [ERROR SystemVerification]: token",
        ),
        (
            |world| world.kubeadm.delay = Duration::MAX,
            pods(50),
            failed,
            "error join-failed: stopped after 600 seconds",
        ),
        (
            |_| {},
            fatal(),
            "test-sandbox write-files enable-kubelet join await-health:failed clean-up",
            "error join-failed: address already in use",
        ),
    ];
    for (spoil, request, steps, finding) in cases {
        let node = Node::bare();
        spoil(&mut node.world());
        let run = node.run(&format!("{TOKEN}, join_timeout: 600, {request}")).expect(3, steps, finding);
        assert_eq!(run.json["membership"], "bare");
        assert!(![KUBECONFIG, CA_CERTIFICATE, JOIN_MARKER].iter().any(|path| node.has(path)));
        node.world().kubeadm = Default::default();
        assert_eq!(node.run(TOKEN).json["in_sync"], true);
    }
}

#[test]
fn what_a_join_needs_is_checked_before_anything_is_written() {
    let cases: [(fn(&mut World), _); 3] = [
        (|world| world.kubeadm.is_missing = true, "error missing-program: not found"),
        (|world| world.kubeadm.is_mute = true, "error missing-program: no answer in 60 seconds"),
        (|world| world.kubelet.is_masked = true, "error kubelet-unit: masked"),
    ];
    for (spoil, finding) in cases {
        let node = Node::bare();
        spoil(&mut node.world());
        node.run(TOKEN).expect(1, "", finding);
    }
}

#[test]
fn a_token_is_asked_for_only_once_the_rest_is_accepted() {
    let mut node = Node::bare();
    node.flags["token_follows"] = true.into();
    assert_eq!(node.run(&pods("many")).expect(1, "", "error wrong-type: maxPods").json["needs_token"], false);
    assert_eq!(node.run(&pods(50)).expect(0, "", "").json["needs_token"], true);
}

#[test]
fn without_a_join_the_files_are_written_and_nothing_is_cleaned_up() {
    let mut node = Node::bare();
    node.write(CA_CERTIFICATE, "ca");
    node.flags["join"] = false.into();
    assert!(node.run(TOKEN).expect(0, "write-files join:skipped", "").trace.commands.is_empty());
    assert!(node.has(CA_CERTIFICATE));
}

#[test]
fn a_join_that_is_killed_at_any_command_is_finished_by_the_next_run() {
    let cases = [
        (Mishap::KillBefore, "systemctl enable", true),
        (Mishap::KillAfter, "systemctl enable", true),
        (Mishap::KillBefore, "kubeadm join", true),
        (Mishap::KillAfter, "kubeadm's phase WriteBootstrapFiles", true),
        (Mishap::KillAfter, "kubeadm's phase WriteConfig", true),
        (Mishap::KillAfter, "kubeadm's phase StartKubelet", false),
        (Mishap::KillAfter, "kubeadm's phase AwaitTlsBootstrap", false),
    ];
    for (mishap, call, joins_again) in cases {
        let node = Node::bare();
        assert_eq!(node.run_with(TOKEN, mishap, Point::Named(call)).status, None);
        let next = node.run(TOKEN);
        assert_eq!((next.status, &next.json["in_sync"]), (Some(0), &true.into()), "{next:#?}");
        assert_eq!(next.trace.commands.contains(&"kubeadm join".to_owned()), joins_again, "{call}");
        assert!(!node.has(JOIN_FILE) && !node.has(JOIN_MARKER));
    }
}

#[test]
fn a_stopped_kubelet_does_not_cost_an_interrupted_join_its_credentials() {
    let node = Node::joined();
    node.write(JOIN_MARKER, "");
    node.systemctl("stop");
    node.run(&format!("{TOKEN}, {}", pods(50))).expect(0, "settle-join await-health settle-join", "");
}

#[test]
fn an_interrupted_join_that_failed_is_cleaned_up_only_for_a_new_one() {
    let node = Node::bare();
    let end_of_join = Point::Named("kubeadm's phase AwaitTlsBootstrap");
    assert_eq!(node.run_with(&format!("{TOKEN}, {}", fatal()), Mishap::KillAfter, end_of_join).status, None);
    node.run("").expect(1, "await-health:failed", "error missing-option: token");
    assert!(node.has(KUBECONFIG));
    node.run(TOKEN).expect(
        0,
        "await-health:failed test-sandbox clean-up write-files enable-kubelet join await-health remove-join-file",
        "",
    );
}

#[test]
fn nothing_is_deleted_from_a_worker_a_control_plane_or_an_unknown_node() {
    let broken_kubelet = "restart-kubelet await-health:failed";
    let cases: [(&[(&str, &str)], _, _, _); 3] = [
        (&[], 3, broken_kubelet, "error kubelet-unhealthy: nothing to roll back"),
        (
            &[(CA_KEY, "key"), (JOIN_MARKER, "")],
            3,
            broken_kubelet,
            "error kubelet-unhealthy: nothing to roll back",
        ),
        (&[(KUBECONFIG, "users: ["), (JOIN_MARKER, "")], 1, "", "error unreadable-node-file: kubelet.conf"),
    ];
    for (files, status, steps, finding) in cases {
        let node = Node::joined();
        files.iter().for_each(|(path, text)| node.write(path, text));
        node.world().kubelet.is_broken = true;
        node.systemctl("restart");
        node.world().wait(5);
        node.run(&format!("{TOKEN}, {}, host_facts: {{joined: false}}", pods(50)))
            .expect(status, steps, finding);
        assert!(node.has(KUBECONFIG) && node.has(CA_CERTIFICATE));
    }
}
