"""NVIDIA's Xid errors, from the kernel's log. DCGM's gauge of the last one stays set, and misses some."""

from __future__ import annotations

import re
import time
from typing import NamedTuple

from ansible_collections.aictl.cluster.plugins.module_utils.work import attempt

# NVIDIA's catalogue asks for a reset or a reboot after these. The rest are a program's own, or only for the record.
FATAL = frozenset({46, 48, 54, 62, 64, 74, 79, 95, 109, 110, 119, 120, 136, 140, 143, 156, 158})
FELL_OFF = 79
_BUS = r"([0-9a-fA-F]{4,8}:[0-9a-fA-F]{2}:[0-9a-fA-F]{2})"
# Anchored, as a program chooses its own name, which the kernel repeats in other lines.
_LINE = re.compile(
    rf"(?m)^(?:\[ *([^\]\n]*)\] *)?NVRM: (?:Xid \((?:PCI:)?{_BUS}\): (\d{{1,4}}),"
    rf"|GPU {_BUS}\.\d: GPU has fallen off the bus)"
)


class Xid(NamedTuple):
    bus: str
    code: int
    time: float

    @property
    def is_fatal(self) -> bool:
        return self.code in FATAL


def parse(log: str, booted: float) -> list[Xid]:
    """The latest of each code on each card. One with no count of seconds is dated at the boot."""
    latest = {}
    for stamp, bus, code, lost in _LINE.findall(log):
        seconds = float(stamp) if re.fullmatch(r"\d+\.\d+", stamp) else 0
        latest[(bus or lost).lower(), int(code or FELL_OFF)] = round(booted + seconds)
    return [Xid(*key, when) for key, when in latest.items()]


def since_boot() -> list[Xid]:
    return parse(attempt("dmesg", timeout=5).stdout, time.time() - time.monotonic())
