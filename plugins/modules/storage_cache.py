# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: storage_cache
short_description: Fill, update or empty a host's cache of datasets
description: Only a complete copy gets its label.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
options:
  action:
    description: C(add), C(sync), C(evict) or C(status).
    type: str
    required: true
  name:
    description: Of the dataset. Without it, C(sync) takes all.
    type: str
  source:
    description: For C(add), the folder to copy.
    type: str
  expires:
    description: Seconds from now, or 0 for never.
    type: int
  cluster:
    description: The id that the host must carry.
    type: str
"""

EXAMPLES = """
- name: Copy a dataset to the host's local disks
  aictl.cluster.storage_cache:
    action: add
    name: coco
    source: /data/coco
"""

RETURN = """
datasets:
  description:
    - The cached datasets. Each has C(name), C(path), C(source), C(files), C(bytes), C(missing_bytes), C(expires), and a
      C(state) of C(complete) or C(partial).
  returned: success
  type: list
  elements: dict
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.services.cache import call

MODULE = Module(
    call,
    action={"type": "str", "required": True},
    name={"type": "str"},
    source={"type": "str"},
    expires={"type": "int"},
    cluster={"type": "str"},
)

if __name__ == "__main__":
    MODULE.run()
