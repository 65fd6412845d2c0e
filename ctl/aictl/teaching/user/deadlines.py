"""Reads a deadline as a teacher types it."""

import re
from datetime import datetime, timedelta

from aictl.errors import BadInput
from aictl.sheets.words import cleaned
from aictl.wording import shown

_DAY = r"(\d{4}) ?[-/.年] ?(\d{1,2}) ?[-/.月] ?(\d{1,2}) ?日?"
_TIME = r"(?:(?:[ T]|(?<=日))(\d{1,2}):(\d\d)(?::(\d\d))? ?(Z|[+-]\d\d:?\d\d)?)?"


def read_deadline(text: str) -> datetime:
    """In this computer's time zone, unless it has an offset. A day by itself lasts to its end."""
    problem = BadInput("{text} is no deadline. Write it like '2027-03-01 18:00'.", "invalid_value", text=shown(text))
    if not (found := re.fullmatch(_DAY + _TIME, cleaned(text), re.ASCII)):
        raise problem
    year, month, day, hour, minute, second, offset = found.groups("")
    is_end_of_day = not hour or (hour, minute, second or "00") == ("24", "00", "00")
    clock = "00:00" if is_end_of_day else f"{hour:0>2}:{minute}:{second or '00'}"
    try:
        moment = datetime.fromisoformat(f"{year}-{month:0>2}-{day:0>2}T{clock}{offset}")
        return (moment + timedelta(days=1, seconds=-1) if is_end_of_day else moment).astimezone()
    except (ValueError, OverflowError, OSError):
        raise problem from None
