"""Weekly bookings: their times, their clashes, and whose work makes way."""

import random
from datetime import UTC, datetime

import pytest

from aictl.errors import BadInput
from aictl.teaching.admin.lesson_times import offset_in_words, read_span, read_utc_offset, span_in_words
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy import lessons, timetable
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.timetable import Booking
from tenant_work import GPU, job, pod

HOUR = 3600
MONDAY = int(datetime(2027, 3, 1, tzinfo=UTC).timestamp())
NODE = {
    "metadata": {"name": "gpu01"},
    "spec": {},
    "status": {"allocatable": {GPU: "8"}, "conditions": [{"type": "Ready", "status": "True"}]},
}


def booking(at, cards=4, tenant="vision", offset=0, until=None):
    return Booking(tenant, at, *read_span(at), offset, {GPU: cards}, [], until)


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


def test_a_tenants_lessons_add_up_only_where_they_overlap():
    first, following, beside = booking("Mon 08:00-09:00"), booking("Mon 09:00-10:00", 3), booking("Mon 08:00-08:30", 2)
    assert timetable.booked([first, following, beside], MONDAY + 8 * HOUR) == {"vision": {GPU: 6}}
    assert timetable.booked([first, following, beside], MONDAY + 9 * HOUR - 60) == {"vision": {GPU: 4}}


@pytest.mark.parametrize("seed", range(40))
def test_a_booking_is_refused_just_when_some_hour_would_be_overbooked(seed):
    chance, made, hours = random.Random(seed), [], [0] * 168
    for number in range(25):
        start, length, cards, offset = (
            chance.randrange(-12, 12) % 168,
            chance.randint(1, 5),
            chance.randint(1, 6),
            chance.choice([0, 8]),
        )
        new = Booking(f"t{number}", "lab", start * HOUR, length * HOUR, offset * HOUR, {GPU: cards}, [], None)
        own = [(start - offset + hour) % 168 for hour in range(length)]
        fits = all(hours[hour] + cards <= 8 for hour in own)
        assert (timetable.clash(new, made, {GPU: 8}, MONDAY + chance.randrange(timetable.WEEK_S)) is None) == fits
        if fits:
            made.append(new)
            for hour in own:
                hours[hour] += cards


def going(booked, *work):
    jobs = [item for item in work if "template" in item["spec"]]
    pods = [item for item in work if item not in jobs]
    pods += [
        pod("x", of=own, cards=int(own["spec"]["template"]["spec"]["containers"][0]["resources"]["limits"][GPU]))
        for own in jobs
    ]
    return [
        item["metadata"]["name"]
        for item in lessons.in_the_way(lessons.Cards(lessons.Cluster([NODE], pods, jobs), booked))
    ]


def test_the_lowest_priority_and_the_newest_make_way_and_workspaces_last():
    low, old, new = (
        job(name, admitted=1, cards=2, priority=own)
        for name, own in (("low", "low"), ("old", "medium"), ("new", "medium"))
    )
    work = [low, old, new, pod("ann", cards=2)]
    for count, expected in (
        (2, ["job-low"]),
        (3, ["job-low", "job-new"]),
        (8, ["job-low", "job-new", "job-old", "workspace-ann"]),
    ):
        assert going({"vision": {GPU: count}}, *work) == expected


def test_a_small_job_stays_where_a_large_one_must_go_anyway():
    work = [job("small", admitted=1, cards=1, priority="low"), job("large", admitted=1, cards=7)]
    assert going({"vision": {GPU: 4}}, *work) == ["job-large"]


def test_work_on_a_closed_node_stays_and_displaces_no_other():
    far = pod("far", cards=8)
    far["spec"]["nodeName"] = "drained"
    assert going({"vision": {GPU: 4}}, pod("near", cards=4), far) == []
    assert going({"vision": {GPU: 8}}, pod("near", cards=4), far) == ["workspace-near"]


def test_the_class_that_has_booked_loses_nothing():
    assert going({"class": {GPU: 2}}, job("ann", admitted=1, cards=8)) == []
