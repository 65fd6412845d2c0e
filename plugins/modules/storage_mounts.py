# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: storage_mounts
short_description: Mount the shares of a host
description: A share that cannot be mounted is returned under C(problems_left), and fails nothing.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
options:
  node:
    description: The host's name.
    type: str
    required: true
  wanted:
    description: The C(mounts) of C(aictl_host_storage).
    type: list
    elements: dict
    required: true
  secrets:
    description: By mount. The action plugin takes them from the vault.
    type: dict
    default: {}
"""

EXAMPLES = """
- name: Mount the shares
  aictl.cluster.storage_mounts:
    node: "{{ inventory_hostname }}"
    wanted: "{{ aictl_host_storage.mounts | default([]) }}"
  register: storage_mounted
"""

RETURN = """
problems_left:
  description: The mounts that are not as in the site, with the cause.
  returned: success
  type: list
  elements: str
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.storage.shares import converge

MODULE = Module(
    converge,
    node={"type": "str", "required": True},
    wanted={"type": "list", "elements": "dict", "required": True},
    secrets={"type": "dict", "default": {}, "no_log": True},
)

if __name__ == "__main__":
    MODULE.run()
