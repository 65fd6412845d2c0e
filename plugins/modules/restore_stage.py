# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: restore_stage
short_description: Take one stage of a restore on a control host
description: Every control host must have stopped before any starts.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
  - aictl.cluster.kubeadm.node
  - aictl.cluster.kubeadm
options:
  stage:
    description: The stage.
    type: str
    choices: ["stop", "start", "open", "finish"]
    required: true
  login:
    description: The controller's user. From C(start) to C(open), only it and root reach the API server.
    type: str
    required: true
  secrets_key:
    description: The number of the key with which Secrets are to be encrypted.
    type: int
    required: true
"""

EXAMPLES = """
- name: Stop the control plane
  aictl.cluster.restore_stage:
    stage: stop
    login: "{{ ansible_user }}"
    node: "{{ kubeadm_node }}"
    cluster: "{{ kubeadm_cluster }}"
    secrets_key: "{{ preflight_cluster.encryption.wanted }}"
"""

RETURN = """
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.backup.restore import take_stage
from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module

MODULE = Module(
    take_stage,
    stage={"type": "str", "choices": ["stop", "start", "open", "finish"], "required": True},
    login={"type": "str", "required": True},
    node={"type": "dict", "required": True},
    cluster={"type": "list", "elements": "dict", "required": True},
    secrets_key={"type": "int", "no_log": False, "required": True},
)

if __name__ == "__main__":
    MODULE.run()
