# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: package_install
short_description: Install OS packages from the bundle
description: Packages that are installed stay at their version, unless a missing one needs a newer.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
  - aictl.cluster.mirrors
options:
  names:
    description: The packages.
    type: list
    elements: str
    required: true
  index:
    description: The digest of the package index for this platform.
    type: str
    required: true
  manager:
    description: The host's package manager.
    type: str
    choices: ["apt", "dnf"]
    default: "apt"
  held:
    description: Packages that no update may change.
    type: list
    elements: str
    default: []
  automatic_updates:
    description: Whether the OS may go on installing updates by itself. With apt, it never reboots for one.
    type: bool
    default: false
  wait:
    description: If false, the install is only started, and a second task must follow.
    type: bool
    default: true
"""

EXAMPLES = """
- name: Install the load balancer, and hold it
  aictl.cluster.package_install:
    names: [haproxy, keepalived]
    index: "{{ bundle_contents.repositories[preflight_host.system ~ '/' ~ preflight_host.architecture] }}"
    mirrors: "{{ aictl_mirrors }}"
    manager: apt
    held: [haproxy, keepalived]
"""

RETURN = """
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.os.packages import converge

MODULE = Module(
    converge,
    names={"type": "list", "elements": "str", "required": True},
    index={"type": "str", "required": True},
    mirrors={"type": "list", "elements": "str", "required": True},
    manager={"type": "str", "choices": ["apt", "dnf"], "default": "apt"},
    held={"type": "list", "elements": "str", "default": []},
    automatic_updates={"type": "bool", "default": False},
    wait={"type": "bool", "default": True},
)

if __name__ == "__main__":
    MODULE.run()
