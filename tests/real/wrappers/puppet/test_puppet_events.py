"""How the class calls `converge`, and what Puppet reports of it, below a scratch root."""

import json

from puppet_support import CHANGED_AND_FAILED, FAILED, REQUEST, SECRET, UNCHANGED, literal

DROP_IN = "etc/kubernetes/kubelet.conf.d/50-kubejoin.conf"


def worker(root, pods=57, **parameters):
    parameters |= REQUEST | {"root": str(root), "kubelet_extra_config": {"maxPods": pods}}
    return f"class {{ 'kubejoin::worker': * => {literal(parameters)} }}"


def watch_real_runs(puppet, binary, then=""):
    """Log the arguments of each `converge` that is no dry run, and run `then` before the binary."""
    calls, spy = puppet.home / "calls", puppet.home / "spy"
    spy.write_text(f"""#!/bin/bash
        if [[ $1 == converge && $* != *--dry-run* ]]; then echo "$@" >>{calls}; {then}
        fi
        exec {binary} "$@"
    """)
    spy.chmod(0o755)
    puppet.env["KUBEJOIN_BIN"] = spy
    return lambda: [set(line.split()) for line in calls.read_text().splitlines()]


def test_noop_says_what_a_run_would_do_and_does_none_of_it(each_puppet, root):
    each_puppet.apply(worker(root), "--noop", expect=UNCHANGED)
    status, planned = each_puppet.events()["files"]
    assert status == "noop"
    assert not list(root.iterdir())

    each_puppet.apply(worker(root))
    ((status, done),) = each_puppet.events().values()
    assert status == "success"
    assert DROP_IN in done
    assert planned.endswith(f"{done.replace('done:', 'would')} (noop)")


def test_the_agent_calls_drift_corrective_and_a_changed_request_intended(each_puppet, root):
    def corrective(pods, *flags, **options):
        log = each_puppet.agent(worker(root, pods), *flags, **options)
        (event,) = [line for line in log.splitlines() if "Kubejoin_worker[node]/files: " in line]
        return event.endswith("(corrective)")

    assert not corrective(57)
    (root / DROP_IN).unlink()
    assert corrective(57)
    assert not corrective(58, "--noop", expect=UNCHANGED)
    assert not corrective(58)


def test_each_parameter_becomes_its_flag_also_when_nothing_is_due(puppet, binary, root):
    calls = watch_real_runs(puppet, binary)
    puppet.apply(worker(root))
    switches = {"join": False, "restart": False, "refresh": True, "retry": True}
    puppet.apply(
        worker(root, **switches, join_timeout=3, health_timeout=2, health_period=0), expect=UNCHANGED
    )
    always = {"converge", "--output", "json", "--diff", "--caller=class", f"--root={root}", "-"}
    assert calls() == [
        always | {"--health-timeout=120", "--health-period=10"},
        always
        | {"--join-timeout=3", "--health-timeout=2", "--health-period=0"}
        | {"--no-join", "--no-restart", "--refresh", "--retry"},
    ]


def test_a_run_that_gives_no_answer_fails_and_is_not_repeated(puppet, binary, root):
    calls = watch_real_runs(puppet, binary, then="cat >&2; exit 101")
    log = puppet.apply(worker(root), expect=FAILED)
    assert "`converge` gave no answer (exit 101)" in log
    assert len(calls()) == 1
    assert SECRET not in log + puppet.reports()


def test_an_unknown_step_and_an_error_outside_any_step_are_not_lost(puppet, binary, root):
    steps = [{"name": name, "detail": f"do {name}", "status": "done"} for name in ("write-files", "new-step")]
    answer = {
        "ok": False,
        "steps": steps,
        "findings": [{"severity": "error", "message": "The disk is full."}],
    }
    watch_real_runs(puppet, binary, then=f"echo '{json.dumps(answer)}'; exit 3")
    puppet.apply(worker(root), expect=CHANGED_AND_FAILED)
    status, message = puppet.events()["other"]
    assert status == "failure"
    assert "The disk is full." in message
    assert "done: do new-step" in message
