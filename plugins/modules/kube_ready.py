# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: kube_ready
short_description: Wait for the API, the nodes, their system pods and DNS
description: Runs on a control host. Check mode does not wait.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
  - aictl.cluster.address
options:
  nodes:
    description: The nodes that must be Ready. With none, only the API is waited for.
    type: list
    elements: str
    default: []
  apps:
    description: The C(k8s-app) label of each system pod that must be ready on all of those nodes.
    type: list
    elements: str
    default: []
  api_endpoints:
    description: Each C(address:port) where the API must answer.
    type: list
    elements: str
    required: true
  timeout:
    description: In seconds.
    type: int
    default: 300
  versions:
    description: The version that each node must report, by its field of C(nodeInfo).
    type: dict
    default: {}
  dns:
    description: Whether a CoreDNS pod must be ready.
    type: bool
    default: true
  fresh:
    description: Whether each node must show a sign of life after this has begun.
    type: bool
    default: false
"""

EXAMPLES = """
- name: Wait for the API
  aictl.cluster.kube_ready:
    address: "{{ aictl_addresses[preflight_cluster.lead] }}"
    api_endpoints: ["{{ aictl_endpoint.address }}:{{ aictl_endpoint.port }}"]
    timeout: 120
  delegate_to: "{{ preflight_cluster.lead }}"
  run_once: true
"""

RETURN = """
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.kube.readiness import wait_until_ready

MODULE = Module(
    wait_until_ready,
    address={"type": "str", "required": True},
    nodes={"type": "list", "elements": "str", "default": []},
    apps={"type": "list", "elements": "str", "default": []},
    api_endpoints={"type": "list", "elements": "str", "required": True},
    timeout={"type": "int", "default": 300},
    versions={"type": "dict", "default": {}},
    dns={"type": "bool", "default": True},
    fresh={"type": "bool", "default": False},
)

if __name__ == "__main__":
    MODULE.run()
