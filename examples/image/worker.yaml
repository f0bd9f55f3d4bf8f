# The request to build into a machine image. It has no credentials, and no release: the image has its own kubeadm.
# Put kubejoin in the image's /usr/local/bin and this file in its /etc/kubejoin. Then run one of:
#
#   kubejoin converge --no-join /etc/kubejoin/worker.yaml     on the machine that is being imaged, as Packer would
#   kubejoin converge --no-join --root IMAGE worker.yaml      beside an image that is mounted at IMAGE
#
# user-data.yaml joins each machine that boots from it.
container_runtime: containerd
configure_runtime: true
configure_host: true
node_labels:
  example.com/pool: blue
kubelet_extra_config:
  maxPods: 60
