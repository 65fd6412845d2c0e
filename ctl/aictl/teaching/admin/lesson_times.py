"""A weekly lesson's time, as people type and read it."""

import os
import re
import unicodedata
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo, available_timezones

from aictl.errors import BadInput
from aictl.wording import shown
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.timetable import WEEK_S, wall_start

_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_CHINESE_DAYS = {day: number for number, day in enumerate("一二三四五六日")} | {"天": 6}
_TIME = r"([01]?[0-9]|2[0-3]):([0-5][0-9])"
_SPAN = re.compile(rf"(?:([a-z]{{3,9}})\.?|每?(?:周|星期|礼拜)(.)),? ?{_TIME} ?(?:[-–—~至到]|to) ?{_TIME}")
_DAY_S = 86400
_LONGEST_S = 16 * 3600
_WEEKS_AHEAD = 522


class Clock(NamedTuple):
    """The classroom's."""

    name: str | None
    # None for this machine's.
    zone: tzinfo | None

    def utc_offsets(self, start_s: int, until: int | None, now: float) -> list[list[int]]:
        """As a Booking has them, for the lessons of ten years. The hosts may have no rules for zones."""
        first, found = wall_start(start_s, now - 2 * _DAY_S), list[list[int]]()
        for wall in range(first, first + _WEEKS_AHEAD * WEEK_S, WEEK_S):
            offset = wall - int(datetime.fromtimestamp(wall, UTC).replace(tzinfo=self.zone).timestamp())
            if not found:
                found.append([0, offset])
            elif offset != found[-1][1] and (until is None or wall < until):
                found.append([wall, offset])
        return found


def read_span(text: str) -> tuple[int, int]:
    """Its start from Monday at 00:00, and its length, both in seconds. It may pass midnight."""
    found = _SPAN.fullmatch(" ".join(unicodedata.normalize("NFKC", text).lower().split()))
    if found and found[1]:
        day = next((number for number, name in enumerate(_DAYS) if name.lower().startswith(found[1])), None)
    else:
        day = _CHINESE_DAYS.get(found[2]) if found else None
    if found and day is not None:
        start, end = (3600 * int(found[at]) + 60 * int(found[at + 1]) for at in (3, 5))
        if 0 < (length := (end - start) % _DAY_S) <= _LONGEST_S:
            return day * _DAY_S + start, length
    raise BadInput(
        '--at: {text} is not a day with a start and an end, at most 16 hours apart. Write it like "Tue 14:00-15:40".',
        "invalid_value",
        text=shown(text),
    )


def read_utc_offset(text: str) -> int:
    """In seconds."""
    if not (found := re.fullmatch(r"(?:UTC)?([+-]?)(0?[0-9]|1[0-4])(?::?([0-5][0-9]))?", text.strip().upper())):
        raise BadInput("--utc-offset: {text} is no offset. Write it like +08:00.", "invalid_value", text=shown(text))
    return (-1 if found[1] == "-" else 1) * (3600 * int(found[2]) + 60 * int(found[3] or 0))


def _own_zone_name() -> str | None:
    """Only for `timetable list`. The C library knows this machine's rules also where they have no name."""
    name = os.environ.get("TZ", os.path.realpath("/etc/localtime")).removeprefix(":").rpartition("zoneinfo/")[2]
    return name if name in available_timezones() else None


def read_clock(zone_name: str | None, utc_offset: str | None) -> Clock:
    if zone_name is not None and utc_offset is not None:
        raise BadInput("--timezone and --utc-offset both say which clock is meant. Give one.", "invalid_value")
    if utc_offset is not None:
        return Clock(None, timezone(timedelta(seconds=read_utc_offset(utc_offset))))
    if zone_name is None:
        return Clock(_own_zone_name(), None)
    if not (name := {own.lower(): own for own in available_timezones()}.get(zone_name.strip().lower())):
        raise BadInput(
            "--timezone: this machine knows no zone {text}. Write it like Europe/Berlin, or give --utc-offset.",
            "invalid_value",
            text=shown(zone_name),
        )
    return Clock(name, ZoneInfo(name))


def _clock(seconds: int) -> str:
    return f"{seconds % _DAY_S // 3600:02}:{seconds % 3600 // 60:02}"


def span_in_words(start_s: int, length_s: int) -> str:
    return f"{_DAYS[start_s // _DAY_S][:3]} {_clock(start_s)}-{_clock(start_s + length_s)}"


def offset_in_words(offset_s: int) -> str:
    return ("-" if offset_s < 0 else "+") + _clock(abs(offset_s))
