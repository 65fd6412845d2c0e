# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: host_teardown
short_description: Take Kubernetes off a host
description: It never deletes across a mount.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
options:
  cluster_id:
    description: The cluster that the host must belong to.
    type: str
    required: true
  manager:
    description: The host's package manager.
    type: str
    choices: ["apt", "dnf"]
    required: true
  held:
    description: The packages that aictl holds.
    type: list
    elements: str
    default: []
"""

EXAMPLES = """
- name: Take Kubernetes off the host
  aictl.cluster.host_teardown:
    cluster_id: "{{ preflight_cluster.id }}"
    manager: apt
    held: [haproxy, keepalived]
"""

RETURN = """
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.kube.teardown import tear_down

MODULE = Module(
    tear_down,
    cluster_id={"type": "str", "required": True},
    manager={"type": "str", "choices": ["apt", "dnf"], "required": True},
    held={"type": "list", "elements": "str", "default": []},
)

if __name__ == "__main__":
    MODULE.run()
