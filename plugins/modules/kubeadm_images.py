# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: kubeadm_images
short_description: Start pulling the images of a host that has yet to join
description: It does not wait for them.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
options:
  cluster:
    description: kubeadm's documents for the whole cluster, the ClusterConfiguration first.
    type: list
    elements: dict
    required: true
  only:
    description: Images to pull in place of the control plane's.
    type: list
    elements: str
    default: []
"""

EXAMPLES = """
- name: Start pulling the first pods' images
  aictl.cluster.kubeadm_images:
    cluster: []
    only:
      - "{{ aictl_images['kube-proxy'].name }}:{{ aictl_images['kube-proxy'].tag }}"
      - "{{ aictl_images.pause.name }}:{{ aictl_images.pause.tag }}"
"""

RETURN = """
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.kube.kubeadm import pull_images

MODULE = Module(
    pull_images,
    cluster={"type": "list", "elements": "dict", "required": True},
    only={"type": "list", "elements": "str", "default": []},
)

if __name__ == "__main__":
    MODULE.run()
