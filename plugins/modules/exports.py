DOCUMENTATION = """
module: exports
short_description: Serve a storage host's shares over NFS
description: It never deletes a file.
options:
  shares:
    description: The C(shares) of C(aictl_host_storage).
    type: list
    elements: dict
    required: true
  disks_at:
    description: Where its disks must be mounted.
    type: str
"""

from ansible_collections.aictl.cluster.plugins.module_utils.exports import converge
from ansible_collections.aictl.cluster.plugins.module_utils.module import run_module

if __name__ == "__main__":
    run_module(converge, shares={"type": "list", "elements": "dict", "required": True}, disks_at={"type": "str"})
