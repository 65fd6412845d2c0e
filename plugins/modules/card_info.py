# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: card_info
short_description: List a host's cards and their partitions
description: Changes nothing.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
options:
  vendor:
    description: C(nvidia) or C(ascend).
    type: str
    required: true
"""

EXAMPLES = """
- name: List the host's cards and their partitions
  aictl.cluster.card_info:
    vendor: "{{ aictl_cards.vendor }}"
  register: card_info
"""

RETURN = """
cards:
  description:
    - The C(driver_version), and C(accelerators) with one entry for each chip. An entry has its number as C(card), its
      C(layout), and what the vendor's tool states, such as C(model), C(bus_id), C(memory_mib) and C(health).
  returned: success
  type: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.accelerators.card_settings import report
from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module

MODULE = Module(report, vendor={"type": "str", "required": True})

if __name__ == "__main__":
    MODULE.run()
