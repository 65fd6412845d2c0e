# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: backup_create
short_description: Back up etcd, the CAs and the site
description: Runs on a control host. The archive stays there.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
  - aictl.cluster.address
options:
  folder:
    description: Where the host keeps its backups.
    type: str
    required: true
  keep:
    description: How many of this reason to keep.
    type: int
    required: true
  reason:
    description: With C(recovery), the data comes from the disk of a member with no quorum.
    type: str
    choices: ["manual", "upgrade", "stop", "restore", "recovery"]
    required: true
"""

EXAMPLES = """
- name: Back up etcd, the CAs and the site
  aictl.cluster.backup_create:
    address: "{{ aictl_address }}"
    folder: "{{ aictl_site.backup.folder }}"
    keep: "{{ aictl_site.backup.keep }}"
    reason: manual
  register: backup_made
"""

RETURN = """
name:
  description: The archive's file name. Null if O(reason=restore) and the host has nothing that is worth a backup.
  returned: success
  type: str
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.backup.backups import create
from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module

MODULE = Module(
    create,
    address={"type": "str", "required": True},
    folder={"type": "str", "required": True},
    keep={"type": "int", "required": True},
    reason={"type": "str", "choices": ["manual", "upgrade", "stop", "restore", "recovery"], "required": True},
)

if __name__ == "__main__":
    MODULE.run()
