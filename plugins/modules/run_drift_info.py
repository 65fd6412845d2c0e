# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: run_drift_info
short_description: Find the stages of site.yml that have work to do
description:
  - An action plugin. It reads the roles' tasks, and runs their modules in one SSH command, up to the first that would
    change something.
  - It runs first on every host, and then once with O(hosts). That second call goes through the tasks that run once,
    and says what is to be entered.
  - Outside check mode the modules do their bookkeeping, and the arrays and the tenants are brought up to date.
author: The aictl maintainers (!UNKNOWN)
options:
  entered:
    description: The stages that this run has entered. Only later ones are compared.
    type: list
    elements: str
    default: []
  hosts:
    description: The name of the variable in which the hosts have registered their results.
    type: str
  kept:
    description: The name of a variable with this host's earlier result in the same run, which is then given again.
    type: str
"""

EXAMPLES = """
- name: Compare the hosts
  aictl.cluster.run_drift_info:
  register: host_drift

- name: Compare the cluster
  aictl.cluster.run_drift_info:
    hosts: host_drift
  run_once: true
  register: drift
"""

RETURN = """
stage:
  description: The first stage that differs on this host, or null.
  returned: without O(hosts)
  type: str
registered:
  description: What the compared tasks would have registered for this host.
  returned: success
  type: dict
stages:
  description: The stages to enter. It is empty if nothing differs.
  returned: with O(hosts)
  type: list
  elements: str
entered:
  description: O(entered), and then those.
  returned: with O(hosts)
  type: list
  elements: str
role:
  description: The C(name) and C(tasks_from) of a stage that is to be entered alone. Otherwise it is empty.
  returned: with O(hosts)
  type: dict
hosts:
  description: The hosts that are to enter the stages.
  returned: with O(hosts)
  type: list
  elements: str
is_last:
  description: Whether no stage is left to compare after those.
  returned: with O(hosts)
  type: bool
hosts_differ:
  description: Whether any host's own tasks differ, and not only those that run once.
  returned: with O(hosts)
  type: bool
causes:
  description: By host, the first difference.
  returned: with O(hosts)
  type: dict
"""
