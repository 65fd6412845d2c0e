# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: monitoring_account
short_description: Create monitoring's account, and return its password
description: For M(aictl.cluster.monitoring_services) alone, which keeps the password out of its result.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
options:
  generation:
    description: Each gives another password.
    type: int
    required: true
"""

EXAMPLES = """
- name: Keep the account, as the action plugin of monitoring_services does
  aictl.cluster.monitoring_account:
    generation: "{{ aictl_site.monitoring.password_generation }}"
  no_log: true
  register: account
"""

RETURN = """
login:
  description: The password for monitoring. It is secret, and the same on every control host.
  returned: success
  type: str
uid:
  description: The account's UID. Null in check mode if there is no account yet.
  returned: success
  type: int
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.monitoring.deployment import prepare

MODULE = Module(prepare, generation={"type": "int", "required": True})

if __name__ == "__main__":
    MODULE.run()
