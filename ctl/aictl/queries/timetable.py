"""`aictl timetable list`."""

import time
from datetime import UTC, datetime, timedelta, timezone
from fractions import Fraction
from typing import Annotated, TypedDict

from aictl.command import Option, Query
from aictl.site.context import SiteContext
from aictl.teaching.admin import bookings, lesson_times
from aictl.teaching.admin.session import open_admin_session
from aictl.teaching.quantities import in_words
from aictl.teaching.records import tenant_named
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.timetable import Booking


class Lesson(TypedDict):
    tenant: str
    name: str
    at: str
    # None for a fixed offset, and for a zone with no name.
    timezone: str | None
    # At the next lesson.
    utc_offset: str
    # By `MODEL RESOURCE`, or by the resource alone for any model.
    cards: dict[str, int]
    # Both are kept for each card.
    cpu: str
    memory: str
    images: list[str]
    # The last day.
    until: str | None
    # The start of the lesson that is under way, or else of the next.
    next: str | None


class Timetable(TypedDict):
    lessons: list[Lesson]


def _utc_offset(booking: Booking) -> int:
    wall = booking.next_wall_start(time.time())
    return booking.utc_offsets[-1][1] if wall is None else booking.utc_offset_at(wall)


def _lesson(booking: Booking) -> Lesson:
    offset_s, start = _utc_offset(booking), booking.next_start(time.time())
    zone = timezone(timedelta(seconds=offset_s))
    return Lesson(
        tenant=booking.tenant,
        name=booking.name,
        at=lesson_times.span_in_words(booking.start_s, booking.length_s),
        timezone=booking.timezone,
        utc_offset=lesson_times.offset_in_words(offset_s),
        cards=booking.cards,
        cpu=in_words("cpu", Fraction(booking.millicores, 1000)),
        memory=in_words("memory", Fraction(booking.memory)),
        images=booking.images,
        until=datetime.fromtimestamp(booking.until - 1, UTC).date().isoformat() if booking.until else None,
        next=datetime.fromtimestamp(start, zone).isoformat() if start else None,
    )


class ListBookings(Query):
    """List the weekly lessons, with the cards that each has booked.

    Example: aictl timetable list
    """

    words = "timetable list"
    tenant: Annotated[str | None, Option("Only this tenant's.")] = None

    def run(self, context: SiteContext) -> Timetable:
        with open_admin_session(context.site) as admin:
            found = bookings.all_bookings(admin)
            if self.tenant is not None:
                name = tenant_named(admin.api, self.tenant).name
                found = [own for own in found if own.tenant == name]
        return Timetable(
            lessons=[_lesson(own) for own in sorted(found, key=lambda own: own.start_s - _utc_offset(own))]
        )
