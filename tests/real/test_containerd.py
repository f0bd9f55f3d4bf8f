"""The real containerd agrees with what kubejoin reads from its files, and writes to them."""

import json
import subprocess
import tomllib

import pytest

from harness.machine import need_programs

IMAGE = "registry.example/pause:3.10"
CRI = 'plugins."io.containerd.grpc.v1.cri"'
CONFIGS = {
    "empty": {"config.toml": ""},
    "version-1": {"config.toml": '[plugins.cri]\nsandbox_image = "old:1" # mine\n'},
    "version-2": {"config.toml": f'version = 2\n[{CRI}.cni]\nbin_dir = "/usr/lib/cni"\n'},
    "default": {"config.toml": None},
    "other-runtime": {
        "config.toml": f'version = 2\n[{CRI}.containerd]\ndefault_runtime_name = "crun"\n'
        f'[{CRI}.containerd.runtimes.crun]\nruntime_type = "io.containerd.runc.v2"\n'
    },
    "imports": {
        "config.toml": f'version = 2\nimports = ["/etc/containerd/*.conf"]\n[{CRI}]\nsandbox_image = "a"\n',
        "site.conf": f'version = 2\n[{CRI}]\nsandbox_image = "old:2"\n',
    },
}


def dumped(offline, folder):
    script = "mkdir -p /etc/containerd && mount --bind $0 /etc/containerd && containerd config dump"
    dump = tomllib.loads(offline(["unshare", "--mount", "sh", "-c", script, folder]).stdout)
    cri = dump["plugins"]["io.containerd.grpc.v1.cri"]
    runtime = cri["containerd"]["runtimes"][cri["containerd"]["default_runtime_name"]]
    assert runtime["runtime_type"] == "io.containerd.runc.v2"
    return "systemd" if runtime.get("options", {}).get("SystemdCgroup") else "cgroupfs", cri["sandbox_image"]


@pytest.mark.parametrize("name", CONFIGS)
def test_containerd_agrees(binary, offline, tmp_path, name):
    need_programs("containerd")
    folder = tmp_path / "etc/containerd"
    folder.mkdir(parents=True)
    for file, text in CONFIGS[name].items():
        (folder / file).write_text(
            offline(["containerd", "config", "default"]).stdout if text is None else text
        )

    facts = json.loads(subprocess.check_output([binary, "facts", "--root", tmp_path]))
    driver, image = dumped(offline, folder)
    assert (facts["runtime_cgroup_driver"], facts.get("runtime_pause_image", image)) == (driver, image)

    request = {"kubernetes_version": "1.34", "discovery_file": "https://cluster.example/config"}
    request |= {"configure_runtime": True, "cgroup_driver": "systemd", "pause_image": IMAGE}
    subprocess.run([binary, "apply", "--root", tmp_path], input=json.dumps(request), text=True, check=True)
    assert dumped(offline, folder) == ("systemd", IMAGE)
