# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: kube_device_plugin_pause
short_description: Stop some nodes' device plugins, or let them start again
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
  paused:
    description: Whether they are to be stopped.
    type: bool
    required: true
"""

EXAMPLES = """
- name: Stop the device plugin
  aictl.cluster.kube_device_plugin_pause:
    address: "{{ aictl_addresses[preflight_cluster.lead] }}"
    nodes: ["{{ inventory_hostname }}"]
    paused: true
  delegate_to: "{{ preflight_cluster.lead }}"
"""

RETURN = """
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.accelerators.card_nodes import pause
from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module

MODULE = Module(
    pause,
    address={"type": "str", "required": True},
    nodes={"type": "list", "elements": "str", "required": True},
    paused={"type": "bool", "required": True},
)

if __name__ == "__main__":
    MODULE.run()
