use serde_json::{Value as Json, json};

use super::fake_cluster::{merge};
use super::fake_host::{DROP_IN, FATAL};
use super::node::{Node, TOKEN, pods};
use crate::files::paths::{CA_KEY, RECORD_FOLDER};
use crate::plan::{DrainPolicy};

const STATIC: &str = "kubelet_extra_config: {cpuManagerPolicy: static, kubeReserved: {cpu: 100m}}";
const DRAINED: &str = "drain write-files restart-kubelet await-health uncordon";

fn pod(name: &str, controller: Option<&str>) -> Json {
    let owners = controller.map(|kind| json!([{"kind": kind, "controller": true}]));
    json!({"metadata": {"namespace": "app", "name": name, "uid": name, "ownerReferences": owners}})
}

fn busy() -> Node {
    let (mut node, mut mirror) = (Node::in_cluster(&pods(50)), pod("mirror", None));
    mirror["metadata"]["annotations"]["kubernetes.io/config.mirror"] = "hash".into();
    node.host.state().cluster.pods =
        vec![pod("web", Some("ReplicaSet")), pod("agent", Some("DaemonSet")), mirror];
    node.asked.policy.drain = Some(DrainPolicy::default());
    node
}

/// How many pods it has, and whether it is cordoned.
fn state(node: &Node) -> (usize, bool) {
    let cluster = &node.host.state().cluster;
    (cluster.pods.len(), cluster.node["spec"]["unschedulable"] == true)
}

#[test]
fn only_a_restart_that_needs_it_drains_and_a_budget_is_waited_for() {
    let node = busy();
    node.run(&pods(60)).expect(0, "write-files restart-kubelet await-health", "");
    node.host.state().cluster.refusals = 5;
    node.run(STATIC).expect(0, DRAINED, "");
    assert_eq!(state(&node), (2, false));
}

#[test]
fn a_drain_that_cannot_be_done_changes_nothing() {
    let mut node = busy();
    let before = node.host.read(DROP_IN);
    node.host.state().cluster.refusals = usize::MAX;
    node.run(STATIC).expect(3, "drain:failed", "error step-failed: app/web. Asked to evict, it answers 429");
    node.host.state().cluster.refusals = 0;
    node.host.state().cluster.pods.push(pod("lone", None));
    node.host.state().cluster.pods[0]["spec"]["volumes"] = json!([{"emptyDir": {}}]);
    node.run(STATIC).expect(
        1,
        "",
        "error drain-refused: replace app/lone. A drain would delete the emptyDir data of app/web",
    );
    node.host.state().cluster.up_at = u64::MAX;
    node.run(STATIC).expect(3, "", "error api-unreachable: cannot be drained");
    assert_eq!((state(&node), node.host.read(DROP_IN)), ((4, false), before));
    node.host.state().cluster.up_at = 0;
    node.asked
        .policy
        .drain
        .iter_mut()
        .for_each(|drain| (drain.consent.unmanaged, drain.consent.local_data) = (true, true));
    node.run(STATIC).expect(0, DRAINED, "");
}

#[test]
fn only_its_own_cordon_is_lifted_also_after_a_kill_or_a_rollback() {
    let node = busy();
    merge(&mut node.host.state().cluster.node, &json!({"spec": {"unschedulable": true}}));
    node.run(STATIC).expect(0, "drain write-files restart-kubelet await-health", "");
    assert_eq!(state(&node), (2, true));

    let mut node = busy();
    assert!(node.run_killed(STATIC, (1, true)) && state(&node).1);
    assert_eq!((node.run(STATIC).status, state(&node)), (0, (2, false)));

    node = busy();
    let answer = node.run(&STATIC.replace("100", FATAL));
    assert_eq!((answer.status, &answer.json["rolled_back"], state(&node)), (3, &json!(true), (2, false)));
}

#[test]
fn an_upgrade_runs_once_for_each_kubeadm() {
    let mut node = busy();
    node.asked.policy.upgrade = true;
    node.run(&pods(50)).expect(0, "", "");
    node.host.state().installed = Some("v1.36.0");
    node.run(&pods(50)).expect(1, "", "error version-skew: too new");
    node.host.state().cluster.version = "v1.36.0";
    let upgraded =
        node.run(&pods(50)).expect(0, "drain upgrade-node restart-kubelet await-health uncordon", "");
    assert_eq!(upgraded.commands, ["kubeadm upgrade", "systemctl restart kubelet"]);
    node.run(&pods(50)).expect(0, "", "");
}

#[test]
fn leave_removes_what_is_kubejoins_and_the_node_can_join_again() {
    let mut node = busy();
    node.dry_run = true;
    assert!(node.leave().expect(0, "drain:would reset:would remove-files:would", "").commands.is_empty());
    node.dry_run = false;
    let left =
        node.leave().expect(0, "drain reset remove-files", "note left-behind: kubectl delete node worker");
    assert_eq!(left.json["needs_admin"], true);
    assert!(!node.host.path(DROP_IN).exists() && !node.host.path(RECORD_FOLDER).exists());
    assert_eq!(node.leave().expect(0, "", "").json["changed"], false);

    node.host.state().cluster.node["status"] = json!({});
    node.asked.policy.health_timeout = std::time::Duration::from_secs(20);
    let steps = "write-files enable-kubelet join await-health remove-join-file uncordon:failed";
    node.run(TOKEN).expect(3, steps, "error step-failed: stays cordoned");
    node.become_admin();
    node.leave().expect(0, "drain reset delete-node remove-files", "");
    assert!(node.host.state().cluster.node.is_null());
}

#[test]
fn a_control_plane_is_neither_reset_nor_upgraded() {
    let mut node = busy();
    node.host.write(CA_KEY, "key");
    assert!(node.leave().expect(1, "", "error control-plane: only workers").commands.is_empty());
    node.asked.policy.upgrade = true;
    node.host.state().installed = Some("v1.34.4");
    assert!(node.run(&pods(50)).expect(1, "", "error control-plane: yourself").commands.is_empty());
}

#[test]
fn another_clusters_kubeconfig_does_not_cost_a_namesake_its_node() {
    let mut node = busy();
    node.become_admin();
    node.host.write("/etc/machine-id", "own\n");
    node.host.state().cluster.node["status"]["nodeInfo"]["machineID"] = "other".into();
    node.leave().expect(1, "", "error node-identity: cannot be drained");
    node.asked.policy.drain = None;
    node.leave().expect(1, "", "error node-identity: another machine ID");
    node.host.state().cluster.node["status"]["nodeInfo"]["machineID"] = "own".into();
    node.leave().expect(0, "reset delete-node remove-files", "");
}
