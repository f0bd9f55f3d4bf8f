---
# meta/argument_specs.yml describes each variable.
worker_config: {}

worker_token_host: ""
worker_token_ttl: 30m
worker_token_kubeconfig: /etc/kubernetes/admin.conf

worker_restart: true
worker_refresh: false

worker_join_timeout: 600
worker_health_timeout: 120
worker_health_period: 10
