# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: drill_restore
short_description: Restore a new backup into a scratch etcd, and read it
description: Runs on a control host, and leaves the cluster alone.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
  - aictl.cluster.address
options:
  image:
    description: etcd's image.
    type: str
    required: true
"""

EXAMPLES = """
- name: Restore into a scratch etcd
  aictl.cluster.drill_restore:
    address: "{{ aictl_address }}"
    image: "{{ aictl_images.etcd.name }}:{{ aictl_images.etcd.tag }}"
"""

RETURN = """
report:
  description:
    - Under C(drill), the number of restored C(objects), the C(seconds) that the restore took, the cluster's
      C(namespaces), and the C(restored_namespaces).
  returned: success, except in check mode
  type: dict
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.kube.drills import try_restore

MODULE = Module(
    try_restore,
    address={"type": "str", "required": True},
    image={"type": "str", "required": True},
)

if __name__ == "__main__":
    MODULE.run()
