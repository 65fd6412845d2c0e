# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: kube_job_info
short_description: List the jobs on some nodes, with their owners
description: Runs on a control host. It refuses if they cannot be listed.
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
  other_jobs:
    description: Jobs outside Kubernetes, from M(aictl.cluster.card_process_info).
    type: list
    elements: dict
    default: []
  since:
    description: Only the pods made from this time on, as the API writes it.
    type: str
    default: ""
  refuse:
    description: Whether to refuse if there are any.
    type: bool
    default: false
  but_namespace:
    description: A namespace whose jobs do not count.
    type: str
"""

EXAMPLES = """
- name: Refuse if this would end a job
  aictl.cluster.kube_job_info:
    address: "{{ aictl_addresses[preflight_cluster.lead] }}"
    nodes: ["{{ aictl_name }}"]
    other_jobs: "{{ card_users.jobs }}"
    but_namespace: acceptance
    refuse: "{{ not aictl_request.evict_jobs }}"
  delegate_to: "{{ preflight_cluster.lead }}"
"""

RETURN = """
jobs:
  description: The jobs, with O(other_jobs) among them. Each has C(host), C(name) and C(owner).
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.kube.jobs import report

MODULE = Module(
    report,
    address={"type": "str", "required": True},
    nodes={"type": "list", "elements": "str", "required": True},
    other_jobs={"type": "list", "elements": "dict", "default": []},
    since={"type": "str", "default": ""},
    refuse={"type": "bool", "default": False},
    but_namespace={"type": "str"},
)

if __name__ == "__main__":
    MODULE.run()
