DOCUMENTATION = """
module: evidence
short_description: Gather a host's logs and state
description: It changes nothing.
options:
  address:
    description: This host's address on the service network.
    type: str
    required: true
"""

from ansible_collections.aictl.cluster.plugins.module_utils.evidence import gather
from ansible_collections.aictl.cluster.plugins.module_utils.module import run_module

if __name__ == "__main__":
    run_module(
        gather,
        address={"type": "str", "required": True},
    )
