# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: kube_assert_no_local_pvs
short_description: Refuse if a PVC's volume is only on these nodes
description: Runs on a control host, and changes nothing.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
  - aictl.cluster.address
options:
  nodes:
    description: The nodes that are to leave.
    type: list
    elements: str
    required: true
  abandon:
    description: Only name the volumes.
    type: bool
    required: true
"""

EXAMPLES = """
- name: Refuse if a user's volume is only on the nodes that leave
  aictl.cluster.kube_assert_no_local_pvs:
    address: "{{ aictl_address }}"
    nodes: "{{ preflight_cluster.leaving | list }}"
    abandon: "{{ aictl_request.abandon_volumes }}"
"""

RETURN = """
advice:
  description: What to do next.
  returned: failure
  type: str
refused:
  description: Whether the failure is a refusal by this safety gate.
  returned: failure
  type: bool
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.kube.node_removal import require_no_volumes

MODULE = Module(
    require_no_volumes,
    address={"type": "str", "required": True},
    nodes={"type": "list", "elements": "str", "required": True},
    abandon={"type": "bool", "required": True},
)

if __name__ == "__main__":
    MODULE.run()
