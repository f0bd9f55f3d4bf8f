kubelet_extra_config:
  maxPods: 60
node_ip: "192.0.2.31"
node_labels:
  example.com/pool: "blue"
