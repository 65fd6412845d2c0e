"""What a user may choose for a workspace, and the form that asks for it."""

import json
from collections.abc import Collection
from html import escape
from typing import Any, NamedTuple

from aictl_cluster import VALUES, core

MODEL = "aictl.cluster/accelerator-model"
SLICE, SLICE_MEMORY = "nvidia.com/vgpu", "nvidia.com/gpumem"
_OFFER = VALUES["offer"]


class Image(NamedTuple):
    label: str
    architectures: "list[str]"
    # The site's image that it was saved from, or itself.
    base: str


def title_of(tenant: "dict[str, Any]") -> str:
    return str(tenant.get("title") or tenant["name"])


def _site_images() -> "dict[str, Image]":
    own = {build["image"]: build["architectures"] for build in _OFFER["frameworks"].get("notebook", [])}
    own |= {image: [] for image in VALUES["workspaces"]["images"]}
    return {image: Image(image, architectures, image) for image, architectures in own.items()}


def images(tenant: "dict[str, Any]") -> "dict[str, Image]":
    """Those that the tenant's admins have saved, newest first, and then the site's."""
    saved = json.loads(tenant["notes"].get("aictl.cluster/workspace-images", "{}")).get("images", [])
    found = {
        own["image"]: Image(f"{own['name']} ({title_of(tenant)})", own["architectures"], own["base"]) for own in saved
    }
    return found | _site_images()


def card_problem(image: str, card: str) -> "str | None":
    """Why one of the catalog's images cannot use this card."""
    model, _unused, resource = card.partition(" ")
    vendor = {"nvidia.com": "nvidia", "huawei.com": "ascend"}.get(resource.partition("/")[0])
    for build in _OFFER["frameworks"].get("notebook", []):
        if card and build["image"] == image:
            if build["vendor"] not in ("cpu", vendor):
                return f"it is built for {build['vendor']}."
            reasons: dict[str, str] = build.get("not_on", {})
            return reasons.get(model)
    return None


def default_image(card: str) -> str:
    """One that is built for the card, where there is one."""
    for build in _OFFER["frameworks"].get("notebook", []):
        if card and build["vendor"] != "cpu" and not card_problem(build["image"], card):
            return str(build["image"])
    return next(iter(_site_images()))


async def cards(tenants: "Collection[dict[str, Any]]") -> "dict[str, str]":
    """Those that one of these tenants has a quota of, by `model resource`."""
    found = {}
    for node in (await core().list_node()).items:
        model = node.metadata.labels.get(MODEL)
        for resource, count in node.status.allocatable.items() if model else ():
            is_given = any(tenant["quota"].get(resource, "0") != "0" for tenant in tenants)
            if "/" in resource and count != "0" and is_given:
                found[f"{model} {resource}"] = f"{model} ({resource.partition('/')[2]})"
    return dict(sorted(found.items()))


async def slice_sizes() -> "list[str]":
    """In GB: the smallest that the site allows, and its doubles up to a card's memory."""
    sizes = set()
    for node in (await core().list_node(label_selector="aictl.cluster/smallest-slice-gb")).items:
        smallest = int(node.metadata.labels["aictl.cluster/smallest-slice-gb"])
        whole = int(node.metadata.labels.get("aictl.cluster/accelerator-memory-gb", smallest))
        sizes |= {smallest << doublings for doublings in range(10) if not doublings or smallest << doublings < whole}
    return [str(size) for size in sorted(sizes)]


def _select(name: str, label: str, choices: "dict[str, str]", chosen: "str | None" = None) -> str:
    options = "".join(
        f'<option value="{escape(key)}"{" selected" if key == chosen else ""}>{escape(text)}</option>'
        for key, text in choices.items()
    )
    return f'<p><label>{label} <select class="form-select" name="{name}">{options}</select></label></p>'


async def form(user: str, tenants: "dict[str, dict[str, Any]]", last_tenant: "str | None") -> str:
    html, offered = "", {"": "None"}
    if over_limit := next(iter(tenants.values()))["notes"].get(f"disk.aictl.cluster/{user}"):
        html += f'<p class="alert alert-warning">{escape(over_limit)}</p>'
    else:
        offered |= await cards(tenants.values())
    if len(tenants) > 1:
        html += _select("tenant", "Class", {name: title_of(own) for name, own in tenants.items()}, last_tenant)
    labels = {key: image.label for tenant in tenants.values() for key, image in images(tenant).items()}
    html += _select("image", "Image", {"": "The one that suits the card"} | labels) + _select("card", "Card", offered)
    if any(card.endswith(SLICE) for card in offered):
        html += _select("card_memory", "Memory of a vgpu card", {gb: f"{gb} GB" for gb in await slice_sizes()})
    if VALUES["code"]:
        html += '<p><label><input type="checkbox" name="code"> With VS Code</label></p>'
    return html
