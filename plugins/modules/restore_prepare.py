# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: restore_prepare
short_description: Build a control host's etcd data from a backup, beside the old
description: Its action plugin uploads the backup that the run has opened.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
options:
  name:
    description: This host's name.
    type: str
    required: true
  members:
    description: The address of each member, by name.
    type: dict
    required: true
  image:
    description: etcd's image.
    type: str
    required: true
  uploaded:
    description: The backup's path on the host. The action plugin sets it, so a task leaves it out.
    type: str
    required: true
  key:
    description: The key that opens it. The action plugin sets it, so a task leaves it out.
    type: str
    required: true
  token:
    description: The token of the new etcd cluster. The action plugin sets it, so a task leaves it out.
    type: str
    required: true
  revisions:
    description: By how much etcd's revision is raised. The action plugin sets it, so a task leaves it out.
    type: int
    required: true
"""

EXAMPLES = """
- name: Build etcd's data from the backup
  aictl.cluster.restore_prepare:
    name: "{{ inventory_hostname }}"
    members: "{{ dict(ansible_play_hosts_all | zip(ansible_play_hosts_all | map('extract', aictl_addresses))) }}"
    image: "{{ aictl_images.etcd.name }}:{{ aictl_images.etcd.tag }}"
"""

RETURN = """
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.backup.restore import prepare
from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module

MODULE = Module(
    prepare,
    name={"type": "str", "required": True},
    members={"type": "dict", "required": True},
    image={"type": "str", "required": True},
    uploaded={"type": "str", "required": True},
    key={"type": "str", "no_log": True, "required": True},
    token={"type": "str", "no_log": False, "required": True},
    revisions={"type": "int", "required": True},
)

if __name__ == "__main__":
    MODULE.run()
