# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: kube_cordon
short_description: Cordon nodes, and list their jobs
description: Runs on a control host. A node that someone else has cordoned is left as it is.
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
  reason:
    description: The operation, which is noted on the Node.
    type: str
    required: true
  other_jobs:
    description: Jobs outside Kubernetes, from M(aictl.cluster.card_process_info).
    type: list
    elements: dict
    default: []
  wait:
    description: How many seconds the jobs will be given.
    type: int
    required: true
  evict_jobs:
    description: Whether jobs are evicted, and not waited for.
    type: bool
    default: false
  spared:
    description: If given, only pods that ask for a card count, less those with these UIDs.
    type: list
    elements: str
"""

EXAMPLES = """
- name: Cordon the node
  aictl.cluster.kube_cordon:
    address: "{{ aictl_addresses[preflight_cluster.lead] }}"
    nodes: ["{{ inventory_hostname }}"]
    reason: upgrade
    other_jobs: "{{ card_users.jobs }}"
    wait: 3600
  delegate_to: "{{ preflight_cluster.lead }}"
  register: cordon
"""

RETURN = """
cordoned:
  description: The nodes that are cordoned for this operation alone, and so are to be uncordoned after it.
  returned: success
  type: list
  elements: str
news:
  description: Names the jobs on the nodes, if there are any.
  returned: success
  type: list
  elements: str
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.kube.drain import cordon

MODULE = Module(
    cordon,
    address={"type": "str", "required": True},
    nodes={"type": "list", "elements": "str", "required": True},
    reason={"type": "str", "required": True},
    other_jobs={"type": "list", "elements": "dict", "default": []},
    wait={"type": "int", "required": True},
    spared={"type": "list", "elements": "str"},
    evict_jobs={"type": "bool", "default": False},
)

if __name__ == "__main__":
    MODULE.run()
