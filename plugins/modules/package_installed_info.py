# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: package_installed_info
short_description: List the OS packages, for the controller to find their updates
description: Changes nothing.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
options:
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
- name: List the installed packages
  aictl.cluster.package_installed_info:
    manager: apt
    held: [haproxy, keepalived]
  register: host_base_installed
"""

RETURN = """
installed:
  description: The installed packages, in the format of dpkg's status file for apt, and as JSON for dnf.
  returned: success
  type: str
system:
  description: The operating system, as the site file names it.
  returned: success
  type: str
architecture:
  description: The CPU's architecture, such as C(amd64) or C(arm64).
  returned: success
  type: str
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.os.packages import installed

MODULE = Module(
    installed,
    manager={"type": "str", "choices": ["apt", "dnf"], "required": True},
    held={"type": "list", "elements": "str", "default": []},
)

if __name__ == "__main__":
    MODULE.run()
