# shellcheck shell=bash
# Runs in the join rig. Starts the kubelet once for each folder of /trials. Where it exits,
# its output is left in a file of the folder's name.
set +x

# The plugin manager starts last, after the CPU and memory managers.
LAST_STEP='Starting Kubelet Plugin Manager'
# In tenths of a second, for a kubelet that hangs or whose log is silenced.
PATIENCE=150

# With a route, older kubelets wait 20 seconds for a cloud's metadata service.
ip route delete default

mkdir -p /etc/kubernetes/{pki,manifests}
cp /rig/cp/pki/ca.crt /etc/kubernetes/pki

for trial in /trials/*; do
  cp /rig/cp/admin.conf /etc/kubernetes/kubelet.conf
  mapfile -t flags <"$trial/flags"
  log=$trial.log
  # With a mount namespace and an empty state folder of its own, no trial sees an earlier one.
  unshare --mount --wd="$trial" bash -c 'mount -t tmpfs tmpfs /var/lib/kubelet && exec kubelet "$@"' - \
    --kubeconfig=/etc/kubernetes/kubelet.conf --config="$trial/config.yaml" "${flags[@]}" \
    --container-runtime-endpoint=unix:///run/containerd/containerd.sock \
    --tls-cert-file=/rig/cp/pki/ca.crt --tls-private-key-file=/rig/cp/pki/ca.key \
    --cgroups-per-qos=false --enforce-node-allocatable= &>"$log" &
  kubelet=$!
  for ((waited = 0; waited < PATIENCE; waited++)); do
    if ! kill -0 $kubelet 2>/dev/null || grep -q "$LAST_STEP" "$log"; then break; fi
    sleep 0.1
  done
  ((waited < PATIENCE)) || echo "$UNDECIDED" >"/rig/out/${trial##*/}.exited"
  # Its servers bind their ports in the background.
  sleep 0.3
  kill -KILL $kubelet 2>/dev/null || cp "$log" "/rig/out/${trial##*/}.exited"
  wait $kubelet 2>/dev/null || :
  rm -rf /var/empty
done
