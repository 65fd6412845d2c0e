# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: backup_info
short_description: List a control host's backups
description: Changes nothing.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
options:
  folder:
    description: Where the host keeps its backups.
    type: str
    required: true
"""

EXAMPLES = """
- name: List the host's backups
  aictl.cluster.backup_info:
    folder: "{{ aictl_site.backup.folder }}"
  register: backup_info
"""

RETURN = """
backups:
  description:
    - This host's backups of this cluster, oldest first. Each has C(name), C(bytes), C(created), C(host), C(reason) and
      C(kubernetes).
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.backup.backups import listing
from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module

MODULE = Module(listing, folder={"type": "str", "required": True})

if __name__ == "__main__":
    MODULE.run()
