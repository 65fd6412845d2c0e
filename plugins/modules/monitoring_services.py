# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: monitoring_services
short_description: Run this host's part of monitoring
description:
  - A task gives O(programs), O(code), O(python) and O(mirrors).
  - The action plugin makes the other options from those, the site and its vault.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
  - aictl.cluster.mirrors.optional
options:
  programs:
    description: The bundle's files for this host's architecture. Only the action plugin reads it.
    type: dict
  code:
    description: The agent's code, from P(aictl.cluster.host_code#lookup). Only the action plugin reads it.
    type: dict
  python:
    description: The agent's interpreter. Only the action plugin reads it.
    type: str
  address:
    description: On a control host, the address that its certificate is for.
    type: str
  folders:
    description: For the services' data.
    type: list
    elements: str
    default: []
  services:
    description: Each unit with its files. With none, monitoring is removed.
    type: list
    elements: dict
    default: []
  secrets:
    description: Files that only the services may read.
    type: list
    elements: dict
    default: []
    suboptions:
      path:
        description: Where the file goes.
        type: str
      content:
        description: Its text, if it is known.
        type: str
      name:
        description: What to call it if it is missing.
        type: str
      unit:
        description: The unit that must be told of a change.
        type: str
"""

EXAMPLES = """
- name: Run the host's part of monitoring
  aictl.cluster.monitoring_services:
    programs: "{{ bundle_contents.files[preflight_host.architecture] }}"
    code: "{{ lookup('aictl.cluster.host_code', 'agent') }}"
    python: "{{ aictl_service_python }}"
    mirrors: "{{ aictl_mirrors }}"
"""

RETURN = """
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.monitoring.deployment import converge

MODULE = Module(
    converge,
    mirrors={"type": "list", "elements": "str", "default": []},
    address={"type": "str"},
    folders={"type": "list", "elements": "str", "default": []},
    services={"type": "list", "elements": "dict", "default": []},
    secrets={
        "type": "list",
        "elements": "dict",
        "default": [],
        "no_log": False,
        "options": {
            "path": {"type": "str"},
            "content": {"type": "str", "no_log": True},
            "name": {"type": "str"},
            "unit": {"type": "str"},
        },
    },
)

if __name__ == "__main__":
    MODULE.run()
