# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: kube_burnin_prepare
short_description: Bring the image of the all-reduce to some nodes
description: Runs on a control host, and disturbs no job. Returns C(untested), with the reason for each such node.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
  - aictl.cluster.address
options:
  nodes:
    description: Each node's C(aictl_cards).
    type: dict
    required: true
"""

EXAMPLES = """
- name: Pull the test's image
  aictl.cluster.kube_burnin_prepare:
    address: "{{ aictl_addresses[preflight_cluster.lead] }}"
    nodes: "{{ cards_by_node }}"
  delegate_to: "{{ preflight_cluster.lead }}"
  run_once: true
  register: prepared
"""

RETURN = """
ready:
  description: Those of O(nodes) that can be tested, for M(aictl.cluster.kube_burnin).
  returned: success
  type: dict
untested:
  description: The reason for each other node.
  returned: success
  type: dict
report:
  description: An empty list under C(burnin), so that a run that tests no node still has a report.
  returned: success
  type: dict
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.accelerators.card_nodes import prepare_burn
from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module

MODULE = Module(prepare_burn, address={"type": "str", "required": True}, nodes={"type": "dict", "required": True})

if __name__ == "__main__":
    MODULE.run()
