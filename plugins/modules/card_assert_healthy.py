# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: card_assert_healthy
short_description: Fail unless all cards are present and healthy
description: It changes nothing.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
options:
  vendor:
    description: Of the cards.
    type: str
    required: true
  count:
    description: How many the profile has.
    type: int
    required: true
"""

EXAMPLES = """
- name: Check the cards
  aictl.cluster.card_assert_healthy:
    vendor: "{{ aictl_cards.vendor }}"
    count: "{{ aictl_cards.count }}"
"""

RETURN = """
advice:
  description: What to do next.
  returned: failure
  type: str
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.diagnostics.probes import require_sound_cards

MODULE = Module(
    require_sound_cards,
    vendor={"type": "str", "required": True},
    count={"type": "int", "required": True},
)

if __name__ == "__main__":
    MODULE.run()
