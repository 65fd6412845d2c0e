"""What one host can tell about itself and, on a control host, about the cluster."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypedDict

from ansible_collections.aictl.cluster.plugins.module_utils.accelerators.card_taints import taint_reason
from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import Changes
from ansible_collections.aictl.cluster.plugins.module_utils.diagnostics import deadline, identity
from ansible_collections.aictl.cluster.plugins.module_utils.kube import endpoints, etcd, kubeadm, maintenance
from ansible_collections.aictl.cluster.plugins.module_utils.kube.api import Api
from ansible_collections.aictl.cluster.plugins.module_utils.kube.kubectl import is_ready
from ansible_collections.aictl.cluster.plugins.module_utils.os import systemd
from ansible_collections.aictl.cluster.plugins.module_utils.storage import share_health

# Well within the time that `status` gives a host, so that a hanging API server does not make it unknown.
DEADLINE_S = 6


class NodeHealth(TypedDict):
    ready: bool
    cordoned: bool
    offers: dict[str, int]
    held_back: str | None


class ControlPlaneHealth(TypedDict, total=False):
    etcd: bool
    api: bool
    nodes: dict[str, NodeHealth] | None


class Health(ControlPlaneHealth):
    cluster: str | None
    membership: str
    kubelet_version: str | None
    stopped: list[str]
    upgrading: str | None
    mounts: dict[str, share_health.MountState]
    holds_vip: bool


def _nodes(address: str) -> dict[str, NodeHealth]:
    return {
        node["metadata"]["name"]: {
            "ready": is_ready(node),
            "cordoned": node["spec"].get("unschedulable", False),
            "offers": {
                key: int(n)
                for key, n in node["status"].get("allocatable", {}).items()
                if "/" in key and n.isdigit() and int(n)
            },
            "held_back": taint_reason(node),
        }
        for node in Api(address).items("/api/v1/nodes")
    }


def report(changes: Changes, address: str, vip: str | None, units: Sequence[str], mounts: Sequence[str] = ()) -> Health:
    probes: dict[str, Callable[[], Any]] = {"mounts": partial(share_health.probe, mounts)}
    if is_control := etcd.DATA.exists():
        probes["etcd"] = partial(etcd.is_healthy, address)
        probes["api"] = partial(endpoints.api_is_ready, address)
        probes["nodes"] = partial(_nodes, address)
    answers, _unread = deadline.gather(probes, DEADLINE_S)
    found: Health = {
        "cluster": (identity.read_identity() or {}).get("id"),
        "membership": kubeadm.membership(),
        "kubelet_version": identity.kubelet_version(),
        "stopped": list(systemd.stopped(units)),
        "upgrading": maintenance.unfinished_step(),
        "mounts": answers.get("mounts", {}),
        "holds_vip": vip in identity.interfaces(),
    }
    if is_control:
        found["etcd"], found["api"] = answers.get("etcd", False), answers.get("api", False)
        found["nodes"] = answers.get("nodes") if found["api"] else None
    return found
