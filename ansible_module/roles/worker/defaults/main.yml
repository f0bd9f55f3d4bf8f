---
# meta/argument_specs.yml describes each variable.
# worker_config has no default, so that the role can tell a missing request from an empty one.

worker_state: present
worker_leave_many: false

worker_token_host: ""
worker_token_ttl: 30m
worker_token_kubeconfig: /etc/kubernetes/admin.conf

# scripts/generate writes the flags below from `kubejoin schema`.
worker_restart: true
worker_refresh: false
worker_retry: false
worker_upgrade: false
worker_drain: false
worker_always_drain: false
worker_drain_timeout: 300
worker_drain_force: false
worker_drain_delete_emptydir_data: false
worker_wait_ready: false
worker_health_timeout: 120
worker_health_period: 10
worker_drain_on_leave: true
