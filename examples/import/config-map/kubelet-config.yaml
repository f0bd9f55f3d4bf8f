# kubectl --namespace kube-system get configmap kubelet-config --output yaml
apiVersion: v1
data:
  kubelet: |
    apiVersion: kubelet.config.k8s.io/v1beta1
    authentication:
      webhook:
        cacheTTL: 0s
        enabled: true
    cgroupDriver: systemd
    fileCheckFrequency: 0s
    healthzPort: 10248
    kind: KubeletConfiguration
    logging:
      flushFrequency: 0
      verbosity: 0
    maxPods: 60
    memorySwap: {}
    rotateCertificates: true
    serverTLSBootstrap: true
    shutdownGracePeriod: 0s
kind: ConfigMap
metadata:
  name: kubelet-config
  namespace: kube-system
