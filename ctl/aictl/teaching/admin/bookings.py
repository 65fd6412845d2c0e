"""Books cards for weekly lessons. The tenancy service then keeps them free."""

import time
from collections.abc import Mapping, Sequence

from aictl.errors import Refused
from aictl.teaching.admin.lesson_times import span_in_words
from aictl.teaching.admin.session import AdminSession
from aictl.teaching.names import TENANT
from aictl.teaching.records import stored, tenant_named
from aictl.teaching.user.nodes import Nodes
from aictl.wording import listed, unknown_name
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy import timetable, usage
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.timetable import TIMETABLE, Booking


def all_bookings(admin: AdminSession) -> list[Booking]:
    namespaces = admin.api.items("/api/v1/namespaces", TENANT)
    for text in filter(None, (own["metadata"]["annotations"].get(TIMETABLE) for own in namespaces)):
        stored(text)  # It refuses a newer format.
    return timetable.bookings_in(namespaces)


def _when(booking: Booking) -> str:
    return span_in_words(booking.start_s, booking.length_s)


def _write(admin: AdminSession, tenant: str, bookings: Sequence[Booking]) -> None:
    own = [booking for booking in bookings if booking.tenant == tenant]
    change = {"metadata": {"annotations": {TIMETABLE: timetable.as_text(own) if own else None}}}
    admin.api.ask("PATCH", f"/api/v1/namespaces/{tenant}", change, "merge-patch+json")


def _require_room(new: Booking, others: Sequence[Booking], most: Mapping[str, int], whose: str) -> None:
    if found := timetable.clash(new, others, most, time.time()):
        resource, together = found
        taken = [f"{own.tenant} has booked {own.cards[resource]} for {own.name} on {_when(own)}" for own in together]
        raise Refused(
            "it needs {count} of {resource}, and {whose} has {most}{taken}. Book fewer cards, or another time.",
            "overbooked",
            count=new.cards[resource],
            resource=resource,
            whose=whose,
            most=most.get(resource, 0),
            taken=f", of which {listed(taken)}" if taken else "",
        )


def add(admin: AdminSession, asked: Booking) -> None:
    """It takes the place of the tenant's booking of that name. `asked` has its cards and images as they were typed."""
    tenant, nodes, registry = tenant_named(admin.api, asked.tenant), Nodes(admin.api), admin.platform_info["registry"]
    cards: dict[str, int] = {}
    for name, count in asked.cards.items():
        resource = nodes.card(name).resource
        cards[resource] = cards.get(resource, 0) + count
    own_folders = ("library/", f"{tenant.name}/")
    images = [f"{registry}/{image}" if registry and image.startswith(own_folders) else image for image in asked.images]
    new, known = asked._replace(cards=cards, images=images), all_bookings(admin)
    others = [own for own in known if (own.tenant, own.name) != (new.tenant, new.name)]
    quota = {resource: int(count) for resource, count in tenant.ceilings.items() if "/" in resource}
    _require_room(new, [own for own in others if own.tenant == tenant.name], quota, f"the quota of {tenant.name}")
    offered = {resource: int(count) for resource, count in usage.offered(nodes.open.values()).items()}
    _require_room(new, others, offered, "the cluster")
    if new not in known and admin.make(f"tenant {tenant.name}", f"book {new.name} on {_when(new)}"):
        _write(admin, tenant.name, [*others, new])


def remove(admin: AdminSession, tenant: str, name: str) -> None:
    own = {booking.name: booking for booking in all_bookings(admin) if booking.tenant == tenant}
    tenant_named(admin.api, tenant)
    if name not in own:
        raise unknown_name("lesson", name, own)
    if admin.make(f"tenant {tenant}", f"cancel the booking of {name}"):
        _write(admin, tenant, [booking for booking in own.values() if booking.name != name])
