"""Holds users and PVCs to their disk limits, and deletes nothing. It runs on every node, as the unit aictl-quotas."""

from __future__ import annotations

import os
import threading
import time
import traceback
from collections.abc import Callable

from ansible_collections.aictl.cluster.plugins.module_utils.kube.informer import Informer, Lease, client, logging_errors
from ansible_collections.aictl.cluster.plugins.module_utils.kube.kubectl import ADMIN_CONF
from ansible_collections.aictl.cluster.plugins.module_utils.services.quotas import idle_cards
from ansible_collections.aictl.cluster.plugins.module_utils.services.quotas.accounts import NAMESPACE
from ansible_collections.aictl.cluster.plugins.module_utils.services.quotas.leader import Cluster, Leader
from ansible_collections.aictl.cluster.plugins.module_utils.services.quotas.meter import Meter
from ansible_collections.aictl.cluster.plugins.module_utils.services.quotas.node import Node
from ansible_collections.aictl.cluster.plugins.module_utils.services.quotas.scratch import ScratchGuard
from ansible_collections.aictl.cluster.plugins.module_utils.storage import host_storage, mount_units

_ROUND_S, _GUARD_ROUND_S = 2, 10
_WATCHED = ("namespaces", "nodes", "persistentvolumes", "pods")


class Candidate:
    """A control host. It follows the cluster only from the time that it first leads."""

    def __init__(self, settings: host_storage.Settings, shares: list[str]) -> None:
        self.classes = settings["classes"]
        self.lease, self.scratch = Lease(NAMESPACE, "leader", settings["node"]), ScratchGuard()
        self.meters: dict[str, Meter] = {}
        self.informers: dict[str, Informer] = {}
        self.leader: Leader | None = None
        self.cluster: Cluster | None = None
        for share in shares:
            self.meter_of(share)

    def meter_of(self, share: str) -> Meter:
        if share not in self.meters:
            self.meters[share] = Meter(share, lambda: mount_units.is_mounted(share))
        return self.meters[share]

    def keep_lease(self) -> None:
        meters = list(self.meters.values())
        for meter in meters:
            meter.probe()
        self.lease.keep(client(ADMIN_CONF), is_fit=not any(meter.is_silent for meter in meters))

    def lead(self) -> None:
        if not self.lease.is_held:
            self.cluster = None
            if self.leader and self.lease.holder != self.lease.host:
                self.leader = None
                for meter in self.meters.values():
                    meter.plan({})
            return
        api = client(ADMIN_CONF)
        self.informers = self.informers or {kind: Informer(ADMIN_CONF, f"/api/v1/{kind}") for kind in _WATCHED}
        self.leader = self.leader or Leader(api, self.meter_of, self.meters)
        self.cluster = Cluster.of({kind: own.items() for kind, own in self.informers.items()}, self.classes)
        self.leader.run_round(api, self.cluster)

    def guard_scratch(self) -> None:
        if cluster := self.cluster:
            self.scratch.run_round(client(ADMIN_CONF), cluster)

    def guard_cards(self) -> None:
        if cluster := self.cluster:
            pods = [pod for pods in cluster.pods_of.copy().values() for pod in pods]
            idle = {uid: count for own in cluster.reports.values() for uid, count in own.get("idle_cards", {}).items()}
            idle_cards.enforce(client(ADMIN_CONF), pods, idle)


def _repeat(task: Callable[[], None], pause: float) -> None:
    try:
        while True:
            with logging_errors(task.__name__):
                task()
            time.sleep(pause)
    finally:  # A fault in one thread ends all, so that the Lease lapses and systemd starts anew.
        traceback.print_exc()
        os._exit(1)


def main() -> None:
    own = host_storage.settings()
    shares = [os.path.dirname(folder) for name, folder in own["classes"].items() if name != "local"]
    if own["control"]:
        host = Candidate(own, shares)
        guards = [(guard, _GUARD_ROUND_S) for guard in (host.guard_scratch, host.guard_cards)]
        for task in ((host.keep_lease, _ROUND_S), (host.lead, _ROUND_S), *guards):
            threading.Thread(target=_repeat, args=task, daemon=True).start()
    _repeat(Node(own, shares).run_round, _ROUND_S)


if __name__ == "__main__":
    main()
