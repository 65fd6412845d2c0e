# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: storage_benchmark
short_description: Measure a mount on a scratch file
description: The file is removed afterwards.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
options:
  path:
    description: The folder to test.
    type: str
    required: true
  is_mount:
    description: Whether something must be mounted there.
    type: bool
    required: true
  seconds:
    description: For each of the three phases.
    type: int
    required: true
"""

EXAMPLES = """
- name: Measure a share from one host
  aictl.cluster.storage_benchmark:
    path: /data
    is_mount: true
    seconds: 10
  run_once: true
  register: measured
"""

RETURN = """
speed:
  description: C(write_gb_per_s), C(read_gb_per_s) and C(random_reads_per_s).
  returned: success, except in check mode
  type: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.storage.fio import measure

MODULE = Module(
    measure,
    path={"type": "str", "required": True},
    is_mount={"type": "bool", "required": True},
    seconds={"type": "int", "required": True},
)

if __name__ == "__main__":
    MODULE.run()
