# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: kube_node_labels
short_description: Set the labels and taints of nodes
description: Runs on a control host. Removes only what it set earlier.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
  - aictl.cluster.address
options:
  cluster_exists:
    description: Whether the cluster existed when the run began. If not, check mode has nothing to compare with.
    type: bool
    required: true
  nodes:
    description: C(labels) and C(taints) of every server of the site, by name.
    type: dict
    required: true
  present:
    description: The nodes to change.
    type: list
    elements: str
    required: true
"""

EXAMPLES = """
- name: Label and taint the nodes
  aictl.cluster.kube_node_labels:
    address: "{{ aictl_addresses[preflight_cluster.lead] }}"
    cluster_exists: "{{ preflight_cluster.exists }}"
    nodes: "{{ aictl_nodes }}"
    present: "{{ ansible_play_hosts }}"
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
from ansible_collections.aictl.cluster.plugins.module_utils.kube.nodes import converge

MODULE = Module(
    converge,
    address={"type": "str", "required": True},
    cluster_exists={"type": "bool", "required": True},
    nodes={"type": "dict", "required": True},
    present={"type": "list", "elements": "str", "required": True},
)

if __name__ == "__main__":
    MODULE.run()
