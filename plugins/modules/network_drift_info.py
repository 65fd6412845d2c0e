# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: network_drift_info
short_description: Warn if a host's interfaces are not as in the site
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
"""

EXAMPLES = """
- name: Compare the interfaces
  aictl.cluster.network_drift_info:
    wanted: "{{ aictl_interfaces }}"
"""

RETURN = """
notes:
  description:
    - Warnings about the first interface that differs from O(wanted), and about RoCE settings that did not take.
  returned: success
  type: list
  elements: str
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.network.links import warn

MODULE = Module(warn, wanted={"type": "list", "elements": "dict", "required": True})

if __name__ == "__main__":
    MODULE.run()
