"""Installs conda-forge's packages into the file system of an amd64 image."""

import asyncio
from collections.abc import Collection, Sequence
from pathlib import Path

import rattler

# What Debian 13 offers, whatever this machine runs.
_SYSTEM = {"__glibc": "2.41", "__linux": "6.12", "__unix": "0"}


def _needed(
    records: Sequence[rattler.RepoDataRecord], specs: Sequence[str], without: Collection[str]
) -> list[rattler.RepoDataRecord]:
    left = {record.name.normalized: record for record in records if record.name.normalized not in without}
    needed, wanted = [], list(specs)
    while wanted:
        if record := left.pop(wanted.pop().split()[0], None):
            needed.append(record)
            wanted += record.depends
    return needed


def install(tree: Path, prefix: str, specs: Sequence[str], without: Collection[str], cache: Path) -> None:
    """The packages in `without` are left out, with all that only they need."""
    system = [
        rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0"))
        for name, version in _SYSTEM.items()
    ]

    async def solve_and_install() -> None:
        gateway = rattler.Gateway(cache / "index")
        records = await rattler.solve(["conda-forge"], specs, gateway, ["linux-64", "noarch"], virtual_packages=system)
        await rattler.install(
            _needed(records, specs, without),
            tree / prefix,
            cache / "packages",
            execute_link_scripts=False,
            show_progress=False,
            alternative_target_prefix=f"/{prefix}",
        )

    asyncio.run(solve_and_install())
