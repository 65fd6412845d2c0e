# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: storage_local_disks
short_description: Build RAID and XFS on pinned disks, and mount it
description: Refuses any disk that is not blank.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
options:
  serials:
    description: Of the disks, or their WWNs.
    type: list
    elements: str
    required: true
  raid:
    description: The level.
    type: str
    required: true
  path:
    description: Where it is mounted.
    type: str
    required: true
  images:
    description: Whether containerd's data goes there too.
    type: bool
    required: true
  quotas:
    description: Whether XFS keeps user and project quotas, where the kernel can.
    type: bool
    default: false
"""

EXAMPLES = """
- name: Set up the local disks
  aictl.cluster.storage_local_disks:
    serials: "{{ aictl_host_storage.disks.serials }}"
    raid: "{{ aictl_host_storage.disks.raid }}"
    path: "{{ aictl_host_storage.local_path }}"
    images: "{{ aictl_host_storage.local_images }}"
    quotas: "{{ 'storage' in aictl_roles }}"
"""

RETURN = """
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.storage.local_disks import converge

MODULE = Module(
    converge,
    serials={"type": "list", "elements": "str", "required": True},
    raid={"type": "str", "required": True},
    path={"type": "str", "required": True},
    images={"type": "bool", "required": True},
    quotas={"type": "bool", "default": False},
)

if __name__ == "__main__":
    MODULE.run()
