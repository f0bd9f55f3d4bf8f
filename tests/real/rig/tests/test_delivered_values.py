"""Partial maps, zeros and empty maps give the same live kubelet on every route."""

import pytest

from harness.worker import Worker, kubelet

ROUTES = ["1.24.3", "1.29.4", "1.34.3"]
CLUSTER = {"kubeReserved": {"memory": "96Mi"}}
PARTIAL = kubelet(
    kubeReserved={"cpu": "50m"},
    evictionHard={"memory.available": "150Mi"},
    streamingConnectionIdleTimeout="0s",
    imageMinimumGCAge="0s",
    volumeStatsAggPeriod="0s",
    evictionPressureTransitionPeriod="0s",
    authorization={"webhook": {"cacheAuthorizedTTL": "0s", "cacheUnauthorizedTTL": "0s"}},
    authentication={"webhook": {"cacheTTL": "0s"}},
)


@pytest.mark.parametrize("version", ROUTES)
def test_partial_maps_and_zeros_reach_the_kubelet(worker: Worker, version: str) -> None:
    requests = {
        "first": PARTIAL | {"cluster_kubelet_config": CLUSTER},
        "same": PARTIAL,
        "emptied": {"kubelet_extra_arguments": {"eviction-hard": ""}},
    }
    run = worker.run(version, "join first; apply same; change emptied", requests, cluster_kubelet=CLUSTER)

    config = run.snapshot("first").configz
    assert config["kubeReserved"] == {"cpu": "50m", "memory": "96Mi"}
    kept = {"memory.available": "150Mi", "nodefs.available": "10%", "imagefs.available": "15%"}
    assert config["evictionHard"].items() >= kept.items()
    for name, value in PARTIAL["kubelet_extra_config"].items():
        if value == "0s":
            assert config[name] == "0s", name
    assert config["authorization"]["webhook"] == {"cacheAuthorizedTTL": "0s", "cacheUnauthorizedTTL": "0s"}
    assert config["authentication"]["webhook"]["cacheTTL"] == "0s"
    assert run.json("same.json")["restart_required"] == []
    assert not run.snapshot("emptied").configz.get("evictionHard")


def test_thresholds_that_the_join_patched_in_are_not_taken_for_the_clusters(worker: Worker) -> None:
    memory = {"memory.available": "50Mi"}
    disks = {"nodefs.available": "3%", "nodefs.inodesFree": "3%", "imagefs.available": "3%"}
    requests = {"first": kubelet(evictionHard=memory | disks), "one": kubelet(evictionHard=memory)}
    run = worker.run("1.29.4", "join first; change one; apply again one", requests)

    defaults = {"nodefs.available": "10%", "nodefs.inodesFree": "5%", "imagefs.available": "15%"}
    assert run.snapshot("one").configz["evictionHard"] == memory | defaults
    assert not run.json("again.json")["changed"]
