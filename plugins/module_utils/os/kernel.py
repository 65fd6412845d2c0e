"""Kernel modules, sysctls and swap: as they are now, and as they will be after a reboot."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from ansible_collections.aictl.cluster.plugins.module_utils.common.component import converge_text
from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import Changes, run
from ansible_collections.aictl.cluster.plugins.module_utils.common.files import HEADER, read_text
from ansible_collections.aictl.cluster.plugins.module_utils.os import sysctl


def _is_loaded(module: str) -> bool:
    # A module that is built in need not appear in /sys/module; what it provides does.
    return (
        Path("/sys/module", module).exists()
        or module in read_text(Path("/proc/filesystems")).split()
        or (module == "br_netfilter" and Path("/proc/sys/net/bridge").exists())
    )


def without_swap(fstab: str) -> str:
    return re.sub(r"(?m)^(?=[ \t]*[^#\s]\S*[ \t]+\S+[ \t]+swap(?:\s|$))", "# Switched off by aictl: ", fstab)


def _is_masked(unit: str) -> bool:
    return Path("/etc/systemd/system", unit).resolve() == Path("/dev/null")


def _converge_swap(changes: Changes) -> None:
    fstab = Path("/etc/fstab")
    if fstab.exists():
        # It can hold CIFS passwords.
        converge_text(changes, fstab, without_swap(read_text(fstab)), mode=None, secret=True)
    # systemd also finds swap by itself, on GPT partitions and zram, and would bring it back at boot.
    if not _is_masked("swap.target") and changes.make("keep swap off at boot"):
        run("systemctl", "mask", "--no-reload", "swap.target")
    if len(read_text(Path("/proc/swaps")).splitlines()) > 1 and changes.make("switch swap off"):
        run("swapoff", "--all", timeout=1800)


def converge(changes: Changes, modules: Sequence[str], sysctls: Mapping[str, int]) -> None:
    converge_text(changes, Path("/etc/modules-load.d/aictl.conf"), HEADER + "".join(f"{name}\n" for name in modules))
    for module in modules:
        if not _is_loaded(module) and changes.make(f"load {module}"):
            run("modprobe", module)
    sysctl.converge(changes, sysctls)
    _converge_swap(changes)
