# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: kubeadm_join_token
short_description: Issue a join token
description: The result is secret; use C(no_log).
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
  - aictl.cluster.address
  - aictl.cluster.kubeadm
options:
  control:
    description: Whether a control host will join.
    type: bool
    required: true
"""

EXAMPLES = """
- name: Issue a join token
  aictl.cluster.kubeadm_join_token:
    address: "{{ aictl_addresses[preflight_cluster.lead] }}"
    cluster: "{{ kubeadm_cluster }}"
    control: true
  delegate_to: "{{ preflight_cluster.lead }}"
  run_once: true
  no_log: true
  register: issued
"""

RETURN = """
join_token:
  description:
    - The bootstrap C(token), and the C(ca) certificate in base64. With O(control=true), also C(certificate_key) and
      C(secrets_key). Empty in check mode.
  returned: success
  type: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.kube.kubeadm import issue_join_token

MODULE = Module(
    issue_join_token,
    address={"type": "str", "required": True},
    cluster={"type": "list", "elements": "dict", "required": True},
    control={"type": "bool", "required": True},
)

if __name__ == "__main__":
    MODULE.run()
