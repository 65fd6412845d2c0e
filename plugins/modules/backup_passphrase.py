# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: backup_passphrase
short_description: Find or make the key slot of the daily backups
description: Runs on a control host. If that has none, the action plugin makes a passphrase, and saves it with the site.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
options:
  salt:
    description: The passphrase's salt. The action plugin sets it, so a task leaves it out.
    type: str
  stretched:
    description: The key that is derived from the passphrase. The action plugin sets it, so a task leaves it out.
    type: str
"""

EXAMPLES = """
- name: Find or make the passphrase
  aictl.cluster.backup_passphrase:
  delegate_to: "{{ preflight_cluster.backup_passphrase_host }}"
  run_once: true
  register: backup_passphrase
"""

RETURN = """
slot:
  description: The backups' key, encrypted with the passphrase, for M(aictl.cluster.backup_key_slot).
  returned: success
  type: dict
notes:
  description: Names the file with the passphrase, if a new one was made.
  returned: success
  type: list
  elements: str
"""

from ansible_collections.aictl.cluster.plugins.module_utils.backup.backups import find_slot
from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module

MODULE = Module(find_slot, salt={"type": "str"}, stretched={"type": "str", "no_log": True})

if __name__ == "__main__":
    MODULE.run()
