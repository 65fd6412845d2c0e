# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: card_runtime_mounts
short_description: Unmount containerd's folder from running containers
description: Ascend's runtime mounts it in pods that were started without the runtime guard. Restarts are guarded.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
"""

EXAMPLES = """
- name: Unmount containerd's folder from pods that have no guard
  aictl.cluster.card_runtime_mounts:
"""

RETURN = """
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.accelerators.runtime_mounts import converge
from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module

MODULE = Module(converge)

if __name__ == "__main__":
    MODULE.run()
