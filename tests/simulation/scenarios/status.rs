//! What `status` says of a running node.

use serde_json::json;

use super::node::{Node, pods};
use crate::model::Version;
use crate::model::paths::{CONFIG_FILE, DROP_IN};

#[test]
fn a_converged_node_is_in_sync_with_the_request_on_record() {
    let answer = Node::joined().status("").expect(0, "", "");
    let setting = json!({"name": "maxPods", "requested": 50, "live": 50, "source": DROP_IN, "matches": true});
    assert_eq!(answer.json["settings"], json!([setting]));
    assert_eq!([&answer.json["in_sync"], &answer.json["inferred"], &answer.json["ready"]], [true; 3]);
    assert!(answer.trace.commands.is_empty());
}

#[test]
fn each_kind_of_drift_is_seen() {
    let cases: [(fn(&Node), _); 9] = [
        (
            |node| node.write(DROP_IN, &node.read(DROP_IN).replace("50", "51")),
            "error drift: These files differ",
        ),
        (
            |node| {
                node.write(DROP_IN, &node.read(DROP_IN).replace("50", "51"));
                node.systemctl("restart");
            },
            "error drift: maxPods is 51",
        ),
        (|node| node.write(&DROP_IN.replace("50-", "99-"), "maxPods: 7"), "error drift: 99-kubejoin.conf"),
        (
            |node| node.write("/etc/default/kubelet", "KUBELET_EXTRA_ARGS=--v=4"),
            "error drift: other flags than its files give it now: --v.",
        ),
        (
            |node| node.write(CONFIG_FILE, &(node.read(CONFIG_FILE) + "podPidsLimit: 999\n")),
            "error drift: config.yaml has changed since",
        ),
        (|node| node.world().cluster.nodes.clear(), "error drift: no Node worker"),
        (|node| node.world().install(Version { minor: 34, patch: 4 }), "error drift: 1.34.3 is running"),
        (|node| node.systemctl("stop"), "error kubelet-unhealthy: not running"),
        (|node| node.world().files.remove("/etc/kubernetes"), "error drift: has not joined"),
    ];
    for (change, finding) in cases {
        let node = Node::joined();
        change(&node);
        assert_eq!(node.status("").expect(3, "", finding).json["in_sync"], false);
    }
}

#[test]
fn a_bad_request_is_no_drift_and_another_one_is() {
    let worker = Node::joined();
    worker.status("kubelet_extra_config: {nope: 1}").expect(1, "", "error unknown-field: nope");
    worker.status(&pods(60)).expect(3, "", "error drift: not 60 as requested");
    worker.world().cluster.has_pod_network = false;
    worker.status("").expect(3, "", "error node-not-ready: worker");
}

#[test]
fn an_administrator_gets_the_kubelets_own_word() {
    let mut node = Node::joined();
    node.become_admin();
    node.world().kubelet.process.as_mut().unwrap().settings["maxPods"] = 77.into();
    assert_eq!(
        node.status("")
            .expect(3, "", "error drift: not 50 as requested. The files have the requested value")
            .json["inferred"],
        false
    );
}

#[test]
fn a_header_with_credentials_is_not_shown() {
    let answer =
        Node::joined().status("kubelet_extra_config: {staticPodURLHeader: {Authorization: [hunter2]}}");
    assert!(
        !answer.expect(3, "", "error drift: staticPodURLHeader is (hidden)").json["settings"]
            .to_string()
            .contains("hunter2")
    );
}
