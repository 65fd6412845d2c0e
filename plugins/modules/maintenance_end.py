# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: maintenance_end
short_description: Note that a host's step of an upgrade has ended
description: Until then, a new run begins with this host.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
"""

EXAMPLES = """
- name: Note that the host's step has ended
  aictl.cluster.maintenance_end:
"""

RETURN = """
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.kube.maintenance import end

MODULE = Module(end)

if __name__ == "__main__":
    MODULE.run()
