# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: kubeadm_certificate_info
short_description: List a host's certificates and when they expire
description: Changes nothing, and needs no API.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
"""

EXAMPLES = """
- name: List the host's certificates and when they expire
  aictl.cluster.kubeadm_certificate_info:
  register: kubeadm_certificate_info
"""

RETURN = """
certificates:
  description:
    - Each has a C(name), a C(kind) of C(authority), C(kubelet) or C(leaf), and C(expires) in seconds since the epoch.
      That is 0 for one that cannot be read.
  returned: success
  type: list
  elements: dict
now:
  description: The host's time, in seconds since the epoch.
  returned: success
  type: int
python:
  description: The interpreter that the action plugin has found on the host, or brought to it.
  returned: success
  type: str
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.kube.certificates import report

MODULE = Module(report)

if __name__ == "__main__":
    MODULE.run()
