# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: backup_key_slot
short_description: Let the passphrase open the backups that a host makes by itself
description: Runs on a control host.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
options:
  slot:
    description: From M(aictl.cluster.backup_fetch).
    type: dict
    required: true
"""

EXAMPLES = """
- name: Let the passphrase open the daily backups too
  aictl.cluster.backup_key_slot:
    slot: "{{ backup_fetched.slot }}"
"""

RETURN = """
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.backup.backups import keep_slot
from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module

MODULE = Module(keep_slot, slot={"type": "dict", "required": True})

if __name__ == "__main__":
    MODULE.run()
