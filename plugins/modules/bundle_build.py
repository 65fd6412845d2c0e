# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: bundle_build
short_description: Build the site's bundle on the controller
description: Runs as an action plugin. It fills the controller's cache, in check mode too, and changes no host.
author: The aictl maintainers (!UNKNOWN)
options:
  site:
    description: The path of cluster.yml.
    type: str
    required: true
  platforms:
    description: C(system), C(architecture) and C(package_sources) of each kind of host.
    type: list
    elements: dict
    required: true
  surveys:
    description: The host variable with the result of M(aictl.cluster.host_survey_info), to gather drivers too.
    type: str
  dry_runs:
    description: The host variable with the result of M(aictl.cluster.package_dry_run), for an offline bundle's updates.
    type: str
  installed:
    description: The host variable with the result of M(aictl.cluster.package_installed_info), to gather OS updates too.
    type: str
"""

EXAMPLES = """
- name: Gather the bundle on the controller
  aictl.cluster.bundle_build:
    site: "{{ aictl_site_file }}"
    platforms: "{{ preflight_cluster.platforms }}"
    surveys: preflight_host
    dry_runs: preflight_packages
    installed: "{{ 'host_base_installed' if aictl_request.os_packages else omit }}"
  run_once: true
  register: bundle_contents
"""

RETURN = """
manifest:
  description: The digest of the bundle's manifest.
  returned: success
  type: str
blobs:
  description: The digests of the bundle's files, with the drivers and updates.
  returned: success
  type: list
  elements: str
extra_blobs:
  description: Those of the drivers and updates alone, which the manifest does not list.
  returned: success
  type: list
  elements: str
versions:
  description: The version of each component.
  returned: success
  type: dict
files:
  description: The digest of each file, by architecture, component and file name.
  returned: success
  type: dict
images:
  description: The digest of each image's index, by its reference.
  returned: success
  type: dict
wheels:
  description: The digest of each wheel of the site's C(platform.packages), by its file name.
  returned: success
  type: dict
repositories:
  description: The digest of each package index, by C(system/architecture).
  returned: success
  type: dict
drivers:
  description: For each surveyed host that has cards, what the driver modules take.
  returned: success
  type: dict
updates:
  description: By host, the C(index) of its OS updates and the C(names) that are pending. Empty without O(installed).
  returned: success
  type: dict
for_every_host:
  description: Whether every server was surveyed. If not, RV(blobs) may lack the drivers of some.
  returned: success
  type: bool
notes:
  description: Warnings about the updates.
  returned: success
  type: list
  elements: str
"""
