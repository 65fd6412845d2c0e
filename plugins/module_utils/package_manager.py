"""What apt and dnf have in common."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

from ansible_collections.aictl.cluster.plugins.module_utils.bundle import Mirrors
from ansible_collections.aictl.cluster.plugins.module_utils.work import RUN_FOLDER, Changes

UNIT = "aictl-packages"
# Not a temporary folder: the package manager must find its files there even if this process is killed.
WORK = Path("/var/cache/aictl-packages")
STALE_BUNDLE = "If the host is newer than the bundle's packages, delete bundle/parts in the controller's cache."
# In /run, so that the reboot itself clears it. The first is the OS's own.
REBOOT_FLAGS = [Path("/run/reboot-required"), RUN_FOLDER / "reboot-required"]


def reboot_is_required() -> bool:
    return any(flag.exists() for flag in REBOOT_FLAGS)


class PackageManager(Protocol):
    def missing(self, names: Sequence[str]) -> list[str]: ...

    def install(self, names: Sequence[str], index: str, source: Mirrors, wait: bool = True) -> None:
        """From the bundle's repository alone, with WORK as an empty folder to use."""

    def versions(self) -> dict[str, str]:
        """Of every installed package."""

    def install_exactly(self, versions: Mapping[str, str | None], index: str, source: Mirrors, expendable: str) -> None:
        """Up or down to these versions. Packages whose names match `expendable` may make way."""

    def installed(self, unheld: Sequence[str]) -> str:
        """What the controller needs in order to work out this host's updates."""

    def update(self, index: str, source: Mirrors) -> None:
        """Takes every newer package of the repository, with WORK as an empty folder to use."""

    def held(self) -> list[str]: ...

    def set_held(self, names: Sequence[str], held: bool) -> None: ...

    def limit_automatic_updates(self, changes: Changes, allowed: bool) -> None: ...
