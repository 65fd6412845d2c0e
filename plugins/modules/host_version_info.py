# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: host_version_info
short_description: Report the versions that a host runs
description: Changes nothing. A program that is not installed has no version.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
"""

EXAMPLES = """
- name: Report the versions that a host runs
  aictl.cluster.host_version_info:
  register: host_version_info
"""

RETURN = """
versions:
  description: Of kubeadm, kubelet, kubectl, containerd, runc, crictl and helm. Null for one that is not installed.
  returned: success
  type: dict
drivers:
  description: The versions of the accelerators' software, by vendor and part.
  returned: success
  type: dict
kernel:
  description: The running kernel's release.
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
python:
  description: The interpreter that the action plugin has found on the host, or brought to it.
  returned: success
  type: str
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.diagnostics.versions import report

MODULE = Module(report)

if __name__ == "__main__":
    MODULE.run()
