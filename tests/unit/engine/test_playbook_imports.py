"""What Ansible's main process loads, every worker inherits."""

import subprocess
import sys

SCRIPT = """
import sys
import aictl.bundle.build, aictl.clients.kubernetes, aictl.operations.registry
import ansible_collections.aictl.cluster.plugins.action.run_drift_info

aictl.operations.registry.operations()
print(*sys.modules)
"""


def test_a_comparison_loads_no_client_of_a_device():
    loaded = set(subprocess.check_output([sys.executable, "-c", SCRIPT], text=True).split())
    assert "ansible_collections.aictl.cluster.plugins.action.storage_arrays" in loaded
    assert not loaded & {"httpx", "netmiko"}
