"""What no exporter tells of a host: its limits, services, mounts, certificates, backups and card faults."""

from __future__ import annotations

import re
import socket
from collections.abc import Iterator
from pathlib import Path

from ansible_collections.aictl.cluster.plugins.module_utils.accelerators import cards, xids
from ansible_collections.aictl.cluster.plugins.module_utils.backup import backups
from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import HostError, attempt
from ansible_collections.aictl.cluster.plugins.module_utils.common.files import read_text
from ansible_collections.aictl.cluster.plugins.module_utils.diagnostics import identity
from ansible_collections.aictl.cluster.plugins.module_utils.kube import certificates
from ansible_collections.aictl.cluster.plugins.module_utils.kube.endpoints import is_listening
from ansible_collections.aictl.cluster.plugins.module_utils.monitoring import shared
from ansible_collections.aictl.cluster.plugins.module_utils.monitoring.ports import LOOPBACK_PORTS
from ansible_collections.aictl.cluster.plugins.module_utils.monitoring.shared import sample
from ansible_collections.aictl.cluster.plugins.module_utils.storage import share_health

NFS_PORT = 2049


def services() -> Iterator[str]:
    own = shared.settings()
    for unit, state in zip(own["units"], attempt("systemctl", "is-active", *own["units"]).stdout.split()):
        yield sample("aictl_service_active", state in ("active", "reloading"), unit=unit)
    if own["vip"]:
        yield sample("aictl_holds_vip", own["vip"] in identity.interfaces())
    for name, value in own["cards"].get("limits", {}).items():
        yield sample(f"aictl_profile_{name}", value)


def mounts() -> Iterator[str]:
    for path, found in share_health.probe([mount["path"] for mount in share_health.recorded()]).items():
        yield sample("aictl_mount_up", found["state"] == "mounted", path=path)
        for key in ("bytes", "free_bytes"):
            if key in found:
                yield sample(f"aictl_mount_{key}", found[key], path=path)


def file_servers() -> Iterator[str]:
    for name, address in shared.settings().get("file_servers", {}).items():
        yield sample("aictl_nas_up", is_listening(address, NFS_PORT), host=name)


def last_backup(folder: str) -> float:
    """Before the first, the day that the host joined."""
    names = {path: backups.BACKUP_NAME.fullmatch(path.name) for path in Path(folder).glob("*.backup")}
    own = [path for path, name in names.items() if name and name[3] == socket.gethostname()]
    return max(path.stat().st_mtime for path in own or [identity.IDENTITY])


def expiries() -> Iterator[str]:
    if pem := read_text(shared.CERTIFICATE):
        yield sample("aictl_certificate_expiry_seconds", certificates.expiry(pem), name="monitoring")
    for found in certificates.expiries():
        yield sample("aictl_certificate_expiry_seconds", found["expires"], name=found["name"])
    if folder := shared.settings()["backups"]:
        yield sample("aictl_backup_timestamp_seconds", last_backup(folder))


def has_unhealthy_npu(exported: str) -> bool:
    return any(value != "1" for value in re.findall(r"(?m)^npu_chip_info_health_status\{.*\} (\S+)", exported))


class CardFaults:
    def __init__(self) -> None:
        # The kernel's buffer may turn over within minutes.
        self.events: dict[tuple[str, int], xids.Xid] = {}

    def __call__(self) -> Iterator[str]:
        vendor = shared.settings()["cards"].get("vendor")
        if vendor == "nvidia":
            self.events |= {(xid.bus, xid.code): xid for xid in xids.read_since_boot().xids}
        for xid in self.events.values():
            yield sample("aictl_xid_timestamp_seconds", xid.time, bus=xid.bus, xid=xid.code, fatal=int(xid.is_fatal))
        try:
            # The exporter does not say how bad it is, and npu-smi is too slow to be asked all day.
            if vendor == "ascend" and has_unhealthy_npu(
                shared.fetch("127.0.0.1", LOOPBACK_PORTS["cards"], "/metrics").decode()
            ):
                for chip in cards.read(vendor).accelerators:
                    yield sample("aictl_npu_health", 1, card=chip.minor, health=chip.health)
        except HostError:  # The missing exporter has its own alert.
            return
