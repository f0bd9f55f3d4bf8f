---
# Not `is defined`, which is also false for a request that refers to an undefined variable.
worker_has_config: "{{ query('ansible.builtin.varnames', '^worker_config$') | length > 0 and worker_config is not none }}"
