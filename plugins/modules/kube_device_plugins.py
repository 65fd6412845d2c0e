# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: kube_device_plugins
short_description: Give each node its device plugin
description: Runs on a control host.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
  - aictl.cluster.address
options:
  cluster_exists:
    description: Whether the cluster existed when the run began.
    type: bool
    required: true
  plugins:
    description: Each node's plugin, or null for none.
    type: dict
    required: true
"""

EXAMPLES = """
- name: Give each node its plugin
  aictl.cluster.kube_device_plugins:
    address: "{{ aictl_addresses[preflight_cluster.lead] }}"
    cluster_exists: "{{ preflight_cluster.exists }}"
    plugins: "{{ cards_by_node | aictl.cluster.column('plugin') }}"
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

from ansible_collections.aictl.cluster.plugins.module_utils.accelerators.card_nodes import assign
from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module

MODULE = Module(
    assign,
    address={"type": "str", "required": True},
    cluster_exists={"type": "bool", "required": True},
    plugins={"type": "dict", "required": True},
)

if __name__ == "__main__":
    MODULE.run()
