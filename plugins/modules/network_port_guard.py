# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: network_port_guard
short_description: Keep pods and users' shells away from the cluster's own machines
description: On a host that has no nft yet it does nothing, and returns C(lacks_nft).
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
options:
  site:
    description: The inventory's C(aictl_port_guard).
    type: dict
    required: true
  has_users:
    description: Whether users can log in to this host.
    type: bool
    required: true
  dns_servers:
    description: The resolvers that pods use. With none, the host's own.
    type: list
    elements: str
    default: []
  admins:
    description: Accounts that are never taken for users, whatever their UIDs.
    type: list
    elements: str
    default: []
  kubernetes:
    description: The site's section of that name. A resolver that leads into the cluster is left out.
    type: dict
    required: true
"""

EXAMPLES = """
- name: Keep pods and users away from the cluster's machines
  aictl.cluster.network_port_guard:
    site: "{{ aictl_port_guard }}"
    has_users: "{{ 'login' in aictl_roles }}"
    dns_servers: "{{ host_base_dns_servers | default(aictl_site.dns.servers) }}"
    kubernetes: "{{ aictl_site.kubernetes }}"
    admins: ["{{ aictl_site.ssh.user }}"]
  register: host_guards_port_guard
"""

RETURN = """
lacks_nft:
  description: Whether nothing was done because nft is not installed. Never true in check mode.
  returned: success
  type: bool
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.network.port_guard import converge

MODULE = Module(
    converge,
    site={"type": "dict", "required": True},
    has_users={"type": "bool", "required": True},
    dns_servers={"type": "list", "elements": "str", "default": []},
    admins={"type": "list", "elements": "str", "default": []},
    kubernetes={"type": "dict", "required": True},
)

if __name__ == "__main__":
    MODULE.run()
