# shellcheck shell=bash
# Changes to the rig's cluster, made as its administrator. scripts/benchmark uses them too.

SECRETS=/api/v1/namespaces/kube-system/secrets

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
