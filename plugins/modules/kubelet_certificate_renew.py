# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: kubelet_certificate_renew
short_description: Renew a kubelet's expired client certificate
description: Does nothing where it is valid.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
options:
  endpoint:
    description: The address and port of the API.
    type: str
    required: true
  join_token:
    description: The join token, from M(aictl.cluster.kubeadm_join_token).
    type: dict
    required: true
"""

EXAMPLES = """
- name: Renew the kubelet's certificate, if it has expired
  aictl.cluster.kubelet_certificate_renew:
    endpoint: "{{ aictl_endpoint.address }}:{{ aictl_endpoint.port }}"
    join_token: "{{ issued.join_token }}"
"""

RETURN = """
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.kube.certificates import readmit_kubelet

MODULE = Module(
    readmit_kubelet,
    endpoint={"type": "str", "required": True},
    join_token={"type": "dict", "no_log": True, "required": True},
)

if __name__ == "__main__":
    MODULE.run()
