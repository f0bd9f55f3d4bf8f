"""Debian's Puppet Server, whose Ruby is JRuby, compiling for a real agent inside the rig."""

import json
from pathlib import Path

import pytest
from puppet_support import REQUEST, SECRET, STUBS, literal

from harness.machine import need_path

# The server starts as Debian's unit starts it.
# Java cannot read the rig's view of the cgroups, hence -UseContainerSupport.
SCRIPT = """
    puppet config set server worker
    puppet config set certname worker
    puppet module install /opt/module.tar.gz --ignore-dependencies
    install -d -o puppet /run/puppetserver
    setpriv --reuid puppet --regid puppet --init-groups env HOME=/var/lib/puppetserver \\
      java -Xmx1g -XX:TieredStopAtLevel=1 -XX:-UseContainerSupport -Djruby.lib=/usr/share/jruby/lib \\
      -jar /usr/share/puppetserver/puppetserver.jar --config /etc/puppet/puppetserver/conf.d \\
      --bootstrap-config /etc/puppet/puppetserver/services.d &>server.log &
    until [[ $(curl -sk https://worker:8140/status/v1/simple) == running ]]; do kill -0 $!; sleep 2; done

    agent() {
      local status=0
      cp "/opt/$1.pp" /etc/puppet/code/environments/production/manifests/site.pp
      puppet agent --test --color=false "${@:3}" &>"$1.log" || status=$?
      cat "$1.log"
      ((status == $2))
    }
    agent refused 1
    grep 'node_name: ' refused.log
    agent mistyped 1
    grep 'Did you mean maxPods' mistyped.log
    agent worker 0 --noop
    mv worker.log noop.log
    test ! -e /usr/local/bin/kubejoin
    agent worker 2
    rig-snapshot joined
    agent worker 0
    agent functions 2 --no-preprocess_deferred
    mv deferred deferred-late
    agent functions 2 --preprocess_deferred
    cat /var/log/puppetserver/*.log >>server.log
    cat /var/lib/puppetserver/reports/worker/*.yaml >reports.yaml
"""


@pytest.mark.full
def test_the_functions_the_fact_and_the_class_work_through_a_server(rig, tarballs, offline, binary):
    need_path(Path("/usr/share/puppetserver/puppetserver.jar"))
    request = REQUEST | {"node_name": "Worker", "kubelet_extra_arguments": {"provider-id": "lab://é"}}
    worker = rig.credentials | {"kubelet_extra_config": {"maxPods": 57}}
    files = {
        "/opt/module.tar.gz": tarballs.puppet,
        "/usr/local/sbin/augparse": STUBS / "augparse",
        "/etc/puppet/puppetserver/conf.d/product.conf": "product: { check-for-updates: false }\n",
        "/etc/puppet/code/environments/production/manifests/site.pp": "",
        "/opt/refused.pp": f"kubejoin::render({literal(REQUEST | {'node_name': 'a_b'})})",
        "/opt/mistyped.pp": "class { 'kubejoin::worker': kubelet_extra_config => { 'maxPod' => 5 } }",
        "/opt/worker.pp": f"class {{ 'kubejoin::worker': * => {literal(worker)} }}",
        "/opt/functions.pp": f"""
            $request = {literal(request)} + {{ 'token' => Sensitive('{request["token"]}') }}
            file {{
              '/rig/out/render': content => kubejoin::render($request)['files'][0]['content'];
              '/rig/out/compiled': content => Sensitive(kubejoin::join_configuration($request));
              '/rig/out/deferred': content => Sensitive(Deferred('kubejoin::join_configuration', [$request]));
              '/rig/out/fact': content => String($facts['kubejoin']['joined']);
            }}
        """,
    }
    run = rig.run("1.34.3", SCRIPT, files=files, timeout=900)

    (expected,) = json.loads(offline([binary], input=json.dumps(request)).stdout)["files"]
    assert {run.text(name) for name in ("render", "compiled", "deferred", "deferred-late")} == {
        expected["content"]
    }
    assert run.text("fact") == "true"
    assert "kubejoin: node_name: " in run.text("server.log")
    assert "/membership: current_value 'due'" in run.text("noop.log")
    assert run.snapshot("joined").configz["maxPods"] == 57
    assert SECRET not in run.log + run.text("server.log") + run.text("reports.yaml")
