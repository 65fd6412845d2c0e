# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: kube_uncordon
short_description: Uncordon nodes
description: Runs on a control host.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
  - aictl.cluster.address
options:
  nodes:
    description: The nodes.
    type: list
    elements: str
    required: true
  reasons:
    description: Only the cordons of these operations. With none, any.
    type: list
    elements: str
    default: []
"""

EXAMPLES = """
- name: Uncordon the node
  aictl.cluster.kube_uncordon:
    address: "{{ aictl_addresses[preflight_cluster.lead] }}"
    nodes: ["{{ inventory_hostname }}"]
    reasons: [cards]
  delegate_to: "{{ preflight_cluster.lead }}"
"""

RETURN = """
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.kube.drain import release

MODULE = Module(
    release,
    address={"type": "str", "required": True},
    nodes={"type": "list", "elements": "str", "required": True},
    reasons={"type": "list", "elements": "str", "default": []},
)

if __name__ == "__main__":
    MODULE.run()
