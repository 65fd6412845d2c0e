# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: host_names
short_description: Set the host's name, its peers' names and the resolvers of pods
description: Lines of /etc/hosts that aictl did not write are kept.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
options:
  name:
    description: The host's name.
    type: str
    required: true
  addresses:
    description: The address of every server of the site, by name.
    type: dict
    required: true
  dns_servers:
    description: Resolvers for pods. By default, the host's own.
    type: list
    elements: str
    default: []
  fallback_dns:
    description: An address to use if there is no resolver; it need only refuse queries quickly.
    type: str
    required: true
  kubernetes:
    description: The site's section of that name. A resolver that leads into the cluster is left out.
    type: dict
    required: true
"""

EXAMPLES = """
- name: Name the host and its peers
  aictl.cluster.host_names:
    name: "{{ inventory_hostname }}"
    addresses: "{{ aictl_known_hosts | default(aictl_addresses) }}"
    dns_servers: "{{ host_base_dns_servers }}"
    kubernetes: "{{ aictl_site.kubernetes }}"
    fallback_dns: "{{ aictl_endpoint.address }}"
"""

RETURN = """
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.os.hostnames import converge

MODULE = Module(
    converge,
    name={"type": "str", "required": True},
    addresses={"type": "dict", "required": True},
    dns_servers={"type": "list", "elements": "str", "default": []},
    fallback_dns={"type": "str", "required": True},
    kubernetes={"type": "dict", "required": True},
)

if __name__ == "__main__":
    MODULE.run()
