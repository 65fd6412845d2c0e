# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: host_component
short_description: Keep files and the unit that reads them as described
description: The unit restarts only if one of its files changed, even if the run that changed it was killed.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
  - aictl.cluster.mirrors.optional
options:
  files:
    description: The files.
    type: list
    elements: dict
    required: true
    suboptions:
      path:
        description: Where the file goes.
        type: str
        required: true
      content:
        description: Its text.
        type: str
      digest:
        description: Or its SHA-256 in the bundle.
        type: str
      mode:
        description: In octal.
        type: str
        default: "0644"
      restart:
        description: Whether the unit must be told of a change.
        type: bool
        default: true
  code:
    description:
      - A program's code, from P(aictl.cluster.host_code#lookup). One of the files must name its path.
      - It is written first. Earlier versions are removed last, unless a unit, a launcher or a process still names them.
    type: dict
  unit:
    description: The systemd unit to enable.
    type: str
  start:
    description: Whether to start the unit if it is stopped.
    type: bool
    default: true
  on_change:
    description: How the unit is told of a change.
    type: str
    choices: ["restart", "reload"]
    default: "restart"
  health_url:
    description: Must answer after a start, for a unit that counts as active before it has read its settings.
    type: str
"""

EXAMPLES = """
- name: Run the file server and registry
  aictl.cluster.host_component:
    unit: aictl-bundle
    code: "{{ lookup('aictl.cluster.host_code', 'bundle_server') }}"
    files:
      - path: /usr/local/lib/systemd/system/aictl-bundle.service
        content: "{{ lookup('aictl.cluster.template', 'aictl-bundle.service.j2') }}"
"""

RETURN = """
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.component import converge
from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module

MODULE = Module(
    converge,
    files={
        "type": "list",
        "elements": "dict",
        "required": True,
        "options": {
            "path": {"type": "str", "required": True},
            "content": {"type": "str"},
            "digest": {"type": "str"},
            "mode": {"type": "str", "default": "0644"},
            "restart": {"type": "bool", "default": True},
        },
    },
    code={"type": "dict"},
    unit={"type": "str"},
    start={"type": "bool", "default": True},
    on_change={"type": "str", "choices": ["restart", "reload"], "default": "restart"},
    health_url={"type": "str"},
    mirrors={"type": "list", "elements": "str", "default": []},
)

if __name__ == "__main__":
    MODULE.run()
