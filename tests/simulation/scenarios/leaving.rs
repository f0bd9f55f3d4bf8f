//! What `leave` and the clean-up of a failed join take away, and what they must not.

use serde_json::json;

use super::node::{Node, TOKEN, fatal};
use crate::model::paths::{CA_CERTIFICATE, CLIENT_CERTIFICATE, CONFIG_FILE, KUBECONFIG, RECORD_FOLDER};
use crate::model::{Fault, Mishap, Mount, Point};

const POD: &str = "/var/lib/kubelet/pods/0b7a3f0e-6c1d-4f0a-9a55-3c1f6f1e2d01";
const GLOBAL_MOUNT: &str = "/var/lib/kubelet/plugins/kubernetes.io/csi/disk/1/globalmount";
const OPERATORS: [&str; 9] = [
    "/etc/kubernetes/admin.conf",
    "/etc/kubernetes/manifests/proxy.yaml",
    "/etc/kubernetes/pki/etcd/peer.key",
    "/var/lib/etcd/member/snap/db",
    "/var/lib/kubelet/config.json",
    "/var/lib/kubelet/pki/kubelet-client-ca.pem",
    "/var/lib/kubelet/plugins/driver/data",
    "/var/lib/kubelet/pods/lost+found/1",
    "/var/lib/kubelet/seccomp/audit.json",
];

fn mount(node: &Node, path: &str, source: &str) {
    node.write(&format!("{path}/data"), "precious");
    let mount = Mount { path: path.into(), source: source.into(), ..Mount::default() };
    node.world().files.mounts.push(mount);
}

/// With the operator's files, and a pod that has a volume, a part of one, and a mount inside a mount.
fn lived_in() -> Node {
    let node = Node::joined().busy();
    for path in OPERATORS {
        node.write(path, "theirs");
    }
    mount(&node, GLOBAL_MOUNT, "/disks/global");
    mount(&node, &format!("{POD}/volumes/pv"), "/disks/pv");
    mount(&node, &format!("{POD}/volumes/pv/inner"), "/disks/inner");
    mount(&node, &format!("{POD}/volume-subpaths/pv/main/0"), "/disks/part");
    node
}

#[track_caller]
fn assert_nothing_is_lost(node: &Node) {
    for path in OPERATORS {
        assert_eq!(node.read(path), "theirs", "{path}");
    }
    let files = &node.world().files;
    assert_eq!(files.below("/").iter().filter(|path| files.text(path) == Some("precious")).count(), 4);
}

#[track_caller]
fn assert_has_left(node: &Node) {
    assert_nothing_is_lost(node);
    for path in
        [POD, GLOBAL_MOUNT, CA_CERTIFICATE, CLIENT_CERTIFICATE, CONFIG_FILE, KUBECONFIG, RECORD_FOLDER]
    {
        assert!(!node.has(path), "{path}");
    }
    assert!(node.world().kubelet.process.is_none() && node.world().pod_settings.is_none());
}

#[test]
fn the_operators_files_stay_and_the_dry_run_names_them() {
    let mut node = lived_in();
    let named = "note left-behind: so they stay: /etc/kubernetes/admin.conf, /etc/kubernetes/manifests, \
        /etc/kubernetes/pki/etcd, /var/lib/etcd, /var/lib/kubelet/config.json, \
        /var/lib/kubelet/pki/kubelet-client-ca.pem, /var/lib/kubelet/plugins/driver, \
        /var/lib/kubelet/pods/lost+found and /var/lib/kubelet/seccomp.";
    node.set_dry_run(true);
    assert!(node.leave().ends(0, named).trace.changes.is_empty());
    node.set_dry_run(false);
    node.leave().ends(0, named);
    assert_has_left(&node);
    assert!(!Node::joined().leave().json.to_string().contains("so they stay"));
}

#[test]
fn a_kill_or_a_failure_at_any_call_loses_nothing_and_the_next_run_finishes() {
    let mut start = lived_in();
    start.become_admin();
    for mishap in [Mishap::KillBefore, Mishap::KillAfter, Mishap::Failure] {
        for number in 1.. {
            let mut node = Node::bare();
            node.flags = start.flags.clone();
            *node.world() = start.world().clone();
            // A kill before a read is a kill after the last write.
            let point = if mishap == Mishap::Failure {
                Point::Call { after_write: 1, number }
            } else {
                Point::Write(number)
            };
            let Some(struck) = node.command("leave", "", Some(Fault { mishap, point })).struck else {
                assert!(number > 15);
                break;
            };
            println!("{mishap:?} at {struck}");
            assert_nothing_is_lost(&node);
            assert_eq!(node.leave().ends(0, "").json["machine_id"], "5c1d");
            assert_has_left(&node);
            assert!(node.world().cluster.nodes.is_empty());
        }
    }
}

#[test]
fn a_volume_that_a_process_uses_is_refused_before_the_drain() {
    let node = lived_in();
    node.world().files.mounts[0].user = Some("rsync (77)");
    let run = node.command("leave", "allow: [would-lose-data]", None);
    assert!(run.expect(1, "", "error would-lose-data: rsync (77)").trace.changes.is_empty());
}

#[test]
fn a_volume_that_stays_mounted_stops_the_reset_before_any_file_goes() {
    let node = lived_in();
    node.world().files.mounts[0].is_stuck = true;
    node.leave().expect(3, "drain reset:failed", "error step-failed: globalmount stays mounted");
    assert_nothing_is_lost(&node);
    assert!(node.has(POD) && node.has(CLIENT_CERTIFICATE));
    node.world().files.mounts[0].is_stuck = false;
    node.leave().ends(0, "");
    assert_has_left(&node);
}

#[test]
fn pods_that_cannot_be_stopped_are_refused() {
    let node = lived_in();
    node.world().systemctl(&["stop", "containerd"]).unwrap();
    node.leave().expect(1, "", "error would-lose-data: pods may still be running");
    node.command("leave", "allow: [would-lose-data]", None).ends(0, "note left-behind: so they stay");
    assert!(!node.has(POD));

    let idle = Node::joined();
    idle.world().systemctl(&["stop", "containerd"]).unwrap();
    idle.leave().ends(0, "");
}

#[test]
fn keys_and_state_go_from_wherever_the_settings_put_them_also_after_a_kill() {
    let start = Node::joined();
    let own =
        ["/keys/kubelet-client-2028-01-01-00-00-00.pem", "/data/cpu_manager_state", "/data/pods/x/etc-hosts"];
    for path in own.into_iter().chain(["/keys/theirs.pem", "/data/theirs"]) {
        start.write(path, "text");
    }
    mount(&start, "/data/pods/x/volumes/secret", "/tmpfs");
    start.world().files.rename(CA_CERTIFICATE, "/keys/ca.crt");
    start.write(CONFIG_FILE, &start.read(CONFIG_FILE).replace(CA_CERTIFICATE, "/keys/ca.crt"));
    let flags = "KUBELET_KUBEADM_ARGS=\"--cert-dir=/keys --root-dir=/data\"\n";
    start.write("/var/lib/kubelet/kubeadm-flags.env", flags);
    for number in 1.. {
        let node = Node::bare();
        *node.world() = start.world().clone();
        let run =
            node.command("leave", "", Some(Fault { mishap: Mishap::KillAfter, point: Point::Write(number) }));
        node.leave().ends(0, "");
        assert_eq!(node.world().files.below("/keys"), ["/keys/theirs.pem"], "{:?}", run.struck);
        assert_eq!(node.world().files.below("/data"), ["/data/pods", "/data/theirs"]);
        if run.struck.is_none() {
            break;
        }
    }
}

#[test]
fn a_failed_join_leaves_the_operators_files() {
    let node = Node::bare();
    for path in OPERATORS.into_iter().chain(["/etc/ssl/company.crt"]) {
        node.write(path, "theirs");
    }
    node.world().wait(1);
    node.run(&format!("{TOKEN}, {}", fatal())).ends(3, "error join-failed: cleaned up");
    node.world().kubeadm.preflight_error = Some("/etc/ssl/company.crt already exists");
    let request = format!("{TOKEN}, ca_cert_path: /etc/ssl/company.crt, allow: [missing-file, node-exists]");
    node.run(&request).ends(3, "error join-failed: already exists");
    for path in OPERATORS.into_iter().chain(["/etc/ssl/company.crt"]) {
        assert_eq!(node.read(path), "theirs", "{path}");
    }
}

#[test]
fn another_machines_node_is_not_drained_with_the_nodes_own_credentials() {
    let mut node = Node::joined().busy();
    node.world().cluster.register("worker", &json!({}), "", "other");
    assert!(node.leave().expect(1, "", "error node-identity: another machine ID").trace.changes.is_empty());
    node.flags["drain"] = false.into();
    let left = node.leave().expect(0, "reset remove-files", "");
    assert_eq!(left.json["needs_admin"], false);
    assert!(!node.is_cordoned());
}

#[test]
fn sync_node_deletes_a_ready_node_only_for_its_own_machine() {
    let delete = |node: &Node, more: &str| {
        node.command("sync_node", &format!("node_name: worker, delete: true, {more}"), None)
    };
    let [mut ready, mut silent] = [Node::joined(), Node::joined()];
    ready.become_admin();
    delete(&ready, "").expect(1, "", "error node-identity: is Ready");
    delete(&ready, "machine_id: other").expect(1, "", "error node-identity: another machine ID");
    delete(&ready, "machine_id: 5c1d").expect(0, "delete-node", "");

    silent.become_admin();
    silent.systemctl("stop");
    silent.world().wait(600);
    delete(&silent, "machine_id: other").expect(1, "", "error node-identity: another machine ID");
    delete(&silent, "").expect(0, "delete-node", "");
}
