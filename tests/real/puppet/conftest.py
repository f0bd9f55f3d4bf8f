import shutil

import pytest
from puppet_support import PATH, Puppet

from harness.machine import CACHE, need_path, need_programs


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


@pytest.fixture(params=["installed", "8"])
def each_puppet(puppet, request):
    """The machine's Puppet, and then Puppet 8's agent, which words its events differently."""
    if request.param == "8":
        usr = need_path(CACHE / "puppet-8/usr")
        puppet.program = ("ruby", "-I", usr / "lib/ruby/vendor_ruby", usr / "bin/puppet")
    return puppet


@pytest.fixture
def root(tmp_path):
    """An empty node, for the class's `root`."""
    (tmp_path / "root").mkdir()
    return tmp_path / "root"
