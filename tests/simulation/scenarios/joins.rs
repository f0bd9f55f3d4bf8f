use std::time::Duration;

use super::fake_host::{FATAL, Kubeadm};
use super::node::{Node, TOKEN, pods};
use crate::files::paths::{CA_CERTIFICATE, CA_KEY, JOIN_MARKER, KUBECONFIG};
use crate::system::{Host};

const JOIN: &str = "write-files enable-kubelet join await-health remove-join-file";
const JOIN_FILE: &str = "/etc/kubernetes/config.yaml";

#[test]
fn a_dry_run_lists_the_steps_of_a_join_and_a_second_run_has_none() {
    let mut node = Node::bare();
    node.dry_run = true;
    let listed = node.run(TOKEN).expect(0, &(JOIN.replace(' ', ":would ") + ":would"), "");
    assert!(listed.commands.is_empty() && !node.host.path(JOIN_FILE).exists());
    node.dry_run = false;
    let joined = node.run(TOKEN).expect(0, JOIN, "").json;
    assert_eq!(
        [&joined["membership"], &joined["in_sync"]],
        [&"worker".into(), &serde_json::Value::from(true)]
    );
    assert!(!node.host.path(JOIN_FILE).exists() && !node.host.path(JOIN_MARKER).exists());
    assert_eq!(node.run("").expect(0, "", "").json["changed"], false);
}

#[test]
fn a_failed_join_gives_its_cause_is_cleaned_up_and_is_tried_again() {
    let failed = "write-files enable-kubelet join:failed clean-up";
    let cases = [
        (Kubeadm::RefusesToken, "50", failed, "error join-failed: kubeadm failed: token"),
        (Kubeadm::Hangs, "50", failed, "error join-failed: stopped after 600 seconds"),
        (
            Kubeadm::Joins,
            FATAL,
            "write-files enable-kubelet join await-health:failed clean-up",
            "error join-failed: does not stay up: died in _SYSTEMD",
        ),
    ];
    for (kubeadm, count, steps, finding) in cases {
        let node = Node::bare();
        node.host.state().kubeadm = kubeadm;
        assert_eq!(
            node.run(&format!("{TOKEN}, {}", pods(count))).expect(3, steps, finding).json["membership"],
            "bare"
        );
        assert!(![KUBECONFIG, CA_CERTIFICATE, JOIN_MARKER].iter().any(|path| node.host.path(path).exists()));
        node.host.state().kubeadm = Kubeadm::Joins;
        assert_eq!(node.run(TOKEN).json["in_sync"], true);
    }
}

#[test]
fn what_a_join_needs_is_checked_before_anything_is_written() {
    let cases = [
        (Kubeadm::Missing, false, "error missing-program: not found"),
        (Kubeadm::Slow, false, "error missing-program: no answer in 60 seconds"),
        (Kubeadm::Joins, true, "error kubelet-unit: masked"),
    ];
    for (kubeadm, is_masked, finding) in cases {
        let node = Node::bare();
        node.host.state().kubeadm = kubeadm;
        node.host.state().is_masked = is_masked;
        node.run(TOKEN).expect(1, "", finding);
    }
}

#[test]
fn a_token_is_asked_for_only_once_the_rest_is_accepted() {
    let mut node = Node::bare();
    node.asked.token_follows = true;
    assert_eq!(node.run(&pods("many")).expect(1, "", "error wrong-type: maxPods").json["needs_token"], false);
    assert_eq!(node.run(&pods(50)).expect(0, "", "").json["needs_token"], true);
}

#[test]
fn without_a_join_the_files_are_written_and_nothing_is_cleaned_up() {
    let mut node = Node::bare();
    node.host.write(CA_CERTIFICATE, "ca");
    node.asked.policy.join = false;
    assert!(node.run(TOKEN).expect(0, "write-files join:skipped", "").commands.is_empty());
    assert!(node.host.path(CA_CERTIFICATE).exists());
}

#[test]
fn a_join_that_is_killed_at_any_command_is_finished_by_the_next_run() {
    for (at, is_after) in [(1, false), (1, true), (2, false), (2, true)] {
        let node = Node::bare();
        assert!(node.run_killed(TOKEN, (at, is_after)));
        let next = node.run(TOKEN);
        assert_eq!((next.status, &next.json["in_sync"]), (0, &true.into()), "{next:#?}");
        assert_eq!(next.commands.contains(&"kubeadm join".to_owned()), (at, is_after) != (2, true));
        assert!(!node.host.path(JOIN_FILE).exists() && !node.host.path(JOIN_MARKER).exists());
    }
}

#[test]
fn a_stopped_kubelet_does_not_cost_an_interrupted_join_its_credentials() {
    let node = Node::joined();
    node.host.write(JOIN_MARKER, "");
    node.host.state().kubelet = None;
    node.run(&format!("{TOKEN}, {}", pods(50))).expect(0, "settle-join await-health settle-join", "");
}

#[test]
fn an_interrupted_join_that_failed_is_cleaned_up_only_for_a_new_one() {
    let node = Node::bare();
    assert!(node.run_killed(&format!("{TOKEN}, {}", pods(FATAL)), (2, true)));
    node.run("").expect(1, "await-health:failed", "error missing-option: token");
    assert!(node.host.path(KUBECONFIG).exists());
    node.run(TOKEN).expect(
        0,
        "await-health:failed clean-up write-files enable-kubelet join await-health remove-join-file",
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
        files.iter().for_each(|(path, text)| node.host.write(path, text));
        node.host.state().is_broken = true;
        node.host.start_kubelet();
        node.host.sleep(Duration::from_secs(5));
        node.run(&format!("{TOKEN}, {}, host_facts: {{joined: false}}", pods(50)))
            .expect(status, steps, finding);
        assert!(node.host.path(KUBECONFIG).exists() && node.host.path(CA_CERTIFICATE).exists());
    }
}
