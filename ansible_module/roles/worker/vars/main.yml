---
# What files/kubejoin-node.sh reads, from the response that a task names as worker_response.
worker_script_environment:
  MARKER: "{{ worker_response.join_marker | default('', true) }}"
  LEFTOVERS: "{{ worker_response.join_leftovers | default([]) | join('\n') }}"
  UNITS: "{{ worker_response.restart_required | default([]) | join('\n') }}"
  DAEMON_RELOAD: "{{ worker_response.daemon_reload | default(false) | ternary('yes', 'no') }}"
  STATE_FILES: "{{ worker_response.remove_while_stopped | default([]) | join('\n') }}"
  HEALTH_URL: "{{ worker_response.health_url | default('', true) }}"
  JOIN_TIMEOUT: "{{ worker_join_timeout | int }}"
  HEALTH_TIMEOUT: "{{ worker_health_timeout | int }}"
  HEALTH_PERIOD: "{{ worker_health_period | int }}"

worker_has_credentials: "{{ worker_node.host_facts.joined | default(false) }}"
worker_cut_short: "{{ worker_node.join_unfinished and worker_has_credentials | bool }}"

# After a join that failed unseen, the node is configured as one that has not joined. Its
# credentials are removed only by the next join, so a refused request leaves them alone.
worker_status_join_failed: 3
worker_rejoin: "{{ worker_cut_short | bool and worker_settled.rc == worker_status_join_failed }}"
worker_facts_for_rejoin: "{{ worker_config.host_facts | default({}, true) | combine({'joined': false}) }}"

worker_needs_token: >-
  {{ worker_token_host is truthy and (worker_rejoin | bool or not worker_has_credentials | bool) }}

# Over ssh, what sudo and the login shell print is in the output too.
worker_join_command: "{{ worker_token.stdout_lines | select('search', 'kubeadm join ') | last | trim }}"

worker_needs_refresh: "{{ worker_refresh | bool and worker_result.refresh_command is truthy }}"

# A refresh rewrites the kubelet's config, so the kubelet is then due as well.
worker_units_due: >-
  {{ (worker_result.restart_required + (['kubelet'] if worker_needs_refresh | bool else [])) | unique }}
