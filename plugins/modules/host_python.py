# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: host_python
short_description: Install the bundle's Python for services
description: For a host whose own is too old. It copies the interpreter that the survey brought to /opt/aictl/python.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
"""

EXAMPLES = """
- name: Install a Python that is new enough
  aictl.cluster.host_python:
  when: preflight_host.python != '/usr/bin/python3'
"""

RETURN = """
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.os.python import install

MODULE = Module(install)

if __name__ == "__main__":
    MODULE.run()
