"""Puts together the bundle of a site for the platforms that its hosts really have."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aictl.bundle import apt, dnf
from aictl.bundle.artifacts import add_artifact
from aictl.bundle.images import add_image
from aictl.bundle.shelf import Shelf
from aictl.bundle.store import Store, canonical_json
from aictl.bundle.upstream import Upstream
from aictl.errors import Refused
from aictl.site.model import Site
from aictl.site.schema import PackageSource
from aictl.site.systems import operating_systems

FORMAT = 1


@dataclass(frozen=True)
class Platform:
    system: str
    architecture: str
    package_sources: Sequence[PackageSource] = ()


def store_of(site: Site, online: bool = False) -> Store:
    upstream = Upstream(site.settings.bundle.mirrors, site.settings.bundle.proxy)
    return Store(upstream=upstream, shelf=None if online else Shelf.of(site))


def package_sources(site: Site, platform: Platform) -> list[PackageSource]:
    system = operating_systems()[platform.system]
    # Where the distribution's own are enabled, other vendors' repositories must not outbid them.
    own = [source for source in platform.package_sources if source.suite in system.repositories]
    return [
        source.model_copy(update={"keyring": source.keyring and str(site.resolve(source.keyring))})
        for source in site.settings.bundle.package_sources.get(platform.system) or own or platform.package_sources
    ]


def package_names(site: Site, platform: Platform) -> list[str]:
    system = operating_systems()[platform.system]
    wanted = {name for group in system.packages.values() for name in group}
    for groups, own in map(site.extra_packages, site.servers):
        wanted |= {*own, *(name for group in groups for name in system.extras[group])}
    return sorted(wanted)


def add_packages(store: Store, site: Site, platform: Platform, names: Sequence[str]) -> dict[str, Any]:
    system, pinned = operating_systems()[platform.system], platform.system in site.settings.bundle.package_sources
    common = store, platform.system, platform.architecture, names, package_sources(site, platform)
    if system.manager == "dnf":
        return dnf.add_repository(*common, pinned)
    return apt.add_repository(*common, Path(system.keyring), pinned)


def gather_updates(site: Site, platform: Platform, installed: Mapping[str, str]) -> dict[str, Any]:
    """The `index` and `blobs` of the OS updates for these hosts, and the names that are `pending` on each."""
    if site.bundles:
        raise Refused("an offline bundle holds no OS updates. With a mirror in reach, run `aictl bundle unload` first.")
    system = operating_systems()[platform.system]
    common = store_of(site), platform.system, platform.architecture, installed, package_sources(site, platform)
    return dnf.add_updates(*common) if system.manager == "dnf" else apt.add_updates(*common, Path(system.keyring))


def build_bundle(site: Site, platforms: Sequence[Platform], store: Store | None = None) -> tuple[str, dict[str, Any]]:
    """Returns the manifest and its digest. The manifest and all that it lists are in the controller's store."""
    store = store or store_of(site)
    kubernetes = site.settings.kubernetes
    downloads = site.downloads
    architectures = sorted({platform.architecture for platform in platforms})
    catalog_folder = site.resolve(site.settings.catalog).parent
    with ThreadPoolExecutor(4) as pool:
        repositories = {
            f"{platform.system}/{platform.architecture}": pool.submit(
                add_packages, store, site, platform, package_names(site, platform)
            )
            for platform in platforms
        }
        artifacts = {
            (architecture, component): pool.submit(add_artifact, store, component, entry, architecture)
            for architecture in architectures
            for component, entry in downloads.items()
        }
        images = {
            f"{image.name}:{image.tag}": pool.submit(add_image, store, image, architectures, catalog_folder)
            for image in site.catalog.images_for(kubernetes.version, kubernetes.network).values()
        }
        images |= {
            f"{image.name}:{image.tag}": pool.submit(add_image, store, image, architectures, catalog_folder, True)
            for image in (site.card_images | site.platform.images | site.monitoring.images).values()
        }
    parts = [job.result() for job in (*repositories.values(), *artifacts.values(), *images.values())]
    manifest = {
        "format": FORMAT,
        "versions": {component: entry.version for component, entry in downloads.items()},
        "files": {
            architecture: {component: artifacts[architecture, component].result()["files"] for component in downloads}
            for architecture in architectures
        },
        "repositories": {platform: job.result()["index"] for platform, job in repositories.items()},
        "images": {reference: job.result()["index"] for reference, job in images.items()},
        "media_types": {digest: kind for part in parts for digest, kind in part.get("media_types", {}).items()},
        "blobs": {digest: size for part in parts for digest, size in part["blobs"].items()},
    }
    return store.add_bytes(canonical_json(manifest)), manifest
