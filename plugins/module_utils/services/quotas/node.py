"""Each node's part of the disk limits: it reports what only it can see, and ends the SSH sessions that must end."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from ansible_collections.aictl.cluster.plugins.module_utils.common.files import read_text
from ansible_collections.aictl.cluster.plugins.module_utils.kube.informer import Informer, client, logging_errors
from ansible_collections.aictl.cluster.plugins.module_utils.kube.kubectl import KUBELET_CONF
from ansible_collections.aictl.cluster.plugins.module_utils.services.quotas import notices, processes, uploads
from ansible_collections.aictl.cluster.plugins.module_utils.services.quotas.accounts import (
    GIB,
    MIB,
    NAMESPACE,
    Account,
    Use,
    total,
)
from ansible_collections.aictl.cluster.plugins.module_utils.services.quotas.idle_cards import IdleMeter
from ansible_collections.aictl.cluster.plugins.module_utils.services.quotas.meter import Meter
from ansible_collections.aictl.cluster.plugins.module_utils.services.quotas.scratch import KUBELETS_RESERVE
from ansible_collections.aictl.cluster.plugins.module_utils.services.quotas.tenants import (
    REPORT,
    Report,
    Volume,
    accounts_in,
    volumes_in,
)
from ansible_collections.aictl.cluster.plugins.module_utils.storage import host_storage, mount_units, xfs_quotas
from ansible_collections.aictl.cluster.plugins.module_utils.storage.mounts import parse_mountinfo

_SCAN_S = 5
# A restore of the cluster may have taken the report back.
_RESEND_S = 600


def _devices(points: Iterable[str]) -> set[int]:
    """From the kernel's table, as a look at a dead share would hang."""
    lines = read_text(Path("/proc/self/mountinfo")).split("\n")
    own = [line.split(" ")[2] for line in lines if parse_mountinfo(line).keys() & set(points)]
    return {os.makedev(*map(int, device.split(":"))) for device in own}


def _rounded(size: int, step: int) -> int:
    """Or the Node would be written to for every byte."""
    return size // step * step


class Node:
    def __init__(self, settings: host_storage.Settings, shares: list[str]) -> None:
        self.settings, self.shares = settings, shares
        self.volumes = Informer(KUBELET_CONF, "/api/v1/persistentvolumes")
        self.meter = Meter(settings["local_path"], self._has_local_disks)
        self.hard_quotas = xfs_quotas.HardQuotas(settings["local_path"])
        self.idle_cards = IdleMeter()
        self._config_maps: Informer | None = None
        self._deleted: list[list[int]] = []
        self._scan: threading.Thread | None = None
        self._sent: tuple[dict[str, object] | None, float] = (None, 0)

    def _has_local_disks(self) -> bool:
        return not self.settings["has_disks"] or mount_units.is_mounted(self.settings["local_path"])

    def _accounts(self) -> list[dict[str, Account]]:
        """Of each tenant. Only login and storage hosts come to ask."""
        self._config_maps = self._config_maps or Informer(KUBELET_CONF, f"/api/v1/namespaces/{NAMESPACE}/configmaps")
        return [accounts_in(item) for item in self._config_maps.items()]

    def _scan_deleted(self) -> None:
        """In a process of its own, which hangs if a file's share is dead."""
        done = subprocess.run([sys.executable, "-s", "-m", processes.__name__], stdout=subprocess.PIPE, check=False)
        self._deleted = json.loads(done.stdout or "[]")
        time.sleep(_SCAN_S)

    def _deleted_report(self, uids: set[int]) -> Report:
        if uids and not (self._scan and self._scan.is_alive()):
            self._scan = threading.Thread(target=self._scan_deleted, daemon=True)
            self._scan.start()
        self._deleted = [file for file in self._deleted if file[0] in uids]
        shares = _devices(self.shares) if self._deleted else set()
        on_shares: dict[str, Use] = defaultdict(Use)
        on_node: dict[str, int] = defaultdict(int)
        for uid, device, size in self._deleted:
            if device in shares:
                on_shares[str(uid)] = on_shares[str(uid)].plus(Use(size, 1))
            else:
                on_node[str(uid)] += size
        return {
            "deleted": {uid: use for uid, use in on_shares.items() if use.exceeds(Use(MIB, 100))},
            "deleted_scratch": {uid: size for uid, size in on_node.items() if size > MIB},
        }

    def _volume_report(self, volumes: list[Volume], has_writers: bool) -> Report:
        if volumes:
            self.meter.probe()
        results = self.meter.results()
        uses = {area: total(tally.values()) for area, (tally, _unused) in results.items()}
        self.meter.plan({v.area: v.limit.minus(uses.get(v.area, Use())) if has_writers else None for v in volumes})
        measured = {area for area, (_unused, began) in results.items() if began is not None}
        report: Report = {"volumes": {v.name: uses[v.area] for v in volumes if v.area in measured}}
        if volumes and (free := self.meter.free_bytes) is not None:
            report["free_bytes"] = _rounded(max(free - int(KUBELETS_RESERVE * self.meter.size), 0), GIB)
        return report

    def _send(self, report: dict[str, object]) -> None:
        sent, sent_at = self._sent
        if report != sent or time.monotonic() - sent_at > _RESEND_S:
            annotations = {REPORT: json.dumps(report, sort_keys=True) if report else None}
            client(KUBELET_CONF).patch(
                f"/api/v1/nodes/{self.settings['node']}", {"metadata": {"annotations": annotations}}
            )
            self._sent = (report, time.monotonic())

    def _end_sessions(self, sessions: set[int]) -> None:
        accounts = {key: account for tenant in self._accounts() for key, account in tenant.items()}
        for uid in sessions:
            if (account := accounts.get(f"user/{uid}")) and account.is_closed:
                processes.end_sessions(uid, notices.session_notice(account))

    def run_round(self) -> None:
        uids = set(processes.processes().values())
        if sessions := uids & processes.logins():
            with logging_errors("ending sessions"):
                self._end_sessions(sessions)
        volumes: list[Volume] = []
        with logging_errors("reading the volumes"):
            volumes = volumes_in(self.volumes.items(), self.settings["classes"])
        own = [volume for volume in volumes if volume.node == self.settings["node"]]
        report = Report(sessions=sorted(sessions | uploads.recent()))
        report |= self._deleted_report(uids) | self._volume_report(own, bool(uids))
        report["idle_cards"] = self.idle_cards.minutes()
        with logging_errors("reporting"):
            self._send({key: value for key, value in report.items() if value not in ([], {})})
        if xfs_quotas.are_on(self.settings["local_path"]):
            with logging_errors("setting hard quotas"):
                self.hard_quotas.keep(self._accounts(), volumes)
