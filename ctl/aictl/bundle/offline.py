"""Gathers all that a site will need where there is no network."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime

import aictl
from aictl.bundle import installers
from aictl.bundle.artifacts import add_artifact
from aictl.bundle.build import add_packages, build_bundle, package_names
from aictl.bundle.carrier import Carrier
from aictl.bundle.contents import Contents
from aictl.bundle.drivers import Gatherer
from aictl.bundle.expected import FIRST_PACKAGES, bare_survey, platform_for, system_of
from aictl.bundle.listing import FORMAT, Blob, Listing, Part
from aictl.bundle.store import Store
from aictl.bundle.transfer import SETUP_SCRIPT
from aictl.bundle.wheels import add_wheels
from aictl.files import sha256_of
from aictl.site.model import Site
from aictl.site.systems import operating_systems


def _gather(store: Store, site: Site, with_installers: bool, say: Callable[[str], None]) -> list[str]:
    """Returns what only a vendor can supply, and is not there."""
    kinds = {name: system_of(site, name) for name in site.servers}
    platforms = {kind: platform_for(site, *kind) for kind in sorted(set(kinds.values()))}
    say(f"Gathering Kubernetes {site.settings.kubernetes.version} for {', '.join(map('/'.join, platforms))}")
    build_bundle(site, list(platforms.values()), store)
    wanted: list[str] = []
    kernels = {}
    for kind, platform in platforms.items():
        # Mounts, disks and bonds are often decided on site.
        extras = {name for group in operating_systems()[platform.system].extras.values() for name in group}
        add_packages(store, site, platform, sorted({*package_names(site, platform), *extras}))
        add_packages(store, site, platform, FIRST_PACKAGES)
        if site.catalog.python and platform.architecture in site.catalog.python.sha256:
            add_artifact(store, "python", site.catalog.python, platform.architecture)
        if with_installers:
            say(f"Gathering the installer of {'/'.join(kind)}")
            try:
                kernels[kind] = installers.add_installer(store, site, *kind).get("kernel")
                installers.add_ipxe(store, site)
            except installers.NoImage as image:
                wanted += [str(image)] * any(site.servers[name].mac for name in kinds if kinds[name] == kind)
    files: list[str] = []
    for name in site.cards:
        survey = bare_survey(site, name, kernels.get(kinds[name]))
        Gatherer(site, store, files).for_host(name, survey, platforms[kinds[name]])
    return wanted + [f"{file}, from Huawei, in {site.settings.accelerators.ascend.folder}" for file in files]


def gather(
    store: Store,
    stages: Sequence[Site],
    pythons: Sequence[str],
    with_installers: bool,
    base: Carrier | None,
    say: Callable[[str], None],
) -> Listing:
    """`stages` are the site at each version that the bundle must serve."""
    wanted = [text for site in stages for text in _gather(store, site, with_installers, say)]
    say("Gathering aictl and its wheels")
    add_wheels(store, pythons)
    contents, known = Contents(store, stages[-1].catalog), base.listing.blobs if base else {}
    parts = sorted(store.used.items())
    for need, made in parts:
        contents.add(need, made)
    sizes = {digest: size for _, made in parts for digest, size in made["blobs"].items()}
    return Listing(
        format=FORMAT,
        site=stages[0].settings.name,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        aictl=aictl.__version__,
        kubernetes=list(dict.fromkeys(site.settings.kubernetes.version for site in stages)),
        platforms=sorted({"/".join(system_of(stages[0], name)) for name in stages[0].servers}),
        pythons=list(pythons),
        base=base.id if base else None,
        setup=str(sha256_of(SETUP_SCRIPT)),
        wanted=sorted(set(wanted)),
        parts=[Part(kind=need.kind, name=need.name, covers=list(need.covers), made=made) for need, made in parts],
        components=list(contents.components.values()),
        blobs={d: Blob(name=contents.names[d], size=size, in_base=d in known) for d, size in sorted(sizes.items())},
    )
