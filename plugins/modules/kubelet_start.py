# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: kubelet_start
short_description: Start kubelet
description: Running pods are not touched.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
options:
  again:
    description: Whether to restart one that runs, so that it registers its Node anew.
    type: bool
    default: false
"""

EXAMPLES = """
- name: Start kubelet
  aictl.cluster.kubelet_start:
"""

RETURN = """
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.kube.maintenance import start_kubelet

MODULE = Module(start_kubelet, again={"type": "bool", "default": False})

if __name__ == "__main__":
    MODULE.run()
