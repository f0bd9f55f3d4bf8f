"""The cloud-init example joins a node."""

import hashlib
import shlex

import yaml


def test_the_example_joins_as_written(rig, repo, binary):
    address, token, ca_hash = rig.credentials.values()
    text = (repo / "examples/cloud-init/user-data.yaml").read_text()
    assert text.startswith("#cloud-config\n")
    for placeholder, value in {
        "JOIN_COMMAND": f"kubeadm join {address} --token {token} --discovery-token-ca-cert-hash {ca_hash}",
        "KUBEJOIN_URL": "file:///opt/release/kubejoin",
        "KUBEJOIN_SHA256": hashlib.sha256(binary.read_bytes()).hexdigest(),
    }.items():
        text = text.replace(placeholder, value)
    user_data = yaml.safe_load(text)
    assert set(user_data) == {"write_files", "runcmd"}

    files = {file["path"]: file["content"] for file in user_data["write_files"]}
    files |= {"/opt/release/kubejoin": binary, "/opt/runcmd": "\n".join(user_data["runcmd"])}
    modes = [shlex.join(["chmod", file["permissions"], file["path"]]) for file in user_data["write_files"]]
    script = """
        sh /opt/runcmd
        rig-snapshot joined
        /usr/local/bin/kubejoin converge --output json /etc/kubejoin/worker.yaml >again.json
        grep -rlF "$TOKEN" /etc/kubejoin /etc/kubernetes /var/lib/kubejoin >with-token || :
    """
    run = rig.run("1.34.3", "\n".join([*modes, script]), files=files, env={"TOKEN": token})

    assert run.snapshot("joined").configz["maxPods"] == 60
    assert run.snapshot("joined").node["metadata"]["labels"]["example.com/pool"] == "blue"
    assert not run.json("again.json")["changed"]
    assert run.text("with-token") == ""
