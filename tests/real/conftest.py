"""Fixtures for the tests of real programs. README.md describes them."""

import os
import subprocess
from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace

import pytest

from harness.machine import CACHE, NEEDS_CGROUP_V1, REPO, need_path, run_offline
from harness.node import NODE_RELEASE, Node, booted
from harness.rig import Rig
from harness.worker import Worker


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also run the long tests")
    parser.addoption("--node", type=Path, metavar="WORK_DIR", help="use a real node that is already up")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--full"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("full")])
        items[:] = [item for item in items if not item.get_closest_marker("full")]
    # The files that boot the real node take longest, so they start first and the others run beside them.
    booting = {item.path for item in items if "node" in item.fixturenames}
    items.sort(key=lambda item: item.path not in booting)


def _skip_reason(report):
    return report.longrepr[2].removeprefix("Skipped: ")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    is_left_out = report.skipped and not hasattr(report, "wasxfail")
    if is_left_out and os.environ.get("CI") == "true" and _skip_reason(report) != NEEDS_CGROUP_V1:
        report.outcome, report.longrepr = "failed", f"could not run: {_skip_reason(report)}"
    return report


def pytest_terminal_summary(terminalreporter):
    tests_by_reason = defaultdict(list)
    for report in terminalreporter.stats.get("skipped", []):
        tests_by_reason[_skip_reason(report)].append(report.nodeid)
    if tests_by_reason:
        terminalreporter.section("could not run", yellow=True)
    for reason, tests in tests_by_reason.items():
        terminalreporter.line(reason)
        for test in sorted(tests):
            terminalreporter.line(f"  {test}")


@pytest.fixture(scope="session")
def repo():
    return REPO


@pytest.fixture(scope="session")
def cache():
    return CACHE


@pytest.fixture(scope="session")
def binary():
    if given := os.environ.get("KUBEJOIN_BIN"):
        return Path(given).resolve(strict=True)
    target = Path(os.environ.get("CARGO_TARGET_DIR") or REPO / "target")
    built = sorted(target.glob(f"{os.uname().machine}-*/release/kubejoin"), key=os.path.getmtime)
    if not built:
        pytest.fail("no binary: run `cargo build --release`, or set KUBEJOIN_BIN", pytrace=False)
    return built[-1].resolve()


@pytest.fixture(scope="session")
def k8s():
    return lambda version: need_path(CACHE / "k8s" / version / "bin")


@pytest.fixture(scope="session")
def ansible_newest():
    return need_path(CACHE / "venv-ansible/bin/ansible-playbook").parent


@pytest.fixture(scope="session")
def ansible_oldest():
    return need_path(CACHE / "venv-ansible-2.14/bin")


@pytest.fixture(scope="session", params=["oldest", "newest"])
def ansible_bin(request):
    return request.getfixturevalue(f"ansible_{request.param}")


@pytest.fixture(scope="session")
def offline():
    return run_offline


@pytest.fixture(scope="session")
def rig(tmp_path_factory):
    return Rig(tmp_path_factory.getbasetemp())


@pytest.fixture(scope="session")
def worker(rig, binary):
    return Worker(rig, binary)


@pytest.fixture(scope="module")
def node(request, k8s, tmp_path_factory):
    """One boot for each file, so that an emulated machine does not slow the other files down."""
    if work := request.config.getoption("--node"):
        yield Node(work.resolve())
    else:
        with booted(k8s(NODE_RELEASE), tmp_path_factory.mktemp("node")) as machine:
            yield machine


@pytest.fixture(scope="session")
def tarballs(binary, tmp_path_factory):
    out = tmp_path_factory.mktemp("dist")
    subprocess.run([REPO / "scripts/package", "--binary", binary, out], stdin=subprocess.DEVNULL, check=True)
    (collection,) = out.glob("kubejoin-kubeadm-*.tar.gz")
    (module,) = out.glob("kubejoin-kubejoin-*.tar.gz")
    return SimpleNamespace(directory=out, ansible=collection, puppet=module)
