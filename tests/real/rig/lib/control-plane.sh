# shellcheck shell=bash
# Just enough of a control plane for a real join: etcd, the API server, and the
# controllers that sign tokens and certificates.

readonly PKI=/rig/cp/pki

# Create the CA if needed and print its public key pin.
ca_hash() (
  mkdir -p "$RIG_CA_DIR"
  cd "$RIG_CA_DIR" || return
  exec 9>.lock && flock 9
  [[ -s ca.crt ]] || openssl req -x509 -newkey rsa:2048 -nodes -days 3650 \
    -subj /CN=kubernetes -keyout ca.key -out ca.crt 2>/dev/null
  openssl x509 -in ca.crt -noout -pubkey | openssl pkey -pubin -outform der |
    sha256sum | sed 's/^/sha256:/; s/ .*//'
)

init_configuration() {
  local version api_version
  version=$(kubeadm version -o short)
  api_version=$(kubeadm config print join-defaults | awk '/^apiVersion: kubeadm/ && !seen++ { print $2 }')
  cat <<YAML
apiVersion: $api_version
kind: InitConfiguration
bootstrapTokens: [{token: abcdef.0123456789abcdef}]
localAPIEndpoint: {advertiseAddress: $RIG_NODE_IP}
nodeRegistration: {name: control-plane, criSocket: "unix:///run/containerd/containerd.sock"}
---
apiVersion: $api_version
kind: ClusterConfiguration
kubernetesVersion: ${version%%[-+]*}
controlPlaneEndpoint: 127.0.0.1:6443
---
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
${RIG_CLUSTER_KUBELET:-}
YAML
}

init_phase() { kubeadm init phase "$@" --config /rig/init.yaml; }

make_credentials() {
  init_phase certs apiserver
  init_phase kubeconfig all
  openssl genrsa -out $PKI/sa.key 2048
  openssl req -new -newkey rsa:2048 -nodes -subj /O=system:masters/CN=rig -keyout /rig/cp/admin.key |
    openssl x509 -req -CA $PKI/ca.crt -CAkey $PKI/ca.key -set_serial 1 -days 1 -out /rig/cp/admin.crt
}

token_signed() {
  [[ $(rig-api /api/v1/namespaces/kube-public/configmaps/cluster-info) == *jws-kubeconfig-* ]]
}

# start_control_plane BIN_DIR
start_control_plane() {
  etcd --data-dir /rig/etcd --listen-client-urls http://127.0.0.1:2379 \
    --advertise-client-urls http://127.0.0.1:2379 &
  init_configuration >/rig/init.yaml
  # The control plane borrows /etc/kubernetes; the worker gets it back untouched.
  mount --bind /rig/cp /etc/kubernetes
  make_credentials

  "$1/kube-apiserver" --etcd-servers=http://127.0.0.1:2379 --advertise-address="$RIG_NODE_IP" \
    --service-cluster-ip-range=10.96.0.0/12 --authorization-mode=Node,RBAC \
    --enable-admission-plugins=NodeRestriction --enable-bootstrap-token-auth \
    --client-ca-file=$PKI/ca.crt --tls-cert-file=$PKI/apiserver.crt \
    --tls-private-key-file=$PKI/apiserver.key --service-account-key-file=$PKI/sa.key \
    --service-account-signing-key-file=$PKI/sa.key --service-account-issuer=rig \
    --kubelet-client-certificate=/rig/cp/admin.crt --kubelet-client-key=/rig/cp/admin.key \
    --kubelet-preferred-address-types=InternalIP &
  echo $! >/rig/kube-apiserver.pid
  retry 180 rig-api /readyz

  # upload-config annotates the control plane's own Node, so one must exist.
  rig-api /api/v1/nodes -o /dev/null -H 'Content-Type: application/json' -d '{"metadata": {
    "name": "control-plane", "labels": {"kubernetes.io/hostname": "control-plane"},
    "annotations": {"rig": "placeholder"}}}'
  init_phase upload-config all
  init_phase bootstrap-token
  umount /etc/kubernetes

  "$1/kube-controller-manager" --kubeconfig=/rig/cp/admin.conf --leader-elect=false --secure-port=0 \
    --controllers=bootstrapsigner,csrapproving,csrsigning \
    --cluster-signing-cert-file=$PKI/ca.crt --cluster-signing-key-file=$PKI/ca.key &
  retry 120 token_signed
}
