"""The binary that a node keeps. ssh and kubejoin are stand-ins, and /var/cache is a temporary folder."""

import hashlib
import json
import os

import pytest
from ansible_support import CONVERGE, MODULE, REQUEST, SECRET, script

LEAVE, STATUS = "kubejoin.kubeadm.worker_leave", "kubejoin.kubeadm.worker_status"
NOBODY = 65534

# The last two arguments are the host and its command.
SSH = """
shift $(($# - 2))
cd {nodes}/$1
echo "$2" >>commands
exec unshare --mount sh -ec '
  mount --bind -o $(cat options) cache /var/cache
  exec sh -c "$1"' sh "$2"
"""
KUBEJOIN = """
[ "$1" = --version ] && exec {binary} --version
input=$(cat "$1")
case $input in *refuse*) ok=false ;; *) ok=true ;; esac
printf '{{"kubejoin_version": "", "warnings": [], "node_warnings": [], '
printf '"ok": %s, "program": "%s", "input": %s, "proxy": "%s"}}' \\
  $ok "$0" "$input" "$NO_PROXY"
"""


class Nodes:
    """Hosts whose ssh runs each command here, with a /var/cache of the host's own."""

    def __init__(self, binary, folder):
        self._folder = folder / "nodes"
        self.kubejoin = script(folder / "kubejoin", KUBEJOIN.format(binary=binary))
        self.variables = {
            "ansible_connection": "ssh",
            "ansible_ssh_executable": str(script(folder / "ssh", SSH.format(nodes=self._folder))),
            "ansible_ssh_transfer_method": "piped",
            "ansible_remote_tmp": str(folder / "remote-tmp"),
        }

    def add(self, name, mount="rw"):
        """Give the path here of the host's /var/cache/kubejoin."""
        (self._folder / name / "cache").mkdir(parents=True)
        (self._folder / name / "options").write_text(mount)
        return self._folder / name / "cache/kubejoin"

    def commands(self, name):
        return (self._folder / name / "commands").read_text().splitlines()

    def play(self, controller, tasks, pipelining=True):
        variables = json.dumps(self.variables | {"ansible_pipelining": pipelining})
        hosts = ",".join(os.listdir(self._folder))
        return controller.play(tasks, "-e", variables, env={"KUBEJOIN_BIN": self.kubejoin}, hosts=hosts)

    @property
    def digest(self):
        return hashlib.sha256(self.kubejoin.read_bytes()).hexdigest()


@pytest.fixture
def nodes(binary, tmp_path):
    return Nodes(binary, tmp_path)


def plant(folder, name, body):
    folder.mkdir(mode=0o700)
    return script(folder / name, body)


@pytest.mark.parametrize(("pipelining", "round_trips"), [(True, 1), (False, 4)])
def test_the_binary_is_sent_once(controller, nodes, tmp_path, pipelining, round_trips):
    cache = nodes.add("node")
    plant(cache, "of-the-last-release", "exit 1")
    task = {CONVERGE: REQUEST, "environment": {"NO_PROXY": "a b"}}
    tasks = [task | {"name": "first"}, {"raw": "true marker"}, task | {"name": "second"}]

    results = nodes.play(controller, tasks, pipelining).results

    assert os.listdir(cache) == [nodes.digest]
    assert (cache / nodes.digest).read_bytes() == nodes.kubejoin.read_bytes()
    assert [path.stat().st_mode & 0o777 for path in (cache, cache / nodes.digest)] == [0o700, 0o500]
    assert results["second"]["program"] == f"/var/cache/kubejoin/{nodes.digest}"
    for name in ("first", "second"):
        assert (results[name]["input"]["token"], results[name]["proxy"]) == (REQUEST["token"], "a b")
    commands = nodes.commands("node")
    assert len(commands[commands.index("true marker") + 1 :]) == round_trips
    assert SECRET not in str(commands)
    assert not os.listdir(tmp_path / "remote-tmp")


def test_only_a_converge_that_may_change_the_node_writes_the_cache(newest, nodes):
    cache = nodes.add("node")
    tasks = [
        {CONVERGE: {}, "check_mode": True},
        {CONVERGE: {"root": "/image"}},
        {CONVERGE: {"request": {"root": "/image"}}},
        {CONVERGE: {"node_name": "refuse"}},
        {MODULE: {}},
        {STATUS: {}},
    ]

    nodes.play(newest, tasks)

    assert not cache.exists()


def test_only_leaving_for_real_removes_the_cache(newest, nodes):
    cache = nodes.add("node")
    tasks = [
        {CONVERGE: {}},
        {LEAVE: {}, "check_mode": True},
        {LEAVE: {"root": "/image"}},
        {LEAVE: {"node_name": "refuse"}},
        {"name": "leave", LEAVE: {}},
    ]

    results = nodes.play(newest, tasks).results

    assert results["leave"]["program"] == f"/var/cache/kubejoin/{nodes.digest}"
    assert not cache.exists()


def test_a_cache_that_cannot_be_used_is_passed_over(newest, nodes, tmp_path):
    read_only, noexec = nodes.add("read-only", "ro"), nodes.add("noexec", "noexec")
    damaged = plant(nodes.add("damaged"), nodes.digest, "exit 139")
    foreign_file, foreign_folder = (
        plant(nodes.add(name), nodes.digest, f"touch {tmp_path}/ran") for name in ("file", "folder")
    )
    os.chown(foreign_file, NOBODY, NOBODY)
    os.chown(foreign_folder.parent, NOBODY, NOBODY)
    tasks = [{CONVERGE: {}, "register": "result"}, {"assert": {"that": "'remote-tmp' in result.program"}}]

    nodes.play(newest, tasks)

    assert not (tmp_path / "ran").exists()
    assert not read_only.exists()
    assert os.listdir(noexec) == []
    assert damaged.read_bytes() == foreign_file.read_bytes() == nodes.kubejoin.read_bytes()
    assert foreign_file.stat().st_uid == 0
    assert "touch" in foreign_folder.read_text()


def test_a_binary_that_changed_on_its_way_is_not_cached(newest, nodes):
    cache = nodes.add("node")
    nodes.kubejoin.write_text(nodes.kubejoin.read_text() + 'echo "# more" >>"$0"; exit\n')

    nodes.play(newest, [{CONVERGE: {}}])

    assert os.listdir(cache) == []


def test_a_noexec_temporary_folder_is_named(newest, nodes):
    nodes.add("node", "noexec")
    nodes.variables["ansible_remote_tmp"] = "/var/cache/tmp"

    result = nodes.play(newest, [{"name": "task", CONVERGE: {}, "ignore_errors": True}]).results["task"]

    assert "set ansible_remote_tmp" in result["msg"]


def test_the_local_connection_has_no_cache(newest, nodes, tmp_path):
    cache = nodes.add("node")
    shell = script(tmp_path / "shell", f'exec {nodes.variables["ansible_ssh_executable"]} node "$2"')
    nodes.variables |= {"ansible_connection": "local", "ansible_shell_executable": str(shell)}

    nodes.play(newest, [{CONVERGE: {}}])

    assert nodes.commands("node")
    assert not cache.exists()
