"""The class under a real `puppet apply`, writing below a scratch root."""

import json

import pytest
from puppet_support import CHANGED_AND_FAILED, FAILED, NOT_COMPILED, REQUEST, SECRET, UNCHANGED, literal

INCLUDE = "include kubejoin::worker"
SYSTEMD_CONTAINERD = """
version = 2
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc.options]
SystemdCgroup = true
"""


def assert_holds_the_files_of(request, root, offline, binary):
    files = json.loads(offline([binary], input=json.dumps(request)).stdout)["files"]
    assert files
    for file in files:
        written = root / file["path"].lstrip("/")
        assert written.read_text() == file["content"]
        assert written.stat().st_mode & 0o777 == int(file["mode"], 8)


def test_hiera_data_of_puppetlabs_kubernetes_is_taken_as_it_is(puppet, offline, binary, root):
    request = REQUEST | {
        "kubernetes_version": "1.29.4",
        "node_name": "worker-1",
        "config_file": "/etc/kubernetes/join.yaml",
        "kubernetes_cluster_name": "kubernetes",
        "controller_address": "192.0.2.1:6443",
        "container_runtime": "cri_containerd",
        "discovery_token": REQUEST["token"],
        "tls_bootstrap_token": "ghijkl.0123456789ghijkl",
        "feature_gates": "QOSReserved=true",
        "cloud_provider": "",
        "node_extra_taints": [{"key": "a", "value": "b", "effect": "NoSchedule", "operator": "Equal"}],
        "kubelet_extra_arguments": ['max-pods: "50"'],
        "kubelet_extra_config": {"podsPerCore": 10},
        "ignore_preflight_errors": ["Swap"],
        "skip_ca_verification": False,
        "cgroup_driver": "systemd",
        "skip_phases_join": ["preflight"],
    }
    (root / "etc/containerd").mkdir(parents=True)
    (root / "etc/containerd/config.toml").write_text(SYSTEMD_CONTAINERD)
    puppet.apply(INCLUDE, hiera=request | {"root": str(root)})
    assert_holds_the_files_of(request, root, offline, binary)
    puppet.apply(INCLUDE, hiera=request | {"root": str(root)}, expect=UNCHANGED)


def test_no_token_reaches_a_diff_log_report_or_command_line(each_puppet, binary, root, tmp_path):
    spy = tmp_path / "spy"
    spy.write_text(f'#!/bin/sh\n{{ echo "$@"; env; }} >>{tmp_path}/calls\nexec {binary} "$@"\n')
    spy.chmod(0o755)
    each_puppet.env["KUBEJOIN_BIN"] = spy
    log = ""
    for token, pods in (REQUEST["token"], 57), (f"ghijkl.{SECRET}", 58):
        request = REQUEST | {"token": token, "kubelet_extra_config": {"maxPods": pods}, "root": str(root)}
        log += each_puppet.apply(
            f"class {{ 'kubejoin::worker': * => {literal(request)} }}", "--show_diff", "--debug"
        )
    assert "-maxPods: 57\n+maxPods: 58" in log
    assert "maxPods: 58" in each_puppet.reports()
    assert "converge" in (tmp_path / "calls").read_text()
    assert SECRET not in log + each_puppet.reports() + (tmp_path / "calls").read_text()


@pytest.mark.parametrize("mode", ["--preprocess_deferred", "--no-preprocess_deferred"])
def test_the_token_may_be_deferred(each_puppet, offline, binary, root, mode):
    token = f"Sensitive(Deferred('strip', ['{REQUEST['token']} ']))"
    hiera = REQUEST | {"root": str(root)}
    log = each_puppet.apply(f"class {{ 'kubejoin::worker': token => {token} }}", mode, hiera=hiera)
    assert_holds_the_files_of(REQUEST, root, offline, binary)
    assert SECRET not in log + each_puppet.reports()


def test_a_request_that_no_node_accepts_fails_the_compile(each_puppet, root):
    hiera = REQUEST | {"kubelet_extra_config": {"maxPod": 5}, "root": str(root)}
    log = each_puppet.apply(INCLUDE, hiera=hiera, expect=NOT_COMPILED)
    assert "maxPods" in log
    assert SECRET not in log


def test_with_a_binary_that_cannot_check_the_node_refuses_and_writes_nothing(puppet, binary, root, tmp_path):
    broken = tmp_path / "broken"
    broken.write_text(f'#!/bin/bash\nexec {binary} "${{@/--any-node/--unknown}}"\n')
    broken.chmod(0o755)
    puppet.env["KUBEJOIN_BIN"] = broken
    hiera = REQUEST | {"kubelet_extra_config": {"maxPod": 5}, "root": str(root)}
    log = puppet.apply(INCLUDE, "--verbose", hiera=hiera, expect=FAILED)
    assert "the request is not checked in the compile" in log
    assert "maxPods" in log
    assert not list(root.iterdir())


def test_a_second_owner_of_the_join_file_is_named(puppet, root):
    manifest = f"{INCLUDE} file {{ '{root}/join.yaml': }}"
    hiera = REQUEST | {"config_file": "/join.yaml", "root": str(root)}
    assert "set kubernetes::worker to false" in puppet.apply(manifest, hiera=hiera, expect=FAILED)


def test_a_second_owner_of_the_runtimes_config_is_named_only_if_they_disagree(puppet, root):
    config = root / "etc/containerd/config.toml"
    config.parent.mkdir(parents=True)
    manifest = (
        f"{INCLUDE} file {{ '{config}': content => '{SYSTEMD_CONTAINERD}' }} -> Class['kubejoin::worker']"
    )
    hiera = REQUEST | {"container_runtime": "containerd", "configure_runtime": True, "root": str(root)}

    log = puppet.apply(manifest, hiera=hiera | {"cgroup_driver": "cgroupfs"}, expect=CHANGED_AND_FAILED)
    assert "/etc/containerd/config.toml has two owners" in log
    assert config.read_text() == SYSTEMD_CONTAINERD
    assert not (root / "etc/kubernetes").exists()
    puppet.apply(manifest, hiera=hiera | {"cgroup_driver": "systemd"})


def test_a_class_with_no_data_removes_nothing(each_puppet, root):
    here = {"root": str(root)}
    each_puppet.apply(INCLUDE, hiera=REQUEST | here | {"kubelet_extra_config": {"maxPods": 57}})
    drop_in = root / "etc/kubernetes/kubelet.conf.d/50-kubejoin.conf"

    log = each_puppet.apply(INCLUDE, hiera=here, expect=FAILED)
    assert "would remove maxPods" in log
    assert "kubelet_extra_config => {}" in log
    assert drop_in.exists()
    each_puppet.apply(INCLUDE, hiera=REQUEST | here | {"kubelet_extra_config": {}})
    assert not drop_in.exists()
