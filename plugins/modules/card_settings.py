# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: card_settings
short_description: Set the cards' layouts, power limits, addresses and ACS
description: Returns C(pending) for a layout that it may not change yet, and C(problem) for cards that do not answer.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
options:
  wanted:
    description: The host's C(aictl_cards).
    type: dict
    required: true
  may_partition:
    description: Whether cards may be partitioned anew, as no job is on them.
    type: bool
    required: true
"""

EXAMPLES = """
- name: Set up the cards, without partitioning any that may be in use
  aictl.cluster.card_settings:
    wanted: "{{ aictl_cards }}"
    may_partition: false
  register: cards
"""

RETURN = """
pending:
  description:
    - Null, unless a change needs O(may_partition=true). Then C(minors) has the device numbers of the cards concerned,
      and C(spared) the UIDs of the pods that use only other cards.
  returned: success
  type: dict
problem:
  description: Why the cards are not usable as the profile describes them, or null.
  returned: success
  type: str
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.accelerators.card_settings import converge
from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module

MODULE = Module(converge, wanted={"type": "dict", "required": True}, may_partition={"type": "bool", "required": True})

if __name__ == "__main__":
    MODULE.run()
