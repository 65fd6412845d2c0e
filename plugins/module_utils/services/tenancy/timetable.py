"""Weekly lessons, for which tenants have booked cards."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import Item
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.usable_cards import Kept

# On a tenant's namespace.
TIMETABLE = "aictl.cluster/timetable"
FORMAT = 1
WEEK_S = 7 * 86400
# So long before a lesson, other work makes way.
LEAD_S = 600
_FIRST_MONDAY = 4 * 86400
# Zones change their clocks on different days, so lessons that are apart now may meet later in the year.
_WEEKS_COMPARED = 53


def wall_start(start_s: int, moment: float) -> int:
    """The last time that a weekly lesson began, on a clock that shows `moment`."""
    return int(moment) - (int(moment) - _FIRST_MONDAY - start_s) % WEEK_S


class Booking(NamedTuple):
    """A wall time is what the classroom's clock shows, in seconds since it showed 1970."""

    tenant: str
    name: str
    # In seconds from Monday at 00:00, on that clock.
    start_s: int
    length_s: int
    # Only to be shown. Hosts may know no zones.
    timezone: str | None
    # Pairs of a wall time, and the seconds by which the clock is ahead of UTC from then on. The first is from 0.
    utc_offsets: list[list[int]]
    # By `MODEL RESOURCE`, or by the resource alone for any model.
    cards: dict[str, int]
    # Both beside each card.
    millicores: int
    memory: int
    images: list[str]
    # A wall time. No lesson begins after it.
    until: int | None

    def kept(self) -> list[Kept]:
        kinds = ((*kind.rpartition(" "), count) for kind, count in self.cards.items())
        return [Kept(resource, model, count, self.millicores, self.memory) for model, _space, resource, count in kinds]

    def utc_offset_at(self, wall: float) -> int:
        return next(offset for since, offset in reversed(self.utc_offsets) if since <= wall)

    def next_wall_start(self, now: float) -> int | None:
        """Of the lesson that is under way, or else of the next."""
        # No clock is a day behind UTC, and no lesson lasts a day.
        wall = wall_start(self.start_s, now - 2 * 86400)
        while wall - self.utc_offset_at(wall) + self.length_s <= now:
            wall += WEEK_S
        return wall if self.until is None or wall < self.until else None

    def next_start(self, now: float) -> int | None:
        wall = self.next_wall_start(now)
        return None if wall is None else wall - self.utc_offset_at(wall)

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


def _kept_for(near: Sequence[Booking], now: float) -> list[Kept]:
    """For the lessons of one tenant. Those that follow each other use the same cards."""
    of_model, in_all = Counter[tuple[str, str]](), Counter[str]()
    for booking in near:
        moment = max(now, booking.next_start(now) or now)
        together = [kept for own in near if own.is_near(moment, 0) for kept in own.kept()]
        for kept in together:
            alike = [own for own in together if own.resource == kept.resource]
            in_all[kept.resource] = max(in_all[kept.resource], sum(own.cards for own in alike))
            if kept.model:
                count = sum(own.cards for own in alike if own.model == kept.model)
                of_model[kept.resource, kept.model] = max(of_model[kept.resource, kept.model], count)
    for resource, count in in_all.items():
        of_model[resource, ""] = count - sum(own for (other, _model), own in of_model.items() if other == resource)
    found = []
    for (resource, model), count in sorted((+of_model).items()):
        users = [kept for own in near for kept in own.kept() if kept.resource == resource and kept.takes(model)]
        sizes = max(own.millicores for own in users), max(own.memory for own in users)
        found.append(Kept(resource, model, count, *sizes))
    return found


def booked(bookings: Iterable[Booking], now: float, lead_s: int = LEAD_S) -> dict[str, list[Kept]]:
    """What is kept for each tenant now."""
    near = [own for own in bookings if own.is_near(now, lead_s)]
    tenants = sorted({own.tenant for own in near})
    return {tenant: _kept_for([own for own in near if own.tenant == tenant], now) for tenant in tenants}


def meetings(new: Booking, others: Sequence[Booking], now: float) -> Iterator[list[Booking]]:
    """Each set of other lessons that are under way at some moment of its own, within a year."""
    seen = []
    for _week in range(_WEEKS_COMPARED):
        if (start := new.next_start(now)) is None:
            return
        now = start + new.length_s
        starts = (own.next_start(start) for own in others)
        for moment in (start, *(own for own in starts if own is not None and start < own < now)):
            if (together := [own for own in others if own.is_near(moment, 0)]) not in seen:
                seen.append(together)
                yield together
