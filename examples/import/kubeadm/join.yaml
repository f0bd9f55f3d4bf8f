apiVersion: kubeadm.k8s.io/v1beta2
kind: JoinConfiguration
discovery:
  bootstrapToken:
    apiServerEndpoint: 192.0.2.1:6443
    token: abcdef.0123456789abcdef
    caCertHashes: [sha256:0011223344556677001122334455667700112233445566770011223344556677]
nodeRegistration:
  criSocket: /run/containerd/containerd.sock
  kubeletExtraArgs:
    max-pods: "60"
    node-labels: example.com/pool=blue
  taints:
    - {key: dedicated, value: batch, effect: NoSchedule}
---
# `kubeadm join` has been ignoring this document.
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
failSwapOn: false
kubeReserved:
  memory: 64Mi
