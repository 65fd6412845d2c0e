# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: storage_disk_info
short_description: List a host's disks
description: Changes nothing.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
"""

EXAMPLES = """
- name: List the host's disks
  aictl.cluster.storage_disk_info:
  register: storage_disk_info
"""

RETURN = """
disks:
  description:
    - The disks that are not removable. Each has C(name), C(device), C(kind), C(bytes), C(model), C(serial), C(wwn),
      C(mounted_on), C(signatures) and C(held). C(objection) says why it may not be formatted, or is null.
  returned: success
  type: list
  elements: dict
python:
  description: The interpreter that the action plugin has found on the host, or brought to it.
  returned: success
  type: str
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.storage.block_devices import report

MODULE = Module(report)

if __name__ == "__main__":
    MODULE.run()
