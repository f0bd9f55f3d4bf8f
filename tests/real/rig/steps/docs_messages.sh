# shellcheck shell=bash
# Runs into each problem that the manual quotes a message for. test_docs_on_node.py runs it in the join rig.

# shellcheck source=../lib/common.sh
source /rig/lib/common.sh

# show NAME ARGUMENT...: keep what kubejoin prints, whether it fails or not.
show() { kubejoin "${@:2}" &>"$1.shown" || :; }
# request LINE...: the manual's worker.yaml.
request() { printf '%s\n' "$@" >worker.yaml; }
# credentials ADDRESS TOKEN HASH
credentials() { echo "join_command: kubeadm join $1 --token $2 --discovery-token-ca-cert-hash $3" >join.yaml; }
is_ready() { kubejoin status --output json | jq -e .ready; }

request kubelet_extra_config: '  maxPods: 60'
credentials "$CONTROLLER_ADDRESS" zzzzzz.0123456789abcdef "$DISCOVERY_TOKEN_HASH"
show unknown-token converge worker.yaml join.yaml

credentials "$CONTROLLER_ADDRESS" "$TOKEN" "$DISCOVERY_TOKEN_HASH"
echo '{configure_runtime: true, pause_image: "regsitry.example/pause:3.10"}' >mistyped.yaml
show sandbox-failed converge worker.yaml join.yaml mistyped.yaml
show apply apply worker.yaml join.yaml

mv /etc/cni/net.d/10-rig.conflist /opt
kubejoin converge --health-period 2 worker.yaml join.yaml
show not-ready status
cp /opt/10-rig.conflist /etc/cni/net.d

request kubelet_extra_config: '  maxPods: 80'
show change converge worker.yaml
retry 60 is_ready
show in-sync status

cp /etc/default/kubelet /opt/default
echo 'KUBELET_EXTRA_ARGS=--max-pods=110' >/etc/default/kubelet
show overridden converge worker.yaml
cp /opt/default /etc/default/kubelet

request kubelet_extra_config: '  maxPods: 80' '  port: 6443'
show rolled-back converge worker.yaml
show failed-before converge worker.yaml

sed -i 's/maxPods: 80/maxPods: 90/' /etc/kubernetes/kubelet.conf.d/50-kubejoin.conf
show hand-edit status
