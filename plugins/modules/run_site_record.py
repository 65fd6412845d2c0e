# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: run_site_record
short_description: Record the site that preflight has checked
description: Runs on a control host. Its action plugin then saves any edit to cluster.yml.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
options:
  record:
    description: The site's record, with its files. The action plugin sets it, so a task leaves it out.
    type: dict
    required: true
"""

EXAMPLES = """
- name: Record the site on the control hosts
  aictl.cluster.run_site_record:
  when: "'control' in aictl_roles"
"""

RETURN = """
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.common.site_record import store

MODULE = Module(store, record={"type": "dict", "required": True})

if __name__ == "__main__":
    MODULE.run()
