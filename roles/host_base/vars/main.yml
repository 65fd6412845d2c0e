---
_host_base_system: "{{ aictl_systems[preflight_host.system] }}"
_host_base_held: "{{ host_base_held_package_groups | map('extract', _host_base_system.packages) | flatten }}"
# Beside the config, which is where AppArmor lets chronyd read.
_host_base_time_peers: "{{ _host_base_system.chrony_config | dirname }}/chrony-aictl-peers.conf"
_host_base_extras: >-
  {{ aictl_extra_packages.groups | map('extract', _host_base_system.extras) | flatten + aictl_extra_packages.names }}
