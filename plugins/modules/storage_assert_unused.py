# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: storage_assert_unused
short_description: Refuse if anything on the host uses these mounts
description: Changes nothing.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
options:
  node:
    description: The host's name.
    type: str
    required: true
  names:
    description: Of the mounts.
    type: list
    elements: str
    required: true
"""

EXAMPLES = """
- name: Look for pods and processes
  aictl.cluster.storage_assert_unused:
    node: "{{ inventory_hostname }}"
    names: "{{ aictl_request.remove_mounts }}"
"""

RETURN = """
advice:
  description: What to do next.
  returned: failure
  type: str
refused:
  description: Whether the failure is a refusal by this safety gate.
  returned: failure
  type: bool
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.storage.shares import require_unused

MODULE = Module(
    require_unused,
    node={"type": "str", "required": True},
    names={"type": "list", "elements": "str", "required": True},
)

if __name__ == "__main__":
    MODULE.run()
