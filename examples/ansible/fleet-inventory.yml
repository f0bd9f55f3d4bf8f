---
# Requests kept in the inventory serve both the role and check-fleet.yml.
workers:
  vars:
    worker_config:
      kubelet_extra_config:
        maxPods: 200
        evictionHard:
          memory.available: 500Mi
  hosts:
    worker1:
      kubernetes_version: "1.30"
    worker2:
      kubernetes_version: "1.30"
      worker_config:
        feature_gates:
          AppArmor: true
    # Its release and its machine are in facts/worker3.json.
    worker3:
