# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: bundle_moved_images
short_description: Remove the local image tags that the bundle has moved
description: The next pod that names such a tag pulls the bundle's image. Running containers go on.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
options:
  images:
    description: The bundle's SHA-256 of each image, by its name and tag.
    type: dict
    required: true
"""

EXAMPLES = """
- name: Remove the tags that have moved
  aictl.cluster.bundle_moved_images:
    images: "{{ bundle_contents.images }}"
"""

RETURN = """
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.kube.moved_images import converge

MODULE = Module(converge, images={"type": "dict", "required": True})

if __name__ == "__main__":
    MODULE.run()
