# shellcheck shell=bash
# Steps for test_json_examples.py, which show what kubeadm alone makes of a stock machine. They follow steps.sh.

cp /etc/containerd/config.toml /opt/stock-containerd.toml

# A bare node again, with containerd as its package leaves it.
stock_node() {
  delete_pods
  reset_node
  cp /opt/stock-containerd.toml /etc/containerd/config.toml
  systemctl restart containerd
}

# observe NAME: the live kubelet, the feature gates that it reports, and containerd's config.
observe() {
  rig-snapshot "$1"
  rig-api /api/v1/nodes/worker/proxy/metrics >"$1/metrics"
  containerd config dump >"$1/containerd.toml"
}

# join_with_kubeadm NAME: with the join file /opt/NAME.yaml, and without kubejoin.
join_with_kubeadm() {
  kubeadm join --config "/opt/$1.yaml"
  observe "$1"
}

# The join would wait minutes for a kubelet that has exited, so this ends it.
fail_to_join_with_swap() {
  kubeadm join --config /opt/plain.yaml &
  local joining=$!
  retry 60 grep -q 'command failed' kubelet.log
  cp kubelet.log swap-kubelet.log
  kill $joining
  wait $joining || :
}

# The rig covers /proc/swaps with a plain file.
turn_swap_off() {
  local heading
  heading=$(head -n 1 /proc/swaps)
  echo "$heading" >/proc/swaps
}

# registry.example on loopback, with a certificate that the machine trusts. It ends with the rig.
start_private_registry() {
  openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=registry.example \
    -addext subjectAltName=DNS:registry.example -keyout /opt/registry.key -out /etc/ssl/certs/registry.pem
  echo '127.0.0.1 registry.example' >>/etc/hosts
  python3 /opt/steps/private_registry.py /etc/ssl/certs/registry.pem /opt/registry.key &>registry.log &
  disown
}

# start_sandbox NAME: has containerd try a pod's sandbox, and records its first complaint and its images.
# No container runs in the rig, so even a sandbox that has its image fails, at a later step.
start_sandbox() {
  create_pod "$1"
  retry 60 sandbox_failure "$1"
  sandbox_failure "$1" >"$1/sandbox-failure"
  ctr --namespace k8s.io images list --quiet >"$1/images"
}
sandbox_failure() { grep -m 1 "Failed to create sandbox for pod.*pod=\"default/$1\"" kubelet.log; }
