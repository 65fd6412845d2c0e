"""Puts together the bundle of a site for the platforms that its hosts really have."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NotRequired, TypedDict

from aictl.bundle.artifacts import add_artifact
from aictl.bundle.listing import Made
from aictl.bundle.loaded_bundles import LoadedBundles
from aictl.bundle.pins import add_pinned_images
from aictl.bundle.repository import Repository
from aictl.bundle.sources import Platform
from aictl.bundle.store import Store, canonical_json
from aictl.bundle.upstream import Upstream
from aictl.site.catalog.systems import operating_systems
from aictl.site.model import Site

FORMAT = 1


class Manifest(TypedDict):
    format: int
    versions: dict[str, str]
    # Digests, by architecture, component and name.
    files: dict[str, dict[str, dict[str, str]]]
    # The digests of their indexes.
    repositories: dict[str, str]
    images: dict[str, str]
    # The digests of users' wheels, by file name. Only a site that has some has the key.
    wheels: NotRequired[dict[str, str]]
    # By digest: an image's type, and every blob's size.
    media_types: dict[str, str]
    blobs: dict[str, int]


def store_of(site: Site, online: bool = False) -> Store:
    upstream = Upstream(site.settings.bundle.mirrors, site.settings.bundle.proxy)
    return Store(upstream=upstream, loaded_bundles=None if online else LoadedBundles.of(site))


def package_names(site: Site, platform: Platform) -> list[str]:
    system = operating_systems()[platform.system]
    wanted = {name for group in system.packages.values() for name in group}
    for groups, own in map(site.extra_packages, site.servers):
        wanted |= {*own, *(name for group in groups for name in system.extras[group])}
    return sorted(wanted)


def packages_of_host(site: Site, name: str, system: str, apparmor: bool) -> list[str]:
    """What the role host_base installs there."""
    known = operating_systems()[system]
    extras, own = site.extra_packages(name)
    groups = ["base"]
    if "control" in site.servers[name].roles and site.settings.kubernetes.vip:
        groups.append("load_balancer")
    if apparmor:
        groups.append("apparmor")
    names = [package for group in groups for package in known.packages[group]]
    return sorted({*names, *own, *(package for group in extras for package in known.extras[group])})


def add_packages(store: Store, site: Site, platform: Platform, names: Sequence[str]) -> Made:
    return Repository(store, site, platform, names).gather()


def _add_wheels(store: Store, site: Site, architectures: Sequence[str]) -> Made:
    if not site.settings.platform.packages:
        return {"files": {}, "blobs": {}}
    # Slow to import.
    from aictl.bundle.python_packages import add_python_packages

    return add_python_packages(store, site, architectures)


def build_bundle(site: Site, platforms: Sequence[Platform], store: Store | None = None) -> tuple[str, Manifest]:
    """Returns the manifest and its digest. The manifest and all that it lists are in the controller's store."""
    store = store or store_of(site)
    downloads = site.downloads
    architectures = sorted({platform.architecture for platform in platforms})
    with ThreadPoolExecutor(4) as pool:
        repositories = {
            platform.name: pool.submit(add_packages, store, site, platform, package_names(site, platform))
            for platform in platforms
        }
        artifacts = {
            (architecture, component): pool.submit(add_artifact, store, component, entry, architecture)
            for architecture in architectures
            for component, entry in downloads.items()
        }
        images = pool.submit(add_pinned_images, store, site, architectures)
        wheels = pool.submit(_add_wheels, store, site, architectures)
    jobs = (*repositories.values(), *artifacts.values(), wheels)
    parts = [*(job.result() for job in jobs), *images.result().values()]
    manifest: Manifest = {
        "format": FORMAT,
        "versions": {component: entry.version for component, entry in downloads.items()},
        "files": {
            architecture: {component: artifacts[architecture, component].result()["files"] for component in downloads}
            for architecture in architectures
        },
        "repositories": {platform: job.result()["index"] for platform, job in repositories.items()},
        "images": {reference: made["index"] for reference, made in images.result().items()},
        "media_types": {digest: kind for part in parts for digest, kind in part.get("media_types", {}).items()},
        "blobs": {digest: size for part in parts for digest, size in part["blobs"].items()},
    }
    if wheels.result()["files"]:
        manifest["wheels"] = wheels.result()["files"]
    return store.add_bytes(canonical_json(manifest)), manifest
