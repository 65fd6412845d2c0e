# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: host_hardware_info
short_description: List a host's hardware
description: Changes nothing, and needs no driver.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
"""

EXAMPLES = """
- name: List the host's hardware
  aictl.cluster.host_hardware_info:
  register: host_hardware_info
"""

RETURN = """
hardware:
  description:
    - What dmidecode states, with C(architecture), C(processors), C(disks), C(raid), C(ports), C(cards),
      C(unknown_accelerators), C(nvswitches), C(acs), and the C(readings) of each vendor's tool.
    - C(unknown) says why a tool gave nothing, C(unread) has the lines that no parser understood, and C(warnings) what
      is doubtful.
  returned: success
  type: dict
python:
  description: The interpreter that the action plugin has found on the host, or brought to it.
  returned: success
  type: str
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.hardware.discovery import discover

MODULE = Module(discover)

if __name__ == "__main__":
    MODULE.run()
