# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: host_diagnostics_info
short_description: Run the diagnostic probes on a host
description: It changes nothing.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
  - aictl.cluster.address
options:
  vip:
    description: The cluster's address.
    type: str
  units:
    description: The services that should run.
    type: list
    elements: str
    required: true
  shares:
    description: The paths at which shares should be mounted.
    type: list
    elements: str
    required: true
  file_servers:
    description: The addresses of its NFS servers.
    type: list
    elements: str
    required: true
  vendor:
    description: Of its cards.
    type: str
  backups:
    description: On a control host, the folder of its backups.
    type: str
"""

EXAMPLES = """
- name: Look a compute host over
  aictl.cluster.host_diagnostics_info:
    address: "{{ aictl_address }}"
    units: [containerd, kubelet, chronyd]
    shares: "{{ aictl_host_storage.mounts | default([]) | map(attribute='path') }}"
    file_servers: "{{ aictl_file_servers }}"
    vendor: nvidia
  register: diagnostics
"""

RETURN = """
checkup:
  description:
    - The result of each probe, beside the cluster's C(id), C(membership), C(now) and C(holds_vip).
    - Every host has the probes C(stopped), C(disks), C(kernel), C(frozen_pods), C(clock), C(certificates), C(mounts)
      and C(file_servers).
    - O(vendor) adds C(cards), and for NVIDIA C(kernel log). O(backups) adds C(etcd), C(cluster) and C(backup). A host
      that runs Prometheus adds C(idle_jobs).
    - A probe that failed or hung is in C(unread) instead, with the reason.
  returned: success
  type: dict
python:
  description: The interpreter that the action plugin has found on the host, or brought to it.
  returned: success
  type: str
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.diagnostics.probes import report

MODULE = Module(
    report,
    address={"type": "str", "required": True},
    vip={"type": "str"},
    units={"type": "list", "elements": "str", "required": True},
    shares={"type": "list", "elements": "str", "required": True},
    file_servers={"type": "list", "elements": "str", "required": True},
    vendor={"type": "str"},
    backups={"type": "str"},
)

if __name__ == "__main__":
    MODULE.run()
