# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: kube_helm_release
short_description: Install or upgrade a chart in kube-system
description: Runs on a control host.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
  - aictl.cluster.address
  - aictl.cluster.mirrors
options:
  name:
    description: The release's name.
    type: str
    required: true
  chart:
    description: The chart's digest in the bundle.
    type: str
    required: true
  values:
    description: Its values.
    type: dict
    required: true
"""

EXAMPLES = """
- name: Run HAMi
  aictl.cluster.kube_helm_release:
    address: "{{ aictl_addresses[preflight_cluster.lead] }}"
    name: hami
    chart: "{{ (bundle_contents.files.values() | first).hami.hami }}"
    values: "{{ hami_values }}"
    mirrors: "{{ aictl_mirrors }}"
  delegate_to: "{{ preflight_cluster.lead }}"
  run_once: true
"""

RETURN = """
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.kube.helm import converge

MODULE = Module(
    converge,
    address={"type": "str", "required": True},
    name={"type": "str", "required": True},
    chart={"type": "str", "required": True},
    values={"type": "dict", "required": True},
    mirrors={"type": "list", "elements": "str", "required": True},
)

if __name__ == "__main__":
    MODULE.run()
