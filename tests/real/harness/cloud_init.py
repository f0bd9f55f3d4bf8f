"""Does in the join rig what cloud-init does with the examples' user data."""

import shlex

import yaml


def join_command(rig):
    address, token, ca_hash = rig.credentials.values()
    return f"kubeadm join {address} --token {token} --discovery-token-ca-cert-hash {ca_hash}"


def first_boot(text):
    """Files for the rig. The script /opt/first-boot writes the user data's files and runs its commands."""
    assert text.startswith("#cloud-config\n")
    user_data = yaml.safe_load(text)
    assert set(user_data) == {"write_files", "runcmd"}
    files, lines = {}, []
    for number, file in enumerate(user_data["write_files"]):
        source = f"/opt/write-files/{number}"
        files[source] = file["content"]
        lines.append(shlex.join(["install", "-D", "-m", file["permissions"], source, file["path"]]))
    lines += [command if isinstance(command, str) else shlex.join(command) for command in user_data["runcmd"]]
    return files | {"/opt/first-boot": "\n".join(lines)}
