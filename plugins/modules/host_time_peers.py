# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: host_time_peers
short_description: Keep the control hosts among the sources of time
description: chronyd is not restarted.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
options:
  path:
    description: The file that chrony's config includes.
    type: str
    required: true
  addresses:
    description: The other control hosts.
    type: list
    elements: str
    required: true
"""

EXAMPLES = """
- name: Ask the other control hosts for the time
  aictl.cluster.host_time_peers:
    path: /etc/chrony/chrony-aictl-peers.conf
    addresses: "{{ aictl_control_addresses | reject('eq', aictl_address) }}"
"""

RETURN = """
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.os.time_peers import converge

MODULE = Module(
    converge,
    path={"type": "str", "required": True},
    addresses={"type": "list", "elements": "str", "required": True},
)

if __name__ == "__main__":
    MODULE.run()
