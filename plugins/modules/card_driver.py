# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: card_driver
short_description: Install NVIDIA's driver, or Ascend's driver, firmware, CANN and container runtime
description:
  - One module for both vendors, so that all hosts install in the same task, side by side.
  - Give either O(nvidia) or O(ascend).
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
  - aictl.cluster.mirrors
options:
  nvidia:
    description: NVIDIA's driver, which is held and loaded too.
    type: dict
    suboptions:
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
      fabric_manager:
        description: Whether the host has NVSwitches.
        type: bool
        required: true
  ascend:
    description: Ascend's parts.
    type: dict
    suboptions:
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
      rebooted:
        description: Whether the host has just been rebooted for this.
        type: bool
        default: false
  manager:
    description: The host's package manager.
    type: str
    required: true
  in_use:
    description: Whether jobs may be running on the cards.
    type: bool
    required: true
"""

EXAMPLES = """
- name: Install NVIDIA's driver
  aictl.cluster.card_driver:
    nvidia:
      version: "{{ driver.version }}"
      wanted: "{{ driver.packages }}"
      index: "{{ driver.index }}"
      fabric_manager: "{{ preflight_host.nvswitches > 0 }}"
    mirrors: "{{ aictl_mirrors }}"
    manager: apt
    in_use: false
  vars:
    driver: "{{ bundle_contents.drivers[inventory_hostname] }}"
  register: installed
"""

RETURN = """
reboot_required:
  description: Whether the host must reboot before the cards run what is installed. Call the module again afterwards.
  returned: success
  type: bool
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.accelerators.vendor_drivers import converge
from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module

MODULE = Module(
    converge,
    nvidia={
        "type": "dict",
        "options": {
            "version": {"type": "str", "required": True},
            "wanted": {"type": "dict", "required": True},
            "index": {"type": "str", "required": True},
            "fabric_manager": {"type": "bool", "required": True},
        },
    },
    ascend={
        "type": "dict",
        "options": {
            "versions": {"type": "dict", "required": True},
            "installers": {"type": "dict", "required": True},
            "packages": {"type": "list", "elements": "str", "default": []},
            "index": {"type": "str"},
            "rebooted": {"type": "bool", "default": False},
        },
    },
    mirrors={"type": "list", "elements": "str", "required": True},
    manager={"type": "str", "required": True},
    in_use={"type": "bool", "required": True},
)

if __name__ == "__main__":
    MODULE.run()
