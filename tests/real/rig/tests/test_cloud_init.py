"""The examples for cloud-init and for an image join a node whose containerd has its stock settings."""

import hashlib

import pytest

from harness import cloud_init
from harness.rig import STOCK_RUNTIME, TOKEN

RELEASE = "1.34.3"
FIRST_BOOT = """
    sh /opt/first-boot
    rig-snapshot joined
    /usr/local/bin/kubejoin converge --output json /etc/kubejoin/worker.yaml >again.json
    grep -rlF "$TOKEN" /etc/kubejoin /etc/kubernetes /var/lib/kubejoin >with-token || :
    cat /etc/sysctl.d/*kubejoin.conf >sysctls
"""
# The rig's programs are in no package, so the image gets the entries that Debian's packages would leave.
PACKAGES = "".join(
    f"Package: {name}\nStatus: install ok installed\nVersion: {version}\n\n"
    for name, version in [
        ("kubeadm", f"{RELEASE}-1.1"),
        ("kubelet", f"{RELEASE}-1.1"),
        ("containerd", "1.7.24"),
    ]
)
BUILDS = {
    "on the machine": """
        kubejoin converge --no-join --output json /etc/kubejoin/worker.yaml >built.json
    """,
    "in a mounted image": """
        cp --parents /etc/containerd/config.toml /opt/image
        kubejoin converge --no-join --output json --root /opt/image /etc/kubejoin/worker.yaml >built.json
        rm -r /opt/image/var/lib/dpkg
        cp -a /opt/image/. /
    """,
}
# A machine that boots from the image starts its runtime afresh.
BOOT = "systemctl restart containerd"


def user_data(path, rig, **replacements):
    text = path.read_text()
    for placeholder, value in (replacements | {"JOIN_COMMAND": cloud_init.join_command(rig)}).items():
        text = text.replace(placeholder, value)
    return cloud_init.first_boot(text)


def assert_joined(run):
    assert run.snapshot("joined").configz["maxPods"] == 60
    assert run.snapshot("joined").node["metadata"]["labels"]["example.com/pool"] == "blue"
    assert not run.json("again.json")["changed"]
    assert run.text("with-token") == ""
    assert "net.ipv4.ip_forward = 1" in run.text("sysctls")


def test_the_example_joins_as_written(rig, repo, binary):
    files = user_data(
        repo / "examples/cloud-init/user-data.yaml",
        rig,
        KUBEJOIN_URL="file:///opt/release/kubejoin",
        KUBEJOIN_SHA256=hashlib.sha256(binary.read_bytes()).hexdigest(),
    )
    files |= STOCK_RUNTIME | {"/opt/release/kubejoin": binary}
    assert_joined(rig.run(RELEASE, FIRST_BOOT, files=files, env={"TOKEN": TOKEN}))


@pytest.mark.parametrize("build", BUILDS)
def test_an_image_is_built_with_no_token_and_joins_at_its_first_boot(rig, repo, binary, build):
    files = user_data(repo / "examples/image/user-data.yaml", rig) | STOCK_RUNTIME
    files["/usr/local/bin/kubejoin"] = binary
    files["/etc/kubejoin/worker.yaml"] = repo / "examples/image/worker.yaml"
    files["/opt/image/var/lib/dpkg/status"] = PACKAGES
    script = BUILDS[build] + BOOT + FIRST_BOOT
    run = rig.run(RELEASE, script, files=files, env={"TOKEN": TOKEN})

    built = run.json("built.json")
    assert built["kubernetes_version"] == RELEASE
    written = [change["path"] for change in built["changes"]]
    assert {"/etc/containerd/config.toml", "/etc/kubernetes/kubelet.conf.d/50-kubejoin.conf"} <= set(written)
    assert built["join_file"] not in written
    assert_joined(run)
