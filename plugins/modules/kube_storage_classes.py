# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: kube_storage_classes
short_description: Keep aictl's storage classes
description: Runs on a control host. A class that is not listed is deleted, and its volumes stay.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
  - aictl.cluster.address
options:
  cluster_exists:
    description: Whether the cluster existed when the run began.
    type: bool
    required: true
  classes:
    description: Their names.
    type: list
    elements: str
    required: true
"""

EXAMPLES = """
- name: Keep the storage classes
  aictl.cluster.kube_storage_classes:
    address: "{{ aictl_addresses[preflight_cluster.lead] }}"
    cluster_exists: "{{ preflight_cluster.exists }}"
    classes: "{{ aictl_storage_classes | list }}"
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

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.services.volumes import converge_classes

MODULE = Module(
    converge_classes,
    address={"type": "str", "required": True},
    cluster_exists={"type": "bool", "required": True},
    classes={"type": "list", "elements": "str", "required": True},
)

if __name__ == "__main__":
    MODULE.run()
