"""The manual's install commands, as written, in an empty folder on a bare node. Then the node joins."""

import os
import shutil
import subprocess

import pytest

from harness.machine import CACHE, REPO, need_programs
from harness.release import R10K_MODULE, VERSION, assert_static, documented, git, push_puppet_branch

# A web server in the rig stands in for the project's: it serves the git repository and the release's files.
REPOSITORY = "http://127.0.0.1:8080/kubejoin"
SERVE = f"""
    python3 -m http.server --bind 127.0.0.1 --directory "$SITE" 8080 &>server.log &
    curl --silent --retry 30 --retry-delay 1 --retry-connrefused {REPOSITORY}/HEAD
"""

JOIN_WITH_THE_BINARY = "kubejoin converge --health-period 1 /opt/request.json\n"
JOIN_WITH_ANSIBLE = "ansible-playbook -i /opt/inventory.json /opt/quick-start.yml 2>&1 | cat\n"
JOIN_WITH_PUPPET = "puppet apply --hiera_config=/opt/hiera.yaml {} /opt/quick-start.pp\n"
JOIN_WITH_R10KS_MODULE = JOIN_WITH_PUPPET.format("--modulepath=modules")


def blocks(heading, **placeholders):
    return documented(heading, **{"REPOSITORY": REPOSITORY} | placeholders)


def checksum(tarballs, name):
    lines = (tarballs.directory / "SHA256SUMS").read_text().splitlines()
    return {file: digest for digest, file in map(str.split, lines)}[name]


@pytest.fixture(scope="module")
def site(tarballs, tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    git(site, "init", "--bare", "kubejoin")
    repository = site / "kubejoin"
    push_puppet_branch(repository, tarballs.directory / R10K_MODULE, repository)
    git(repository, "update-server-info")
    shutil.copytree(tarballs.directory, repository / f"releases/download/v{VERSION}")
    return site


@pytest.fixture
def max_pods_after(rig, site, ansible_newest):
    """Runs a script in /opt/fresh, which holds only `files`, and gives the live kubelet's maxPods."""
    need_programs("python3")
    manifest = (REPO / "examples/puppet/quick-start.pp").read_text()
    for word, value in zip(("ADDRESS", "TOKEN", "HASH"), rig.credentials.values(), strict=True):
        manifest = manifest.replace(word, value)
    variables = {
        "ansible_connection": "local",
        "worker_token_kubeconfig": "/rig/cp/admin.conf",
        "worker_health_period": 1,
    }
    users_files = {
        "/opt/request.json": rig.credentials | {"kubelet_extra_config": {"maxPods": 57}},
        "/opt/quick-start.yml": REPO / "examples/ansible/quick-start.yml",
        "/opt/inventory.json": {
            "all": {"vars": variables},
            "control_plane": {"hosts": {"cp1": None}},
            "workers": {"hosts": {"worker": None}},
        },
        "/opt/quick-start.pp": manifest,
        "/opt/hiera.yaml": {"version": 5, "hierarchy": [{"name": "all", "glob": "*.yaml"}]},
        "/opt/data/quick.yaml": {"kubejoin::worker::health_period": 1},
        "/usr/local/sbin/augparse": REPO / "tests/real/wrappers/puppet/stubs/augparse",
    }

    def run(script, files=None):
        script = f"""{SERVE}
            export HOME=/opt/home PATH=$PATH:/opt/home/.cargo/bin:{ansible_newest}
            mkdir -p $HOME /opt/fresh && cd /opt/fresh\n{script}
            cd /rig/out && rig-snapshot joined
        """
        done = rig.run("1.34.3", script, files=users_files | (files or {}), env={"SITE": site})
        return done.snapshot("joined").configz["maxPods"]

    return run


@pytest.mark.full
def test_the_binary_from_a_release(max_pods_after):
    (install,) = blocks("From a release")
    manuals = "test -s /usr/local/share/man/man1/kubejoin.1\n"
    assert max_pods_after(install + manuals + JOIN_WITH_THE_BINARY) == 57


def test_the_collection_from_its_tarball(max_pods_after):
    (install,) = blocks("From the collection's tarball")
    assert max_pods_after(install + JOIN_WITH_ANSIBLE) == 200


@pytest.mark.full
def test_the_collection_from_requirements_yml(max_pods_after):
    requirements, install = blocks("With requirements.yml")
    assert max_pods_after(install + JOIN_WITH_ANSIBLE, {"/opt/fresh/requirements.yml": requirements}) == 200


@pytest.mark.full
def test_the_collection_from_a_checkout(max_pods_after, binary):
    (install,) = blocks("From a git checkout")
    files = {
        "/opt/fresh/kubejoin/ansible_module": REPO / "ansible_module",
        "/opt/home/.cargo/bin/kubejoin": binary,
    }
    assert max_pods_after(install + JOIN_WITH_ANSIBLE, files) == 200


@pytest.mark.full
def test_the_module_from_its_tarball(max_pods_after):
    need_programs("puppet")
    (install,) = blocks("From the module's tarball")
    assert max_pods_after(install + JOIN_WITH_PUPPET.format("")) == 60


def test_the_module_through_r10k_from_a_tarball(max_pods_after, tarballs):
    need_programs("puppet", "r10k")
    puppetfile, deploy = blocks("With r10k, from a tarball", CHECKSUM=checksum(tarballs, R10K_MODULE))
    assert max_pods_after(deploy + JOIN_WITH_R10KS_MODULE, {"/opt/fresh/Puppetfile": puppetfile}) == 60


def test_the_module_through_r10k_from_git(max_pods_after, tarballs):
    need_programs("puppet", "r10k")
    puppetfile, hiera = blocks(
        "With r10k, from git", CHECKSUM=checksum(tarballs, f"kubejoin-{VERSION}-linux-x86_64")
    )
    deploy = "r10k puppetfile install\ntest ! -e modules/kubejoin/files\n"
    files = {"/opt/fresh/Puppetfile": puppetfile, "/opt/data/common.yaml": hiera}
    assert max_pods_after(deploy + JOIN_WITH_R10KS_MODULE, files) == 60


@pytest.mark.full
@pytest.mark.parametrize("heading", ["Installing", "From a git URL"])
def test_the_binary_from_cargo_install(max_pods_after, tmp_path, heading):
    # This builds the last commit, which may differ from the binary under test.
    (install,) = blocks(heading, REPOSITORY=REPO.as_uri())
    environment = os.environ | {
        "CARGO_INSTALL_ROOT": str(tmp_path),
        # Keeps the built dependencies for the next run.
        "CARGO_TARGET_DIR": str(CACHE / "target-install"),
        "PATH": f"{tmp_path}/bin:{os.environ['PATH']}",
    }
    subprocess.run(["bash", "-ec", install], cwd=tmp_path, env=environment, check=True)

    assert_static(tmp_path / "bin/kubejoin")
    assert max_pods_after(JOIN_WITH_THE_BINARY, {"/usr/local/bin/kubejoin": tmp_path / "bin/kubejoin"}) == 57
