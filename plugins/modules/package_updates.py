# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: package_updates
short_description: Update OS packages from the bundle
description: Returns whether the host needs a reboot.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
  - aictl.cluster.mirrors
options:
  names:
    description: The packages that have updates. With none, nothing is done.
    type: list
    elements: str
    required: true
  index:
    description: The digest of the updates' index.
    type: str
    required: true
  manager:
    description: The host's package manager.
    type: str
    choices: ["apt", "dnf"]
    required: true
  held:
    description: The packages that aictl holds.
    type: list
    elements: str
    default: []
"""

EXAMPLES = """
- name: Update the OS's packages
  aictl.cluster.package_updates:
    names: "{{ bundle_contents.updates[inventory_hostname].names }}"
    index: "{{ bundle_contents.updates[inventory_hostname].index }}"
    mirrors: "{{ aictl_mirrors }}"
    manager: apt
    held: [haproxy, keepalived]
  register: host_base_updated
"""

RETURN = """
reboot_required:
  description: Whether installed updates wait for a reboot.
  returned: success
  type: bool
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.os.packages import update

MODULE = Module(
    update,
    names={"type": "list", "elements": "str", "required": True},
    index={"type": "str", "required": True},
    mirrors={"type": "list", "elements": "str", "required": True},
    manager={"type": "str", "choices": ["apt", "dnf"], "required": True},
    held={"type": "list", "elements": "str", "default": []},
)

if __name__ == "__main__":
    MODULE.run()
