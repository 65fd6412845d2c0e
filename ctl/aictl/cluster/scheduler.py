"""A cluster that runs Volcano keeps it until its site names a scheduler."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from aictl.site.model import Site


def kept_scheduler(site: Site, served: Sequence[Collection[str]]) -> str | None:
    """None if the site's own choice stands. `served` has the components of each host's bundle.

    With no bundle on any host, an older offline bundle still installs.
    """
    platform = site.platform
    if not platform.is_used or "scheduler" in platform.settings.model_fields_set or platform.scheduler == "volcano":
        return None
    if "volcano" not in site.catalog.addons or site.catalog.addons["volcano"].kubernetes.problem(
        site.settings.kubernetes.version
    ):
        return None
    if any(served):
        return "volcano" if any("volcano" in components for components in served) else None
    loaded = {part["name"] for bundle in site.bundles for part in bundle["parts"]}
    has_default = all(image.reference in loaded for image in platform.scheduler_images)
    return "volcano" if not has_default and any(name.startswith("volcano ") for name in loaded) else None


def with_scheduler(site: Site, scheduler: str | None) -> Site:
    """As if the site file named it. The file is left as it is."""
    if not scheduler:
        return site
    platform = site.settings.platform.model_copy(update={"scheduler": scheduler})
    return replace(site, settings=site.settings.model_copy(update={"platform": platform}))
