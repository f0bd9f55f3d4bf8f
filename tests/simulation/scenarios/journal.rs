//! What a run leaves in the journal.

use super::node::{Node, STATIC, TOKEN, fatal, pods};
use crate::model::paths::RECORD_FOLDER;
use crate::model::{Run, Version};

/// A join, changes with a drain and a rollback, an upgrade, and leaving.
fn life_of_a_node() -> Vec<Run> {
    let mut node = Node::on(33).busy();
    let mut runs = vec![node.run(&format!("{TOKEN}, configure_host: true, {}", pods(50)))];
    node.flags["drain"] = true.into();
    runs.push(node.run(&format!("configure_node: true, node_labels: {{pool: a}}, {STATIC}")));
    runs.push(node.run(&fatal()));
    node.world().install(Version::of(34));
    runs.push(node.run(&format!("upgrade: true, {}", pods(50))));
    node.become_admin();
    runs.push(node.leave());
    runs
}

#[test]
fn every_change_leaves_a_line() {
    for run in life_of_a_node() {
        let journal = run.trace.journal.join("\n");
        assert!(!run.trace.changes.is_empty());
        // kubejoin's own bookkeeping is no change to the machine.
        for change in run.trace.changes.iter().filter(|change| !change.contains(RECORD_FOLDER)) {
            let words: Vec<&str> = change.split(' ').collect();
            let subjects = match words[..] {
                ["PATCH" | "DELETE", _] => vec!["worker", "Node"],
                ["POST", _] => vec!["evict", "drain"],
                [_, path] if path.starts_with("/proc/sys") => vec![path.rsplit('/').next().unwrap()],
                _ => vec![words[words.len() - 1]],
            };
            assert!(subjects.iter().any(|subject| journal.contains(subject)), "no `{change}` in:\n{journal}");
        }
    }
}

#[test]
fn a_run_that_changes_nothing_leaves_no_line() {
    let mut node = Node::joined();
    assert_eq!(node.run(&pods(50)).trace.journal, [""; 0]);
    assert_eq!(node.status("").trace.journal, [""; 0]);
    node.set_dry_run(true);
    assert_eq!(node.run(&pods(60)).trace.journal, [""; 0]);
}

#[test]
fn no_token_reaches_the_journal() {
    let node = Node::bare();
    node.world().kubeadm.preflight_error = Some("token abcdef.0123456789abcdef is invalid");
    let failed_join = node.run(TOKEN).ends(3, "error join-failed: is invalid");
    for run in life_of_a_node().into_iter().chain([failed_join]) {
        assert!(!run.trace.journal.is_empty());
        assert!(!run.trace.journal.concat().contains("0123456789abcdef"), "{:#?}", run.trace.journal);
    }
}
