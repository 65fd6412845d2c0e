# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: card_iommu
short_description: Make the IOMMU pass the cards' addresses through
description: Changes the kernel's command line only if the IOMMU translates now. Returns C(reboot_required).
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
options:
  in_use:
    description: Whether jobs may be running on the cards.
    type: bool
    required: true
  rebooted:
    description: Whether the host has just rebooted for it.
    type: bool
    default: false
"""

EXAMPLES = """
- name: Let the cards reach each other through the IOMMU
  aictl.cluster.card_iommu:
    in_use: false
  register: iommu
"""

RETURN = """
reboot_required:
  description: Whether to reboot the host now. Never true with O(in_use=true).
  returned: success
  type: bool
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.accelerators.iommu import converge
from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module

MODULE = Module(converge, in_use={"type": "bool", "required": True}, rebooted={"type": "bool", "default": False})

if __name__ == "__main__":
    MODULE.run()
