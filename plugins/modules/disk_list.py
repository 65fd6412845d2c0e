DOCUMENTATION = """
module: disk_list
short_description: List a host's disks
description: Changes nothing.
"""

from ansible_collections.aictl.cluster.plugins.module_utils.block_devices import report
from ansible_collections.aictl.cluster.plugins.module_utils.module import run_module

if __name__ == "__main__":
    run_module(report)
