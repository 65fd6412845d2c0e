"""When the certificates of a site's hosts end."""

from datetime import UTC, datetime
from typing import Any

from aictl.engine.events import Outcome
from aictl.site import certificate
from aictl.site.model import Site


def _sites_own(site: Site) -> list[dict[str, Any]]:
    if not (ends := certificate.expiry(site)):
        return []
    days = (ends - datetime.now(UTC)).days
    return [{"host": "", "name": "web.certificate", "kind": "site", "expires": ends.isoformat(), "days_left": days}]


def summarize(site: Site, outcome: Outcome) -> dict[str, Any]:
    """By each host's own clock, which is the one that judges them."""
    return {
        "certificates": _sites_own(site)
        + [
            {
                "host": name,
                "name": found["name"],
                "kind": found["kind"],
                "expires": datetime.fromtimestamp(found["expires"], UTC).isoformat(),
                "days_left": (found["expires"] - outcome.results[name]["now"]) // 86400,
            }
            for name in site.servers
            for found in outcome.results.get(name, {}).get("certificates", [])
        ],
        "errors": [{"where": failure.host, "message": failure.cause} for failure in outcome.failures],
    }
