# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: kubeadm_init
short_description: Create the cluster, or finish creating it
description: Does nothing on a member. The preflight role decides which host may run it.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
  - aictl.cluster.kubeadm.node
  - aictl.cluster.kubeadm
"""

EXAMPLES = """
- name: Create the cluster
  aictl.cluster.kubeadm_init:
    node: "{{ kubeadm_node }}"
    cluster: "{{ kubeadm_cluster }}"
  when: inventory_hostname == preflight_cluster.lead and not preflight_cluster.exists
"""

RETURN = """
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.kube.kubeadm import init_cluster

MODULE = Module(
    init_cluster,
    node={"type": "dict", "required": True},
    cluster={"type": "list", "elements": "dict", "required": True},
)

if __name__ == "__main__":
    MODULE.run()
