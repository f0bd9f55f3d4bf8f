lookup_options:
  kubejoin::worker::token: { convert_to: Sensitive }
  kubejoin::worker::kubelet_extra_config: { merge: hash }
  kubejoin::worker::node_labels: { merge: hash }

kubejoin::worker::kubernetes_version: "1.34.3"
kubejoin::worker::controller_address: k8s.example.com:6443
kubejoin::worker::discovery_token_hash: sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
# Encrypt a real token, as with hiera-eyaml. The check never looks it up.
kubejoin::worker::token: abcdef.0123456789abcdef
