# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: kube_assert_dead
short_description: Refuse if a node that SSH cannot reach is alive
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
  evict_jobs:
    description: Whether jobs are evicted, and not waited for.
    type: bool
    default: false
"""

EXAMPLES = """
- name: Make sure that the unreachable nodes are dead
  aictl.cluster.kube_assert_dead:
    address: "{{ aictl_address }}"
    nodes: "{{ preflight_cluster.unseen }}"
    evict_jobs: "{{ aictl_request.evict_jobs }}"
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
from ansible_collections.aictl.cluster.plugins.module_utils.kube.node_removal import require_dead

MODULE = Module(
    require_dead,
    address={"type": "str", "required": True},
    nodes={"type": "list", "elements": "str", "required": True},
    evict_jobs={"type": "bool", "default": False},
)

if __name__ == "__main__":
    MODULE.run()
