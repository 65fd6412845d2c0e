# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: kube_node_delete
short_description: Delete Nodes and their pods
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
"""

EXAMPLES = """
- name: Delete the Nodes of the hosts that leave
  aictl.cluster.kube_node_delete:
    address: "{{ aictl_address }}"
    nodes: "{{ preflight_cluster.leaving | list }}"
"""

RETURN = """
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.kube.node_removal import delete_nodes

MODULE = Module(
    delete_nodes,
    address={"type": "str", "required": True},
    nodes={"type": "list", "elements": "str", "required": True},
)

if __name__ == "__main__":
    MODULE.run()
