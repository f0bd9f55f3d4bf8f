# shellcheck shell=bash
# Changes to the rig's cluster, made as its administrator. scripts/benchmark uses them too.

SECRETS=/api/v1/namespaces/kube-system/secrets
PODS=/api/v1/namespaces/default/pods
WEBHOOKS=/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations
KUBELET_CONFIG=/api/v1/namespaces/kube-system/configmaps/kubelet-config

api_create() { rig-api "$1" -o /dev/null -H 'Content-Type: application/json' -d "$2"; }
api_patch() { rig-api "$1" -o /dev/null -X PATCH -H 'Content-Type: application/merge-patch+json' -d "$2"; }

# create_token TOKEN [FLAG...]
create_token() { kubeadm token create --kubeconfig /rig/cp/admin.conf "$@" >/dev/null; }
# change_token TOKEN KEY VALUE
change_token() { api_patch "$SECRETS/bootstrap-token-${1%.*}" "{\"stringData\": {\"$2\": \"$3\"}}"; }

signature() {
  rig-api /api/v1/namespaces/kube-public/configmaps/cluster-info | jq -e ".data[\"jws-kubeconfig-${1%.*}\"]"
}
unsigned() { ! signature "$1"; }
signature_differs() { [[ $(signature "$1") != "$2" ]]; }

# change_secret TOKEN SECRET
change_secret() {
  local before
  before=$(signature "$1")
  change_token "$1" token-secret "$2"
  retry 20 signature_differs "$1" "$before"
}

# create_expired_token TOKEN: one that was signed, and whose signature has been withdrawn.
create_expired_token() {
  create_token "$1"
  retry 20 signature "$1"
  change_token "$1" expiration 2020-01-01T00:00:00Z
  retry 20 unsigned "$1"
}

# set_ready True|False: leaves a Node of this machine's name, as another machine would.
set_ready() {
  rig-api /api/v1/nodes/worker &>/dev/null ||
    api_create /api/v1/nodes '{"metadata": {"name": "worker", "labels": {"earlier": "machine"}}}'
  api_patch /api/v1/nodes/worker/status \
    "{\"status\": {\"conditions\": [{\"type\": \"Ready\", \"status\": \"$1\"}]}}"
}

# set_unschedulable true|null: cordon or uncordon, as kubectl does.
set_unschedulable() {
  api_patch '/api/v1/nodes/worker?fieldManager=kubectl' "{\"spec\": {\"unschedulable\": $1}}"
}

# create_pod NAME [FINALIZER]: a ReplicaSet's pod on the worker. With a finalizer, it outlasts its eviction.
create_pod() {
  local accounts=/api/v1/namespaces/default/serviceaccounts
  rig-api $accounts/default &>/dev/null || api_create $accounts '{"metadata": {"name": "default"}}'
  api_create "$PODS" "$(jq -n --arg name "$1" --args '{
    metadata: {name: $name, finalizers: $ARGS.positional, ownerReferences: [
      {apiVersion: "apps/v1", kind: "ReplicaSet", name: "app", uid: "app", controller: true}]},
    spec: {nodeName: "worker", automountServiceAccountToken: false, terminationGracePeriodSeconds: 1,
      containers: [{name: "app", image: "localhost/absent", imagePullPolicy: "Never"}]}}' "${@:2}")"
  retry 30 pod_has "$1" .status.startTime
}

# pod_has NAME JQ_PATH
pod_has() { rig-api "$PODS/$1" | jq -e "$2"; }
await_eviction() { retry 30 pod_has "$1" .metadata.deletionTimestamp; }
release_pod() { api_patch "$PODS/$1" '{"metadata": {"finalizers": null}}'; }

delete_pods() {
  local name
  for name in $(rig-api "$PODS" | jq -r '.items[].metadata | select(.finalizers).name'); do release_pod "$name"; done
  rig-api "$PODS?gracePeriodSeconds=0" -X DELETE -o /dev/null
}

# Each eviction then waits for a webhook that never answers. Its listener ends with the rig.
stall_evictions() {
  python3 -c 'import signal, socket; held = socket.create_server(("127.0.0.1", 8443)); signal.pause()' &
  disown
  api_create $WEBHOOKS '{"metadata": {"name": "stall"}, "webhooks": [{
    "name": "stall.example.com", "clientConfig": {"url": "https://127.0.0.1:8443"}, "timeoutSeconds": 30,
    "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods/eviction"]}],
    "sideEffects": "None", "admissionReviewVersions": ["v1"]}]}'
  retry 20 evictions_stall
}
evictions_stall() {
  local status=0 timed_out=28
  rig-api "$PODS/absent/eviction" -m 1 -H 'Content-Type: application/json' \
    -d '{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "absent"}}' || status=$?
  ((status == timed_out))
}
allow_evictions() { rig-api $WEBHOOKS/stall -X DELETE -o /dev/null; }

# set_cluster_kubelet ['FIELD: VALUE']...: the cluster's kubelet config as it first was, with these lines.
set_cluster_kubelet() {
  local line text
  [[ -e /rig/cluster-kubelet.yaml ]] || rig-api $KUBELET_CONFIG | jq -r .data.kubelet >/rig/cluster-kubelet.yaml
  text=$(</rig/cluster-kubelet.yaml)
  for line; do text=$(grep -v "^${line%%:*}:" <<<"$text")$'\n'$line; done
  api_patch $KUBELET_CONFIG "$(jq -n --arg text "$text" '{data: {kubelet: ($text + "\n")}}')"
}

# serve_certificate FILE: the API server loads it by itself.
serve_certificate() {
  cp "$1" /rig/cp/pki/apiserver.crt
  retry 90 is_served "$1"
}
is_served() {
  [[ $(openssl s_client -connect 127.0.0.1:6443 </dev/null | openssl x509) == "$(openssl x509 -in "$1")" ]]
}

# while_certificate_valid FROM UNTIL COMMAND...: the API server's certificate has these dates for the command.
while_certificate_valid() {
  local work pki=/rig/cp/pki
  work=$(mktemp -d)
  cp $pki/apiserver.crt "$work/usual.crt"
  touch "$work/index"
  printf '%s\n' '[ca]' default_ca=rig '[rig]' "database=$work/index" "new_certs_dir=$work" rand_serial=yes \
    default_md=sha256 copy_extensions=copy policy=names '[names]' commonName=supplied >"$work/ca.conf"
  openssl req -new -key $pki/apiserver.key -subj /CN=kube-apiserver -addext subjectAltName=IP:127.0.0.1 |
    openssl ca -batch -notext -config "$work/ca.conf" -cert $pki/ca.crt -keyfile $pki/ca.key -in /dev/stdin \
      -startdate "$(date -ud "$1" +%Y%m%d%H%M%SZ)" -enddate "$(date -ud "$2" +%Y%m%d%H%M%SZ)" -out "$work/dated.crt"
  serve_certificate "$work/dated.crt"
  "${@:3}"
  serve_certificate "$work/usual.crt"
}
