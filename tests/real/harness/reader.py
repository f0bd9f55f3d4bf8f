"""Does in the join rig what a page of the manual tells its reader to do."""

import re
import shlex

from harness import manual
from harness.manual import ANYWHERE, CONTROL_PLANE, File
from harness.rig import ADDRESS, STEADY_NODE, TOKEN

RELEASE = "1.34.3"
HOME = "/opt/home"
# The rig's own name server is on loopback, which would add a note to every run.
MACHINE = STEADY_NODE | {"/etc/resolv.conf": "nameserver 192.0.2.53\n"}
_SHOWN_ADDRESS = "192.0.2.1:6443"
_SHOWN_HASH = "sha256:" + "0123456789abcdef" * 4


def for_rig(rig, text):
    return text.replace(_SHOWN_ADDRESS, ADDRESS).replace(_SHOWN_HASH, rig.credentials["discovery_token_hash"])


def comparable(text):
    """Without what differs from run to run: a new token, how long a step took, and dates."""
    text = re.sub(r"\b[a-z0-9]{6}\.[a-z0-9]{16}\b", TOKEN, text)
    return re.sub(r" \(\d+ s\)$|\d{4}-\d\d-\d\dT[\d:]+Z", "", text, flags=re.M)


def follow(rig, steps, files, prelude=""):
    """Take a page's steps in HOME on a bare worker, and compare each output. A string is run as it is."""
    script, commands = [prelude, f"cd {HOME}"], {}
    for index, step in enumerate(steps):
        if isinstance(step, str):
            script.append(step)
        elif isinstance(step, File):
            script.append(f"printf %s {shlex.quote(for_rig(rig, step.text))} >{step.name}")
        elif step.prompt != ANYWHERE:
            admin = "KUBECONFIG=/rig/cp/admin.conf" if step.prompt == CONTROL_PLANE else ""
            line = shlex.quote(for_rig(rig, step.line))
            script.append(
                f"{admin} bash -c {line} &>/rig/out/{index}.txt || echo $? >/rig/out/{index}.status"
            )
            commands[index] = step
    script.append("rig-snapshot last")
    run = rig.run(RELEASE, "\n".join(script), files=files)
    for index, step in commands.items():
        manual.assert_shows(comparable(for_rig(rig, step.shown)), comparable(run.text(f"{index}.txt")))
        has_failed = (run.directory / f"{index}.status").exists()
        assert has_failed == ("error[" in step.shown), step.line
    return run
