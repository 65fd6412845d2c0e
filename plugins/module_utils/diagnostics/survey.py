"""Reads what a host is, and changes nothing."""

from __future__ import annotations

import json
import os
import platform
import shutil
import socket
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypedDict

from ansible_collections.aictl.cluster.plugins.module_utils.accelerators import drivers
from ansible_collections.aictl.cluster.plugins.module_utils.backup import backups
from ansible_collections.aictl.cluster.plugins.module_utils.common import bundle_key, site_record
from ansible_collections.aictl.cluster.plugins.module_utils.common.bundle import STORE, stored_blobs
from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import Changes, HostError
from ansible_collections.aictl.cluster.plugins.module_utils.common.files import read_text, sha256_of
from ansible_collections.aictl.cluster.plugins.module_utils.diagnostics import versions
from ansible_collections.aictl.cluster.plugins.module_utils.diagnostics.identity import (
    interfaces,
    kubelet_version,
    read_identity,
)
from ansible_collections.aictl.cluster.plugins.module_utils.hardware import pci
from ansible_collections.aictl.cluster.plugins.module_utils.kube import (
    encryption,
    endpoints,
    etcd,
    kubeadm,
    maintenance,
)
from ansible_collections.aictl.cluster.plugins.module_utils.monitoring import shared
from ansible_collections.aictl.cluster.plugins.module_utils.os import package_manager, system, systemd
from ansible_collections.aictl.cluster.plugins.module_utils.storage import local_disks, share_health

_SECURE_BOOT = Path("/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c")


class Cgroups(TypedDict):
    version: int
    controllers: list[str]


class CardSurvey(TypedDict):
    # The PCI id of each.
    cards: list[str]
    nvswitches: int
    # By vendor, the version of each part.
    drivers: dict[str, dict[str, str | None]]
    secure_boot: bool


class ControlPlaneSurvey(TypedDict):
    etcd_data: bool
    # Empty unless this host's member is healthy.
    etcd_members: list[etcd.Member]
    # Only of a member that is not healthy.
    etcd_index: int
    api_ready: bool
    control_plane_version: str | None
    etcd_version: str | None
    secrets_key: int
    is_encrypting: bool
    backups_have_passphrase: bool
    record: dict[str, Any] | None
    # The digest of the bundle's manifest.
    manifest: str | None


class Survey(system.Platform, ControlPlaneSurvey, CardSurvey):
    kernel: str
    apparmor: bool
    page_size: int
    package_sources: list[dict[str, str]]
    cgroups: Cgroups
    cpus: int
    memory_bytes: int
    free_bytes: int
    stored_blobs: list[str]
    # Both by address.
    bundle_certificate: dict[str, str]
    pinned_certificates: dict[str, str]
    interface: str | None
    listening_ports: list[int]
    holds_vip: bool
    vip_answers: bool
    identity: dict[str, Any] | None
    membership: str
    # The digest of the cluster's CA certificate.
    ca: str | None
    # The cause and the advice.
    disk_problem: list[str] | None
    has_mounts: bool
    is_monitored: bool
    upgrading: str | None
    reboot_required: bool
    containerd_version: str | None
    served_platforms: list[str]
    served_components: list[str]
    kubelet_version: str | None
    other_runtimes: list[str]
    clock: float


def _listening_ports() -> list[int]:
    rows = [line.split() for name in ("tcp", "tcp6") for line in read_text(Path("/proc/net", name)).splitlines()[1:]]
    return sorted({int(row[1].rpartition(":")[2], 16) for row in rows if row[3] == "0A"})


def _cgroups() -> Cgroups:
    root = Path("/sys/fs/cgroup")
    if (root / "cgroup.controllers").exists():
        return {"version": 2, "controllers": read_text(root / "cgroup.controllers").split()}
    return {"version": 1, "controllers": sorted(path.parent.name for path in root.glob("*/tasks"))}


def _is_taken(address: str, port: int) -> bool:
    try:
        socket.create_connection((address, port), timeout=0.5).close()
    except OSError as error:
        return isinstance(error, ConnectionRefusedError)
    return True


def _served(part: str) -> list[str]:
    try:
        return sorted(json.loads(read_text(STORE / "manifest.json"))[part])
    except (ValueError, KeyError):
        return []


def _cards() -> CardSurvey:
    devices = pci.scan()
    return {
        "cards": sorted(device.pci_id for device in devices if device.may_be_card),
        "nvswitches": sum(device.is_nvswitch for device in devices),
        "drivers": drivers.versions(devices),
        "secure_boot": _SECURE_BOOT.exists() and _SECURE_BOOT.read_bytes()[4:5] == b"\1",
    }


def _control_plane(address: str) -> ControlPlaneSurvey:
    has_data = etcd.DATA.exists()
    healthy = has_data and etcd.is_healthy(address)
    try:
        members = etcd.members(address) if healthy else []
    except HostError:
        members = []
    return {
        "etcd_data": has_data,
        "etcd_members": members,
        "etcd_index": etcd.last_index(address) if has_data and not healthy else 0,
        "api_ready": has_data and endpoints.api_is_ready(address),
        "control_plane_version": kubeadm.control_plane_version(),
        "etcd_version": kubeadm.etcd_version(),
        "secrets_key": encryption.key_number() or 0,
        "is_encrypting": encryption.UNFINISHED.exists(),
        "backups_have_passphrase": backups.SLOT.exists(),
        "record": site_record.summary(),
        "manifest": sha256_of(STORE / "manifest.json"),
    }


def survey(
    changes: Changes, address: str, vip: str | None, vip_port: int, optional: bool = False, disks: Sequence[str] = ()
) -> Survey:
    if not Path("/run/systemd/system").exists():
        raise HostError("this host does not run systemd", "Install a supported operating system.")
    if not changes.check_mode:
        # A killed run may have left these at work. What they leave behind is the state that counts.
        for unit in (package_manager.UNIT, drivers.UNIT, kubeadm.UNIT):
            if Path(f"/run/systemd/transient/{unit}.service").exists():
                systemd.wait_until_idle(unit)
    membership, own = kubeadm.membership(), interfaces()
    identity = read_identity()
    changes.warnings += system.own_release().warnings
    return {
        **system.platform_of_host(),
        "kernel": platform.release(),
        "apparmor": system.has_apparmor(),
        "page_size": os.sysconf("SC_PAGE_SIZE"),
        "package_sources": system.package_sources(),
        "cgroups": _cgroups(),
        "cpus": os.cpu_count() or 1,
        "memory_bytes": os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"),
        "free_bytes": shutil.disk_usage("/var/lib").free,
        "stored_blobs": stored_blobs(),
        "bundle_certificate": bundle_key.certificates(bundle_key.KEY_PAIR),
        "pinned_certificates": bundle_key.certificates(bundle_key.PINNED),
        "interface": own.get(address),
        "listening_ports": _listening_ports(),
        "holds_vip": vip in own,
        "vip_answers": bool(vip and not identity and _is_taken(vip, vip_port)),
        "identity": identity,
        "membership": membership,
        "ca": sha256_of(endpoints.PKI / "ca.crt") if membership == "member" else None,
        **_control_plane(address),
        **_cards(),
        "disk_problem": local_disks.first_use_problem(disks),
        "has_mounts": bool(share_health.recorded()),
        "is_monitored": shared.FOLDER.exists(),
        "upgrading": maintenance.unfinished_step(),
        "reboot_required": package_manager.reboot_is_required(),
        "containerd_version": versions.version_of("containerd") if membership in ("member", "restore") else None,
        "served_platforms": _served("repositories"),
        "served_components": _served("versions"),
        "kubelet_version": kubelet_version() if membership != "none" else None,
        "other_runtimes": [] if identity else [u for u in ("containerd", "docker", "kubelet") if systemd.is_busy(u)],
        "clock": time.time(),
    }
