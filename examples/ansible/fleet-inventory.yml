---
# Requests kept in the inventory serve both the role and check-fleet.yml.
workers:
  vars:
    kubernetes_version: "1.30"
    worker_config:
      kubelet_extra_config:
        maxPods: 200
  hosts:
    worker1:
    worker2:
      worker_config:
        feature_gates:
          AppArmor: true
    worker3:
      kubernetes_version: "1.29"
