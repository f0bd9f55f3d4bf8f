#cloud-config
# Joins a machine whose image has containerd, kubeadm and the kubelet. Replace:
#
#   JOIN_COMMAND     what `kubeadm token create --ttl 30m --print-join-command` prints on the control plane.
#                    User data stays readable on the machine, so keep the token's life short.
#   KUBEJOIN_URL     where you serve the release's kubejoin-VERSION-linux-ARCHITECTURE
#   KUBEJOIN_SHA256  that file's sum, from the release's SHA256SUMS
#
# To change a setting later, edit worker.yaml and run `kubejoin converge /etc/kubejoin/worker.yaml`.
write_files:
  - path: /etc/kubejoin/worker.yaml
    permissions: "0644"
    content: |
      configure_host: true
      configure_runtime: true
      node_labels:
        example.com/pool: blue
      kubelet_extra_config:
        maxPods: 60
  - path: /etc/kubejoin/join.yaml
    permissions: "0600"
    content: |
      join_command: JOIN_COMMAND

runcmd:
  # cloud-init makes one script of these lines, and would go on after a failure.
  - set -e
  - curl --fail --silent --show-error --location --retry 5 --output /run/kubejoin.download 'KUBEJOIN_URL'
  - echo 'KUBEJOIN_SHA256  /run/kubejoin.download' | sha256sum --check
  - install /run/kubejoin.download /usr/local/bin/kubejoin
  - /usr/local/bin/kubejoin converge /etc/kubejoin/worker.yaml /etc/kubejoin/join.yaml
  - rm /run/kubejoin.download /etc/kubejoin/join.yaml
