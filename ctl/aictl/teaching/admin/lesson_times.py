"""A weekly lesson's time, as people type and read it."""

import re
import unicodedata
from datetime import datetime

from aictl.errors import BadInput
from aictl.wording import shown

_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_CHINESE_DAYS = {day: number for number, day in enumerate("一二三四五六日")} | {"天": 6}
_TIME = r"([01]?[0-9]|2[0-3]):([0-5][0-9])"
_SPAN = re.compile(rf"(?:([a-z]{{3,9}})\.?|每?(?:周|星期|礼拜)(.)),? ?{_TIME} ?(?:[-–—~至到]|to) ?{_TIME}")
_DAY_S = 86400
_LONGEST_S = 16 * 3600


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


def read_utc_offset(text: str | None) -> int:
    """In seconds. With none, this machine's."""
    if text is None:
        offset = datetime.now().astimezone().utcoffset()
        return int(offset.total_seconds()) if offset else 0
    if not (found := re.fullmatch(r"(?:UTC)?([+-]?)(0?[0-9]|1[0-4])(?::?([0-5][0-9]))?", text.strip().upper())):
        raise BadInput("--utc-offset: {text} is no offset. Write it like +08:00.", "invalid_value", text=shown(text))
    return (-1 if found[1] == "-" else 1) * (3600 * int(found[2]) + 60 * int(found[3] or 0))


def _clock(seconds: int) -> str:
    return f"{seconds % _DAY_S // 3600:02}:{seconds % 3600 // 60:02}"


def span_in_words(start_s: int, length_s: int) -> str:
    return f"{_DAYS[start_s // _DAY_S][:3]} {_clock(start_s)}-{_clock(start_s + length_s)}"


def offset_in_words(offset_s: int) -> str:
    return ("-" if offset_s < 0 else "+") + _clock(abs(offset_s))
