# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: card_vendor_installer
short_description: Run another vendor's installer once
description: It runs as a unit, and so outlives the connection.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
  - aictl.cluster.mirrors
options:
  installer:
    description: Its C(name), and its C(digest) in the bundle.
    type: dict
    required: true
  arguments:
    description: Its arguments.
    type: list
    elements: str
    required: true
  creates:
    description: The path that shows it has run.
    type: str
    required: true
"""

EXAMPLES = """
- name: Run the vendor's own installer
  aictl.cluster.card_vendor_installer:
    installer: "{{ bundle_contents.drivers[inventory_hostname].installer }}"
    arguments: "{{ aictl_cards.installer.arguments }}"
    creates: "{{ aictl_cards.installer.creates }}"
    mirrors: "{{ aictl_mirrors }}"
"""

RETURN = """
reboot_required:
  description: Always false.
  returned: success
  type: bool
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.accelerators.drivers import install_other
from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module

MODULE = Module(
    install_other,
    installer={"type": "dict", "required": True},
    arguments={"type": "list", "elements": "str", "required": True},
    creates={"type": "str", "required": True},
    mirrors={"type": "list", "elements": "str", "required": True},
)

if __name__ == "__main__":
    MODULE.run()
