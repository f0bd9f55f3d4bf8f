use std::time::{Duration, SystemTime};

use serde_json::{Value as Json, json};

use super::fake_cluster::{node};
use super::fake_host::{DROP_IN};
use super::node::{Node, pods};
use crate::files::paths::{CONFIG_FILE};

/// The fake clock has run ahead of the files' own.
fn running() -> Node {
    let node = Node::in_cluster(&pods(50));
    node.host.start_kubelet();
    node
}

#[test]
fn a_converged_node_is_in_sync_with_the_request_on_record() {
    let answer = running().status("").expect(0, "", "");
    let setting = json!({"name": "maxPods", "requested": 50, "live": 50, "source": DROP_IN, "matches": true});
    assert_eq!(answer.json["settings"], json!([setting]));
    assert_eq!([&answer.json["in_sync"], &answer.json["inferred"], &answer.json["ready"]], [true; 3]);
    assert!(answer.commands.is_empty());
}

#[test]
fn each_kind_of_drift_is_seen() {
    let cases: [(fn(&Node), _); 8] = [
        (
            |node| node.host.write(DROP_IN, &node.host.read(DROP_IN).replace("50", "51")),
            "error drift: maxPods is 51",
        ),
        (
            |node| node.host.write(&DROP_IN.replace("50-", "99-"), "maxPods: 7"),
            "error drift: 99-kubejoin.conf",
        ),
        (
            |node| node.host.write("/etc/default/kubelet", "KUBELET_EXTRA_ARGS=--v=4"),
            "error drift: other flags than its files give it now: --v.",
        ),
        (
            |node| {
                let file = std::fs::File::open(node.host.path(CONFIG_FILE)).unwrap();
                file.set_modified(SystemTime::now() + Duration::from_secs(60)).unwrap();
            },
            "error drift: config.yaml has changed since",
        ),
        (|node| node.host.state().cluster.node = Json::Null, "error drift: no Node worker"),
        (|node| node.host.state().is_outdated = true, "error drift: 1.33.4 is running"),
        (|node| node.host.state().kubelet = None, "error kubelet-unhealthy: not running"),
        (
            |node| std::fs::remove_dir_all(node.host.path("/etc/kubernetes")).unwrap(),
            "error drift: has not joined",
        ),
    ];
    for (change, finding) in cases {
        let node = running();
        change(&node);
        assert_eq!(node.status("").expect(3, "", finding).json["in_sync"], false);
    }
}

#[test]
fn a_bad_request_is_no_drift_and_another_one_is() {
    let worker = running();
    worker.status("kubelet_extra_config: {nope: 1}").expect(1, "", "error unknown-field: nope");
    worker.status(&pods(60)).expect(3, "", "error drift: not 60 as requested");
    worker.host.state().cluster.node = node("False");
    worker.status("").expect(0, "", "warning node-not-ready: worker");
}

#[test]
fn an_administrator_gets_the_kubelets_own_word() {
    let mut node = running();
    node.become_admin();
    assert_eq!(
        node.status("")
            .expect(3, "", "error drift: not 50 as requested. The files have the requested value")
            .json["inferred"],
        false
    );
}

#[test]
fn a_header_with_credentials_is_not_shown() {
    let answer = running().status("kubelet_extra_config: {staticPodURLHeader: {Authorization: [hunter2]}}");
    assert!(
        !answer.expect(3, "", "error drift: staticPodURLHeader is (hidden)").json["settings"]
            .to_string()
            .contains("hunter2")
    );
}
