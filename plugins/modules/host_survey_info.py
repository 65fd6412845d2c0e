# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
module: host_survey_info
short_description: Read a host's OS, hardware and cluster membership
description: Changes nothing. Its action plugin first pins the host's key, checks Python and measures the clock.
author: The aictl maintainers (!UNKNOWN)
extends_documentation_fragment:
  - aictl.cluster.common
  - aictl.cluster.address
options:
  vip:
    description: The virtual address of the API, if the site has one.
    type: str
  vip_port:
    description: HAProxy's port.
    type: int
    default: 8443
  optional:
    description: Whether a host that does not answer returns C(silent), and does not fail.
    type: bool
    default: false
  disks:
    description: The serial numbers of the local disks that are to be used. It says what stands in the way.
    type: list
    elements: str
    default: []
"""

EXAMPLES = """
- name: Survey the host
  aictl.cluster.host_survey_info:
    address: "{{ aictl_address }}"
    vip: "{{ aictl_site.kubernetes.vip }}"
    vip_port: "{{ aictl_site.kubernetes.vip_port }}"
  register: preflight_host
"""

RETURN = """
silent:
  description: The cause and the advice. None of the other values is returned then.
  returned: if O(optional=true) and the host cannot be surveyed
  type: list
  elements: str
python:
  description: The interpreter that the action plugin has found on the host, or brought to it.
  returned: success
  type: str
system:
  description: The operating system, as the site file names it.
  returned: success
  type: str
architecture:
  description: The CPU's architecture, such as C(amd64) or C(arm64).
  returned: success
  type: str
kernel:
  description: The running kernel's release.
  returned: success
  type: str
apparmor:
  description: Whether AppArmor is enabled.
  returned: success
  type: bool
secure_boot:
  description: Whether Secure Boot is on.
  returned: success
  type: bool
cgroups:
  description: The C(version) and the C(controllers).
  returned: success
  type: dict
cpus:
  description: The number of logical CPUs.
  returned: success
  type: int
page_size:
  description: In bytes.
  returned: success
  type: int
memory_bytes:
  description: The physical memory.
  returned: success
  type: int
free_bytes:
  description: The free space in /var/lib.
  returned: success
  type: int
package_sources:
  description: The host's package repositories on the network.
  returned: success
  type: list
  elements: dict
reboot_required:
  description: Whether installed updates wait for a reboot.
  returned: success
  type: bool
other_runtimes:
  description: Which of containerd, docker and kubelet run on a host that belongs to no cluster.
  returned: success
  type: list
  elements: str
interface:
  description: The interface that has O(address), or null.
  returned: success
  type: str
listening_ports:
  description: The TCP ports that are in use.
  returned: success
  type: list
  elements: int
holds_vip:
  description: Whether the host has the address O(vip).
  returned: success
  type: bool
vip_answers:
  description: Whether something answers at O(vip). Only a host that belongs to no cluster tries.
  returned: success
  type: bool
identity:
  description: What the host records of its cluster, such as the C(id), or null.
  returned: success
  type: dict
membership:
  description: C(none), C(member), or the unfinished step, which is C(init), C(join), C(restore) or C(teardown).
  returned: success
  type: str
upgrading:
  description: The step of an upgrade that has not ended, or null.
  returned: success
  type: str
ca:
  description: On a member, the SHA-256 of the cluster's CA certificate. Otherwise null.
  returned: success
  type: str
containerd_version:
  description: Null unless the host is a member, or is being restored.
  returned: success
  type: str
kubelet_version:
  description: Null on a host that has not begun to join.
  returned: success
  type: str
control_plane_version:
  description: The version of this host's control plane, if it has one.
  returned: success
  type: str
etcd_version:
  description: The version of this host's etcd, if it has one.
  returned: success
  type: str
etcd_data:
  description: Whether the host has etcd's data.
  returned: success
  type: bool
etcd_members:
  description: etcd's members. Empty unless this host's member is healthy.
  returned: success
  type: list
etcd_index:
  description: The last index of a member that is not healthy. Otherwise 0.
  returned: success
  type: int
api_ready:
  description: Whether this host's API server is ready.
  returned: success
  type: bool
secrets_key:
  description: The number of the key with which Secrets are encrypted, or 0.
  returned: success
  type: int
is_encrypting:
  description: Whether a change of that key has not ended.
  returned: success
  type: bool
backups_have_passphrase:
  description: Whether a passphrase opens the host's daily backups.
  returned: success
  type: bool
record:
  description: The host's record of the last applied site, without its files, or null.
  returned: success
  type: dict
manifest:
  description: The digest of the manifest of the bundle on this host, or null.
  returned: success
  type: str
stored_blobs:
  description: The start of the digest of each of the bundle's files on this host.
  returned: success
  type: list
  elements: str
served_platforms:
  description: Each C(system/architecture) for which that bundle has packages.
  returned: success
  type: list
  elements: str
bundle_certificate:
  description: The certificate of this host's bundle server, by address.
  returned: success
  type: dict
pinned_certificates:
  description: The bundle servers' certificates that this host trusts, by address.
  returned: success
  type: dict
cards:
  description: The PCI id of each device that may be an accelerator.
  returned: success
  type: list
  elements: str
nvswitches:
  description: The number of NVSwitches.
  returned: success
  type: int
drivers:
  description: The versions of the accelerators' software, by vendor and part.
  returned: success
  type: dict
disk_problem:
  description: Why O(disks) cannot be used, and the advice, or null.
  returned: success
  type: list
  elements: str
has_mounts:
  description: Whether aictl has set up mounts here.
  returned: success
  type: bool
is_monitored:
  description: Whether aictl's monitoring is installed.
  returned: success
  type: bool
clock:
  description: The host's time, in seconds since the epoch.
  returned: success
  type: float
clock_offset:
  description: By how many seconds that is ahead of the controller's.
  returned: success
  type: float
"""

from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.module_utils.diagnostics.survey import survey

MODULE = Module(
    survey,
    address={"type": "str", "required": True},
    vip={"type": "str"},
    vip_port={"type": "int", "default": 8443},
    optional={"type": "bool", "default": False},
    disks={"type": "list", "elements": "str", "default": []},
)

if __name__ == "__main__":
    MODULE.run()
