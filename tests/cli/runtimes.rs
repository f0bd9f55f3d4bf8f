//! Reading and changing the container runtime's settings. tests/real has containerd judge the same.

use serde_json::{Value, json};

use crate::node::Node;
use crate::support::run;

const CONTAINERD: &str = "/etc/containerd/config.toml";
const CONFIGURE: &str =
    "configure_runtime: true, cgroup_driver: systemd, pause_image: 'a.example/pause:3.10'";

/// The runtime, its files, and the driver and image that they give.
type Case = (&'static str, &'static [(&'static str, &'static str)], &'static str, &'static str);

#[rustfmt::skip]
const CASES: &[Case] = &[
    ("containerd", &[(CONTAINERD, "# kept\nversion = 2\n[plugins.\"io.containerd.grpc.v1.cri\"]\n  sandbox_image = \"old:1\" # kept\n")], "cgroupfs", "old:1"),
    ("containerd", &[(CONTAINERD, "# kept\nversion = 3\n[plugins.'io.containerd.cri.v1.images'.pinned_images]\nsandbox = 'old:1'\n")], "cgroupfs", "old:1"),
    ("containerd", &[
        (CONTAINERD, "# kept\nversion = 2\nimports = [\"/etc/containerd/conf.d/*.toml\"]\n"),
        ("/etc/containerd/conf.d/a.toml", "version = 2\n[plugins.\"io.containerd.grpc.v1.cri\"]\nsandbox_image = \"old:2\"\n"),
    ], "cgroupfs", "old:2"),
    ("crio", &[
        ("/etc/crio/crio.conf", "# kept\n[crio.image]\npause_image = \"old:1\"\n"),
        ("/etc/crio/crio.conf.d/10-a.conf", "[crio.runtime]\ncgroup_manager = \"cgroupfs\"\nconmon_cgroup = \"pod\"\n"),
    ], "cgroupfs", "old:1"),
    ("docker", &[
        ("/etc/systemd/system/cri-docker.service", "# kept\n[Service]\nExecStart=/usr/bin/cri-dockerd --pod-infra-container-image old:1\n"),
        ("/etc/docker/daemon.json", "{\n  \"exec-opts\": [\"native.cgroupdriver=cgroupfs\"]\n}\n"),
    ], "cgroupfs", "old:1"),
];

fn facts(node: &Node) -> Value {
    serde_json::from_str(&run(&["facts", "--root", node.root()], "").stdout).unwrap()
}

#[test]
fn each_runtime_is_read_and_configured() {
    for (runtime, files, driver, image) in CASES {
        let node = Node::bare("1.34.3");
        files.iter().for_each(|(path, text)| node.write(path, text));
        let with = |driver: &str, image: &str| json!({"joined": false, "container_runtime": runtime, "runtime_cgroup_driver": driver, "runtime_pause_image": image});
        assert_eq!(facts(&node), with(driver, image));
        node.apply("cgroup_driver: systemd").assert_finding("error cgroup-driver-mismatch", "/etc/");

        let response = node.apply(CONFIGURE).accepted();
        assert_eq!(response["restart_required"][0], *runtime);
        assert_eq!(facts(&node), with("systemd", "a.example/pause:3.10"));
        assert_eq!(node.read(files[0].0).matches("# kept").count(), files[0].1.matches("# kept").count());
    }
}

#[test]
fn a_fact_that_cannot_be_read_is_left_out() {
    let node = Node::bare("1.34.3");
    assert_eq!(facts(&node), json!({"joined": false}));
    node.write(CONTAINERD, "[broken");
    assert_eq!(facts(&node), json!({"joined": false, "container_runtime": "containerd"}));
    node.apply(CONFIGURE).assert_finding("error unreadable-node-file", CONTAINERD);
}

#[test]
fn a_diff_of_the_runtime_shows_only_the_changed_lines() {
    let node = Node::bare("1.34.3");
    node.write(CONTAINERD, "version = 2\n[plugins.\"io.containerd.grpc.v1.cri\".registry.configs.a.auth]\npassword = \"hunter2\"\n");
    let diff = node.apply(CONFIGURE).accepted()["diff"].to_string();
    assert!(diff.contains("SystemdCgroup") && !diff.contains("hunter2"), "{diff}");
}
