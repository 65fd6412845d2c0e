# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: platform_addons
short_description: Install, upgrade and remove the platform's Helm releases
description: Runs on a control host. One of its releases that is no longer listed is removed; its files stay.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
  - aictl.cluster.address
  - aictl.cluster.mirrors
options:
  cluster_exists:
    description: Whether the cluster existed when the run began. If not, check mode has nothing to compare with.
    type: bool
    required: true
  releases:
    description: Each with its name, namespace, values, chart, folder, certificate, names, and what must be ready.
    type: list
    elements: dict
    required: true
  charts:
    description: The files of the charts that come with aictl.
    type: dict
    required: true
  downloads:
    description: The digests of the bundle's files, by component.
    type: dict
    required: true
  images:
    description: The digests of the bundle's images, by reference. A chart may be one.
    type: dict
    required: true
  site_certificate:
    description: The site's own, as its C(chain) and its C(problems). The action plugin reads it from the site's files.
    type: dict
  site_key:
    description: Its key, unless it has problems.
    type: str
  share:
    description: The mount that holds the releases' folders.
    type: str
  timeout:
    description: Seconds that each workload may take to be ready.
    type: int
    required: true
"""

EXAMPLES = """
- name: Run the add-ons
  aictl.cluster.platform_addons:
    address: "{{ aictl_addresses[preflight_cluster.lead] }}"
    cluster_exists: "{{ preflight_cluster.exists }}"
    releases: "{{ aictl_platform.releases }}"
    charts: "{{ lookup('aictl.cluster.charts', role_path ~ '/files/charts') }}"
    downloads: "{{ bundle_contents.files.values() | first }}"
    images: "{{ bundle_contents.images }}"
    mirrors: "{{ aictl_mirrors }}"
    share: "{{ aictl_platform.offer.root }}"
    timeout: "{{ addons_timeout }}"
  delegate_to: "{{ preflight_cluster.lead }}"
  run_once: true
"""

RETURN = """
changes:
  description: What was changed, as C(host) and C(what). An empty C(host) stands for the task's own.
  returned: success
  type: list
  elements: dict
has_site_packages:
  description: Whether the share holds what M(aictl.cluster.platform_packages) has put there for the site.
  returned: success
  type: bool
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.kube.addons import converge

MODULE = Module(
    converge,
    address={"type": "str", "required": True},
    cluster_exists={"type": "bool", "required": True},
    releases={"type": "list", "elements": "dict", "required": True},
    charts={"type": "dict", "required": True},
    downloads={"type": "dict", "required": True},
    images={"type": "dict", "required": True},
    mirrors={"type": "list", "elements": "str", "required": True},
    site_certificate={"type": "dict"},
    site_key={"type": "str", "no_log": True},
    share={"type": "str"},
    timeout={"type": "int", "required": True},
)

if __name__ == "__main__":
    MODULE.run()
