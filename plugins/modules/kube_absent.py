# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: kube_absent
short_description: Delete the Kubernetes objects that have a label
description: Runs on a control host, and looks in kube-system.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
  - aictl.cluster.address
options:
  selector:
    description: The label.
    type: str
    required: true
  kinds:
    description: The kinds of object.
    type: list
    elements: str
    required: true
"""

EXAMPLES = """
- name: Stop the cards' exporters
  aictl.cluster.kube_absent:
    address: "{{ aictl_addresses[preflight_cluster.lead] }}"
    selector: app.kubernetes.io/part-of=aictl-monitoring
    kinds: [daemonsets, configmaps, clusterrolebindings, clusterroles]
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
from ansible_collections.aictl.cluster.plugins.module_utils.kube.objects import remove

MODULE = Module(
    remove,
    address={"type": "str", "required": True},
    selector={"type": "str", "required": True},
    kinds={"type": "list", "elements": "str", "required": True},
)

if __name__ == "__main__":
    MODULE.run()
