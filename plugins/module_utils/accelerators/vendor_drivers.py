"""Hands a host's driver to its vendor's module."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ansible_collections.aictl.cluster.plugins.module_utils.accelerators import ascend_driver, drivers, nvidia_driver
from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import Changes, HostError


def converge(
    changes: Changes,
    nvidia: Mapping[str, Any] | None,
    ascend: Mapping[str, Any] | None,
    mirrors: Sequence[str],
    manager: str,
    in_use: bool,
) -> drivers.DriverResult:
    if nvidia and not ascend:
        return nvidia_driver.converge(changes, mirrors=mirrors, manager=manager, in_use=in_use, **nvidia)
    if ascend and not nvidia:
        return ascend_driver.converge(changes, mirrors=mirrors, manager=manager, in_use=in_use, **ascend)
    raise HostError("give either `nvidia` or `ascend`")
