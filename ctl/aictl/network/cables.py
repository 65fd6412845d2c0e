"""Sets what LLDP has seen beside the site's cables."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from aictl.errors import AictlError
from aictl.network.items import Item
from aictl.site.model import Site
from aictl.site.ports import port_key
from aictl.site.wiring import Cable, End
from aictl.switches.rollout import Switch

Neighbour = Mapping[str, Any]


def _name_in_site(site: Site, neighbour: Neighbour) -> str | None:
    """A switch's own name is often another than the site's."""
    name = neighbour["name"].lower()
    by_address = (own for own, device in site.devices.items() if str(device.address) in neighbour["addresses"])
    return next(by_address, next((own for own in site.devices if own in (name, name.partition(".")[0])), None))


def judge(site: Site, cable: Cable, seen: Sequence[Neighbour]) -> Item:
    near = (*cable.near, "cable")
    ends = [(_name_in_site(site, neighbour), neighbour) for neighbour in seen]
    on_port = [(name, own) for name, own in ends if port_key(own["port"]) == port_key(cable.far.port)]
    if not seen:
        return Item(
            *near, "untested", f"no LLDP from {cable.far}. Switch it on there; some cards' firmware takes it too"
        )
    if any(name == cable.far.host for name, _ in on_port):
        return Item(*near, "pass", str(cable.far))
    if strangers := [own["name"] for name, own in on_port if not name]:
        return Item(
            *near, "warn", f"the port is right, on a switch that calls itself {strangers[0]}, not {cable.far.host}"
        )
    name, own = max(ends, key=lambda end: bool(end[0]))
    found = End(name or own["name"], own["port"])
    return Item(*near, "fail", f"it leads to {found}, and the site has {cable.far}", str(found))


def between_devices(site: Site) -> Iterator[Item]:
    """Only a switch can say where these lead."""
    tables: dict[str, list[dict[str, str]] | str] = {}
    for cable in (cable for cable in site.wiring.cables if cable.near.host in site.devices):
        if (name := cable.near.host) not in tables:
            try:
                tables[name] = Switch(site, name).neighbours() if name in site.switches else f"{name} cannot be asked"
            except AictlError as error:
                tables[name] = str(error)
        if isinstance(table := tables[name], str):
            yield Item(*cable.near, "cable", "untested", table)
        else:
            rows = [row for row in table if port_key(row["port"]) == port_key(cable.near.port)]
            yield judge(
                site, cable, [{"name": r["neighbour"], "port": r["neighbour_port"], "addresses": []} for r in rows]
            )
