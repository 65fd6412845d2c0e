# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: etcd_encryption
short_description: Take one stage of moving the cluster's Secrets to a key
description: Every control host must have switched before one rewrites, and they finish one at a time.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
  - aictl.cluster.address
options:
  stage:
    description: C(look) changes nothing, and says whether this host's API server can read encrypted Secrets.
    type: str
    choices: ["look", "switch", "rewrite", "finish"]
    required: true
  number:
    description: The key's number.
    type: int
    required: true
"""

EXAMPLES = """
- name: Encrypt new Secrets with the wanted key
  aictl.cluster.etcd_encryption:
    stage: switch
    address: "{{ aictl_address }}"
    number: "{{ preflight_cluster.encryption.wanted }}"
"""

RETURN = """
can_read:
  description: Whether this host's API server has the encryption configuration.
  returned: success, if O(stage=look)
  type: bool
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.kube.encryption import take_stage

MODULE = Module(
    take_stage,
    stage={"type": "str", "choices": ["look", "switch", "rewrite", "finish"], "required": True},
    address={"type": "str", "required": True},
    number={"type": "int", "required": True},
)

if __name__ == "__main__":
    MODULE.run()
