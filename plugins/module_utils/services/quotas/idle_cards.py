"""Warns, and then stops, a workspace that holds a card without using it.

A card works only while a process that has it open takes processor time. Unlike the vendors' figures of load, that
misses no short burst, and tells apart those who share a card.
"""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from ansible_collections.aictl.cluster.plugins.module_utils.accelerators.card_processes import holds_card
from ansible_collections.aictl.cluster.plugins.module_utils.common.files import read_text
from ansible_collections.aictl.cluster.plugins.module_utils.kube.api import Api
from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import Item, full_name, pod_path
from ansible_collections.aictl.cluster.plugins.module_utils.kube.notices import NOTICE

# On a workspace's pod, from the hub.
ALLOWED = "aictl.cluster/idle-card-minutes"
_WARNING_MINUTES = 10
_WARNING = "This workspace has not used its card"
_SAMPLE_S = 5
# Of a core. A kernel that only waits takes less.
_BUSY = 0.02
_POD_UID = re.compile(r"kubepods.*pod([0-9a-f_-]{36})")


def _workspaces_with_cards() -> list[str]:
    """Their uids, from what kubelet keeps on disk."""
    allocations = read_text(Path("/var/lib/kubelet/device-plugins/kubelet_internal_checkpoint"))
    uids = (folder.name.rpartition("_")[2] for folder in Path("/var/log/pods").glob("*_workspace-*_*"))
    return [uid for uid in uids if uid in allocations]


def _card_holders(uids: Iterable[str]) -> dict[tuple[str, str], float]:
    """The processor seconds of each process that has a card open, by its pod's uid and its id."""
    if not (wanted := set(uids)):
        return {}
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):  # It has ended.
            pod = _POD_UID.search((process / "cgroup").read_text())
            if pod and (uid := pod[1].replace("_", "-")) in wanted and holds_card(process):
                user, system = (process / "stat").read_bytes().rpartition(b")")[2].split()[11:13]
                found[uid, process.name] = (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
    return found


class IdleMeter:
    """On each node."""

    def __init__(self) -> None:
        self._sampled_at = float("-inf")
        self._seconds: dict[tuple[str, str], float] = {}
        self._used_at: dict[str, float] = {}

    def minutes(self) -> dict[str, int]:
        """For which each workspace has been idle, by its uid."""
        if (now := time.monotonic()) - self._sampled_at >= _SAMPLE_S:
            uids = _workspaces_with_cards()
            seconds = _card_holders(uids)
            busy = {key[0] for key, count in seconds.items() if count - self._seconds.get(key, 0) >= _BUSY * _SAMPLE_S}
            self._used_at = {uid: now if uid in busy else self._used_at.get(uid, now) for uid in uids}
            self._sampled_at, self._seconds = now, seconds
        idle = {uid: int((now - used_at) // 60) for uid, used_at in self._used_at.items()}
        return {uid: minutes for uid, minutes in idle.items() if minutes}


def enforce(api: Api, pods: Iterable[Item], idle_minutes: Mapping[str, int]) -> None:
    """On the leader. It stops none that has not been warned."""
    for pod in pods:
        metadata = pod["metadata"]
        annotations, idle = metadata.get("annotations", {}), idle_minutes.get(metadata["uid"], 0)
        if not re.fullmatch(r"[0-9]{1,9}", annotations.get(ALLOWED, "")) or "deletionTimestamp" in metadata:
            continue
        allowed, notice = int(annotations[ALLOWED]), annotations.get(NOTICE, "")
        is_warned, is_due = notice.startswith(_WARNING), idle >= max(allowed - _WARNING_MINUTES, allowed // 2, 1)
        if is_warned and idle >= allowed:
            print(f"stopping {full_name(pod)}: its card has been idle for {idle} minutes", flush=True)
            api.delete(pod_path(pod), {"preconditions": {"uid": metadata["uid"]}})
        elif is_warned and not is_due:
            api.patch(pod_path(pod), {"metadata": {"annotations": {NOTICE: None}}})
        elif is_due and not notice:
            when = time.strftime("%H:%M %Z", time.localtime(time.time() + 60 * max(allowed - idle, 0)))
            text = f"{_WARNING} for {idle} minutes. Unless it does, it ends at {when}. Your files stay."
            api.patch(pod_path(pod), {"metadata": {"annotations": {NOTICE: text}}})
