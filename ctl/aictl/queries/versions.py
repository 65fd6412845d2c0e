"""`aictl versions`: what the site pins, what its hosts run, and what has grown old."""

from collections.abc import Sequence
from datetime import date
from functools import partial
from typing import Annotated, TypedDict

from aictl.cluster import containerd
from aictl.command import Option, Query
from aictl.engine import host_session
from aictl.engine.outcome import Outcome
from aictl.queries.hosts import Facts, summarize_hosts
from aictl.site import burn_in
from aictl.site.context import SiteContext
from aictl.site.model import Site
from ansible_collections.aictl.cluster.plugins.module_utils.diagnostics import versions

MAX_AGE_DAYS = 365


class Pin(TypedDict):
    component: str
    version: str
    released: str | None
    # None where the catalog has no date: unknown is not new.
    over_a_year: bool | None


class HostVersions(TypedDict):
    name: str
    versions: dict[str, str | None] | None
    differs: list[str]
    system: str | None
    architecture: str | None
    kernel: str | None
    drivers: Facts | None


class Versions(TypedDict):
    pinned: list[Pin]
    images: list[str]
    hosts: list[HostVersions]


def pinned(site: Site, today: date) -> list[Pin]:
    return [
        Pin(
            component=component,
            version=entry.version,
            released=entry.released.isoformat() if entry.released else None,
            over_a_year=(today - entry.released).days > MAX_AGE_DAYS if entry.released else None,
        )
        for component, entry in site.downloads.items()
    ]


def _host_versions(name: str, found: Facts, pins: Sequence[Pin]) -> HostVersions:
    running = found.get("versions") or {}
    return HostVersions(
        name=name,
        versions=found.get("versions"),
        differs=[pin["component"] for pin in pins if running.get(pin["component"]) not in (None, pin["version"])],
        system=found.get("system"),
        architecture=found.get("architecture"),
        kernel=found.get("kernel"),
        drivers=found.get("drivers"),
    )


def report(site: Site, outcome: Outcome | None, today: date) -> Versions:
    results = outcome.results if outcome else {}
    running = [(found.get("versions") or {}).get("containerd") for found in results.values()]
    site = containerd.with_containerd(site, containerd.kept_containerd(site, running))
    kubernetes, pins = site.settings.kubernetes, pinned(site, today)
    images = site.catalog.images_for(kubernetes.version, kubernetes.network) | site.card_images
    images |= site.platform.images | site.monitoring.images | burn_in.images(site)
    hosts = [_host_versions(name, results.get(name, {}), pins) for name in site.servers] if outcome else []
    return Versions(pinned=pins, images=[image.reference for image in images.values()], hosts=hosts)


class GetVersions(Query):
    """Show what the site pins, what each host runs, and what is over a year old.

    Example: aictl versions --offline
    """

    words = "versions"
    offline: Annotated[bool, Option("Only what is pinned; contact no host.")] = False

    def run(self, context: SiteContext) -> Versions:
        if self.offline:
            return report(context.site, None, date.today())
        calls = dict.fromkeys(context.site.servers, partial(versions.report))
        return summarize_hosts(
            context, calls, partial(report, context.site, today=date.today()), host_session.SLOW_TOOLS
        )
