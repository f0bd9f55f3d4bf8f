"""What `converge` and `sync-node` learn from a real API server, and what they change there.

Each fixture is one start of the rig. Its script only records, and the tests judge.
"""

import re

import pytest

from harness.converge import REFUSED, STEP_FAILED, UNKNOWN_TOKEN, WRONG_TOKEN, response, restarts, run_script
from harness.rig import STEADY_NODE
from harness.worker import codes, kubelet, live, messages, steps

EXPIRED_TOKEN, LAPSED_TOKEN = "oldold.0123456789abcdef", "lapsed.0123456789abcdef"
UNSIGNED_TOKEN = "newnew.0123456789abcdef"
# The API server's certificate has this address. The node has no way to it until the script adds one.
LATE_ADDRESS = "10.96.0.1"
# kubeadm's defaults are 85 and 80, and the low threshold must be below the high one.
CLUSTER_KUBELET = {"maxPods": 200, "imageGCHighThresholdPercent": 70, "imageGCLowThresholdPercent": 60}
ROLE = "node-role.kubernetes.io/worker"

# Each has its code, and words that say what is wrong or what to do.
REFUSALS = {
    "unknown-token": ("token-rejected", "kubeadm token create"),
    "expired-token": ("token-rejected", "expired"),
    "expired-but-signed": ("token-rejected", "expired"),
    "wrong-secret": ("token-rejected", "secret"),
    "wrong-bootstrap-token": ("token-rejected", "token"),
    "wrong-hash": ("ca-mismatch", "hash"),
    "file-wrong-token": ("token-rejected", "token"),
    "not-valid-yet": ("clock-skew", "clock"),
    "no-longer-valid": ("clock-skew", "clock"),
    "ready-node": ("node-exists", "worker"),
}


def node_request(labels, admin_labels=None, taints=()):
    options = {"node_labels": labels, "node_admin_labels": admin_labels or {}, "node_extra_taints": taints}
    return {"node_name": "worker", "configure_node": True} | options


@pytest.fixture(scope="module")
def cluster(rig, binary):
    join = rig.credentials
    by_file = {"discovery_file": "/opt/discovery.conf", "token": join["token"]}
    late = join | {"controller_address": f"{LATE_ADDRESS}:6443"}
    brief = {"timeouts": {"discovery": "2s"}}
    requests = {
        "join": join,
        "unknown-token": join | {"token": UNKNOWN_TOKEN},
        "expired-token": join | {"token": EXPIRED_TOKEN},
        "expired-but-signed": join | {"token": LAPSED_TOKEN},
        "wrong-secret": join | {"token": WRONG_TOKEN},
        "wrong-bootstrap-token": join | {"tls_bootstrap_token": UNKNOWN_TOKEN},
        "wrong-hash": join | {"discovery_token_hash": "ab" * 32},
        "file-wrong-token": by_file | {"token": UNKNOWN_TOKEN},
        "unreachable": late,
        "unsigned": join | {"token": UNSIGNED_TOKEN},
        "unreachable-timeout": late | brief,
        "unsigned-timeout": join | {"token": UNSIGNED_TOKEN} | brief,
        "refused-timeout": join | {"token": UNKNOWN_TOKEN} | brief,
        "above-the-cluster": join | kubelet(imageGCLowThresholdPercent=75),
        "below-the-default": join | kubelet(imageGCHighThresholdPercent=65),
        "by-file": by_file | node_request({"tier": "a", "disk": "ssd"}),
        "labels": node_request({"tier": "b", "rack": "1"}),
        "admin": node_request({"tier": "b", "rack": "1"}, {ROLE: ""}, ["gpu=a:NoSchedule"]),
        "admin-changed": node_request({"tier": "b"}, {ROLE: "x"}, ["gpu=b:NoSchedule"]),
        "own": node_request({"tier": "c"}),
        "offline": node_request({"tier": "c"}) | kubelet(maxPods=208),
    }
    script = f"""
        create_expired_token {EXPIRED_TOKEN}
        create_token {UNSIGNED_TOKEN} --usages authentication
        ip route add unreachable {LATE_ADDRESS}
        rig-api /api/v1/namespaces/kube-public/configmaps/cluster-info |
            jq -r .data.kubeconfig >/opt/discovery.conf
        # The signer looks again only when a token changes, so this one keeps its signature.
        create_token {LAPSED_TOKEN} --ttl 5s
        retry 20 signature {LAPSED_TOKEN}
        sleep 5 & lapse=$!

        refused() {{ attempt "$1" "${{2:-$1}}"; attempt "$1.dry" "${{2:-$1}}" --dry-run; }}
        for name in unknown-token expired-token wrong-{{secret,bootstrap-token,hash}} file-wrong-token; do
            refused $name
        done
        for name in {{unreachable,unsigned,refused}}-timeout above-the-cluster; do attempt $name $name; done
        for name in unreachable unsigned below-the-default; do attempt $name.dry $name --dry-run; done
        wait $lapse
        signature {LAPSED_TOKEN}
        refused expired-but-signed
        while_certificate_valid tomorrow 'next year' refused not-valid-yet join
        while_certificate_valid 'last year' yesterday refused no-longer-valid join
        set_ready True
        refused ready-node join

        reset_node
        while_waiting unreachable unreachable ip address add {LATE_ADDRESS}/32 dev lo
        reset_node
        while_waiting unsigned unsigned change_token {UNSIGNED_TOKEN} usage-bootstrap-signing true
        reset_node
        set_ready False
        converge stale join --dry-run
        converge by-file by-file
        rig-snapshot by-file
        cp /rig/kubelet.pid pid.before

        api_patch /api/v1/nodes/worker '{{"metadata": {{"labels": {{"theirs": "kept"}}}},
            "spec": {{"taints": [{{"key": "theirs", "effect": "NoSchedule"}}]}}}}'
        converge labels labels; save_node labels
        converge labels.again labels
        converge admin admin
        converge admin.again admin
        sync_node forbidden admin /etc/kubernetes/kubelet.conf; save_node forbidden
        sync_node admin.dry admin /rig/cp/admin.conf --dry-run; save_node admin.dry
        sync_node added admin /rig/cp/admin.conf; save_node added
        sync_node added.again admin /rig/cp/admin.conf
        converge admin.after admin
        sync_node changed admin-changed /rig/cp/admin.conf; save_node changed
        sync_node removed labels /rig/cp/admin.conf; save_node removed
        sync_node own own /etc/kubernetes/kubelet.conf; save_node own
        cp /rig/kubelet.pid pid.after

        sed -i s/:6443/:6444/ /etc/kubernetes/kubelet.conf
        converge offline offline
        sed -i s/:6444/:6443/ /etc/kubernetes/kubelet.conf
        systemctl restart kubelet
        rig-snapshot offline

        sync_node delete own /rig/cp/admin.conf --delete --machine-id "$(</etc/machine-id)"
        sync_node delete.again own /rig/cp/admin.conf --delete
        converge deleted offline --dry-run
    """
    return run_script(rig, binary, "1.34.3", script, requests, STEADY_NODE, cluster_kubelet=CLUSTER_KUBELET)


def untouched(run, name, status):
    """The response of `attempt NAME`, which must have changed no file and no service."""
    answer = response(run, name, status)
    assert run.text(f"{name}.touched") == ""
    assert not re.search(r">kubeadm (?!version)|>systemctl (?!show)", run.text(f"{name}.calls"))
    assert (answer["joined"], steps(answer, "done")) == (False, [])
    return answer


def with_help(answer, severity):
    found = [item for item in answer["findings"] if item["severity"] == severity]
    return "\n".join(f"{item['message']} {item['help']}" for item in found)


def labels(run, name):
    """Those that the kubelet does not set by itself."""
    found = run.json(f"{name}.node")["metadata"]["labels"]
    return {key: value for key, value in found.items() if not re.match(r"(beta\.)?kubernetes\.io/", key)}


def taints(run, name):
    return {taint["key"]: taint.get("value") for taint in run.json(f"{name}.node")["spec"].get("taints", [])}


@pytest.mark.parametrize("mode", ["", ".dry"], ids=["real", "dry"])
@pytest.mark.parametrize("name", REFUSALS)
def test_a_join_that_cannot_work_is_refused_without_waiting(cluster, name, mode):
    refused = untouched(cluster, name + mode, REFUSED)
    code, words = REFUSALS[name]
    assert codes(refused, "error") == [code]
    assert words in with_help(refused, "error")
    assert "await-cluster" not in [step["name"] for step in refused.get("steps", [])]


def test_each_cause_has_its_own_message(cluster):
    causes = ["unknown-token", "wrong-secret", "wrong-hash", "not-valid-yet", "no-longer-valid", "ready-node"]
    texts = {messages(cluster.json(f"{name}.json"), "error") for name in causes}
    assert len({re.sub(r"abcdef|zzzzzz", "", text) for text in texts}) == len(causes)


def test_a_wrong_hash_is_answered_with_the_servers(cluster, rig):
    assert rig.credentials["discovery_token_hash"] in messages(cluster.json("wrong-hash.json"), "error")


@pytest.mark.parametrize("name", ["unreachable", "unsigned"])
def test_what_may_come_right_is_waited_for(cluster, name):
    joined = response(cluster, name)
    assert steps(joined, "done")[0] == "await-cluster"
    assert joined["joined"]
    assert "wait up to 300 s" in cluster.text(f"{name}.stderr")
    assert "kubeadm join" not in cluster.text(f"{name}.early-calls")


@pytest.mark.parametrize(
    ("name", "code"), [("unreachable", "api-unreachable"), ("unsigned", "token-rejected")]
)
def test_a_dry_run_only_warns_of_what_may_come_right(cluster, name, code):
    dry = response(cluster, f"{name}.dry")
    assert codes(dry, "warning") == [code]
    assert "join" in steps(dry, "would")
    assert cluster.text(f"{name}.dry.touched") == ""


@pytest.mark.parametrize(
    ("name", "code"),
    [("unreachable", "api-unreachable"), ("unsigned", "token-rejected"), ("refused", "token-rejected")],
)
def test_the_wait_ends_at_the_discovery_timeout(cluster, name, code):
    failed = untouched(cluster, f"{name}-timeout", STEP_FAILED)
    assert (codes(failed, "error"), steps(failed, "failed")) == ([code], ["await-cluster"])


def test_the_request_is_judged_with_the_clusters_kubelet_config(cluster):
    refused = untouched(cluster, "above-the-cluster", REFUSED)
    assert "imageGCHighThresholdPercent" in messages(refused, "error")
    assert codes(response(cluster, "below-the-default.dry"), "warning") == []


def test_a_stale_node_is_a_note(cluster):
    assert "stale-node" in codes(response(cluster, "stale"), "note")


def test_a_discovery_file_joins_and_a_stale_node_is_corrected(cluster):
    joined = response(cluster, "by-file")
    assert (joined["joined"], codes(joined, "warning")) == (True, [])
    assert "stale-node" in codes(joined, "note")
    found = cluster.snapshot("by-file").node["metadata"]["labels"]
    assert (found["tier"], found["disk"], found["earlier"]) == ("a", "ssd", "machine")


def test_the_node_sets_its_ordinary_labels_without_a_restart(cluster):
    changed = response(cluster, "labels")
    assert "sync-node" in steps(changed, "done")
    assert (changed["in_sync"], changed["needs_admin"], codes(changed, "warning")) == (True, False, [])
    assert labels(cluster, "labels") == {"tier": "b", "rack": "1", "theirs": "kept", "earlier": "machine"}
    assert not response(cluster, "labels.again")["changed"]
    assert cluster.text("pid.before") == cluster.text("pid.after")


def test_what_needs_an_administrator_fails_the_run_until_it_is_so(cluster):
    for name in ("admin", "admin.again"):
        pending = response(cluster, name, STEP_FAILED)
        assert (pending["needs_admin"], pending["in_sync"]) == (True, False)
        assert set(codes(pending, "error")) == {"node-object-unchanged"}
        assert all(word in with_help(pending, "error") for word in ("kubectl", ROLE, "gpu=a:NoSchedule"))
    after = response(cluster, "admin.after")
    assert (after["needs_admin"], after["in_sync"], codes(after, "warning")) == (False, True, [])


def test_an_administrator_adds_changes_and_removes_labels_and_taints(cluster):
    for name, role, gpu in [("added", "", "a"), ("changed", "x", "b"), ("removed", None, None)]:
        assert steps(response(cluster, name), "done") == ["sync-node"]
        assert (labels(cluster, name).get(ROLE), taints(cluster, name).get("gpu")) == (role, gpu)
        assert labels(cluster, name)["theirs"] == "kept"
        assert "theirs" in taints(cluster, name)
    assert not response(cluster, "added.again")["changed"]


def test_a_dry_run_of_sync_node_changes_nothing(cluster):
    assert steps(response(cluster, "admin.dry"), "would") == ["sync-node"]
    assert ROLE not in labels(cluster, "admin.dry")


def test_sync_node_with_the_nodes_credentials_does_only_what_a_node_may(cluster):
    assert response(cluster, "own")["changed"]
    assert labels(cluster, "own") == {"tier": "c", "theirs": "kept", "earlier": "machine"}
    assert "403" in messages(response(cluster, "forbidden", STEP_FAILED), "error")
    assert ROLE not in labels(cluster, "forbidden")
    assert "gpu" not in taints(cluster, "forbidden")


def test_a_joined_node_gets_its_files_without_its_cluster(cluster):
    offline = response(cluster, "offline", STEP_FAILED)
    assert codes(offline, "error") == ["api-unreachable"]
    assert restarts(cluster, "offline") == ["kubelet"]
    assert cluster.snapshot("offline").configz["maxPods"] == 208


def test_a_deleted_node_is_drift(cluster):
    assert steps(response(cluster, "delete"), "done") == ["delete-node"]
    assert not response(cluster, "delete.again")["changed"]
    assert "drift" in codes(response(cluster, "deleted"), "warning")


@pytest.fixture(scope="module")
def versions(rig, binary):
    """A 1.29 cluster. Its workers get their settings by a patch, and from 1.30 by a drop-in file."""
    requests = {
        "join": rig.credentials | kubelet(maxPods=57, podsPerCore=40, registryBurst=7),
        "fewer": kubelet(podsPerCore=40, registryBurst=7),
        "fewest": kubelet(podsPerCore=40),
    }
    shared = {"maxPods": 200, "cgroupDriver": "cgroupfs"}
    script = """
        rig-install 1.34.3 kubeadm kubelet
        attempt new-kubeadm join
        rig-install 1.30.3 kubeadm kubelet
        attempt new-kubelet join --dry-run
        rig-install 1.29.4 kubeadm kubelet
        converge join join
        converge fewer fewer
        rig-snapshot fewer
        converge fewer.again fewer

        rig-install 1.30.3 kubeadm kubelet
        converge upgrade.dry fewer --upgrade --dry-run
        converge upgrade fewer --upgrade
        rig-snapshot upgrade
        converge upgrade.again fewer --upgrade
        converge fewest fewest --upgrade
        rig-snapshot fewest
    """
    return run_script(rig, binary, "1.29.4", script, requests, STEADY_NODE, cluster_kubelet=shared)


def test_a_kubeadm_that_is_too_new_is_refused(versions):
    refused = untouched(versions, "new-kubeadm", REFUSED)
    assert codes(refused, "error") == ["version-skew"]
    assert all(word in messages(refused, "error") for word in ("kubeadm", "1.34", "1.29"))


def test_a_kubelet_newer_than_the_api_server_is_a_warning(versions):
    assert codes(response(versions, "new-kubelet"), "warning") == ["version-skew"]
    assert codes(response(versions, "join"), "warning") == []


def test_a_removed_setting_gets_the_clusters_value(versions):
    fewer = response(versions, "fewer")
    assert (fewer["refresh_command"], codes(fewer, "warning")) == (None, [])
    assert versions.snapshot("fewer").configz["maxPods"] == 200
    assert not response(versions, "fewer.again")["changed"]


def test_an_upgrade_keeps_the_settings_across_a_route_change(versions):
    upgraded = response(versions, "upgrade")
    drop_ins = "--config-dir=/etc/kubernetes/kubelet.conf.d"
    assert drop_ins in set(versions.snapshot("upgrade").argv) - set(versions.snapshot("fewer").argv)
    assert "upgrade-node" in steps(upgraded, "done")
    assert "v1.30.3" in versions.snapshot("upgrade").text("kubelet.version")
    assert live(versions.snapshot("upgrade"), "maxPods", "podsPerCore", "registryBurst") == (200, 40, 7)
    # The old route leaves nothing that would hold a removed setting.
    assert live(versions.snapshot("fewest"), "podsPerCore", "registryBurst") == (40, 10)


def test_a_dry_run_lists_the_steps_of_the_upgrade(versions):
    would, done = (
        steps(response(versions, "upgrade.dry"), "would"),
        steps(response(versions, "upgrade"), "done"),
    )
    assert set(would) == set(done)
    assert "kubeadm upgrade" not in versions.text("upgrade.dry.calls")


def test_an_upgrade_runs_once(versions):
    assert not response(versions, "upgrade.again")["changed"]
    assert restarts(versions, "upgrade.again") == []
    assert "kubeadm upgrade" not in versions.text("upgrade.again.calls") + versions.text("fewest.calls")
