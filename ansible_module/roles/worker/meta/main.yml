---
galaxy_info:
  author: The kubejoin authors
  description: Configures a Kubernetes worker, joins it once, and restarts what changed
  license: Apache-2.0
  min_ansible_version: "2.14"
dependencies: []
