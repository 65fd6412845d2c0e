# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: kube_drain
short_description: Wait for the jobs on some nodes, and move their replicas
description: Runs on a control host. At the deadline it uncordons the nodes, and refuses.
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
  cordoned:
    description: The nodes to uncordon, from M(aictl.cluster.kube_cordon).
    type: list
    elements: str
    required: true
  other_jobs:
    description: Jobs outside Kubernetes, from M(aictl.cluster.card_process_info).
    type: list
    elements: dict
    default: []
  wait:
    description: In seconds.
    type: int
    required: true
  evict_jobs:
    description: Whether jobs are evicted, and not waited for.
    type: bool
    default: false
  move_pods:
    description: Whether to evict anything, or only to wait.
    type: bool
    default: true
  notice:
    description: Seconds from telling a workspace's user to ending it.
    type: int
    default: 600
  spared:
    description: If given, only pods that ask for a card count, less those with these UIDs.
    type: list
    elements: str
"""

EXAMPLES = """
- name: Wait for jobs, and move replicas
  aictl.cluster.kube_drain:
    address: "{{ aictl_addresses[preflight_cluster.lead] }}"
    nodes: ["{{ inventory_hostname }}"]
    cordoned: "{{ cordon.cordoned }}"
    wait: 3600
  delegate_to: "{{ preflight_cluster.lead }}"
"""

RETURN = """
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.kube.drain import drain

MODULE = Module(
    drain,
    address={"type": "str", "required": True},
    nodes={"type": "list", "elements": "str", "required": True},
    cordoned={"type": "list", "elements": "str", "required": True},
    other_jobs={"type": "list", "elements": "dict", "default": []},
    wait={"type": "int", "required": True},
    notice={"type": "int", "default": 600},
    spared={"type": "list", "elements": "str"},
    evict_jobs={"type": "bool", "default": False},
    move_pods={"type": "bool", "default": True},
)

if __name__ == "__main__":
    MODULE.run()
