# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: card_nvidia_driver
short_description: Install, hold and load NVIDIA's driver
description: Returns C(reboot_required) if a module in the kernel cannot be replaced.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
  - aictl.cluster.mirrors
options:
  version:
    description: The driver's version.
    type: str
    required: true
  wanted:
    description: Each package, with the version to hold it at, or null for any.
    type: dict
    required: true
  index:
    description: The digest of their package index.
    type: str
    required: true
  manager:
    description: The host's package manager.
    type: str
    required: true
  fabric_manager:
    description: Whether the host has NVSwitches.
    type: bool
    required: true
  in_use:
    description: Whether jobs may be running on the cards.
    type: bool
    required: true
"""

EXAMPLES = """
- name: Install NVIDIA's driver
  aictl.cluster.card_nvidia_driver:
    version: "{{ driver.version }}"
    wanted: "{{ driver.packages }}"
    index: "{{ driver.index }}"
    mirrors: "{{ aictl_mirrors }}"
    manager: apt
    fabric_manager: "{{ preflight_host.nvswitches > 0 }}"
    in_use: false
  vars:
    driver: "{{ bundle_contents.drivers[inventory_hostname] }}"
  register: nvidia
"""

RETURN = """
reboot_required:
  description: Whether the host must reboot to load the driver.
  returned: success
  type: bool
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.accelerators.nvidia_driver import converge
from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module

MODULE = Module(
    converge,
    version={"type": "str", "required": True},
    wanted={"type": "dict", "required": True},
    index={"type": "str", "required": True},
    mirrors={"type": "list", "elements": "str", "required": True},
    manager={"type": "str", "required": True},
    fabric_manager={"type": "bool", "required": True},
    in_use={"type": "bool", "required": True},
)

if __name__ == "__main__":
    MODULE.run()
