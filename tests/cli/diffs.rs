//! A runtime's files can hold passwords, so their diffs show only the keys that change.

use crate::node::{FLAGS, Node};
use crate::stock::{CONTAINERD, CONTAINERD_CONFIG};
use crate::support::Response;

const PASSWORD: &str = "hunter2";
const DAEMON_JSON: &str = "/etc/docker/daemon.json";
const PAUSE: &str = "pause_image: 'a.example/pause:9'";

/// The lines of the file's diff, before and after.
fn sides(response: &Response, path: &str) -> [Vec<String>; 2] {
    assert!(!response.to_string().contains(PASSWORD), "{:#}", response["diff"]);
    let diff = response["diff"].as_array().unwrap().iter().find(|diff| diff["after_header"] == path).unwrap();
    ["before", "after"].map(|side| diff[side].as_str().unwrap().lines().map(str::to_owned).collect())
}

/// Asserts that the diff is one `key = value` line a side, in `apply` and reversed in `rollback`.
#[track_caller]
fn assert_one_line(runtime: &str, path: &str, text: &str, options: &str, [old, new]: [&str; 2]) {
    let node = Node::joined("1.34.3");
    let socket =
        if runtime == "docker" { "/var/run/cri-dockerd.sock" } else { "/run/containerd/containerd.sock" };
    node.write(FLAGS, &format!("KUBELET_KUBEADM_ARGS=--container-runtime-endpoint=unix://{socket}\n"));
    node.write(path, text);
    let options = format!("configure_runtime: true, allow: needs-drain, {options}");
    let [before, after] = sides(&node.apply(&options).accepted(), path);
    for (lines, value) in [(&before, old), (&after, new)] {
        let has_value = |line: &str| line.split_once(" = ").is_some_and(|(_, shown)| shown.contains(value));
        assert!(lines.len() == 1 && has_value(&lines[0]), "no single line with {value}: {lines:#?}");
    }
    assert!(node.read(path).contains(PASSWORD));
    assert_eq!(sides(&node.rollback().accepted(), path), [after, before]);
    assert_eq!(node.read(path), text);
}

#[test]
fn json_on_one_line() {
    let text = r#"{"proxies": {"http-proxy": "http://a:hunter2@proxy.example"}, "exec-opts": ["native.cgroupdriver=cgroupfs"]}"#;
    assert_one_line("docker", DAEMON_JSON, text, "cgroup_driver: systemd", ["cgroupfs", "systemd"]);
}

#[test]
fn json_whose_last_line_gains_a_comma() {
    let node = Node::bare("1.34.3");
    node.write(DAEMON_JSON, "{\n  \"https-proxy\": \"http://a:hunter2@proxy.example\"\n}\n");
    let response = node.apply("configure_runtime: true, container_runtime: docker, cgroup_driver: systemd");
    let [before, after] = sides(&response.accepted(), DAEMON_JSON);
    assert!(before.is_empty() && after.len() == 1 && after[0].contains("systemd"), "{before:?} {after:?}");
}

#[test]
fn a_toml_inline_table() {
    let text = r#"version = 2
[plugins]
"io.containerd.grpc.v1.cri" = { sandbox_image = "old:1", registry = { configs = { a = { auth = { password = "hunter2" } } } }, containerd = { runtimes = { runc = { runtime_type = "io.containerd.runc.v2", options = { SystemdCgroup = true } } } } }
"#;
    assert_one_line("containerd", CONTAINERD, text, PAUSE, ["old:1", "pause:9"]);
}

#[test]
fn a_toml_comment_after_the_value() {
    let text = format!(
        "{CONTAINERD_CONFIG}[plugins.\"io.containerd.grpc.v1.cri\"]\nsandbox_image = \"old:1\" # log in with hunter2\n"
    );
    assert_one_line("containerd", CONTAINERD, &text, PAUSE, ["old:1", "pause:9"]);
}

#[test]
fn a_units_command_line() {
    let text = "[Service]\nExecStart=/usr/bin/dockerd --http-proxy=http://a:hunter2@proxy.example --exec-opt native.cgroupdriver=cgroupfs\n";
    let path = "/etc/systemd/system/docker.service";
    assert_one_line("docker", path, text, "cgroup_driver: systemd", ["cgroupfs", "systemd"]);
}

#[test]
fn a_new_drop_in_that_repeats_a_packaged_command_line() {
    let node = Node::bare("1.34.3");
    let unit = "[Service]\nExecStart=/usr/bin/dockerd --http-proxy http://a:hunter2@proxy.example --exec-opt native.cgroupdriver=cgroupfs\n";
    node.write("/usr/lib/systemd/system/docker.service", unit);
    let response = node.apply("configure_runtime: true, container_runtime: docker, cgroup_driver: systemd");
    let [_, after] = sides(&response.accepted(), "/etc/systemd/system/docker.service.d/zz-kubejoin.conf");
    assert!(after.iter().any(|line| line.contains("cgroupdriver=systemd")), "{after:?}");
}
