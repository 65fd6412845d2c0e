"""When weekly lessons are, and what is kept for them."""

import random
import time
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from aictl.errors import BadInput
from aictl.teaching.admin.lesson_times import offset_in_words, read_clock, read_span, read_utc_offset, span_in_words
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy import timetable
from booked_nodes import MONDAY, booking, kept

HOUR = 3600
ZONES = ["Europe/Berlin", "America/New_York", "Australia/Lord_Howe", "Africa/Casablanca", "Pacific/Kiritimati"]


def in_zone(zone, at, **more):
    made = booking(at, **more)
    return made._replace(utc_offsets=read_clock(zone, None).utc_offsets(made.start_s, made.until, MONDAY))


@pytest.mark.parametrize(
    "text",
    [
        "Tue 14:00-15:40",
        "tuesday, 14:00 – 15:40",
        " Tues. 14:00 to 15:40",
        "周二 14：00～15：40",
        "每星期二14:00至15:40",
    ],
)
def test_a_time_as_people_type_it(text):
    assert span_in_words(*read_span(text)) == "Tue 14:00-15:40"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Tue",
        "14:00-15:40",
        "Tux 14:00-15:40",
        "周八 8:00-9:00",
        "Tue 14:00-14:00",
        "Tue 14:00-13:00",
        "Tue 24:00-25:00",
        "Tue 2-4pm",
    ],
)
def test_a_time_that_is_unclear_is_refused(text):
    with pytest.raises(BadInput, match="Write it like"):
        read_span(text)


@pytest.mark.parametrize(
    ("text", "expected"), [("+8", "+08:00"), ("utc+0800", "+08:00"), ("-3:30", "-03:30"), ("0", "+00:00")]
)
def test_an_offset(text, expected):
    assert offset_in_words(read_utc_offset(text)) == expected


def test_monday_morning_in_china_is_sunday_night_in_utc():
    early = booking("Mon 07:00-08:30", offset=8 * HOUR)
    assert early.next_start(MONDAY - 5 * HOUR) == early.next_start(MONDAY) == MONDAY - HOUR
    assert early.next_start(MONDAY + HOUR // 2) == MONDAY - HOUR + timetable.WEEK_S
    assert [early.is_near(MONDAY - HOUR - before) for before in (601, 600, 0)] == [False, True, True]
    assert early._replace(until=MONDAY).next_start(MONDAY + HOUR) is None


@pytest.mark.parametrize("seed", range(40))
def test_a_lesson_begins_when_the_classrooms_clock_says_so(seed):
    chance = random.Random(seed)
    # Mostly in the night to Sunday, when clocks change.
    zone, day, hour = ZoneInfo(chance.choice(ZONES)), chance.choice([1, 6, 6]), chance.choice([0, 1, 2, 3, 14])
    made = in_zone(zone.key, span_in_words((24 * day + hour) * HOUR + 1800, HOUR))
    namespace = {"metadata": {"name": "vision", "annotations": {timetable.TIMETABLE: timetable.as_text([made])}}}
    (stored,), now = timetable.bookings_in([namespace]), MONDAY
    for week in range(5 * 52):
        start = (datetime(2027, 3, 1 + day, hour, 30, tzinfo=zone) + timedelta(weeks=week)).timestamp()
        assert stored.next_start(now) == stored.next_start(start + HOUR - 0.5) == start
        now = start + HOUR


def test_with_no_zone_named_a_lesson_follows_this_machines(monkeypatch):
    with monkeypatch.context() as patched:
        patched.setenv("TZ", "Europe/Berlin")
        time.tzset()
        name, made = read_clock(None, None).name, in_zone(None, "Tue 14:00-15:40")
    time.tzset()
    assert (name, made) == ("Europe/Berlin", in_zone(" europe/berlin", "Tue 14:00-15:40"))
    assert [offset for _since, offset in made.utc_offsets[:3]] == [HOUR, 2 * HOUR, HOUR]


def test_a_fixed_offset_holds_all_year():
    assert read_clock(None, "+1").utc_offsets(0, None, MONDAY) == [[0, HOUR]]


@pytest.mark.parametrize(
    ("zone", "offset"), [("Berlin", None), ("", None), ("../../etc/passwd", None), ("Europe", None), ("UTC", "+1")]
)
def test_an_unclear_clock_is_refused(zone, offset):
    with pytest.raises(BadInput, match="--timezone"):
        read_clock(zone, offset)


def test_a_tenants_lessons_add_up_only_where_they_overlap():
    first, following, beside = booking("Mon 08:00-09:00"), booking("Mon 09:00-10:00", 3), booking("Mon 08:00-08:30", 2)
    assert timetable.booked([first, following, beside], MONDAY + 8 * HOUR) == {"vision": [kept(6)]}
    assert timetable.booked([first, following, beside], MONDAY + 9 * HOUR - 60) == {"vision": [kept(4)]}


@pytest.mark.parametrize(
    ("model", "expected"),
    [("", [kept(2), kept(4, "L40S")]), ("L40S", [kept(6, "L40S")]), ("H800", [kept(6, "H800"), kept(4, "L40S")])],
)
def test_the_next_lesson_uses_the_same_cards_only_if_their_model_suits_it(model, expected):
    both = [booking("Mon 08:00-09:00", model="L40S"), booking("Mon 09:00-10:00", 6, model=model)]
    assert timetable.booked(both, MONDAY + 9 * HOUR - 60) == {"vision": expected}


def test_lessons_that_meet_only_while_one_zone_has_changed_its_clocks():
    berlin, york = in_zone("Europe/Berlin", "Tue 14:00-15:00"), in_zone("America/New_York", "Tue 09:00-10:00")
    assert list(timetable.meetings(berlin, [york], MONDAY)) == [[], [york]]
    short_term = berlin._replace(until=int(datetime(2027, 3, 13, tzinfo=UTC).timestamp()))
    assert list(timetable.meetings(short_term, [york], MONDAY)) == [[]]
