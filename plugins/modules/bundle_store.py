# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: bundle_store
short_description: Complete and repair a control host's copy of the bundle
description: With no mirrors, its action plugin uploads what is missing from the controller.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
  - aictl.cluster.mirrors.optional
options:
  manifest:
    description: The digest of the manifest.
    type: str
    required: true
  blobs:
    description: The digests that the manifest lists.
    type: list
    elements: str
    required: true
  prune:
    description: Whether a new manifest deletes all but its own files, those of the one before, and recent images.
    type: bool
    default: false
  uploaded:
    description: A folder on the host to take the files from, and then delete. The action plugin sets it.
    type: str
"""

EXAMPLES = """
- name: Upload the bundle
  aictl.cluster.bundle_store:
    manifest: "{{ bundle_contents.manifest }}"
    blobs: "{{ bundle_contents.blobs }}"
    prune: "{{ bundle_contents.for_every_host }}"
  when: inventory_hostname == preflight_cluster.lead
"""

RETURN = """
missing:
  description: The digests that the store lacks and has no source for. Empty once the action plugin has uploaded them.
  returned: success
  type: list
  elements: str
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.bundle import fill_store
from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module

MODULE = Module(
    fill_store,
    manifest={"type": "str", "required": True},
    blobs={"type": "list", "elements": "str", "required": True},
    mirrors={"type": "list", "elements": "str", "default": []},
    prune={"type": "bool", "default": False},
    uploaded={"type": "str"},
)

if __name__ == "__main__":
    MODULE.run()
