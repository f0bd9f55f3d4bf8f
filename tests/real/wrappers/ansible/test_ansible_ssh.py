"""The role over real ssh and sudo, on the rig's private loopback."""

import pytest
from ansible_support import MODULE, REQUEST, succeeded

from harness.machine import need_programs

CONNECTION = {
    "ansible_host": "127.0.0.1",
    "ansible_port": 2222,
    "ansible_user": "deployer",
    "ansible_become_password": "only-in-the-rig",
    "ansible_ssh_private_key_file": "/opt/client-key",
    "ansible_ssh_common_args": "-F /dev/null -o UserKnownHostsFile=/opt/known-hosts",
    "ansible_python_interpreter": "/no/python",
}

SSHD_CONFIG = """
ListenAddress 127.0.0.1:2222
HostKey /opt/host-key
AuthorizedKeysFile /opt/client-key.pub
PasswordAuthentication no
StrictModes no
Subsystem sftp internal-sftp
"""


@pytest.mark.full
def test_a_join_a_change_and_leaving_over_ssh_with_become(each_cluster):
    need_programs("sshd", "ssh", "ssh-keygen", "sudo", "useradd")
    script = """
        useradd --create-home --shell /bin/bash --password "$(openssl passwd -6 only-in-the-rig)" deployer
        # Over ssh, what sudo and the login shell print arrives mixed with a task's output.
        printf '%s\\n' 'deployer ALL=(ALL) ALL' 'Defaults lecture=always' >/etc/sudoers.d/deployer
        echo "echo \\"It's a {noisy} login\\"" >~deployer/.bashrc
        for key in host client; do ssh-keygen -q -t ed25519 -N '' -f /opt/$key-key; done
        echo "[127.0.0.1]:2222 $(cat /opt/host-key.pub)" >/opt/known-hosts
        mkdir -p /run/sshd
        "$(command -v sshd)" -f /opt/sshd.conf -E "$PWD/sshd.log"

        play first $EXAMPLES/quick-start.yml -vvv
        rig-snapshot joined
        test "$(stat -c %U /var/cache/kubejoin /var/cache/kubejoin/*)" = $'root\\nroot'
        play second $EXAMPLES/quick-start.yml -vvv
        role change -vvv -e ansible_pipelining=true
        rig-snapshot changed
        role leave -e ansible_pipelining=true
        test ! -e /var/cache/kubejoin
        play unprivileged /opt/unprivileged.json
        test -z "$(ls -A ~deployer/.ansible/tmp)"
    """
    roles = {
        "change": {"worker_config": {"kubelet_extra_config": {"maxPods": 61}}},
        "leave": {"worker_state": "absent"},
    }
    image = {MODULE: {"request": REQUEST, "root": "/home/deployer"}}
    unprivileged = [
        {"hosts": "workers", "gather_facts": False, "vars": {"ansible_pipelining": on}, "tasks": [image]}
        for on in (True, False)
    ]
    files = {"/opt/sshd.conf": SSHD_CONFIG, "/opt/unprivileged.json": unprivileged}
    run = each_cluster.run(script, roles=roles, connection=CONNECTION, files=files)

    assert "BECOME-SUCCESS" in succeeded(run, "first").output
    assert "Accepted publickey for deployer" in run.text("sshd.log")
    assert run.snapshot("joined").configz["maxPods"] == 200
    assert succeeded(run, "second").changed == 0
    assert "__bin" in succeeded(run, "first").output
    assert "__bin" not in succeeded(run, "second").output
    assert succeeded(run, "change").output.count("SSH: EXEC") == 1
    assert succeeded(run, "unprivileged").changed == 1
    assert run.snapshot("changed").configz["maxPods"] == 61
