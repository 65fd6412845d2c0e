# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: kubeadm_control_ready
short_description: Wait for this host's control plane, and put its API server back in service
description: Check mode does not wait.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
  - aictl.cluster.address
options:
  timeout:
    description: In seconds.
    type: int
    default: 300
"""

EXAMPLES = """
- name: Wait for the control plane
  aictl.cluster.kubeadm_control_ready:
    address: "{{ aictl_address }}"
    timeout: "{{ aictl_request.health_timeout }}"
"""

RETURN = """
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.kube.maintenance import resume_control_plane

MODULE = Module(
    resume_control_plane, address={"type": "str", "required": True}, timeout={"type": "int", "default": 300}
)

if __name__ == "__main__":
    MODULE.run()
