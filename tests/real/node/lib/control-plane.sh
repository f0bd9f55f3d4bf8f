# shellcheck shell=bash
# etcd, the API server and the controller manager. They run on this machine, at full speed.

# init_configuration KUBEADM
init_configuration() {
  local version api_version
  version=$("$1" version -o short)
  api_version=$("$1" config print join-defaults | awk '/^apiVersion: kubeadm/ && !seen++ { print $2 }')
  cat <<YAML
apiVersion: $api_version
kind: InitConfiguration
localAPIEndpoint: {advertiseAddress: $API_IP}
nodeRegistration: {name: control-plane, criSocket: "unix://$NODE_DIR/no-runtime.sock"}
---
apiVersion: $api_version
kind: ClusterConfiguration
kubernetesVersion: ${version%%[-+]*}
controlPlaneEndpoint: $API_IP:6443
---
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
cgroupDriver: systemd
${NODE_CLUSTER_KUBELET:-}
YAML
}

token_signed() { [[ $(node-api /api/v1/namespaces/kube-public/configmaps/cluster-info) == *jws-kubeconfig-* ]]; }

# start_control_plane K8S_BIN_DIR
start_control_plane() {
  local cp=$NODE_DIR/cp pki=$NODE_DIR/cp/pki kubeadm=$1/kubeadm
  etcd --data-dir "$NODE_DIR/etcd" --listen-client-urls http://127.0.0.1:2379 \
    --advertise-client-urls http://127.0.0.1:2379 &>"$NODE_LOGS/etcd.log" &

  # kubeadm works in /etc/kubernetes, so lend it one that this machine never sees.
  mkdir -p "$cp" "$NODE_DIR"/etc/{upper/kubernetes,state}
  mount -t overlay overlay -o "lowerdir=/etc,upperdir=$NODE_DIR/etc/upper,workdir=$NODE_DIR/etc/state" /etc
  mount --bind "$cp" /etc/kubernetes
  init_configuration "$kubeadm" >"$cp/init.yaml"
  "$kubeadm" init phase certs all --config "$cp/init.yaml"
  "$kubeadm" init phase kubeconfig all --config "$cp/init.yaml"
  awk '/client-.*-data:/ {print $2}' "$cp/admin.conf" | base64 -d >"$cp/admin.pem"

  "$1/kube-apiserver" --etcd-servers=http://127.0.0.1:2379 --advertise-address="$API_IP" \
    --service-cluster-ip-range=10.96.0.0/12 --authorization-mode=Node,RBAC --allow-privileged \
    --enable-admission-plugins=NodeRestriction --enable-bootstrap-token-auth \
    --client-ca-file="$pki/ca.crt" --tls-cert-file="$pki/apiserver.crt" \
    --tls-private-key-file="$pki/apiserver.key" --service-account-key-file="$pki/sa.pub" \
    --service-account-signing-key-file="$pki/sa.key" --service-account-issuer=rig \
    --kubelet-client-certificate="$pki/apiserver-kubelet-client.crt" \
    --kubelet-client-key="$pki/apiserver-kubelet-client.key" \
    --kubelet-preferred-address-types=InternalIP &>"$NODE_LOGS/kube-apiserver.log" &
  retry node-api /readyz

  "$kubeadm" init phase bootstrap-token --skip-token-print --config "$cp/init.yaml"
  # upload-config annotates the control plane's own Node, so one must exist.
  post /api/v1/nodes >/dev/null <<<'{"metadata": {"name": "control-plane",
    "labels": {"kubernetes.io/hostname": "control-plane"}, "annotations": {"rig": "placeholder"}}}'
  "$kubeadm" init phase upload-config all --config "$cp/init.yaml"
  node-api /api/v1/nodes/control-plane -X DELETE -o /dev/null
  "$kubeadm" token create --print-join-command --kubeconfig "$cp/admin.conf" >"$cp/join-command"
  "$kubeadm" config images list --config "$cp/init.yaml" | grep /pause: >"$cp/pause-image"
  umount -l /etc

  "$1/kube-controller-manager" --kubeconfig="$cp/controller-manager.conf" --leader-elect=false \
    --secure-port=0 --controllers='*,bootstrapsigner,tokencleaner' --use-service-account-credentials \
    --service-account-private-key-file="$pki/sa.key" --root-ca-file="$pki/ca.crt" \
    --cluster-signing-cert-file="$pki/ca.crt" --cluster-signing-key-file="$pki/ca.key" \
    --flex-volume-plugin-dir="$NODE_DIR/flex" &>"$NODE_LOGS/kube-controller-manager.log" &
  retry token_signed
  retry node-api /api/v1/namespaces/default/serviceaccounts/default
}
