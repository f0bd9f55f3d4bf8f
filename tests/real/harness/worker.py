"""Drives the bare binary on a rig node, as an administrator would."""

STEPS = """
# apply NAME [REQUEST]: apply the request of that name, and keep the response as NAME.json.
apply() { kubejoin apply --output json "/opt/requests/${2:-$1}.json" | tee "$1.json"; }
refused() { if apply "$@"; then exit 1; fi; }
# run_from NAME KEY: run the command that a response gives under KEY, if it gives one.
run_from() { jq -r ".$2 // [] | @sh" "$1.json" | bash -ex; }
join() { apply "$@"; run_from "$1" command; rig-snapshot "$1"; }
restart() { systemctl restart kubelet; rig-snapshot "$1"; }
change() { apply "$@"; restart "$1"; }
"""


class Worker:
    def __init__(self, rig, binary):
        self._rig, self._binary = rig, binary

    def run(self, version, script, requests, files=None, **options):
        """Only the request named "first" gets credentials: a joined node must not need them."""
        files = (files or {}) | {"/usr/bin/kubejoin": self._binary}
        for name, request in requests.items():
            credentials = self._rig.credentials if name == "first" else {}
            files[f"/opt/requests/{name}.json"] = request | credentials
        return self._rig.run(version, STEPS + script, files=files, **options)


def kubelet(**fields):
    """A request for these KubeletConfiguration fields."""
    return {"kubelet_extra_config": fields}


def codes(response, severity):
    return [finding["code"] for finding in response["findings"] if finding["severity"] == severity]


def messages(response, severity):
    return "\n".join(item["message"] for item in response["findings"] if item["severity"] == severity)


def steps(response, status):
    """Whether `await-node` had anything to wait for depends on timing, so it counts only if it failed."""
    names = [step["name"] for step in response["steps"] if step["status"] == status]
    return [name for name in names if name != "await-node" or status == "failed"]


def live(snapshot, *fields):
    return tuple(snapshot.configz.get(field) for field in fields)
