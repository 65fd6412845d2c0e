"""The device files through which a job uses InfiniBand."""

from __future__ import annotations

import platform
from pathlib import Path

from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import Changes, attempt

DEVICES = Path("/dev/infiniband")
# The module that makes each kind. A host without rdma-core does not load them all by itself.
_MODULES = {"uverbs*": "ib_uverbs", "rdma_cm": "rdma_ucm"}


def _absent() -> list[str]:
    return [pattern for pattern in _MODULES if not any(DEVICES.glob(pattern))]


def converge(changes: Changes) -> None:
    """The device plugin looks for the files once, when it starts."""
    if not (absent := _absent()):
        return
    if changes.prepare("load the modules for RDMA"):
        for pattern in absent:
            attempt("modprobe", _MODULES[pattern])
        attempt("udevadm", "settle", "--timeout=60")  # At boot, an adapter's driver may still be loading.
    if still_absent := _absent():
        changes.warnings.append(
            f"{platform.node()} has no {DEVICES / still_absent[0]}, so its jobs use TCP. Check the adapters' driver"
        )
    else:
        changes.make("load the modules for RDMA")
