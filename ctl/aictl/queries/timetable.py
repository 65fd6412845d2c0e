"""`aictl timetable list`."""

import time
from datetime import datetime, timedelta, timezone
from typing import TypedDict

from aictl.command import Query
from aictl.site.context import SiteContext
from aictl.teaching.admin import bookings, lesson_times
from aictl.teaching.admin.session import open_admin_session
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.timetable import Booking


class Lesson(TypedDict):
    tenant: str
    name: str
    at: str
    utc_offset: str
    cards: dict[str, int]
    images: list[str]
    # The last day.
    until: str | None
    # The start of the lesson that is under way, or else of the next.
    next: str | None


class Timetable(TypedDict):
    lessons: list[Lesson]


def _lesson(booking: Booking) -> Lesson:
    zone, start = timezone(timedelta(seconds=booking.utc_offset_s)), booking.next_start(int(time.time()))
    return Lesson(
        tenant=booking.tenant,
        name=booking.name,
        at=lesson_times.span_in_words(booking.start_s, booking.length_s),
        utc_offset=lesson_times.offset_in_words(booking.utc_offset_s),
        cards=booking.cards,
        images=booking.images,
        until=datetime.fromtimestamp(booking.until - 1, zone).date().isoformat() if booking.until else None,
        next=datetime.fromtimestamp(start, zone).isoformat() if start else None,
    )


class ListBookings(Query):
    """List the weekly lessons, with the cards that each has booked.

    Example: aictl timetable list
    """

    words = "timetable list"

    def run(self, context: SiteContext) -> Timetable:
        with open_admin_session(context.site) as admin:
            found = bookings.all_bookings(admin)
        return Timetable(
            lessons=[_lesson(own) for own in sorted(found, key=lambda own: own.start_s - own.utc_offset_s)]
        )
