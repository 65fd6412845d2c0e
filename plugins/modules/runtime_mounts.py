DOCUMENTATION = """
module: runtime_mounts
short_description: Take containerd's folder away from running containers
description: Ascend's runtime mounts it in pods that were started without the runtime guard. Restarts are guarded.
"""

from ansible_collections.aictl.cluster.plugins.module_utils.module import run_module
from ansible_collections.aictl.cluster.plugins.module_utils.runtime_mounts import converge

if __name__ == "__main__":
    run_module(converge)
