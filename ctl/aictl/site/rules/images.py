"""Holds a site's images against its cards and drivers, and its add-ons against its Kubernetes."""

from collections.abc import Iterator

from aictl.site import image_builds
from aictl.site.catalog.releases import Part
from aictl.site.image_builds import Target
from aictl.site.model import Site
from aictl.site.rules import card_versions
from aictl.site.yaml.document import Problems
from aictl.wording import listed


def _parts(site: Site) -> dict[str, Part]:
    """The pod network and the add-ons that the site runs."""
    kubernetes = site.settings.kubernetes
    parts: dict[str, Part] = {kubernetes.network: site.catalog.network(kubernetes.version, kubernetes.network)}
    for name, addon in site.catalog.addons.items():
        if name in site.card_addons or name in site.platform.addons or addon in site.monitoring.addons:
            parts[name] = addon
    return parts


def errors(site: Site) -> Problems:
    for name, part in _parts(site).items():
        if problem := part.kubernetes.problem(site.settings.kubernetes.version):
            advice = f"Choose another version, or do without {name}."
            yield ("kubernetes", "version"), f"{name} {problem}. {advice}"


def _idle_cards(site: Site, target: Target) -> Iterator[str]:
    """Each framework that is asked for, and has no build for these cards."""
    for framework in site.platform.frameworks:
        offered = site.catalog.frameworks.get(framework, [])
        if not target.model or image_builds.builds_for(offered, target):
            continue
        if meant := [build for build in offered if image_builds.is_meant_for(build, target)]:
            cause = f"{meant[-1].reference} is left out: {next(image_builds.problems(meant[-1], target))}"
            yield f"no {framework} image can use the {target.card}. {cause}"
        elif framework == "notebook" and not site.settings.platform.workspaces.images:
            yield f"no workspace image can use the {target.card}. Add one to platform.workspaces.images."


def driver_warnings(site: Site, target: Target) -> Iterator[str]:
    """Images and plugins that are not known to work with the target's card and driver."""
    for offered in site.platform.frameworks.values():
        for build in image_builds.builds_for(offered, target):
            yield from (f"{build.reference}: {warning}" for warning in image_builds.warnings(build, target))
    plugin = site.catalog.addons.get(target.vendor) if site.cards else None
    for driver in target.drivers:
        if plugin and plugin.tested_drivers and not card_versions.is_of_any(driver, plugin.tested_drivers):
            known = listed(plugin.tested_drivers)
            yield f"the device plugin for {target.vendor} is tested upstream with drivers {known}, not {driver}."


def warnings(site: Site) -> Problems:
    version, targets = site.settings.kubernetes.version, image_builds.compute_targets(site)
    for name, part in _parts(site).items():
        if warning := part.kubernetes.warning(version):
            yield ("kubernetes", "version"), f"{name} {warning}. Try it before you rely on it."
    if problem := site.platform.scheduler_problem:
        yield (
            ("platform",),
            f"{site.platform.scheduler} {problem}, so jobs run as plain Jobs. Set `scheduler: kubernetes`.",
        )
    for message in dict.fromkeys(message for target in targets for message in _idle_cards(site, target)):
        yield ("platform",), message
    for message in dict.fromkeys(message for target in targets for message in driver_warnings(site, target)):
        yield ("accelerators",), message
