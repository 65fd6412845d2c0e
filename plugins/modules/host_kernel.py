# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: host_kernel
short_description: Load modules, set sysctls and switch swap off
description: Each takes effect now, and after a reboot.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
options:
  modules:
    description: Kernel modules.
    type: list
    elements: str
    required: true
  sysctls:
    description: Whole-number sysctls, by name.
    type: dict
    required: true
"""

EXAMPLES = """
- name: Set up the kernel, with no swap
  aictl.cluster.host_kernel:
    modules: [overlay, br_netfilter]
    sysctls:
      net.ipv4.ip_forward: 1
"""

RETURN = """
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.os.kernel import converge

MODULE = Module(
    converge,
    modules={"type": "list", "elements": "str", "required": True},
    sysctls={"type": "dict", "required": True},
)

if __name__ == "__main__":
    MODULE.run()
