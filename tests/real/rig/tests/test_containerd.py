"""Each real containerd agrees with what kubejoin reads from its files, and writes to them."""

import json
import re
import subprocess

import pytest

from harness import containerd
from harness.containerd import PROGRAMS, RUNC_SHIM
from harness.root import apply

IMAGE = "registry.example/pause:3.10"
SHORT = "plugins.cri"
LONG = 'plugins."io.containerd.grpc.v1.cri"'
RUNTIME = 'plugins."io.containerd.cri.v1.runtime"'
V2, V3 = "version = 2\n", "version = 3\n"
IMPORTS = 'imports = ["site.toml"]\n'
NEW_IMAGE = '[plugins."io.containerd.cri.v1.images".pinned_images]\nsandbox = "new:1"\n'
CONFIG_PATH = f'[{LONG}.registry]\nconfig_path = "/etc/containerd/certs.d"\n'


def handler(plugin, name="runc", systemd="true", shim=RUNC_SHIM):
    table = f"{plugin}.containerd.runtimes.{name}"
    typed = f'[{table}]\nruntime_type = "{shim}"\n' if shim else ""
    return f"{typed}[{table}.options]\nSystemdCgroup = {systemd}\n"


def image(plugin, name="old:1"):
    return f'[{plugin}]\nsandbox_image = "{name}" # mine\n'


def default_handler(name):
    return f'[{LONG}.containerd]\ndefault_runtime_name = "{name}"\n'


# The main file, or it and site.toml. None is the program's own `config default`.
CONFIGS = {
    "empty": "",
    "default": None,
    "debian": f'{V2}[{LONG}.cni]\nbin_dir = "/usr/lib/cni"\n',
    "docker": 'disabled_plugins = ["cri"]\n\n#root = "/var/lib/containerd"\n',
    "short-names": 'disabled_plugins = ["zfs"]\n[plugins.opt]\npath = "/opt/a"\n'
    + image(SHORT)
    + handler(SHORT),
    "long-name-without-version": image(LONG) + handler(LONG),
    "long-name-disabled-without-version": 'disabled_plugins = ["io.containerd.grpc.v1.cri"]\n',
    "short-name-disabled-in-version-2": f'{V2}disabled_plugins = ["cri"]\n',
    "short-table-in-version-2": V2 + image(SHORT),
    "new-layout-without-version": NEW_IMAGE + handler(RUNTIME),
    "both-layouts": V2 + image(LONG) + handler(LONG) + NEW_IMAGE + handler(RUNTIME, systemd="false"),
    "version-3": V3 + NEW_IMAGE + handler(RUNTIME),
    "old-layout-in-version-3": V3 + image(LONG) + handler(LONG),
    "version-9": "version = 9\n",
    "no-runtime-type": V2 + handler(LONG, shim=None),
    "second-handler": V2
    + handler(LONG)
    + handler(LONG, "nvidia", "false")
    + handler(LONG, "spare", shim=None),
    "second-handler-only": V2 + handler(LONG, "nvidia"),
    "no-handler": f"{V2}[{LONG}.containerd.runtimes]\n",
    "other-default": V2 + default_handler("crun") + handler(LONG, "crun", "false"),
    "missing-default": V2 + default_handler("crun"),
    "deprecated-default": f'{V2}[{LONG}.containerd.default_runtime]\nruntime_type = "{RUNC_SHIM}"\n',
    "systemd_cgroup": f"{V2}[{LONG}]\nsystemd_cgroup = true\n",
    "no_pivot": f"{V2}[{LONG}.containerd]\nno_pivot = true\n",
    "mirrors": f'{V2}{CONFIG_PATH}[{LONG}.registry.mirrors."a.example"]\nendpoint = ["https://b.example"]\n',
    "registry-tls": f'{V2}{CONFIG_PATH}[{LONG}.registry.configs."a.example".tls]\nca_file = "/a"\n',
    "import": (V2 + IMPORTS + image(LONG) + handler(LONG), V2 + image(LONG, "old:2")),
    "import-by-relative-glob": (f'{V2}imports = ["si*.toml"]\n', V2 + handler(LONG)),
    "import-of-version-1": (V2 + IMPORTS, "version = 1\n" + image(SHORT)),
    "import-without-version": (IMPORTS + handler(SHORT), image(SHORT)),
    "import-of-version-2-into-3": (V3 + IMPORTS + handler(RUNTIME), V2 + image(LONG)),
    "import-of-version-3-into-2": (V2 + IMPORTS + handler(LONG), V3 + NEW_IMAGE),
}
# What configure_runtime leaves to the operator, on a containerd that minds it.
NOT_REPAIRED = {"missing-default", "no_pivot", "mirrors", "registry-tls", "version-9"}
NOT_REPAIRED |= {name for name in CONFIGS if "version-3" in name}


def config_files(form, program):
    texts = containerd.default_config(program) if CONFIGS[form] is None else CONFIGS[form]
    return dict(zip(["config.toml", "site.toml"], [texts] if isinstance(texts, str) else texts, strict=False))


def assert_agrees(binary, root, program, files):
    """Gives whether the daemon can start a pod."""
    run = containerd.run(program, files)
    facts = json.loads(subprocess.check_output([binary, "facts", "--root", root]))
    findings = apply(binary, root, "--dry-run")["findings"]
    said = " ".join(found["message"] for found in findings if found["code"] == "broken-runtime-config")
    assert ("does not start" in said or "without its CRI" in said) == (run.served is None), said
    if run.served is None:
        return False
    assert ("no pod starts" in said) == (not run.served.shim), said
    assert facts["runtime_cgroup_driver"] == run.served.driver
    stock_image = containerd.run(program, {"config.toml": ""}).dumped.pause_image
    pause_image = facts.get("runtime_pause_image", stock_image)
    assert run.served.pause_image in (None, pause_image)
    assert "ignores settings" in said or not run.ignores_cri_keys
    if run.ignores_cri_keys and not re.search(r"^version\b", files["config.toml"], re.M):
        # `config dump` of 2.x migrates a file without a version, and the daemon does not.
        assert pause_image == stock_image
    else:
        assert (run.dumped.driver, run.dumped.pause_image) == (run.served.driver, pause_image)
    return bool(run.served.shim)


def assert_configured(program, files):
    run = containerd.run(program, files)
    assert run.served.handlers[run.served.default] == (RUNC_SHIM, "systemd")
    assert run.dumped.pause_image == IMAGE
    return run.served.handlers


@pytest.mark.parametrize("form", CONFIGS)
@pytest.mark.parametrize("program", PROGRAMS)
def test_containerd_agrees(binary, tmp_path, program, form):
    before = config_files(form, program)
    containerd.write_config(tmp_path, before)
    containerd.record_as_installed(tmp_path, program)
    worked = assert_agrees(binary, tmp_path, program, before)

    wanted = {"configure_runtime": True, "cgroup_driver": "systemd", "pause_image": IMAGE}
    response = apply(binary, tmp_path, **wanted)
    after = {name: (tmp_path / "etc/containerd" / name).read_text() for name in before}
    assert response["ok"] == (worked or form not in NOT_REPAIRED), response["findings"]
    if not response["ok"]:
        assert after == before
        return
    assert assert_agrees(binary, tmp_path, program, after)
    assert set(assert_configured(program, after).values()) == {(RUNC_SHIM, "systemd")}
    assert not apply(binary, tmp_path, **wanted)["changed"]
    # The edit outlives an upgrade, unless the newest containerd would have refused the files anyway.
    if containerd.run(PROGRAMS[-1], after).served or containerd.run(PROGRAMS[-1], before).served:
        assert_configured(PROGRAMS[-1], after)


def test_a_daemon_from_before_an_upgrade_is_the_one_that_the_kubelet_talks_to(binary, tmp_path):
    old, new = PROGRAMS[1:]
    containerd.write_config(tmp_path, {"config.toml": V2})
    upgrade = 'mount --bind "$3" "$(command -v containerd)"\n"$4" facts'
    script = containerd.START + upgrade
    done = containerd.in_namespaces(
        script, tmp_path, containerd.program(old), containerd.program(new), binary
    )
    assert containerd.version(old).startswith(json.loads(done.stdout)["runtime_version"])
