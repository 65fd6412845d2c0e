# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: kube_cards
short_description: Wait until nodes offer their cards, and open them to jobs
description: Runs on a control host. Check mode does not wait.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
  - aictl.cluster.address
options:
  nodes:
    description: Each node's C(aictl_cards).
    type: dict
    required: true
  problems:
    description: Why a node is known to fail, by its name.
    type: dict
    default: {}
  timeout:
    description: In seconds.
    type: int
    required: true
  burnin:
    description: With a C(limit) in seconds and the C(program) for PyTorch, a new node must also pass an all-reduce.
    type: dict
"""

EXAMPLES = """
- name: Prove the cards from inside a container
  aictl.cluster.kube_cards:
    address: "{{ aictl_addresses[preflight_cluster.lead] }}"
    nodes: "{{ cards_by_node }}"
    timeout: 300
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

from ansible_collections.aictl.cluster.plugins.module_utils.accelerators.card_nodes import prove
from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module

MODULE = Module(
    prove,
    address={"type": "str", "required": True},
    nodes={"type": "dict", "required": True},
    problems={"type": "dict", "default": {}},
    timeout={"type": "int", "required": True},
    burnin={"type": "dict"},
)

if __name__ == "__main__":
    MODULE.run()
