DOCUMENTATION = """
module: hardware
short_description: Take stock of a host's hardware
description: Changes nothing, and needs no driver.
options: {}
"""

from ansible_collections.aictl.cluster.plugins.module_utils.hardware import discover
from ansible_collections.aictl.cluster.plugins.module_utils.module import run_module

if __name__ == "__main__":
    run_module(discover)
