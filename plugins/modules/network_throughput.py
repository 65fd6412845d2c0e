# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: network_throughput
short_description: Measure the throughput to other hosts
description: All hosts listen, then measure, then stop.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
options:
  stage:
    description: What to do now.
    type: str
    choices: [listen, measure, stop]
    required: true
  peers:
    description: Those to send to, one after another.
    type: list
    elements: dict
    default: []
"""

EXAMPLES = """
- name: Listen
  aictl.cluster.network_throughput:
    stage: listen

- name: Send to the next host of each network
  aictl.cluster.network_throughput:
    stage: measure
    peers: "{{ aictl_network_peers | unique(attribute='network') }}"
  register: measured

- name: Stop listening
  aictl.cluster.network_throughput:
    stage: stop
"""

RETURN = """
rates:
  description: Each of O(peers), with C(gbit_per_s) or an C(error).
  returned: success, except in check mode
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.network.iperf import take_part

MODULE = Module(
    take_part,
    stage={"type": "str", "choices": ["listen", "measure", "stop"], "required": True},
    peers={"type": "list", "elements": "dict", "default": []},
)

if __name__ == "__main__":
    MODULE.run()
