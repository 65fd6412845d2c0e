# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: kube_objects
short_description: Apply Kubernetes objects
description: Runs on a control host. Fields that are not given are left to their owners.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
  - aictl.cluster.address
  - aictl.cluster.mirrors.optional
options:
  cluster_exists:
    description: Whether the cluster existed when the run began. If not, check mode has nothing to compare with.
    type: bool
    required: true
  name:
    description: What to call the objects in reports.
    type: str
    required: true
  manifest:
    description: The digest of a manifest in the bundle. The objects are then patches to it.
    type: str
  objects:
    description: Whole or partial objects.
    type: list
    elements: dict
    required: true
  only_with:
    description: An object, as C(kind/name). Nothing is applied to a cluster that lacks it.
    type: str
"""

EXAMPLES = """
- name: Keep what tenants share
  aictl.cluster.kube_objects:
    address: "{{ aictl_addresses[preflight_cluster.lead] }}"
    cluster_exists: "{{ preflight_cluster.exists }}"
    name: the tenants' roles and policies
    objects: "{{ tenancy_objects }}"
  delegate_to: "{{ preflight_cluster.lead }}"
  run_once: true
"""

RETURN = """
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.kube.objects import converge

MODULE = Module(
    converge,
    address={"type": "str", "required": True},
    cluster_exists={"type": "bool", "required": True},
    name={"type": "str", "required": True},
    manifest={"type": "str"},
    objects={"type": "list", "elements": "dict", "required": True},
    mirrors={"type": "list", "elements": "str", "default": []},
    only_with={"type": "str"},
)

if __name__ == "__main__":
    MODULE.run()
