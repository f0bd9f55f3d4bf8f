version: 5
hierarchy:
  - name: One node
    path: nodes/%{trusted.certname}.yaml
  - name: A pool of nodes
    path: pools/%{facts.pool}.yaml
  - name: Every node
    path: common.yaml
