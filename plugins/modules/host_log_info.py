# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: host_log_info
short_description: Gather a host's logs and state
description: It changes nothing.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
  - aictl.cluster.address
"""

EXAMPLES = """
- name: Gather the host's logs and state
  aictl.cluster.host_log_info:
    address: "{{ aictl_address }}"
  register: host_log_info
"""

RETURN = """
evidence:
  description: The text of each log and of each command's output, by file name. Known secrets are removed.
  returned: success
  type: dict
python:
  description: The interpreter that the action plugin has found on the host, or brought to it.
  returned: success
  type: str
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.diagnostics.support_logs import gather

MODULE = Module(
    gather,
    address={"type": "str", "required": True},
)

if __name__ == "__main__":
    MODULE.run()
