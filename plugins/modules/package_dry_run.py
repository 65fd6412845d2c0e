# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: package_dry_run
short_description: Try this run's package transactions, and change nothing
description:
  - Its action plugin gives the arguments, from what M(aictl.cluster.run_preflight) has planned.
  - It refuses a transaction that cannot be solved, or that would remove a package which aictl did not install.
  - With a mirror in reach, the bundle is first resolved again, against this host's package list.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
options:
  transactions:
    description: For each, the names and versions that are C(wanted); for an update, null.
    type: list
    elements: dict
  files:
    description: The index of the first transaction's repository, by file; each is compressed and in base64.
    type: dict
"""

EXAMPLES = """
- name: Try the packages
  aictl.cluster.package_dry_run:
  when: inventory_hostname in preflight_cluster.installing | default([])
  register: preflight_packages
"""

RETURN = """
updates:
  description: The packages that the run's OS update would install.
  returned: success
  type: list
  elements: str
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.os.package_dry_run import try_transactions

MODULE = Module(try_transactions, transactions={"type": "list", "elements": "dict"}, files={"type": "dict"})

if __name__ == "__main__":
    MODULE.run()
