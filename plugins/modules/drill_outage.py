# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: drill_outage
short_description: Make this host look dead for a while
description: It begins some seconds after the task, and ends by itself.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
options:
  seconds:
    description: How long it lasts.
    type: int
    required: true
  vip:
    description: Refuse unless the host holds this address.
    type: str
"""

EXAMPLES = """
- name: Cut the host off
  aictl.cluster.drill_outage:
    seconds: "{{ drill_outage_s }}"
    vip: "{{ aictl_site.kubernetes.vip if aictl_request.drill == 'failover' else omit }}"
"""

RETURN = """
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.kube.drills import cut_off

MODULE = Module(
    cut_off,
    seconds={"type": "int", "required": True},
    vip={"type": "str"},
)

if __name__ == "__main__":
    MODULE.run()
