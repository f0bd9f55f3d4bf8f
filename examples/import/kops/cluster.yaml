apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
spec:
  kubernetesVersion: 1.29.4
  containerd:
    sandboxImage: registry.example/pause:3.9
  kubelet:
    anonymousAuth: false
    clusterDNS: 100.64.0.10
    evictionHard: memory.available<200Mi,nodefs.available<10%
    featureGates:
      QOSReserved: "true"
    logLevel: 2
    maxPods: 110
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
spec:
  role: Node
  machineType: m5.large
  kubelet:
    maxPods: 60
  nodeLabels:
    example.com/pool: blue
  taints:
    - dedicated=batch:NoSchedule
