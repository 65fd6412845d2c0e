"""Books cards for weekly lessons. The tenancy service then keeps them free."""

import time
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction

from aictl.errors import Refused
from aictl.site.sections.platform import Workspaces
from aictl.teaching.admin.lesson_times import span_in_words
from aictl.teaching.admin.session import AdminSession
from aictl.teaching.names import TENANT
from aictl.teaching.quantities import in_words
from aictl.teaching.records import Tenant, require_open, stored, tenant_named
from aictl.teaching.user.nodes import Nodes
from aictl.wording import listed, unknown_name
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy import timetable
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.timetable import TIMETABLE, Booking
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.usable_cards import Room, missing


def workspace_requests(settings: Workspaces) -> tuple[int, int]:
    """In millicores and bytes. The hub's spawner requests an eighth of the cores, and a quarter of the memory."""
    return settings.cpu * 1000 // 8, settings.memory_gb * 2**30 // 4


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


def _count(booking: Booking, resource: str, model: str) -> int:
    """With no model, of all models."""
    return sum(kept.cards for kept in booking.kept() if kept.resource == resource and model in ("", kept.model))


def _require_cards(new: Booking, together: Sequence[Booking], resource: str, model: str, most: int, whose: str) -> None:
    needed, rivals = _count(new, resource, model), [own for own in together if _count(own, resource, model)]
    if needed + sum(_count(own, resource, model) for own in rivals) <= most:
        return
    taken = [f"{own.tenant} has booked {_count(own, resource, model)} for {own.name} on {_when(own)}" for own in rivals]
    raise Refused(
        "it needs {count} of {resource}, and {whose} has {most}{taken}. Book fewer cards, or another time.",
        "overbooked",
        count=needed,
        resource=model or resource,
        whose=whose,
        most=most,
        taken=f", of which {listed(taken)}" if taken else "",
    )


def _require_room(new: Booking, together: Sequence[Booking], tenant: Tenant, rooms: Sequence[Room]) -> None:
    """`together` are other lessons of one moment."""
    of_tenant = [own for own in together if own.tenant == tenant.name]
    for kept in new.kept():
        quota = int(tenant.ceilings.get(kept.resource, 0))
        _require_cards(new, of_tenant, kept.resource, "", quota, f"the quota of {tenant.name}")
        # A booking of any model may need the cards of this one too.
        for model in dict.fromkeys([kept.model, ""]):
            offered = sum(room.free.get(kept.resource, 0) for room in rooms if model in ("", room.model))
            _require_cards(new, together, kept.resource, model, offered, "the cluster")
    others = [kept for own in together for kept in own.kept()]
    if (lacking := missing(rooms, [*others, *new.kept()]) - missing(rooms, others)) > 0:
        raise Refused(
            "it keeps {cpu} of cpu and {memory} of memory for each card, and the nodes lack that for {count} of them"
            "{beside}. Book fewer cards, or keep less with --cpu and --memory.",
            "overbooked_nodes",
            cpu=in_words("cpu", Fraction(new.millicores, 1000)),
            memory=in_words("memory", Fraction(new.memory)),
            count=lacking,
            beside=f" beside {listed([f'{own.name} of {own.tenant}' for own in together])}" if together else "",
        )


def add(admin: AdminSession, asked: Booking) -> None:
    """It takes the place of the tenant's booking of that name. `asked` has its names as they were typed."""
    tenant = require_open(tenant_named(admin.api, asked.tenant))
    nodes, registry = Nodes(admin.api), admin.platform_info["registry"]
    cards = Counter[str]()
    for name, count in asked.cards.items():
        card = nodes.card(name)
        cards[" ".join([*card.models, card.resource])] += count
    own_folders = ("library/", f"{tenant.name}/")
    images = [f"{registry}/{image}" if registry and image.startswith(own_folders) else image for image in asked.images]
    new, known = asked._replace(tenant=tenant.name, cards=dict(cards), images=images), all_bookings(admin)
    others = [own for own in known if (own.tenant, own.name) != (new.tenant, new.name)]
    rooms = [Room.of(node) for node in nodes.open.values()]
    for together in timetable.meetings(new, others, time.time()):
        _require_room(new, together, tenant, rooms)
    if new not in known and admin.make(f"tenant {tenant.name}", f"book {new.name} on {_when(new)}"):
        _write(admin, tenant.name, [*others, new])


def remove(admin: AdminSession, tenant: str, name: str) -> None:
    tenant = tenant_named(admin.api, tenant).name
    own = {booking.name: booking for booking in all_bookings(admin) if booking.tenant == tenant}
    if name not in own:
        raise unknown_name("lesson", name, own)
    if admin.make(f"tenant {tenant}", f"cancel the booking of {name}"):
        _write(admin, tenant, [booking for booking in own.values() if booking.name != name])
