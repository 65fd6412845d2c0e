---
device_plugins_timeout: "{{ aictl_request.health_timeout }}"
device_plugins_burnin: false
