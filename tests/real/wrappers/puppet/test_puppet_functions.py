"""The functions and the fact, under a real `puppet apply`."""

import json

import pytest
from puppet_support import NOT_COMPILED, REQUEST, SECRET, UNCHANGED, literal, run_on_node

AWKWARD = REQUEST | {
    "node_labels": {"example.com/spot": "yes"},
    "node_extra_taints": [{"key": "zone", "value": "1e3", "effect": "NoSchedule"}],
    "kubelet_extra_config": {"maxPods": 57, "memoryThrottlingFactor": 0.8, "providerID": "lab://é'$x\\n"},
    "cloud_provider": None,
}


def rendered(offline, binary, request):
    response = json.loads(offline([binary], input=json.dumps(request)).stdout)
    return {file["role"]: file["content"] for file in response["files"]}


@pytest.mark.parametrize("version", ["1.29.4", "1.34.3"])
def test_render_gives_the_same_bytes_as_json_and_shows_no_token(each_puppet, offline, binary, root, version):
    request = AWKWARD | {"kubernetes_version": version}
    (root / "join_configuration").write_text(f"the old token was {request['token']}\n")
    manifest = f"""
        $request = {literal(request)}
        $worker = kubejoin::render($request + {{ 'token' => Sensitive($request['token']) }})
        notice($worker)
        $worker['files'].each |$file| {{
          file {{ "{root}/${{file['role']}}": content => $file['content'] }}
        }}
    """
    log = each_puppet.apply(manifest, "--show_diff", "--debug")
    files = {path.name: path.read_text() for path in root.iterdir()}
    assert files == rendered(offline, binary, request)
    assert "[diff redacted]" in each_puppet.reports()
    assert SECRET not in log + each_puppet.reports()


@pytest.mark.parametrize("mode", ["--preprocess_deferred", "--no-preprocess_deferred"])
def test_deferred_join_configuration(each_puppet, offline, binary, root, mode):
    (root / "config.yaml").write_text("old\n")
    manifest = f"""
        $request = {literal(REQUEST)} + {{ 'token' => Sensitive(Deferred('strip', ['{REQUEST["token"]} '])) }}
        file {{ '{root}/config.yaml':
          content => Sensitive(Deferred('kubejoin::join_configuration', [$request])),
        }}
    """
    log = each_puppet.apply(manifest, mode, "--show_diff")
    assert (root / "config.yaml").read_text() == rendered(offline, binary, REQUEST)["join_configuration"]
    assert SECRET not in log + each_puppet.reports()


def test_the_join_file_alone_gives_a_real_kubelet_its_gate_and_a_later_change_is_refused(
    rig, tarballs, binary
):
    def manifest(function, max_pods):
        settings = {"feature_gates": {"QOSReserved": True}, "kubelet_extra_config": {"maxPods": max_pods}}
        request = f"{literal(rig.credentials | settings)} + {{ host_facts => $facts['kubejoin'] }}"
        return f"""
            $result = kubejoin::{function}({request})
            file {{ '/etc/kubernetes/config.yaml': mode => '0600', content => Sensitive($result) }}
        """

    files = {
        "/usr/local/bin/kubejoin": binary,
        "/opt/site.pp": manifest("join_configuration", 57),
        "/opt/changed.pp": manifest("join_configuration", 58),
        "/opt/drop-in.pp": manifest("render", 58),
    }
    script = """
        converge first 2
        kubeadm join --config /etc/kubernetes/config.yaml
        rig-snapshot joined
        converge first 0
        for name in changed drop-in; do
          if puppet apply --color=false /opt/$name.pp &>$name.log; then exit 1; fi
        done
    """
    run = run_on_node(rig, tarballs, "1.34.3", script, {"first": {}}, files)
    live = run.snapshot("joined").configz
    assert (live["featureGates"], live["maxPods"]) == ({"QOSReserved": True}, 57)
    assert "the flag --max-pods. [files-not-enough]" in run.text("changed.log")
    assert "maxPods loses to a flag" in run.text("drop-in.log")
    assert "the flag --config-dir. [files-not-enough]" in run.text("drop-in.log")


def test_findings_fail_the_compile(puppet):
    request = REQUEST | {"kubelet_extra_config": {"maxPod": 5}, "token": REQUEST["token"] + "0"}
    log = puppet.apply(f"kubejoin::render({literal(request)})", expect=NOT_COMPILED)
    assert "kubelet_extra_config.maxPod: " in log
    assert "maxPods" in log
    assert SECRET not in log


def test_the_fact_is_what_the_binary_prints(each_puppet, offline, binary):
    facts = json.loads(offline([binary, "facts"]).stdout)
    log = each_puppet.apply(
        f"notice(\"same: ${{$facts['kubejoin'] == {literal(facts)}}}\")", expect=UNCHANGED
    )
    assert "same: true" in log


def test_an_unusable_binary_costs_the_fact_but_not_the_run(puppet):
    puppet.env["KUBEJOIN_BIN"] = "/bin/false"
    log = puppet.apply("notice(\"fact: ${type($facts['kubejoin'])}\")", expect=UNCHANGED)
    assert "fact: Undef" in log
    assert "Cannot use the kubejoin binary /bin/false (from KUBEJOIN_BIN)" in log
