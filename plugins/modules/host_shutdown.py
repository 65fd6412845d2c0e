# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: host_shutdown
short_description: Stop kubelet and the containers, and power off
description: etcd stops last.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
options:
  power_off:
    description: Whether to power the host off.
    type: bool
    required: true
  grace:
    description: The seconds that a container gets to end by itself.
    type: int
    required: true
"""

EXAMPLES = """
- name: Stop the host
  aictl.cluster.host_shutdown:
    power_off: "{{ aictl_request.power_off }}"
    grace: 30
"""

RETURN = """
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.kube.maintenance import shut_down

MODULE = Module(shut_down, power_off={"type": "bool", "required": True}, grace={"type": "int", "required": True})

if __name__ == "__main__":
    MODULE.run()
