# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: host_health_info
short_description: Report the health of a host
description: A control host also reports etcd, its API server and the cluster's nodes.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
  - aictl.cluster.address
options:
  vip:
    description: The virtual address of the API, if the site has one.
    type: str
  units:
    description: Units that should be running.
    type: list
    elements: str
    required: true
  mounts:
    description: Points on which something should be mounted.
    type: list
    elements: str
    default: []
"""

EXAMPLES = """
- name: Read the host's health
  aictl.cluster.host_health_info:
    address: "{{ aictl_address }}"
    vip: "{{ aictl_site.kubernetes.vip }}"
    units: [containerd, kubelet]
  register: health
"""

RETURN = """
cluster:
  description: The id of the cluster that the host belongs to, or null.
  returned: success
  type: str
membership:
  description: C(none), C(member), or the unfinished step, which is C(init), C(join), C(restore) or C(teardown).
  returned: success
  type: str
kubelet_version:
  description: Null if kubelet is not installed.
  returned: success
  type: str
stopped:
  description: Those of O(units) that do not run.
  returned: success
  type: list
  elements: str
upgrading:
  description: The step of an upgrade that has not ended, or null.
  returned: success
  type: str
mounts:
  description: By mount point, its C(state). One that is C(mounted) also has C(bytes) and C(free_bytes).
  returned: success
  type: dict
holds_vip:
  description: Whether the host has the address O(vip).
  returned: success
  type: bool
etcd:
  description: Whether its etcd member is healthy.
  returned: on a host with etcd's data
  type: bool
api:
  description: Whether its API server is ready.
  returned: on a host with etcd's data
  type: bool
nodes:
  description:
    - By node, C(ready), C(cordoned), C(held_back), and the extended resources that it C(offers). Null if the API server
      does not answer.
  returned: on a host with etcd's data
  type: dict
python:
  description: The interpreter that the action plugin has found on the host, or brought to it.
  returned: success
  type: str
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.diagnostics.health import report

MODULE = Module(
    report,
    address={"type": "str", "required": True},
    vip={"type": "str"},
    units={"type": "list", "elements": "str", "required": True},
    mounts={"type": "list", "elements": "str", "default": []},
)

if __name__ == "__main__":
    MODULE.run()
