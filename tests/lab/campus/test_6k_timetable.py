"""Booked lessons, under Kubernetes' own scheduler."""

from datetime import UTC, datetime, timedelta

import pytest

import lab_queues
from lab_queues import bare_pod, clear, live_pods
from lab_site import needs_lab, until
from lab_students import Student

pytestmark = [needs_lab, pytest.mark.full, pytest.mark.usefixtures("share")]
ADMINS = {"east": "lea", "west": "max"}


@pytest.fixture(scope="module")
def classes(site):
    for tenant, teacher in ADMINS.items():
        site.json("tenant", "create", tenant, "--cards=L40S=16", f"--admin={teacher}")
    yield [(tenant, Student(site, teacher)) for tenant, teacher in ADMINS.items()]
    for tenant in ADMINS:
        site.do("tenant", "delete", tenant, "--evict-jobs", "--delete-data")
    assert site.json("timetable", "list")["lessons"] == []


def test_a_lesson_gets_its_cards_and_the_displaced_job_resumes(site, classes):
    lab_queues.a_lesson_gets_its_cards_and_the_displaced_job_resumes(site, *classes)
    clear(site, *ADMINS)


def test_a_workspace_in_the_way_is_warned_and_stays_until_the_lesson_begins(site, classes):
    _, (_, stranger) = classes
    stranger.kubectl("create", "--filename=-", item=bare_pod(stranger, "workspace-max", "--card=L40S"))
    start = (datetime.now(UTC) + timedelta(seconds=80)).replace(second=0, microsecond=0)
    at = f"--at={start:%a %H:%M}-{start + timedelta(hours=1):%H:%M}"
    site.json("timetable", "add", "exam", "--tenant=east", at, "--utc-offset=0", "--cards=L40S=16")
    until(lambda: "has booked" in str(live_pods(site, "west", "workspace-max")), "it is warned", 15)
    until(lambda: not live_pods(site, "west", "workspace-max"), "it is stopped", 120)
    assert datetime.now(UTC) >= start
