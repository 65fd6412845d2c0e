---
_host_network_ports: "{{ host_network_interfaces | selectattr('kind', 'eq', 'port') }}"
_host_network_lossless: "{{ _host_network_ports | selectattr('roce') }}"
_host_network_is_member: "{{ preflight_host.membership == 'member' }}"
