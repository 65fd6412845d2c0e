# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: kubeadm_certificates_renew
short_description: Renew a control host's certificates, and restart its control plane
description: Needs no API.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
  - aictl.cluster.kubeadm.node
  - aictl.cluster.kubeadm
"""

EXAMPLES = """
- name: Renew the control plane's certificates
  aictl.cluster.kubeadm_certificates_renew:
    node: "{{ kubeadm_node }}"
    cluster: "{{ kubeadm_cluster }}"
"""

RETURN = """
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.kube.certificates import renew

MODULE = Module(
    renew, node={"type": "dict", "required": True}, cluster={"type": "list", "elements": "dict", "required": True}
)

if __name__ == "__main__":
    MODULE.run()
