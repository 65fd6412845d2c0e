# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: platform_packages
short_description: Keep the site's wheels on the share, with an index and settings for pip
description: Runs on a control host. The wheels that C(aictl package add) has put there stay, and are in the index too.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
  - aictl.cluster.mirrors
options:
  share:
    description: The mount that holds the folder C(public).
    type: str
    required: true
  wheels:
    description: The digest of each wheel in the bundle, by its file name.
    type: dict
    required: true
  pip_index:
    description: The address of an index that pip is to ask in place of the one on the share.
    type: str
"""

EXAMPLES = """
- name: Keep the Python packages
  aictl.cluster.platform_packages:
    share: "{{ aictl_platform.offer.root }}"
    wheels: "{{ bundle_contents.wheels }}"
    pip_index: "{{ aictl_site.platform.pip_index }}"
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
from ansible_collections.aictl.cluster.plugins.module_utils.storage.python_packages import converge

MODULE = Module(
    converge,
    share={"type": "str", "required": True},
    wheels={"type": "dict", "required": True},
    pip_index={"type": "str"},
    mirrors={"type": "list", "elements": "str", "required": True},
)

if __name__ == "__main__":
    MODULE.run()
