import pytest
from ansible_support import Cluster, Controller


@pytest.fixture(scope="session")
def collections(ansible_newest, tarballs, tmp_path_factory):
    """A collections path with the tarball installed."""
    folder = tmp_path_factory.mktemp("collections")
    installer = Controller(ansible_newest, folder, tmp_path_factory.mktemp("home"))
    installer.run("ansible-galaxy", "collection", "install", tarballs.ansible)
    return folder


@pytest.fixture
def controller(ansible_bin, collections, tmp_path):
    """Each Ansible version in turn."""
    return Controller(ansible_bin, collections, tmp_path)


@pytest.fixture
def newest(ansible_newest, collections, tmp_path):
    return Controller(ansible_newest, collections, tmp_path)


@pytest.fixture
def root(tmp_path):
    """An empty node for the module's `root`."""
    (tmp_path / "root").mkdir()
    return tmp_path / "root"


@pytest.fixture
def cluster(rig, ansible_newest, tarballs):
    return Cluster(rig, ansible_newest, tarballs.ansible)


@pytest.fixture
def each_cluster(rig, ansible_bin, tarballs):
    """The rig with each Ansible version in turn."""
    return Cluster(rig, ansible_bin, tarballs.ansible)
