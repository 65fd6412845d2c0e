"""Weekly lessons, for which tenants have booked cards."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import Item

# On a tenant's namespace.
TIMETABLE = "aictl.cluster/timetable"
FORMAT = 1
WEEK_S = 7 * 86400
# So long before a lesson, other work makes way.
LEAD_S = 600
_FIRST_MONDAY = 4 * 86400


class Booking(NamedTuple):
    tenant: str
    name: str
    # In seconds from Monday at 00:00, on a clock that is `utc_offset_s` ahead of UTC.
    start_s: int
    length_s: int
    utc_offset_s: int
    cards: dict[str, int]
    images: list[str]
    # In seconds from the epoch. No lesson begins after it.
    until: int | None

    def next_start(self, now: float) -> float | None:
        """Of the lesson that is under way, or else of the next."""
        since = (now + self.utc_offset_s - _FIRST_MONDAY - self.start_s) % WEEK_S
        start = now - since + (WEEK_S if since >= self.length_s else 0)
        return start if self.until is None or start < self.until else None

    def is_near(self, now: float, lead_s: int = LEAD_S) -> bool:
        """Or under way."""
        start = self.next_start(now)
        return start is not None and start - lead_s <= now


def bookings_in(namespaces: Iterable[Item]) -> list[Booking]:
    found = []
    for metadata in (namespace["metadata"] for namespace in namespaces):
        if text := metadata.get("annotations", {}).get(TIMETABLE):
            found += [Booking(metadata["name"], **fields) for fields in json.loads(text)["bookings"]]
    return found


def as_text(bookings: Iterable[Booking]) -> str:
    entries = [{key: value for key, value in own._asdict().items() if key != "tenant"} for own in bookings]
    return json.dumps({"format": FORMAT, "bookings": entries}, sort_keys=True)


def booked(bookings: Iterable[Booking], now: float, lead_s: int = LEAD_S) -> dict[str, Counter[str]]:
    """The cards that are kept for each tenant now. Its lessons that follow each other use the same ones."""
    near, found = [own for own in bookings if own.is_near(now, lead_s)], dict[str, Counter[str]]()
    for booking in near:
        moment = max(now, booking.next_start(now) or now)
        together = [own for own in near if own.tenant == booking.tenant and own.is_near(moment, 0)]
        cards = sum((Counter(own.cards) for own in together), Counter[str]())
        found[booking.tenant] = found.get(booking.tenant, Counter()) | cards
    return found


def clash(
    new: Booking, others: Sequence[Booking], most: Mapping[str, int], now: float
) -> tuple[str, list[Booking]] | None:
    """A resource of which its next lesson would pass `most`, and the other lessons of that moment."""
    if (start := new.next_start(now)) is None:
        return None
    starts = (own.next_start(start) for own in others)
    for moment in (start, *(own for own in starts if own is not None and start < own < start + new.length_s)):
        together = [own for own in others if own.is_near(moment, 0)]
        for resource, count in new.cards.items():
            if count + sum(own.cards.get(resource, 0) for own in together) > most.get(resource, 0):
                return resource, [own for own in together if resource in own.cards]
    return None
