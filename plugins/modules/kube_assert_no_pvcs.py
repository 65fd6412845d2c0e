# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: kube_assert_no_pvcs
short_description: Refuse if any PVC uses these storage classes
description: Runs on a control host, and changes nothing.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
  - aictl.cluster.address
options:
  classes:
    description: Their names.
    type: list
    elements: str
    required: true
"""

EXAMPLES = """
- name: Refuse if a PVC uses the mounts that are to go
  aictl.cluster.kube_assert_no_pvcs:
    address: "{{ aictl_addresses[preflight_cluster.lead] }}"
    classes: "{{ aictl_request.remove_mounts }}"
  delegate_to: "{{ preflight_cluster.lead }}"
  run_once: true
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
from ansible_collections.aictl.cluster.plugins.module_utils.services.volumes import require_no_pvcs

MODULE = Module(
    require_no_pvcs,
    address={"type": "str", "required": True},
    classes={"type": "list", "elements": "str", "required": True},
)

if __name__ == "__main__":
    MODULE.run()
