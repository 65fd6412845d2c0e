# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: etcd_member_remove
short_description: Remove hosts' members from etcd
description: Runs on a control host that stays. It refuses if the rest would have no quorum.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
  - aictl.cluster.address
options:
  leaving:
    description: The exact address of each host, by name.
    type: dict
    required: true
"""

EXAMPLES = """
- name: Remove the members of the hosts that leave
  aictl.cluster.etcd_member_remove:
    address: "{{ aictl_address }}"
    leaving: "{{ preflight_cluster.leaving }}"
"""

RETURN = """
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.kube.etcd import remove_members

MODULE = Module(remove_members, address={"type": "str", "required": True}, leaving={"type": "dict", "required": True})

if __name__ == "__main__":
    MODULE.run()
