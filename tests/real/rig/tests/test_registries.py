"""Each real runtime pulls from a real registry, through the files that `apply` wrote."""

import json

import pytest

from harness import containerd, pulls
from harness.containerd import PROGRAMS
from harness.images import with_empty_file
from harness.passwords import ANY_PASSWORD
from harness.registry import Registry
from harness.root import apply

# An image's ID tells where it came from.
IN_MIRROR, IN_PROJECT, IN_ORIGIN = map(with_empty_file, ["mirror", "project", "origin"])
REFUSED_PASSWORD = "error authenticating user"


# Docker checks no certificate on loopback, so the registries have other addresses.
@pytest.fixture(scope="module")
def mirror(tmp_path_factory):
    images = {"team/app:1": IN_MIRROR, "project/team/app:1": IN_PROJECT}
    return Registry(tmp_path_factory.mktemp("mirror"), "mirror.example", "192.0.2.20", 5000, images)


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    images = {"team/app:1": IN_ORIGIN, "team/rare:1": IN_ORIGIN}
    return Registry(tmp_path_factory.mktemp("origin"), "origin.example", "192.0.2.21", 443, images)


def access(*registries):
    return {
        option: {each.host: each.access[option][each.host] for each in registries}
        for option in registries[0].access
    }


def configure(binary, root, **options):
    response = apply(binary, root, "--diff", configure_runtime=True, **options)
    assert response["ok"], response["findings"]
    assert not ANY_PASSWORD.search(json.dumps(response))


class Runtime:
    def __init__(self, binary, root, program, registries):
        self._binary, self._root, self._program, self._registries = binary, root, program, registries
        containerd.write_config(root, {"config.toml": containerd.default_config(program)})
        containerd.record_as_installed(root, program)

    def configure(self, **options):
        configure(self._binary, self._root, **options)

    def pull(self, image):
        return pulls.with_containerd(self._program, self._root, self._registries, image)


@pytest.fixture(params=PROGRAMS)
def runtime(request, binary, tmp_path, mirror, origin):
    return Runtime(binary, tmp_path, request.param, [mirror, origin])


def assert_gets(pull, image):
    assert pull.image == image.id, pull.message


@pytest.mark.parametrize("registry", ["registry.k8s.io", "docker.io", "elsewhere.example:8443"])
def test_a_mirror_with_a_ca_and_a_password_stands_in_for_a_registry(runtime, mirror, registry):
    runtime.configure(registry_mirrors={registry: [mirror.url]}, **mirror.access)
    assert_gets(runtime.pull(f"{registry}/team/app:1"), IN_MIRROR)


@pytest.mark.parametrize("fallback", [True, False])
def test_the_path_of_a_mirror_is_a_project(runtime, mirror, fallback):
    mirrors = {"registry.k8s.io": [f"{mirror.url}/project"]}
    runtime.configure(registry_mirrors=mirrors, registry_fallback=fallback, **mirror.access)
    assert_gets(runtime.pull("registry.k8s.io/team/app:1"), IN_PROJECT)


@pytest.mark.parametrize("fallback", [True, False])
def test_the_first_mirror_that_has_the_image_serves_it(runtime, mirror, origin, fallback):
    mirrors = {"registry.k8s.io": ["https://gone.example", origin.url, mirror.url]}
    runtime.configure(registry_mirrors=mirrors, registry_fallback=fallback, **access(mirror, origin))
    assert_gets(runtime.pull("registry.k8s.io/team/app:1"), IN_ORIGIN)


def test_a_star_mirrors_every_registry_that_has_no_mirror_of_its_own(runtime, mirror, origin):
    mirrors = {"*": [mirror.url], "quay.io": [f"{mirror.url}/project"]}
    runtime.configure(registry_mirrors=mirrors, **access(mirror, origin))
    assert_gets(runtime.pull("registry.k8s.io/team/app:1"), IN_MIRROR)
    assert_gets(runtime.pull("quay.io/team/app:1"), IN_PROJECT)
    # containerd merges nothing, so the folder with this registry's CA could hide the star.
    assert_gets(runtime.pull("origin.example/team/app:1"), IN_MIRROR)


@pytest.mark.parametrize("mirrored", ["origin.example", "*"])
def test_the_registry_serves_what_its_mirror_lacks(runtime, mirror, origin, mirrored):
    runtime.configure(registry_mirrors={mirrored: [mirror.url]}, **access(mirror, origin))
    assert_gets(runtime.pull("origin.example/team/rare:1"), IN_ORIGIN)
    assert "/v2/team/rare/manifests/1" in mirror.log
    assert REFUSED_PASSWORD not in mirror.log + origin.log, "one got the other's password"


@pytest.mark.parametrize("mirrored", ["origin.example", "*"])
def test_without_the_fallback_the_registry_is_never_asked(runtime, mirror, origin, mirrored):
    mirrors = {mirrored: [mirror.url]}
    runtime.configure(registry_mirrors=mirrors, registry_fallback=False, **access(mirror, origin))
    assert_gets(runtime.pull("origin.example/team/app:1"), IN_MIRROR)
    assert origin.log == ""
    assert "not found" in runtime.pull("origin.example/team/rare:1").message
    assert origin.log == ""


def test_a_registry_without_a_mirror_gets_its_ca_and_password(runtime, mirror, origin):
    runtime.configure(**access(mirror, origin))
    assert_gets(runtime.pull("origin.example/team/app:1"), IN_ORIGIN)
    assert_gets(runtime.pull(f"{mirror.host}/team/app:1"), IN_MIRROR)


def test_a_password_and_a_ca_that_are_no_longer_requested_no_longer_work(runtime, origin):
    runtime.configure(**origin.access)
    runtime.configure(registry_ca_certs={origin.host: origin.ca})
    refused = runtime.pull("origin.example/team/app:1").message
    assert "401 Unauthorized" in refused or "authorization failed" in refused
    runtime.configure()
    assert "unknown authority" in runtime.pull("origin.example/team/app:1").message


def test_dockerd_pulls_through_its_mirror(binary, tmp_path, mirror):
    (tmp_path / "etc/docker").mkdir(parents=True)
    (tmp_path / "etc/docker/daemon.json").write_text('{"log-driver": "local"}\n')
    options = {"container_runtime": "docker", "registry_mirrors": {"docker.io": [mirror.url]}}
    configure(binary, tmp_path, **options, cgroup_driver="cgroupfs")
    untrusted, _ = pulls.with_docker(tmp_path, mirror, "team/app:1")
    assert (untrusted.image, "bad certificate" in mirror.log) == (None, True), mirror.log

    trust = {mirror.host: mirror.ca}
    configure(binary, tmp_path, **options, cgroup_driver="cgroupfs", registry_ca_certs=trust)
    pull, info = pulls.with_docker(tmp_path, mirror, "team/app:1")
    assert (info["RegistryConfig"]["Mirrors"], info["LoggingDriver"]) == ([f"{mirror.url}/"], "local")
    assert_gets(pull, IN_MIRROR)
