# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: maintenance_begin
short_description: Take a host out of service
description: A control host refuses if etcd needs it, and else has the load balancers skip its API server.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
  - aictl.cluster.address
options:
  step:
    description: The step of an upgrade, which is noted on the host until it has ended.
    type: str
"""

EXAMPLES = """
- name: Check etcd's quorum, and take the host out of service
  aictl.cluster.maintenance_begin:
    address: "{{ aictl_address }}"
    step: "{{ maintenance_step }}"
"""

RETURN = """
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.kube.maintenance import begin

MODULE = Module(begin, address={"type": "str", "required": True}, step={"type": "str"})

if __name__ == "__main__":
    MODULE.run()
