# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: network_pod_routes
short_description: Route the pod subnets of the bridge network
description: Also writes the routes to a file for C(ip -batch), to be read at boot.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
  - aictl.cluster.address
options:
  pod_cidr:
    description: The network of all pods.
    type: str
    required: true
  network:
    description: The service network.
    type: str
    required: true
"""

EXAMPLES = """
- name: Route the other hosts' pods
  aictl.cluster.network_pod_routes:
    pod_cidr: "{{ aictl_site.kubernetes.pod_cidr }}"
    network: "{{ aictl_site.networks.service.cidr }}"
    address: "{{ aictl_address }}"
"""

RETURN = """
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.network.routes import converge

MODULE = Module(
    converge,
    pod_cidr={"type": "str", "required": True},
    network={"type": "str", "required": True},
    address={"type": "str", "required": True},
)

if __name__ == "__main__":
    MODULE.run()
