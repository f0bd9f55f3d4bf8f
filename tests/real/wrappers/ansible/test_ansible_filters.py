"""The filters `render` and `check`, for a request that needs more than files."""

from ansible_support import REQUEST

RUNTIME = REQUEST | {"configure_runtime": True}
NO_CREDENTIALS = {"kubernetes_version": "1.34", "configure_runtime": True}


def filtering(name, request, expression):
    task = {"name": name, "debug": {"msg": "{{ " + expression + " }}"}}
    return task | {"vars": {"request": request}, "ignore_errors": True}


def test_render_fails_unless_the_rest_is_in_place_or_allowed_and_check_does_not(controller):
    in_place = RUNTIME | {"host_facts": {"runtime_cgroup_driver": "systemd"}}
    rest = "(request | kubejoin.kubeadm.render).runtime_settings"
    results = controller.play(
        [
            filtering("lacking", RUNTIME, rest),
            filtering("in place", in_place, rest),
            filtering("allowed", RUNTIME | {"allow": ["files-not-enough"]}, rest),
            filtering("lenient", RUNTIME, "(request | kubejoin.kubeadm.render(fail=false)).runtime_settings"),
            filtering("checked", NO_CREDENTIALS, "(request | kubejoin.kubeadm.check).ok"),
            filtering("misspelt", NO_CREDENTIALS | {"node_lables": {}}, "request | kubejoin.kubeadm.check"),
        ]
    ).results
    assert results["lacking"]["failed"]
    assert "files-not-enough" in results["lacking"]["msg"]
    for name in "in place", "allowed", "lenient":
        assert results[name]["msg"] == {"cgroup_driver": "systemd"}, name
    assert results["checked"]["msg"] is True
    assert "node_labels" in results["misspelt"]["msg"]
