# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: kube_node_info
short_description: Describe the state of each node
description: Runs on a control host.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
  - aictl.cluster.address
"""

EXAMPLES = """
- name: Read the state of every node
  aictl.cluster.kube_node_info:
    address: "{{ aictl_addresses[preflight_cluster.lead] }}"
  delegate_to: "{{ preflight_cluster.lead }}"
  run_once: true
  register: node_info
"""

RETURN = """
lines:
  description: A line for each node, or one that says that no API server answers.
  returned: success
  type: list
  elements: str
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.kube.upgrade import describe_nodes

MODULE = Module(describe_nodes, address={"type": "str", "required": True})

if __name__ == "__main__":
    MODULE.run()
