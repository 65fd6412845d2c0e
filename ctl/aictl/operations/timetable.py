"""`aictl timetable add` and `remove`."""

import re
import time
from datetime import UTC, date, datetime
from math import ceil
from typing import Annotated

from aictl.command import Argument, Operation, Option
from aictl.errors import BadInput
from aictl.results import ChangeReport
from aictl.sheets.words import cleaned
from aictl.site.context import SiteContext
from aictl.site.model import Site
from aictl.teaching import quantities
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
    cpu: Annotated[str | None, Option("Cores to keep for each card. By default, a workspace's request.", "N")] = None
    memory: Annotated[str | None, Option("For each card, like 16Gi. By default, a workspace's request.", "SIZE")] = None
    timezone: Annotated[str | None, Option("Like Europe/Berlin. By default, this machine's.", "ZONE")] = None
    utc_offset: Annotated[str | None, Option("In place of a zone, for all year. Like +08:00.", "OFFSET")] = None

    def _end(self) -> int | None:
        if self.until is None:
            return None
        try:
            last = date.fromisoformat(self.until)
        except ValueError:
            message = "--until: {text} is not a date. Write it like 2027-06-30."
            raise BadInput(message, "invalid_value", text=shown(self.until)) from None
        return int(datetime(last.year, last.month, last.day, tzinfo=UTC).timestamp()) + 86400

    def _beside_each_card(self, site: Site) -> tuple[int, int]:
        millicores, memory = bookings.workspace_requests(site.platform.settings.workspaces)
        if self.cpu is not None:
            millicores = ceil(1000 * quantities.exact_amount(quantities.cores("--cpu", self.cpu)))
        if self.memory is not None:
            memory = ceil(quantities.exact_amount(quantities.size("--memory", self.memory)))
        return millicores, memory

    def _booking(self, site: Site) -> Booking:
        if not 0 < len(name := cleaned(self.name)) <= _LONGEST_NAME:
            raise BadInput("a lesson's name must have 1 to {limit} characters.", "invalid_name", limit=_LONGEST_NAME)
        cards = {card: int(count) for card, count in tenants.parse_cards(self.cards).items()}
        if not cards or not all(cards.values()):
            raise BadInput("say how many cards it needs. Write it like --cards L40S=8.", "missing_option")
        if not all(re.fullmatch(r"[a-z0-9][\w.:/@-]{0,300}", image, re.ASCII) for image in self.image):
            raise BadInput("--image takes an image's name. Write it like library/course:1.", "invalid_value")
        clock, until, now = lesson_times.read_clock(self.timezone, self.utc_offset), self._end(), time.time()
        start_s, length_s = lesson_times.read_span(self.at)
        millicores, memory = self._beside_each_card(site)
        booking = Booking(
            tenant=self.tenant,
            name=name,
            start_s=start_s,
            length_s=length_s,
            timezone=clock.name,
            utc_offsets=clock.utc_offsets(start_s, until, now),
            cards=cards,
            millicores=millicores,
            memory=memory,
            images=self.image,
            until=until,
        )
        if booking.next_start(now) is None:
            raise BadInput("--until: no such lesson is left before that day ends. Give a later one.", "invalid_value")
        return booking

    def run(self, context: SiteContext) -> ChangeReport:
        booking = self._booking(context.site)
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
