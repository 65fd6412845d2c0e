# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: kubeadm_control_plane
short_description: Keep a control host's static pods, and the settings that aictl gives them
description: It may restart them, so use C(throttle). Of a manifest that exists, it changes only what is missing.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
  - aictl.cluster.kubeadm.node
  - aictl.cluster.kubeadm
options:
  secrets_key:
    description: The number of the key with which the other control hosts encrypt Secrets, or 0.
    type: int
    required: true
"""

EXAMPLES = """
- name: Keep the control plane's pods
  aictl.cluster.kubeadm_control_plane:
    node: "{{ kubeadm_node }}"
    cluster: "{{ kubeadm_cluster }}"
    secrets_key: "{{ preflight_cluster.encryption.present }}"
  when: preflight_cluster.membership[inventory_hostname] == 'member'
  throttle: 1
"""

RETURN = """
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.kube.control_settings import converge

MODULE = Module(
    converge,
    node={"type": "dict", "required": True},
    cluster={"type": "list", "elements": "dict", "required": True},
    secrets_key={"type": "int", "no_log": False, "required": True},
)

if __name__ == "__main__":
    MODULE.run()
