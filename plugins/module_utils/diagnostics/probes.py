"""What `doctor` asks of one host. It only reads, and a probe that fails or hangs costs only its own answer."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from ansible_collections.aictl.cluster.plugins.module_utils.accelerators import cards, xids
from ansible_collections.aictl.cluster.plugins.module_utils.accelerators.card_taints import taint_reason
from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import (
    Changes,
    HostError,
    attempt,
    last_lines,
)
from ansible_collections.aictl.cluster.plugins.module_utils.common.files import read_text
from ansible_collections.aictl.cluster.plugins.module_utils.diagnostics import deadline, identity
from ansible_collections.aictl.cluster.plugins.module_utils.hardware import pci
from ansible_collections.aictl.cluster.plugins.module_utils.kube import (
    certificates,
    drain,
    endpoints,
    etcd,
    kubeadm,
    pod_usage,
)
from ansible_collections.aictl.cluster.plugins.module_utils.kube.api import Api
from ansible_collections.aictl.cluster.plugins.module_utils.kube.endpoints import is_listening
from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import ENDED, Item, full_name
from ansible_collections.aictl.cluster.plugins.module_utils.kube.kubectl import is_ready
from ansible_collections.aictl.cluster.plugins.module_utils.monitoring import shared
from ansible_collections.aictl.cluster.plugins.module_utils.monitoring.ports import PORTS
from ansible_collections.aictl.cluster.plugins.module_utils.os import systemd
from ansible_collections.aictl.cluster.plugins.module_utils.services.agent import healing, host_metrics
from ansible_collections.aictl.cluster.plugins.module_utils.services.freezer import freezer
from ansible_collections.aictl.cluster.plugins.module_utils.storage import share_health

DEADLINE_S = 20
_FOLDERS = ["/", "/var/lib/etcd", "/var/lib/containerd", "/var/lib/kubelet", "/var/lib/aictl", "/var/log"]


def _stopped(units: Sequence[str]) -> dict[str, str]:
    return {unit: f"{state}: {last_lines(systemd.journal(unit), 2)}" for unit, state in systemd.stopped(units).items()}


def _disks(more: Sequence[str]) -> list[dict[str, Any]]:
    found: dict[int, dict[str, Any]] = {}
    for folder in filter(os.path.isdir, [*_FOLDERS, *more]):
        room = os.statvfs(folder)
        free = {"free": room.f_bavail / max(room.f_blocks, 1), "free_bytes": room.f_bavail * room.f_frsize}
        free["free_inodes"] = room.f_favail / room.f_files if room.f_files else 1
        found.setdefault(
            os.stat(folder).st_dev, {"path": folder, "read_only": bool(room.f_flag & os.ST_RDONLY), **free}
        )
    return list(found.values())


def _kernel() -> dict[str, Any]:
    bonds = {path.name: read_text(path) for path in Path("/proc/net/bonding").glob("*")}
    return {
        "forwards": read_text(Path("/proc/sys/net/ipv4/ip_forward")).strip() == "1",
        "swap": read_text(Path("/proc/swaps")).splitlines()[1:],
        "links_down": {
            bond: re.findall(r"Slave Interface: (\S+)\nMII Status: down", text) for bond, text in bonds.items()
        },
        "raids": re.findall(r"(?m)^(md\w+) :.*\n.*(\[U*_[U_]*\])", read_text(Path("/proc/mdstat"))),
    }


def _cards(vendor: str) -> dict[str, Any]:
    found: dict[str, Any] = {"on_bus": [device.bus_id for device in pci.scan() if device.is_card]}
    try:
        return found | {"listed": [asdict(card) for card in cards.read(vendor).accelerators]}
    except HostError as error:
        return found | {"complaint": str(error)}


def _kernel_log() -> dict[str, Any]:
    log = xids.read_since_boot()
    return {"xids": [xid._asdict() for xid in log.xids], "damaged": [message.text for message in log.damaged[-3:]]}


def _trouble(pod: Item) -> str:
    for status in [*pod["status"].get("initContainerStatuses", []), *pod["status"].get("containerStatuses", [])]:
        end = status["state"].get("terminated") or status.get("lastState", {}).get("terminated") or {}
        waiting = status["state"].get("waiting", {}).get("reason", "")
        if status["state"].get("terminated", {}).get("exitCode") or re.search("BackOff|Err", waiting):
            return " ".join(filter(None, [waiting, end.get("reason"), end.get("message", "")[-1500:]]))
    return ""


def _cluster(address: str) -> dict[str, Any] | None:
    if not endpoints.api_is_ready(address):
        return None
    api = Api(address)
    nodes = {
        node["metadata"]["name"]: {"ready": is_ready(node), "cordoned_for": drain.cordoned_for(node)}
        | {
            "fault": healing.fault_record(node),
            "held_back": taint_reason(node),
            "offers": node["status"].get("allocatable", {}),
        }
        for node in api.items("/api/v1/nodes")
    }
    pods = [
        {
            "name": full_name(pod),
            "host": pod["spec"].get("nodeName"),
            "trouble": trouble,
        }
        | {"is_users": pod_usage.is_users(pod), "has_ended": pod["status"]["phase"] in ENDED}
        for pod in api.items("/api/v1/pods?fieldSelector=status.phase!=Succeeded")
        if (trouble := _trouble(pod))
    ]
    return {"nodes": nodes, "pods": pods}


def _idle_jobs() -> list[dict[str, Any]]:
    hour = "avg by (namespace, name) (avg_over_time(aictl:pod_card_ratio{kind='job'}[1h]))"
    rows = shared.query(f"{hour} < 0.9 and on (namespace, name) aictl:pod_card_ratio offset 1h")
    return [labels | {"load": load} for labels, load in rows]


def report(
    changes: Changes,
    address: str,
    vip: str | None,
    units: Sequence[str],
    shares: Sequence[str],
    file_servers: Sequence[str],
    vendor: str | None,
    backups: str | None,
) -> dict[str, Any]:
    own = shared.settings()
    monitoring_units = [unit for unit in own.get("units", []) if unit in shared.UNITS]
    if own:
        monitoring_units.insert(0, "aictl-agent")
    probes: dict[str, Callable[[], Any]] = {
        "stopped": partial(_stopped, [*units, *monitoring_units]),
        "disks": partial(_disks, [folder for folder in [own.get("folder")] if folder]),
        "kernel": _kernel,
        "frozen_pods": freezer.frozen_pods,
        "clock": lambda: attempt("chronyc", "-c", "tracking", timeout=5).stdout.strip().split(","),
        "certificates": certificates.expiries,
        "mounts": partial(share_health.probe, shares),
        "file_servers": lambda: {server: is_listening(server, host_metrics.NFS_PORT) for server in file_servers},
    }
    if vendor:
        probes["cards"] = partial(_cards, vendor)
    if vendor == "nvidia":  # Apart from the cards, as nvidia-smi may hang after an Xid.
        probes["kernel log"] = _kernel_log
    if backups:
        probes["etcd"] = lambda: {"runs": is_listening(address, 2379), "healthy": etcd.is_healthy(address)}
        probes |= {"cluster": partial(_cluster, address), "backup": partial(host_metrics.last_backup, backups)}
    if own.get("is_server") and is_listening(address, PORTS["prometheus"]):
        probes["idle_jobs"] = _idle_jobs
    known = {"id": (identity.read_identity() or {}).get("id"), "membership": kubeadm.membership(), "now": time.time()}
    found, unread = deadline.gather(probes, DEADLINE_S)
    return {"checkup": known | {"holds_vip": vip in identity.interfaces(), **found, "unread": unread}}


def require_sound_cards(changes: Changes, vendor: str, count: int) -> None:
    """For a node that is to take jobs again."""
    advice = "It stays closed. Run `aictl doctor`; a reboot clears many such faults."
    try:
        found = cards.read(vendor).accelerators
    except HostError as error:
        raise HostError(f"its cards do not answer: {error}", advice) from error
    if len(found) != count:
        raise HostError(f"{cards.TOOLS[vendor]} finds {len(found)} cards, and its profile has {count}", advice)
    if unhealthy := [f"NPU {card.minor} is {card.health}" for card in found if card.health in ("Alarm", "Critical")]:
        raise HostError(", ".join(unhealthy), advice)
