# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: network_link_info
short_description: Read a host's links, and try the paths to its peers
description: Changes nothing.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
options:
  wanted:
    description: The host's C(aictl_interfaces).
    type: list
    elements: dict
    required: true
  peers:
    description: The host's C(aictl_network_peers).
    type: list
    elements: dict
    required: true
"""

EXAMPLES = """
- name: Read the host's links, and try the paths to its peers
  aictl.cluster.network_link_info:
    wanted: "{{ aictl_interfaces }}"
    peers: "{{ aictl_network_peers }}"
  register: network_link_info
"""

RETURN = """
links:
  description:
    - The host's C(interfaces) and physical C(ports) by name, its LLDP C(neighbours), the C(paths) to O(peers), and its
      C(infiniband) ports. C(neighbours) is null if lldpd does not answer.
  returned: success
  type: dict
python:
  description: The interpreter that the action plugin has found on the host, or brought to it.
  returned: success
  type: str
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.network.links import read

MODULE = Module(
    read,
    wanted={"type": "list", "elements": "dict", "required": True},
    peers={"type": "list", "elements": "dict", "required": True},
)

if __name__ == "__main__":
    MODULE.run()
