# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: card_process_info
short_description: List the processes outside Kubernetes that hold a card
description: System services do not count.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
options:
  wait:
    description: For how many seconds to wait until there are none.
    type: int
    default: 0
  minors:
    description: The numbers of the device files that count. By default, all.
    type: list
    elements: int
"""

EXAMPLES = """
- name: Look for processes that hold a card
  aictl.cluster.card_process_info:
  register: card_users
"""

RETURN = """
jobs:
  description: The processes that still hold a card, each with C(host), C(name) and C(owner).
  returned: success
  type: list
  elements: dict
waited:
  description: The seconds that it waited.
  returned: success
  type: int
"""

from ansible_collections.aictl.cluster.plugins.module_utils.accelerators.card_processes import report
from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module

MODULE = Module(report, wait={"type": "int", "default": 0}, minors={"type": "list", "elements": "int"})

if __name__ == "__main__":
    MODULE.run()
