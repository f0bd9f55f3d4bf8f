"""What happens to a joined node: rollback, reset, adoption, drains and restarts."""

import pytest

from harness.worker import codes, kubelet, live

each_route = pytest.mark.parametrize("version", ["1.24.3", "1.29.4", "1.34.3"])


@each_route
def test_rollback_undoes_a_change_that_kills_the_kubelet(worker, version):
    fatal = kubelet(maxPods=61, kubeReserved={"memory": "900Ti"}) | {"allow": ["exceeds-machine"]}
    script = """
        join first
        apply fatal
        systemctl restart kubelet
        if rig-snapshot fatal; then exit 1; fi
        kubejoin rollback --output json | tee rollback.json
        restart restored
        apply again first
    """
    run = worker.run(version, script, {"first": kubelet(maxPods=57), "fatal": fatal})
    assert "invalid Node Allocatable configuration" in run.text("kubelet.log")
    assert run.json("rollback.json")["restart_required"] == ["kubelet"]
    assert live(run.snapshot("restored"), "maxPods", "kubeReserved") == (57, None)
    assert not run.json("again.json")["changed"]


@each_route
def test_a_node_that_was_reset_joins_again_without_its_old_settings(worker, version):
    script = """
        join first
        kubeadm reset --force --cri-socket unix:///run/containerd/containerd.sock
        rig-api /api/v1/nodes/worker -X DELETE -o /dev/null
        jq '.kubelet_extra_config = {maxPods: 61} | .node_name = "renamed"' /opt/requests/first.json \\
            >/opt/requests/second.json
        join second
    """
    run = worker.run(version, script, {"first": kubelet(maxPods=57, podsPerCore=40)})
    assert run.json("second.json")["joined"] is False
    assert live(run.snapshot("second"), "maxPods", "podsPerCore") == (61, None)
    assert run.snapshot("second").node["metadata"]["name"] == "renamed"


@each_route
def test_a_node_joined_without_kubejoin_is_adopted(worker, rig, version):
    address, token, ca_hash = rig.credentials.values()
    script = f"""
        kubeadm join {address} --token {token} --discovery-token-ca-cert-hash {ca_hash}
        sed -i 's/"$/ --registry-burst=12"/' /var/lib/kubelet/kubeadm-flags.env
        echo 'eventBurst: 13' >>/var/lib/kubelet/config.yaml
        restart by-hand
        change adopted
        change released
    """
    requests = {"adopted": kubelet(maxPods=57), "released": {}}
    run = worker.run(version, script, requests, cluster_kubelet={"maxPods": 200})
    assert run.json("adopted.json")["command"] is None
    assert live(run.snapshot("adopted"), "maxPods", "registryBurst", "eventBurst") == (57, 12, 13)
    assert run.snapshot("released").configz == run.snapshot("by-hand").configz


@each_route
def test_a_new_cpu_manager_policy_needs_a_drain(worker, version):
    static = kubelet(cpuManagerPolicy="static", kubeReserved={"cpu": "100m"})
    requests = {
        "first": {},
        "static": static,
        "drained": static | {"allow": ["needs-drain:cpuManagerPolicy"]},
    }
    script = """
        join first
        refused static
        restart untouched
        apply drained
        systemctl stop kubelet
        jq -r '.remove_while_stopped[]' drained.json | xargs rm
        restart drained
        apply again static
        refused removed first
    """
    run = worker.run(version, script, requests)
    assert codes(run.json("static.json"), "error") == ["needs-drain"]
    assert run.snapshot("untouched").configz["cpuManagerPolicy"] == "none"
    assert run.json("drained.json")["remove_while_stopped"] == ["/var/lib/kubelet/cpu_manager_state"]
    assert run.snapshot("drained").configz["cpuManagerPolicy"] == "static"
    assert run.json("again.json")["remove_while_stopped"] == []
    assert codes(run.json("removed.json"), "error") == ["needs-drain"]


@pytest.mark.parametrize("version", [pytest.param("1.31.4", marks=pytest.mark.full), "1.34.3"])
def test_a_join_with_another_health_port_finishes(worker, version):
    script = """
        join first
        curl -fsS "$(jq -r .health_url first.json)" >health
        apply default
        run_from default refresh_command
        restart default
    """
    run = worker.run(version, script, {"first": kubelet(healthzPort=10333), "default": {}}, timeout=120)
    assert run.snapshot("first").configz["healthzPort"] == 10333
    assert ":10333/" in run.json("first.json")["health_url"]
    assert run.text("health") == "ok"
    assert run.snapshot("default").configz["healthzPort"] == 10248


def test_a_restart_stays_listed_until_it_has_happened(worker):
    runtime = {"pause_image": "registry.example/pause:3.10", "configure_runtime": True}
    later = kubelet(maxPods=57) | runtime
    script = """
        join first
        apply later
        apply repeated later
        systemctl restart containerd
        apply runtime-restarted later
        restart later
        apply both-restarted later
    """
    run = worker.run("1.34.3", script, {"first": {}, "later": later})
    names = ["later", "repeated", "runtime-restarted", "both-restarted"]
    responses = [run.json(f"{name}.json") for name in names]
    both = ["containerd", "kubelet"]
    assert [response["restart_required"] for response in responses] == [both, both, ["kubelet"], []]
    assert [response["changed"] for response in responses] == [True, False, False, False]
