# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: card_ascend_driver
short_description: Install Ascend's driver, firmware, CANN and container runtime
description: Returns C(reboot_required) if the chips do not run what is installed yet.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
  - aictl.cluster.mirrors
options:
  versions:
    description: The version of each part that is wanted.
    type: dict
    required: true
  installers:
    description: C(name) and C(digest) of each installer in the bundle.
    type: dict
    required: true
  packages:
    description: What the driver's installer needs.
    type: list
    elements: str
    default: []
  index:
    description: The digest of their package index.
    type: str
  manager:
    description: The host's package manager.
    type: str
    required: true
  in_use:
    description: Whether jobs may be running on the cards.
    type: bool
    required: true
  rebooted:
    description: Whether the host has just been rebooted for this.
    type: bool
    default: false
"""

EXAMPLES = """
- name: Install Ascend's driver, firmware, CANN and runtime
  aictl.cluster.card_ascend_driver:
    versions: "{{ driver.versions }}"
    installers: "{{ driver.installers }}"
    packages: "{{ driver.packages }}"
    index: "{{ driver.index }}"
    mirrors: "{{ aictl_mirrors }}"
    manager: dnf
    in_use: false
  vars:
    driver: "{{ bundle_contents.drivers[inventory_hostname] }}"
  register: ascend
"""

RETURN = """
reboot_required:
  description: Whether the host must reboot before the chips run what is installed. Call the module again afterwards.
  returned: success
  type: bool
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.accelerators.ascend_driver import converge
from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module

MODULE = Module(
    converge,
    versions={"type": "dict", "required": True},
    installers={"type": "dict", "required": True},
    packages={"type": "list", "elements": "str", "default": []},
    index={"type": "str"},
    mirrors={"type": "list", "elements": "str", "required": True},
    manager={"type": "str", "required": True},
    in_use={"type": "bool", "required": True},
    rebooted={"type": "bool", "default": False},
)

if __name__ == "__main__":
    MODULE.run()
