---
control_plane:
  hosts:
    cp1:
workers:
  hosts:
    worker1:
    worker2:
