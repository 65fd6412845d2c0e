"""The web origin of each user's pages, and of each tenant's. It follows from the UID or GID, which is never reused."""

from aictl_cluster import NAMESPACE, WEB, core
from tornado.web import HTTPError

_FIRST_ID = 70001


def origins_of(name: str, number: int) -> "dict[str, str]":
    """As a Host header has them, by the control host that serves each."""
    if WEB["domain"]:
        port = "" if WEB["port"] == 443 else f":{WEB['port']}"
        return {"": f"{name}-{number}.{WEB['domain']}{port}"}
    first, last = WEB["page_ports"]
    own = first + number - _FIRST_ID
    if not first <= own <= last:
        return {}
    return {address: f"{host}:{own}" for address, host in WEB["page_hosts"].items()}


async def _serving_addresses() -> "set[str]":
    found = set()
    for pod in (await core().list_namespaced_pod(NAMESPACE, label_selector="app.kubernetes.io/name=pages")).items:
        if any(own.type == "Ready" and own.status == "True" for own in pod.status.conditions or []):
            found.add(pod.status.host_ip)
    return found


async def live_origin(name: str, number: int) -> str:
    """The same each time, unless its host is down, so that the browser finds what it has stored."""
    if not (origins := origins_of(name, number)):
        raise HTTPError(503, "No port is left for this page. Ask the admin to set web.pages.domain.")
    if WEB["domain"]:
        return origins[""]
    addresses, serving = sorted(origins), await _serving_addresses()
    start = number % len(addresses)
    for address in addresses[start:] + addresses[:start]:
        if address in serving:
            return origins[address]
    raise HTTPError(503, "No control host serves users' pages now. Ask the admin to run `aictl doctor`.")
