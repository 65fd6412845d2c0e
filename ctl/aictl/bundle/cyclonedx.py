"""A bundle's bill of materials, in CycloneDX 1.5."""

import uuid
from typing import Any

from aictl.bundle.listing import Component, Listing

_TYPES = {"image": "container", "wheel": "library", "package": "library", "file": "application", "installer": "file"}


def _component(component: Component) -> dict[str, Any]:
    facts = {"aictl:platform": component.platform, "aictl:date": component.date}
    fields = {
        "type": _TYPES.get(component.kind, "file"),
        "bom-ref": f"{component.name}@{component.sha256}",
        "name": component.name,
        "version": component.version,
        "purl": component.purl,
        "hashes": [{"alg": "SHA-256", "content": component.sha256}],
        # As names, since packages do not keep to SPDX's.
        "licenses": [{"license": {"name": component.licence}}] if component.licence else None,
        "properties": [{"name": name, "value": value} for name, value in facts.items() if value],
    }
    return {key: value for key, value in fields.items() if value}


def bill_of_materials(bundle_id: str, listing: Listing) -> dict[str, Any]:
    return {
        "bomFormat": "CycloneDX",
        "specVersion": "1.5",
        "serialNumber": uuid.UUID(bundle_id[:32], version=4).urn,
        "version": 1,
        "metadata": {
            "timestamp": listing.created,
            "tools": {"components": [{"type": "application", "name": "aictl", "version": listing.aictl}]},
            "component": {"type": "platform", "name": listing.site, "version": bundle_id[:12]},
        },
        "components": [_component(component) for component in listing.components],
    }
