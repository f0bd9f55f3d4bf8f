import shutil

import pytest
from puppet_support import PATH, PUPPET_8, Puppet

from harness.machine import need_path, need_programs


@pytest.fixture(autouse=True)
def _puppet_installed():
    need_programs("puppet")


@pytest.fixture
def bare_puppet(tmp_path):
    """A Puppet with no module and no KUBEJOIN_BIN."""
    (tmp_path / "puppet/modules").mkdir(parents=True)
    return Puppet(tmp_path / "puppet", {"PATH": PATH})


@pytest.fixture
def puppet(bare_puppet, repo, binary):
    """A Puppet with the checkout's module, and the binary named by KUBEJOIN_BIN."""
    no_binaries = shutil.ignore_patterns("files")
    shutil.copytree(repo / "puppet_function", bare_puppet.modules / "kubejoin", ignore=no_binaries)
    bare_puppet.env["KUBEJOIN_BIN"] = binary
    return bare_puppet


@pytest.fixture
def puppet_8(puppet):
    puppet.env["RUBYLIB"] = need_path(PUPPET_8)
    return puppet


@pytest.fixture(params=["puppet", "puppet_8"])
def each_puppet(request):
    """The machine's Puppet, and then Puppet 8."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def root(tmp_path):
    """An empty node, for the class's `root`."""
    (tmp_path / "root").mkdir()
    return tmp_path / "root"
