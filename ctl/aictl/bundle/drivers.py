"""The card drivers of each host. They depend on its kernel, and so stay out of the manifest."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from aictl.bundle import apt, dnf
from aictl.bundle.build import Platform, package_sources, store_of
from aictl.bundle.vendor import Vendor
from aictl.site import drivers
from aictl.site.model import Site
from aictl.site.systems import operating_systems

_NVIDIA_MACHINES = {"amd64": "x86_64", "arm64": "sbsa"}


class Gatherer:
    def __init__(self, site: Site) -> None:
        self.site, self.store = site, store_of(site)
        self.blobs: set[str] = set()

    def _part(self, recipe: Any, make: Any) -> dict[str, Any]:
        part = self.store.part(recipe, make)
        self.blobs |= set(part["blobs"])
        return part

    def _file(self, path: Path) -> dict[str, str]:
        def make() -> dict[str, Any]:
            with path.open("rb") as stream:
                return {"blobs": [self.store.add_stream(stream)]}

        found = path.stat()
        (digest,) = self._part(["file", str(path), found.st_size, found.st_mtime_ns], make)["blobs"]
        return {"name": path.name, "digest": digest}

    def _repository(self, platform: Platform, names: list[str], vendor: Vendor) -> dict[str, Any]:
        system = operating_systems()[platform.system]
        common = self.store, platform.system, platform.architecture, names, package_sources(self.site, platform)

        def make() -> dict[str, Any]:
            if system.manager == "dnf":
                return dnf.vendor_repository(*common, vendor)
            return apt.vendor_repository(*common, Path(system.keyring), vendor)

        return self._part(["drivers", platform.system, platform.architecture, names, vendor], make)

    def _nvidia(self, name: str, survey: drivers.Survey, platform: Platform) -> dict[str, Any]:
        version, packages, names = drivers.choose_nvidia(self.site, name, survey)

        def own(url: str) -> str:
            return drivers.for_host([url], survey, machine=_NVIDIA_MACHINES[platform.architecture])[0]

        vendor = Vendor(
            [(own(source.url), source.key and own(source.key)) for source in packages.sources if source.url],
            [component for source in packages.sources for component in source.components],
            list(filter(None, (version, packages.container_toolkit_version))),
        )
        part = self._repository(platform, names, vendor)
        coupled = {package: found for package, found in part["versions"].items() if vendor.couples(package, found)}
        if not any(version in found for found in coupled.values()):
            raise drivers.NoDriver(f"the sources of {platform.system} have no NVIDIA driver {version}", "Pin another.")
        wanted = {package.partition("=")[0]: None for package in names} | coupled
        return {"version": version, "packages": wanted, "index": part["index"]}

    def _ascend(self, name: str, survey: drivers.Survey, platform: Platform) -> dict[str, Any]:
        versions, installers = drivers.choose_ascend(self.site, name, survey)
        needed = self.site.catalog.ascend_packages.get(operating_systems()[platform.system].manager, [])
        names = drivers.for_host(needed, survey) if "driver" in installers else []
        return {
            "versions": versions,
            "installers": {kind: self._file(path) for kind, path in installers.items()},
            "packages": names,
            "index": self._repository(platform, names, Vendor([], [], []))["index"] if names else None,
        }

    def for_host(self, name: str, survey: drivers.Survey, platform: Platform) -> dict[str, Any]:
        ordered = self.site.cards[name].ordered
        if own := {"nvidia": self._nvidia, "ascend": self._ascend}.get(ordered.vendor):
            return own(name, survey, platform) | {"moves": drivers.moves(self.site, name, survey)}
        files = {"installer": ordered.installer and ordered.installer.file, "plugin": ordered.plugin}
        return {key: self._file(self.site.resolve(file)) for key, file in files.items() if file} | {"moves": []}


def gather_drivers(
    site: Site, platforms: list[Platform], surveys: Mapping[str, drivers.Survey]
) -> tuple[dict[str, Any], set[str]]:
    """By host, and their blobs."""
    gatherer, by_kind = Gatherer(site), {(platform.system, platform.architecture): platform for platform in platforms}
    found = {
        name: gatherer.for_host(name, survey, by_kind[survey["system"], survey["architecture"]])
        for name, survey in surveys.items()
        if name in site.cards
    }
    return found, gatherer.blobs
