"""A real kubeadm reads each API's join file, and gives back every value that went in.

v1alpha3 is missing: only kubeadm 1.12 to 1.14 reads it, and conda-forge has none before 1.17.
"""

import json
import re
import subprocess

import pytest
import yaml

from harness.machine import every_release, minor

DISCOVERY_TOKEN, TLS_TOKEN = "aaaaaa.0123456789abcdef", "123456.0123456789012345"
HASHES = ["sha256:" + "ab" * 32, "sha256:" + "12" * 32]
TAINTS = [
    {"key": "dedicated", "value": "no", "effect": "NoSchedule"},
    {"key": "a.example/b", "effect": "NoExecute"},
]
V1BETA4_TIMEOUTS = {"tlsBootstrap": "6m0s", "kubeletHealthCheck": "3m0s", "kubernetesAPICall": "2m0s"}
OLDER_APIS = [
    ("1.18.8", "v1beta1"),
    ("1.24.3", "v1beta2"),
    ("1.34.3", "v1beta3"),
]


def preferred_api(version):
    return "v1beta2" if minor(version) < 22 else "v1beta3" if minor(version) < 31 else "v1beta4"


def every_option(version, api):
    request = {
        "kubernetes_version": version,
        "controller_address": "[2001:db8::1]:8443",
        "discovery_token": DISCOVERY_TOKEN,
        "tls_bootstrap_token": TLS_TOKEN,
        "discovery_token_hash": HASHES,
        "skip_ca_verification": True,
        "ca_cert_path": "/etc/kubernetes/pki/cluster.crt",
        "timeouts": {"discovery": "7m0s"},
        "kubernetes_cluster_name": "blue",
        "node_name": "0123",
        "node_ip": "192.0.2.10",
        "node_labels": {"example.com/pool": "on"},
        "node_extra_taints": TAINTS,
        "cri_socket": "unix:///run/other/containerd.sock",
        "cloud_provider": "external",
        "pause_image": "registry.example/pause:3.10",
        "kubelet_extra_arguments": {"v": 2},
        "kubelet_extra_config": {"maxPods": 57},
    }
    if minor(version) == 30:
        request["allow"] = ["no-effect:timeouts.discovery"]
    if api >= "v1beta2":
        request["ignore_preflight_errors"] = ["Swap", "Port-10250"]
    if api >= "v1beta3":
        request |= {"image_pull_policy": "Never", "skip_phases_join": ["preflight"]}
    if api >= "v1beta3" and minor(version) >= 25:
        request |= {"kubelet_config_route": "patch", "patches_directory": "/etc/kubernetes/mine"}
    if api >= "v1beta4":
        request["timeouts"] |= V1BETA4_TIMEOUTS
    return request


def render_join_file(binary, request):
    done = subprocess.run([binary, "render"], input=json.dumps(request), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    files = json.loads(done.stdout)["files"]
    return next(file["content"] for file in files if file["role"] == "join_configuration")


@pytest.fixture
def read_back(k8s, offline, tmp_path):
    """What kubeadm understood, in the API that it prefers. Raises ValueError if it objects."""

    def read(version, text):
        kubeadm, path = k8s(version) / "kubeadm", tmp_path / "join.yaml"
        path.write_text(text)
        runs = [offline([kubeadm, "config", "migrate", "--old-config", path], check=False)]
        if minor(version) >= 28:
            runs.append(offline([kubeadm, "config", "validate", "--config", path], check=False))
        for done in runs:
            # Old releases only warn of a field that they do not know.
            if done.returncode or re.search("error unmarshaling|unknown field", done.stderr):
                raise ValueError(done.stderr)
        return yaml.safe_load(runs[0].stdout)

    return read


def assert_understood(config, request):
    discovery, registration = config["discovery"], config["nodeRegistration"]
    assert discovery["bootstrapToken"] == {
        "apiServerEndpoint": "[2001:db8::1]:8443",
        "token": DISCOVERY_TOKEN,
        "caCertHashes": HASHES,
        "unsafeSkipCAVerification": True,
    }
    assert discovery["tlsBootstrapToken"] == TLS_TOKEN
    assert config["caCertPath"] == request["ca_cert_path"]
    assert (
        config.get("timeouts", {"discovery": discovery.get("timeout")}).items() >= request["timeouts"].items()
    )
    assert config.get("skipPhases") == request.get("skip_phases_join")
    assert config.get("patches", {}).get("directory") == request.get("patches_directory")

    assert (registration["name"], registration["taints"]) == ("0123", TAINTS)
    assert registration["criSocket"].endswith("/run/other/containerd.sock")
    assert registration.get("ignorePreflightErrors") == request.get("ignore_preflight_errors")
    assert registration.get("imagePullPolicy", "IfNotPresent") == request.get(
        "image_pull_policy", "IfNotPresent"
    )

    flags = registration["kubeletExtraArgs"]
    if isinstance(flags, list):
        flags = {flag["name"]: flag["value"] for flag in flags}
    wanted = {
        "node-ip": "192.0.2.10",
        "node-labels": "example.com/pool=on",
        "cloud-provider": "external",
        "pod-infra-container-image": "registry.example/pause:3.10",
        "v": "2",
    }
    assert flags.items() >= wanted.items()


@pytest.mark.parametrize("version", every_release(quick=["1.18.8", "1.24.3", "1.29.4", "1.34.3"]))
def test_the_preferred_api_carries_every_option(binary, read_back, version):
    request = every_option(version, preferred_api(version))
    text = render_join_file(binary, request)
    config = read_back(version, text)
    assert yaml.safe_load(text)["apiVersion"] == config["apiVersion"]
    if minor(version) == 30:
        # This kubeadm loses the timeout, and kubejoin says so.
        assert "timeout" not in config["discovery"]
        request["timeouts"] = {}
    assert_understood(config, request)


@pytest.mark.parametrize(("version", "api"), OLDER_APIS)
def test_an_older_api_carries_every_option_that_it_has(binary, read_back, version, api):
    request = every_option(version, api) | {"api_version": api}
    text = render_join_file(binary, request)
    assert yaml.safe_load(text)["apiVersion"] == f"kubeadm.k8s.io/{api}"
    assert_understood(read_back(version, text), request)


@pytest.mark.parametrize(("version", "api"), [*OLDER_APIS, ("1.34.3", "v1beta4")])
def test_discovery_by_file(binary, read_back, tmp_path, version, api):
    kubeconfig = tmp_path / "discovery.conf"
    kubeconfig.touch()
    request = {"kubernetes_version": version, "api_version": api, "container_runtime": "containerd"}
    text = render_join_file(binary, request | {"discovery_file": str(kubeconfig), "token": TLS_TOKEN})
    discovery = read_back(version, text)["discovery"]
    assert discovery["file"] == {"kubeConfigPath": str(kubeconfig)}
    assert discovery["tlsBootstrapToken"] == TLS_TOKEN
    assert "bootstrapToken" not in discovery


@pytest.mark.parametrize("version", ["1.18.8", "1.24.3", "1.34.3"])
def test_the_judge_notices_a_field_that_the_api_lacks(binary, read_back, version):
    text = render_join_file(binary, every_option(version, preferred_api(version)))
    with pytest.raises(ValueError, match="clusterName"):
        read_back(version, f"{text}clusterName: blue\n")
