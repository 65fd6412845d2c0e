"""`aictl certs status`."""

from datetime import UTC, datetime
from functools import partial
from typing import Literal, TypedDict

from aictl.command import Query
from aictl.engine.outcome import Outcome
from aictl.queries.hosts import summarize_hosts
from aictl.results import Notice
from aictl.site import certificate
from aictl.site.context import SiteContext
from aictl.site.model import Site
from ansible_collections.aictl.cluster.plugins.module_utils.kube import certificates


class Certificate(TypedDict):
    host: str
    name: str
    kind: Literal["leaf", "kubelet", "authority", "site"]
    expires: str
    days_left: int


class Certificates(TypedDict):
    certificates: list[Certificate]
    errors: list[Notice]


def summarize(site: Site, outcome: Outcome) -> Certificates:
    """By each host's own clock, which is the one that judges them."""
    found = []
    if ends := certificate.expiry(site):
        days = (ends - datetime.now(UTC)).days
        found.append(
            Certificate(host="", name="web.certificate", kind="site", expires=ends.isoformat(), days_left=days)
        )
    for host in site.servers:
        for own in outcome.results.get(host, {}).get("certificates", []):
            expires = datetime.fromtimestamp(own["expires"], UTC).isoformat()
            days = (own["expires"] - outcome.results[host]["now"]) // 86400
            found.append(Certificate(host=host, name=own["name"], kind=own["kind"], expires=expires, days_left=days))
    return Certificates(
        certificates=found, errors=[Notice(where=own.host, message=own.cause) for own in outcome.failures]
    )


class CertificateStatus(Query):
    """Show when each certificate ends. It works with the API down, and exits 1 if one has expired.

    Example: aictl certs status
    """

    words = "certs status"

    def run(self, context: SiteContext) -> Certificates:
        calls = dict.fromkeys(context.site.servers, partial(certificates.report))
        found = summarize_hosts(context, calls, partial(summarize, context.site))
        expired = {own["kind"] for own in found["certificates"] if own["days_left"] < 0}
        if "site" in expired:
            context.say(f"The site's own has expired. {certificate.RENEWAL}")
        if expired - {"site"}:
            context.say("Some have expired. Run `aictl certs renew`.")
        return found

    def exit_code(self, result: Certificates) -> int:
        return 1 if result["errors"] or any(own["days_left"] < 0 for own in result["certificates"]) else 0
