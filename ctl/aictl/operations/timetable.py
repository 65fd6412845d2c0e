"""`aictl timetable add` and `remove`."""

import re
import time
from datetime import UTC, date, datetime
from typing import Annotated

from aictl.command import Argument, Operation, Option
from aictl.errors import BadInput
from aictl.results import ChangeReport
from aictl.sheets.words import cleaned
from aictl.site.context import SiteContext
from aictl.teaching.admin import bookings, lesson_times, tenants
from aictl.teaching.admin.transaction import account_change
from aictl.wording import shown
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.timetable import Booking

_LONGEST_NAME = 60


class AddBooking(Operation):
    """Book cards for a tenant's weekly lesson, or change its booking of that name.

    Example: aictl timetable add lab --tenant vision --at "Tue 14:00-15:40" --cards L40S=8
    """

    words = "timetable add"
    name: Annotated[str, Argument("In any language.")]
    tenant: str
    at: Annotated[str, Option("The day, the start and the end.", "TIME")]
    cards: Annotated[list[str], Option("Repeatable.", "CARD=N")] = []
    until: Annotated[str | None, Option("The last day of the term, like 2027-06-30.", "DATE")] = None
    image: Annotated[list[str], Option("To fetch beforehand, beside the workspaces' own. Repeatable.")] = []
    utc_offset: Annotated[str | None, Option("Of the time, like +08:00. By default, this machine's.", "OFFSET")] = None

    def _end(self, offset_s: int) -> int | None:
        if self.until is None:
            return None
        try:
            last = date.fromisoformat(self.until)
        except ValueError:
            message = "--until: {text} is not a date. Write it like 2027-06-30."
            raise BadInput(message, "invalid_value", text=shown(self.until)) from None
        return int(datetime(last.year, last.month, last.day, tzinfo=UTC).timestamp()) + 86400 - offset_s

    def _booking(self) -> Booking:
        if not 0 < len(name := cleaned(self.name)) <= _LONGEST_NAME:
            raise BadInput("a lesson's name must have 1 to {limit} characters.", "invalid_name", limit=_LONGEST_NAME)
        cards = {card: int(count) for card, count in tenants.parse_cards(self.cards).items()}
        if not cards or not all(cards.values()):
            raise BadInput("say how many cards it needs. Write it like --cards L40S=8.", "missing_option")
        if not all(re.fullmatch(r"[a-z0-9][\w.:/@-]{0,300}", image, re.ASCII) for image in self.image):
            raise BadInput("--image takes an image's name. Write it like library/course:1.", "invalid_value")
        offset_s = lesson_times.read_utc_offset(self.utc_offset)
        start_s, length_s = lesson_times.read_span(self.at)
        booking = Booking(self.tenant, name, start_s, length_s, offset_s, cards, self.image, self._end(offset_s))
        if booking.next_start(time.time()) is None:
            raise BadInput("--until: no such lesson is left before that day ends. Give a later one.", "invalid_value")
        return booking

    def run(self, context: SiteContext) -> ChangeReport:
        booking = self._booking()
        with account_change(context, self.words, self.tenant) as admin:
            bookings.add(admin, booking)
        return admin.report()


class RemoveBooking(Operation):
    """Cancel a booking. The tenant's work runs on.

    Example: aictl timetable remove lab --tenant vision
    """

    words = "timetable remove"
    name: Annotated[str, Argument()]
    tenant: str

    def run(self, context: SiteContext) -> ChangeReport:
        with account_change(context, self.words, self.tenant) as admin:
            bookings.remove(admin, self.tenant, cleaned(self.name))
        return admin.report()
