# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: package_source_info
short_description: Read the host's package list, kernel and package sources
description: This is what C(aictl bundle survey) saves.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
"""

EXAMPLES = """
- name: Read the host's package list, kernel and package sources
  aictl.cluster.package_source_info:
  register: package_source_info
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
kernel:
  description: The running kernel's release.
  returned: success
  type: str
package_sources:
  description: The host's package repositories on the network.
  returned: success
  type: list
  elements: dict
has_driver:
  description: Whether aictl has installed NVIDIA's driver here.
  returned: success
  type: bool
python:
  description: The interpreter that the action plugin has found on the host, or brought to it.
  returned: success
  type: str
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.os.package_dry_run import package_list

MODULE = Module(package_list)

if __name__ == "__main__":
    MODULE.run()
