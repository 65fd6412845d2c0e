"""Asks upstream for everything that a catalog names, without downloading it."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from aictl.bundle.images import Builds, Source, select
from aictl.bundle.pins import read_pins, takes_pin
from aictl.bundle.python_packages import check_requirement
from aictl.bundle.python_targets import PythonTarget, python_targets
from aictl.bundle.store import Store
from aictl.bundle.wanted_images import WantedImage, wanted_images
from aictl.errors import AictlError, Finding
from aictl.site.catalog.releases import MACHINES, NVIDIA_MACHINES, Catalog, Download, Variant
from aictl.site.catalog.systems import operating_systems
from aictl.site.model import Site

# What a flat repository must have at its address: one of these.
_INDEXES = {"apt": ["InRelease", "Release", "Packages"], "dnf": ["repodata/repomd.xml"]}


@dataclass
class Checklist:
    # Each entry has the addresses of which one must exist.
    files: list[list[str]] = field(default_factory=list)
    images: dict[str, WantedImage] = field(default_factory=dict)
    # The catalog's folder.
    folder: Path = Path()
    pins: dict[str, Builds] = field(default_factory=dict)
    requirements: list[tuple[str, PythonTarget]] = field(default_factory=list)


def _addresses(entry: Download, architectures: Sequence[str]) -> list[list[str]]:
    declared = [name for name in architectures if name in entry.sha256 or "any" in entry.sha256]
    return [[entry.url_for(name)] for name in declared]


def _driver_sources(catalog: Catalog, system: str, architecture: str) -> Iterator[list[str]]:
    def filled(url: str) -> str:
        url = url.replace("{arch}", architecture).replace("{machine}", NVIDIA_MACHINES[architecture])
        return url.replace("$basearch", MACHINES[architecture])

    for source in (source for own in catalog.nvidia_drivers if system in own.systems for source in own.sources):
        if source.url and system in operating_systems():
            yield [f"{filled(source.url).rstrip('/')}/{name}" for name in _INDEXES[operating_systems()[system].manager]]
        if source.key:
            yield [filled(source.key)]


def of_catalog(catalog: Catalog, folder: Path) -> Checklist:
    """All of it. An image that declares no architectures must have both, and NVIDIA's packages must have amd64."""
    wanted = Checklist(folder=folder)
    for entry in (*catalog.downloads.values(), *filter(None, [catalog.python])):
        wanted.files += _addresses(entry, list(MACHINES))
    for system in (system for own in catalog.nvidia_drivers for system in own.systems):
        wanted.files += _driver_sources(catalog, system, "amd64")
    for image in catalog.all_images():
        architectures: set[str] = set(image.architectures if isinstance(image, Variant) else MACHINES)
        if earlier := wanted.images.get(image.reference):
            architectures.update(earlier.architectures)
        wanted.images[image.reference] = WantedImage(image, sorted(architectures), False)
    return wanted


def of_site(site: Site, whole_catalog: bool) -> Checklist:
    folder = site.resolve(site.settings.catalog).parent
    wanted = of_catalog(site.catalog, folder) if whole_catalog else Checklist(folder=folder)
    architectures = sorted({site.expected_system(name)[1] for name in site.servers})
    for entry in (*site.downloads.values(), *filter(None, [site.catalog.python])):
        wanted.files += _addresses(entry, architectures)
    for name in (name for name, cards in site.cards.items() if cards.ordered.vendor == "nvidia"):
        own, architecture = site.expected_system(name)
        for system in [own] if own else operating_systems():
            wanted.files += _driver_sources(site.catalog, system, architecture)
    # A build that is missing would be found when a pod lands on such a host.
    own_images = {key: own._replace(any_will_do=False) for key, own in wanted_images(site).items()}
    wanted.images = own_images | wanted.images
    wanted.pins = read_pins(site)
    targets = python_targets(site, architectures)
    wanted.requirements = [(text, target) for text in site.settings.platform.packages for target in targets]
    return wanted


def _check_file(store: Store, addresses: Sequence[str]) -> list[Finding]:
    causes = []
    for url in addresses:
        try:
            # Not HEAD: addresses that are signed for a GET refuse it.
            with store.upstream.open(store.upstream.file_url(url), {"Range": "bytes=0-0"}):
                return []
        except (OSError, ValueError) as error:
            causes.append(str(error))
    return [Finding(addresses[0], f"{causes[0]}. Check the catalog, and this machine's network, proxy and mirror.")]


def _check_image(store: Store, wanted: WantedImage, folder: Path, pinned: Builds) -> list[Finding]:
    """As a build would ask for it. A mirror may hold an index, and not the builds that it lists."""
    source = Source(store, wanted.image, folder)
    reference = wanted.image.reference
    builds = pinned if takes_pin(wanted.image) else {}
    try:
        if not builds.keys() >= set(wanted.architectures):
            builds = source.resolve(cached=False) | builds
    except AictlError as error:
        return [Finding(reference, str(error))]
    found = []
    for architecture in wanted.architectures:
        try:
            source.require(select(builds, [architecture], False)[architecture])
        except AictlError as error:
            found.append(Finding(f"{reference} for {architecture}", str(error)))
    return found


def check(store: Store, wanted: Checklist) -> tuple[int, list[Finding]]:
    """How many files, images and wheels it asked for, and all that cannot be had."""
    checks: list[Callable[[], list[Finding]]] = [
        partial(_check_file, store, addresses) for addresses in dict.fromkeys(map(tuple, wanted.files))
    ]
    for reference, image in wanted.images.items():
        checks.append(partial(_check_image, store, image, wanted.folder, wanted.pins.get(reference, {})))
    checks += [partial(check_requirement, store, text, target) for text, target in wanted.requirements]
    with ThreadPoolExecutor(8) as pool:
        return len(checks), [finding for found in pool.map(lambda ask: ask(), checks) for finding in found]
