---
host_network_interfaces: "{{ aictl_interfaces }}"
