"""Makes room for the cluster in what guards the host: its firewall, SELinux and NetworkManager."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ansible_collections.aictl.cluster.plugins.module_utils.common.component import converge_text, restart_marker
from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import Changes, run
from ansible_collections.aictl.cluster.plugins.module_utils.common.files import HEADER, read_text, write_atomically
from ansible_collections.aictl.cluster.plugins.module_utils.network import firewall
from ansible_collections.aictl.cluster.plugins.module_utils.os import selinux, systemd

NETWORK_MANAGER = Path("/etc/NetworkManager/conf.d/99-aictl.conf")


def _hide_from_network_manager(changes: Changes, interfaces: Sequence[str]) -> None:
    if not NETWORK_MANAGER.parent.parent.exists():
        return
    devices = ";".join(f"interface-name:{name}" for name in interfaces)
    # With +=, the list that the host already has is kept.
    wanted = f"{HEADER}[keyfile]\nunmanaged-devices+={devices}\n"
    marker = restart_marker("NetworkManager")
    if read_text(NETWORK_MANAGER) != wanted and changes.prepare(f"write {NETWORK_MANAGER}"):
        write_atomically(marker, "")
    converge_text(changes, NETWORK_MANAGER, wanted)
    if marker.exists() and not changes.check_mode:
        if systemd.is_running(systemd.show("NetworkManager")):
            run("systemctl", "reload", "NetworkManager")
        marker.unlink()


def converge(
    changes: Changes,
    interface: str,
    ports: Sequence[firewall.Port],
    pod_cidr: str,
    pod_interfaces: Sequence[str],
    pod_bridge: str | None,
    pod_routed_prefix: str | None,
    selinux_booleans: Sequence[str],
) -> None:
    _hide_from_network_manager(changes, pod_interfaces)
    firewall.converge(changes, interface, ports, firewall.Pods(pod_cidr, pod_bridge, pod_routed_prefix))
    selinux.switch_on(changes, selinux_booleans)
