"""The teaching platform in the lab's catalog: the official add-ons, with images that the lab builds."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from aictl.lab import platform_images
from aictl.lab.releases import SOURCES, write_beside
from aictl.site.catalog.releases import OFFICIAL, load_catalog
from aictl.site.model import Site


def _image(name: str) -> dict[str, str]:
    return {"name": f"lab.test/{name}", "tag": "1", "layout": str(platform_images.layout_of(name))}


def catalog_with_platform(plain: Path) -> Path:
    """It lists every image, so that a site can ask for one before it is built. Nobody packages the schedulers."""
    catalog, official = json.loads(plain.read_bytes()), load_catalog(OFFICIAL)
    addons: dict[str, Any] = {
        name: addon.model_dump(exclude_defaults=True) | {"images": {key: _image(key) for key in addon.images}}
        for name, addon in official.addons.items()
        if (addon.chart and addon.chart.comes_with_aictl) or addon.frameworks
    }
    for addon in (addon for addon in addons.values() if "chart" in addon):
        addon["downloads"] = {"helm": f"helm-{SOURCES['helm']['version']}"}
    frameworks = {name: [_image(name)] for name in official.frameworks if name in platform_images.NAMES}
    frameworks |= catalog.get("frameworks", {})
    return write_beside(plain, catalog | {"addons": catalog.get("addons", {}) | addons, "frameworks": frameworks})


def build_images(site: Site, base: Path, say: Callable[[str], None]) -> None:
    """Only those that the site asks for: some are gigabytes."""
    platform = site.platform
    wanted = {*platform.frameworks, *(key for addon in platform.addons.values() for key in addon.images)}
    platform_images.build(sorted(wanted & set(platform_images.NAMES)), base, say)
