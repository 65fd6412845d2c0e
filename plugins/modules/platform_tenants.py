# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: platform_tenants
short_description: Keep the tenants and users in step with the cluster
description: Runs for a control host. The module says whether there are any, and its action plugin does the work.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
  - aictl.cluster.address
options:
  step:
    description: C(save) copies the accounts out of etcd before a restore, and the last two bring them back after it.
    type: str
    choices: ["sync", "save", "carry_over_access", "carry_over_tenants"]
    default: sync
"""

EXAMPLES = """
- name: Copy the accounts out of etcd
  aictl.cluster.platform_tenants:
    address: "{{ aictl_address }}"
    step: save
"""

RETURN = """
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success, unless O(step=save) has failed
  type: list
  elements: dict
notes:
  description: Warnings. A failure of O(step=save) is only a warning, since the restore may repair its cause.
  returned: success
  type: list
  elements: str
has_work:
  description: False. The cluster has no tenants, or in check mode does not exist yet.
  returned: if the step had nothing to do
  type: bool
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.kube.tenancy import look

MODULE = Module(
    look,
    address={"type": "str", "required": True},
    step={"type": "str", "choices": ["sync", "save", "carry_over_access", "carry_over_tenants"], "default": "sync"},
)

if __name__ == "__main__":
    MODULE.run()
