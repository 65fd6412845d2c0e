# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: backup_fetch
short_description: Bring a backup to the controller, under the passphrase
description: Its action plugin writes the file that C(aictl_backup_file) names, and verifies it.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
options:
  folder:
    description: Where the host keeps its backups.
    type: str
    required: true
  name:
    description: The backup's file name.
    type: str
    required: true
  user:
    description: The login user, who is to read the copy. The action plugin sets it, so a task leaves it out.
    type: str
    required: true
  salt:
    description: The passphrase's salt. The action plugin sets it, so a task leaves it out.
    type: str
    required: true
  stretched:
    description: The key that is derived from the passphrase. The action plugin sets it, so a task leaves it out.
    type: str
    required: true
"""

EXAMPLES = """
- name: Bring the backup to the controller
  aictl.cluster.backup_fetch:
    folder: "{{ aictl_site.backup.folder }}"
    name: "{{ backup_made.name }}"
  register: backup_fetched
"""

RETURN = """
slot:
  description:
    - The backups' key, encrypted with the passphrase, for M(aictl.cluster.backup_key_slot). Empty in check mode.
  returned: success
  type: dict
report:
  description: Under C(backup), the facts in the archive's header and the C(file) that was written.
  returned: success, except in check mode
  type: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.backup.backups import hand_over
from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module

MODULE = Module(
    hand_over,
    folder={"type": "str", "required": True},
    name={"type": "str", "required": True},
    user={"type": "str", "required": True},
    salt={"type": "str", "required": True},
    stretched={"type": "str", "no_log": True, "required": True},
)

if __name__ == "__main__":
    MODULE.run()
