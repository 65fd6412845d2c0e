# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: bundle_key
short_description: Give a control host's bundle server a key for TLS
description: A key that is there stays. It returns C(certificate), by address, for the hosts to pin.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
options:
  address:
    description: The host's address.
    type: str
    required: true
  key_pair:
    description: A new certificate and its key. The action plugin makes them, as a new host may have no openssl.
    type: str
"""

EXAMPLES = """
- name: Give the server its key
  aictl.cluster.bundle_key:
    address: "{{ aictl_address }}"
  register: bundle_key
"""

RETURN = """
certificate:
  description: The server's certificate in PEM, by address. Empty in check mode if the host has none yet.
  returned: success
  type: dict
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.bundle_key import converge
from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module

MODULE = Module(converge, address={"type": "str", "required": True}, key_pair={"type": "str", "no_log": True})

if __name__ == "__main__":
    MODULE.run()
