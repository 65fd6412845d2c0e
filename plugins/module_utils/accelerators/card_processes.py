"""Processes outside Kubernetes that hold an accelerator, such as a training run started over SSH."""

from __future__ import annotations

import os
import pwd
import re
import socket
import time
from collections.abc import Collection
from pathlib import Path
from typing import TypedDict

from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import Changes
from ansible_collections.aictl.cluster.plugins.module_utils.common.files import read_text
from ansible_collections.aictl.cluster.plugins.module_utils.kube.jobs import Job

_CARD = re.compile(r"/dev/(?:nvidia|davinci)(\d+)")
# Pods are judged through the API, and a system service, such as a driver's daemon, never ends by itself.
_NOT_A_JOB = re.compile(r"kubepods|/system\.slice/(?!(ssh|sshd|cron|crond|atd|run-[^/]*)\.s)[^/\n]+\.service")


class Holders(TypedDict):
    jobs: list[Job]
    waited: int


def _owner(process: Path) -> str:
    uid = process.stat().st_uid
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return str(uid)


def holds_card(process: Path, minors: Collection[int] | None = None) -> bool:
    for descriptor in (process / "fd").iterdir():
        try:
            if (card := _CARD.fullmatch(os.readlink(descriptor))) and (minors is None or int(card[1]) in minors):
                return True
        except FileNotFoundError:
            continue
    return False


def find(proc: Path = Path("/proc"), minors: Collection[int] | None = None) -> list[Job]:
    jobs: list[Job] = []
    for process in sorted(proc.glob("[0-9]*")):
        try:
            if not _NOT_A_JOB.search(read_text(process / "cgroup")) and holds_card(process, minors):
                name = f"process {process.name} ({read_text(process / 'comm').strip()})"
                jobs.append({"host": socket.gethostname(), "name": name, "owner": _owner(process)})
        except OSError:  # It has ended.
            continue
    return jobs


def report(changes: Changes, wait: int, minors: Collection[int] | None = None) -> Holders:
    started = time.monotonic()
    while (jobs := find(minors=minors)) and not changes.check_mode and time.monotonic() < started + wait:
        time.sleep(2)
    return {"jobs": jobs, "waited": int(time.monotonic() - started)}
