#cloud-config
# Joins a machine whose image was built with worker.yaml. Replace JOIN_COMMAND with what
# `kubeadm token create --ttl 30m --print-join-command` prints on the control plane.
# User data stays readable on the machine, so keep the token's life short.
write_files:
  - path: /etc/kubejoin/join.yaml
    permissions: "0600"
    content: |
      join_command: JOIN_COMMAND

runcmd:
  # cloud-init makes one script of these lines, and would go on after a failure.
  - set -e
  - /usr/local/bin/kubejoin converge /etc/kubejoin/worker.yaml /etc/kubejoin/join.yaml
  - rm /etc/kubejoin/join.yaml
