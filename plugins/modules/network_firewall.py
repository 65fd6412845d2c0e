# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: network_firewall
short_description: Configure the firewall, SELinux and NetworkManager for the cluster
description: Each is changed only if the host uses it, and none is switched off.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
options:
  interface:
    description: The interface on the service network.
    type: str
    required: true
  ports:
    description: What firewalld or ufw must let in.
    type: list
    elements: dict
    required: true
    suboptions:
      port:
        description: A number, or a range such as 2379-2380. With none, the whole protocol.
        type: str
      protocol:
        description: The IP protocol.
        type: str
        default: "tcp"
      sources:
        description: Addresses and networks. With none, anyone.
        type: list
        elements: str
        default: []
  pod_cidr:
    description: The pods' addresses, which may reach the host and pass through it.
    type: str
    required: true
  pod_interfaces:
    description: Patterns for the interfaces that NetworkManager must leave alone.
    type: list
    elements: str
    required: true
  pod_bridge:
    description: The pods' bridge, if other hosts reach them by plain routing.
    type: str
  pod_routed_prefix:
    description: How the names of the pods' interfaces begin, if there is a route to each and no bridge.
    type: str
  selinux_booleans:
    description: Switched on for good, where SELinux is enabled.
    type: list
    elements: str
    default: []
"""

EXAMPLES = """
- name: Let the cluster through the firewall
  aictl.cluster.network_firewall:
    interface: "{{ preflight_host.interface }}"
    ports:
      - {port: "10250", sources: ["{{ aictl_site.networks.service.cidr }}"]}
      - {port: 30000-32767}
    pod_cidr: "{{ aictl_site.kubernetes.pod_cidr }}"
    pod_interfaces: [cni0, veth*]
    pod_bridge: cni0
"""

RETURN = """
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.network.guards import converge

MODULE = Module(
    converge,
    interface={"type": "str", "required": True},
    ports={
        "type": "list",
        "elements": "dict",
        "required": True,
        "options": {
            "port": {"type": "str"},
            "protocol": {"type": "str", "default": "tcp"},
            "sources": {"type": "list", "elements": "str", "default": []},
        },
    },
    pod_cidr={"type": "str", "required": True},
    pod_interfaces={"type": "list", "elements": "str", "required": True},
    pod_bridge={"type": "str"},
    pod_routed_prefix={"type": "str"},
    selinux_booleans={"type": "list", "elements": "str", "default": []},
)

if __name__ == "__main__":
    MODULE.run()
