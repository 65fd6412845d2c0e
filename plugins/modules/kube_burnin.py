# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: kube_burnin
short_description: Run an all-reduce on some nodes, and uncordon them
description: Runs on a control host. A result that falls short is reported, and is no failure of this module.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
  - aictl.cluster.address
options:
  nodes:
    description: Each node's C(aictl_cards).
    type: dict
    required: true
  burnin:
    description: C(limit) in seconds, the C(program) for PyTorch, and whether to keep a C(new_baseline).
    type: dict
    required: true
"""

EXAMPLES = """
- name: Run the all-reduce on the nodes that have its image
  aictl.cluster.kube_burnin:
    address: "{{ aictl_addresses[preflight_cluster.lead] }}"
    nodes: "{{ prepared.ready }}"
    burnin:
      limit: 600
      program: "{{ all_reduce_source }}"
      new_baseline: false
  delegate_to: "{{ preflight_cluster.lead }}"
  run_once: true
  register: tested
"""

RETURN = """
report:
  description:
    - Under C(burnin), a list with C(host), C(gb_per_s), C(baseline_gb_per_s) and C(problem) of each node. The list is
      empty in check mode.
  returned: success
  type: dict
shortfalls:
  description: The problem of each node that did not pass.
  returned: success
  type: dict
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.accelerators.card_nodes import burn
from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module

MODULE = Module(
    burn,
    address={"type": "str", "required": True},
    nodes={"type": "dict", "required": True},
    burnin={"type": "dict", "required": True},
)

if __name__ == "__main__":
    MODULE.run()
