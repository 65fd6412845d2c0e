# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: network_interfaces
short_description: Set up a host's bonds, VLANs and addresses
description: A change is reverted unless the action plugin confirms it over a new connection.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
  - aictl.cluster.address
options:
  stage:
    description: C(compare) only says whether anything differs. The action plugin adds C(confirm).
    type: str
    choices: [compare, begin, confirm]
    default: begin
  wanted:
    description: The host's C(aictl_interfaces).
    type: list
    elements: dict
    required: true
  vip:
    description: An address that may be there without being in C(wanted).
    type: str
  pages_address:
    description: Another such address.
    type: str
  peers:
    description: Addresses that it must still reach, if it did before.
    type: list
    elements: str
    default: []
  ssh_port:
    description: Where they answer.
    type: int
    default: 22
  revert_after:
    description: In seconds.
    type: int
    required: true
"""

EXAMPLES = """
- name: Set up the interfaces, in a play that takes one host at a time
  aictl.cluster.network_interfaces:
    wanted: "{{ aictl_interfaces }}"
    address: "{{ aictl_address }}"
    vip: "{{ aictl_site.kubernetes.vip }}"
    peers: "{{ aictl_network_peers | map(attribute='address') }}"
    revert_after: 120
"""

RETURN = """
differs:
  description: Whether the interfaces differed from O(wanted).
  returned: success
  type: bool
reached:
  description: Those of O(peers) that answered before the change. Empty if O(stage=compare).
  returned: success
  type: list
  elements: str
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.network.host_network import converge

MODULE = Module(
    converge,
    stage={"type": "str", "choices": ["compare", "begin", "confirm"], "default": "begin"},
    wanted={"type": "list", "elements": "dict", "required": True},
    address={"type": "str", "required": True},
    vip={"type": "str"},
    pages_address={"type": "str"},
    peers={"type": "list", "elements": "str", "default": []},
    ssh_port={"type": "int", "default": 22},
    revert_after={"type": "int", "required": True},
)

if __name__ == "__main__":
    MODULE.run()
