# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: drill_watch
short_description: Time the longest silence of the API during an outage
description: Runs on a control host that stays.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
  - aictl.cluster.address
options:
  api:
    description: The API's address.
    type: str
    required: true
  port:
    description: The API's port.
    type: int
    required: true
  node:
    description: The host that goes.
    type: str
    required: true
  lost:
    description: Its address.
    type: str
    required: true
  seconds:
    description: How long the outage lasts.
    type: int
    required: true
"""

EXAMPLES = """
- name: Time the API meanwhile
  aictl.cluster.drill_watch:
    address: "{{ aictl_addresses[drill_observer] }}"
    api: "{{ aictl_endpoint.address }}"
    port: "{{ aictl_endpoint.port }}"
    node: "{{ aictl_name }}"
    lost: "{{ aictl_address }}"
    seconds: "{{ drill_outage_s }}"
  delegate_to: "{{ drill_observer }}"
"""

RETURN = """
report:
  description:
    - Under C(drill), the API's longest silence as C(gap_s), and C(outage_s). C(api_answers), C(host_was_out) and
      C(was_closed) say whether, at the end, the API answered, the host was unreachable, and self-healing had cordoned
      it.
  returned: success, except in check mode
  type: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.kube.drills import watch

MODULE = Module(
    watch,
    address={"type": "str", "required": True},
    api={"type": "str", "required": True},
    port={"type": "int", "required": True},
    node={"type": "str", "required": True},
    lost={"type": "str", "required": True},
    seconds={"type": "int", "required": True},
)

if __name__ == "__main__":
    MODULE.run()
