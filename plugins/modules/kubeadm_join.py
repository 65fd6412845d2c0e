# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: kubeadm_join
short_description: Join the cluster, or finish joining it
description: A control host first checks that etcd can take another member.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
  - aictl.cluster.kubeadm.node
options:
  endpoint:
    description: The address and port of the API.
    type: str
    required: true
  lead:
    description: The address of a working control host.
    type: str
    required: true
  control:
    description: Whether this is a control host.
    type: bool
    required: true
  join_token:
    description: The join token, from M(aictl.cluster.kubeadm_join_token).
    type: dict
    required: true
"""

EXAMPLES = """
- name: Join the control plane
  aictl.cluster.kubeadm_join:
    node: "{{ kubeadm_node }}"
    endpoint: "{{ aictl_endpoint.address }}:{{ aictl_endpoint.port }}"
    lead: "{{ aictl_addresses[preflight_cluster.lead] }}"
    control: true
    join_token: "{{ issued.join_token }}"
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
from ansible_collections.aictl.cluster.plugins.module_utils.kube.kubeadm import join

MODULE = Module(
    join,
    node={"type": "dict", "required": True},
    endpoint={"type": "str", "required": True},
    lead={"type": "str", "required": True},
    control={"type": "bool", "required": True},
    join_token={"type": "dict", "no_log": True, "required": True},
)

if __name__ == "__main__":
    MODULE.run()
