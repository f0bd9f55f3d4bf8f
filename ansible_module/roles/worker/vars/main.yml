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

worker_needs_token: >-
  {{ worker_token_host is truthy and not worker_node.host_facts.joined | default(false) }}

worker_needs_refresh: "{{ worker_refresh | bool and worker_result.refresh_command is truthy }}"

# A refresh rewrites the kubelet's config, so the kubelet is then due as well.
worker_units_due: >-
  {{ (worker_result.restart_required + (['kubelet'] if worker_needs_refresh | bool else [])) | unique }}
