---
_host_guards_inside: ["{{ aictl_site.networks.service.cidr }}"]
_host_guards_networks:
  bridge:
    # NetworkManager would take a pod's end off the bridge, to ask for an address on it.
    interfaces: [cni0, veth*]
    bridge: cni0
    ports: []
  calico:
    interfaces: [cali*, tunl*, vxlan.calico, vxlan-v6.calico, wireguard.cali, wg-v6.cali]
    routed_prefix: cali
    ports: [{port: "4789", protocol: udp, sources: "{{ _host_guards_inside }}"}]
_host_guards_network: "{{ _host_guards_networks[aictl_site.kubernetes.network] }}"

_host_guards_node_ports:
  - {port: "10250", sources: "{{ _host_guards_inside }}"}
  - {port: 30000-32767}
  - {port: 30000-32767, protocol: udp}
_host_guards_control_ports:
  - {port: "{{ aictl_endpoint.port | string }}"}
  - {port: "6443", sources: "{{ _host_guards_inside }}"}
  - {port: 2379-2380, sources: "{{ _host_guards_inside }}"}
  - {port: "{{ aictl_site.bundle.port | string }}", sources: "{{ _host_guards_inside }}"}
  - {port: "123", protocol: udp, sources: "{{ _host_guards_inside }}"}
_host_guards_vrrp: [{protocol: vrrp, sources: "{{ aictl_control_addresses }}"}]
_host_guards_planes: "{{ aictl_site.networks | dict2items | rejectattr('key', 'eq', 'bmc') | map(attribute='value') | select }}"
_host_guards_nfs: [{port: "2049", sources: "{{ _host_guards_planes | map(attribute='cidr') }}"}]
_host_guards_iperf: [{port: "5201", sources: "{{ _host_guards_planes | map(attribute='cidr') }}"}]
_host_guards_agent: [{port: "{{ aictl_monitoring.ports.agent | string }}", sources: "{{ _host_guards_inside }}"}]
_host_guards_monitoring:
  - {port: "{{ aictl_monitoring.ports.prometheus | string }}"}
  - {port: "{{ aictl_monitoring.ports.alertmanager | string }}"}
  - {port: "{{ aictl_monitoring.ports.grafana | string }}"}
  - {port: "{{ aictl_monitoring.ports.gossip | string }}", sources: "{{ _host_guards_inside }}"}
_host_guards_page_ports: "{{ aictl_platform.offer.page_ports | default(none) }}"
_host_guards_pages: [{port: "{{ _host_guards_page_ports | join('-') }}"}]
_host_guards_ports: >-
  {{ _host_guards_node_ports + _host_guards_network.ports
     + (_host_guards_control_ports if 'control' in aictl_roles else [])
     + (_host_guards_nfs if 'nfs_server' in aictl_extra_packages.groups else [])
     + (_host_guards_iperf if aictl_interfaces else [])
     + (_host_guards_agent if aictl_monitoring.enabled else [])
     + (_host_guards_monitoring if aictl_monitoring.enabled and 'control' in aictl_roles else [])
     + (_host_guards_pages if _host_guards_page_ports and 'control' in aictl_roles else [])
     + (_host_guards_vrrp if aictl_balances else []) }}
