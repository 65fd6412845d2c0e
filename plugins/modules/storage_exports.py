# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: storage_exports
short_description: Serve a storage host's shares over NFS
description: It never deletes a file.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
options:
  shares:
    description: The C(shares) of C(aictl_host_storage).
    type: list
    elements: dict
    required: true
  disks_at:
    description: Where its disks must be mounted.
    type: str
"""

EXAMPLES = """
- name: Serve the shares
  aictl.cluster.storage_exports:
    shares: "{{ aictl_host_storage.shares | default([]) }}"
    disks_at: "{{ aictl_host_storage.local_path if aictl_host_storage.disks else omit }}"
  when: "'storage' in aictl_roles"
"""

RETURN = """
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.storage.exports import converge

MODULE = Module(converge, shares={"type": "list", "elements": "dict", "required": True}, disks_at={"type": "str"})

if __name__ == "__main__":
    MODULE.run()
