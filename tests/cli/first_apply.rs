//! `apply` before the join.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use crate::node::{DROP_IN, JOIN_FILE, Node, RECORD};
use crate::support::{SECRET, TOKEN, request, run};

fn mode(node: &Node, path: &str) -> u32 {
    fs::metadata(node.path(path)).unwrap().permissions().mode() & 0o777
}

#[test]
fn writes_what_render_gives_with_the_right_modes() {
    let node = Node::bare("1.34.3");
    let response = node.apply("CONFIG: {maxPods: 57}").accepted();
    assert_eq!(
        (&response["changed"], &response["joined"], &response["restart_required"]),
        (&json!(true), &json!(false), &json!([]))
    );
    assert!(response["files"][0].get("content").is_none());
    let rendered = crate::support::render(&request("1.34.3", "CONFIG: {maxPods: 57}"));
    for file in rendered["files"].as_array().unwrap() {
        assert_eq!(node.read(file["path"].as_str().unwrap()), file["content"]);
    }
    assert_eq!(
        [JOIN_FILE, DROP_IN, RECORD, "/etc/kubernetes"].map(|path| mode(&node, path)),
        [0o600, 0o644, 0o600, 0o755]
    );
    assert!(!node.read(RECORD).contains(SECRET));
}

#[test]
fn closes_a_join_file_that_others_could_read() {
    let node = Node::bare("1.34.3");
    node.apply("");
    fs::set_permissions(node.path(JOIN_FILE), fs::Permissions::from_mode(0o644)).unwrap();
    assert_eq!(node.apply("")["changed"], true);
    assert_eq!(mode(&node, JOIN_FILE), 0o600);
}

#[test]
fn a_diff_shows_no_token_on_either_side() {
    let node = Node::bare("1.34.3");
    node.write(JOIN_FILE, "apiVersion: kubeadm.k8s.io/v1beta3\nkind: JoinConfiguration\ntoken: OLD-Secret\ncertificateKey: oldkey\n# was zzzzzz.yyyyyyyyyyyyyyyy\n");
    let shown = run(&["apply", "--root", node.root(), "--diff"], request("1.34.3", "").to_string()).stdout;
    assert!(shown.contains("+apiVersion: kubeadm.k8s.io/v1beta4"), "{shown}");
    for secret in [SECRET, "OLD-Secret", "oldkey", "yyyyyyyy"] {
        assert!(!shown.contains(secret), "{shown}");
    }
}

#[test]
fn removes_its_files_that_are_no_longer_asked_for() {
    let node = Node::bare("1.34.3");
    node.apply("CONFIG: {maxPods: 57}");
    node.apply("config_file: /etc/join.yaml").accepted();
    assert!(!node.path(DROP_IN).exists() && !node.path(JOIN_FILE).exists());
}

#[test]
fn adopts_the_drop_in_folder_in_use() {
    let node = Node::bare("1.34.3");
    node.write("/etc/default/kubelet", "KUBELET_EXTRA_ARGS=--config-dir=/etc/kubelet.d\n");
    node.apply("CONFIG: {maxPods: 57}").accepted();
    assert!(node.read("/etc/kubelet.d/50-kubejoin.conf").contains("maxPods: 57"));
    assert!(!node.read(JOIN_FILE).contains("config-dir"));
}

#[test]
fn only_a_workers_join_file_is_spent_after_the_join() {
    let node = Node::joined("1.34.3");
    for (text, is_spent) in [
        ("kind: JoinConfiguration", true),
        ("kind: JoinConfiguration\n---\nkind: ClusterConfiguration", false),
    ] {
        node.write(JOIN_FILE, text);
        assert_eq!(node.apply("")["join_file_spent"], is_spent);
    }
}

#[test]
fn a_failed_join_is_not_a_join() {
    let node = Node::joined("1.34.3");
    fs::remove_file(node.path("/var/lib/kubelet/pki/client.pem")).unwrap();
    assert_eq!(node.apply("")["command"][1], "join");
}

#[test]
fn no_link_leads_out_of_the_root_or_into_another_file() {
    let (node, outside) = (Node::bare("1.34.3"), Node::bare("1.34.3"));
    symlink(outside.root(), node.path("/etc")).unwrap();
    symlink("../../../../../../..", node.path("/var")).unwrap();
    node.write("/victim", "kept");
    let inside = format!("{}/kubernetes/config.yaml", outside.root());
    fs::create_dir_all(node.path(&inside).parent().unwrap()).unwrap();
    symlink("/victim", node.path(&inside)).unwrap();

    let applied = run(&["apply", "--root", node.root(), "--diff"], request("1.34.3", "").to_string());
    assert_eq!(applied.status, 0, "{}", applied.stderr);
    assert!(outside.tree().is_empty());
    assert!(node.read(&inside).contains(TOKEN) && node.path("/lib/kubejoin/record.json").exists());
    assert_eq!(node.read("/victim"), "kept");
}

#[test]
fn a_folder_in_the_way_fails_before_anything_is_written() {
    let node = Node::bare("1.34.3");
    node.write(&format!("{JOIN_FILE}/inside"), "");
    node.apply("CONFIG: {maxPods: 57}").assert_finding("error io-failure", JOIN_FILE);
    assert_eq!(run(&["apply", "--root", node.root()], request("1.34.3", "").to_string()).status, 2);
}
