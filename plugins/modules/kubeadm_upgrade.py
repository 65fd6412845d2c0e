# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: kubeadm_upgrade
short_description: Run kubeadm upgrade on this host
description: The first control host moves the cluster as a whole.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
  - aictl.cluster.kubeadm.node
  - aictl.cluster.kubeadm
options:
  control:
    description: Whether this is a control host.
    type: bool
    required: true
"""

EXAMPLES = """
- name: Run kubeadm's upgrade
  aictl.cluster.kubeadm_upgrade:
    node: "{{ kubeadm_node }}"
    cluster: "{{ kubeadm_cluster }}"
    control: "{{ 'control' in aictl_roles }}"
"""

RETURN = """
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.kube.upgrade import upgrade

MODULE = Module(
    upgrade,
    node={"type": "dict", "required": True},
    cluster={"type": "list", "elements": "dict", "required": True},
    control={"type": "bool", "required": True},
)

if __name__ == "__main__":
    MODULE.run()
