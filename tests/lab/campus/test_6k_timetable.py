"""Booked lessons, under Kubernetes' own scheduler."""

from datetime import UTC, datetime, timedelta

import pytest

import lab_queues
from ansible_collections.aictl.cluster.plugins.module_utils.kube.quantities import amount
from lab_queues import LITTLE, RESUMING, await_reason, bare_pod, clear, live_pods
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


def free_cores(site, node):
    pods = site.get("pods", "--all-namespaces", f"--field-selector=spec.nodeName={node}")["items"]
    containers = [own for pod in pods if pod["status"]["phase"] == "Running" for own in pod["spec"]["containers"]]
    taken = sum(amount(own["resources"].get("requests", {}).get("cpu", "0")) for own in containers)
    return amount(site.get("node", node)["status"]["allocatable"]["cpu"]) - taken


def test_a_job_with_no_card_makes_way_for_the_cores_of_a_lesson(site, classes):
    _, (_, stranger) = classes
    free, node = min((free_cores(site, name), name) for name in ("gpu01", "gpu02"))
    cores = round(min(free / 2, 2), 2)
    asked = [f"--node={node}", f"--cpu={cores}"]
    stranger.shell_job("sums", RESUMING, *asked, "--restarts=0")
    stranger.await_job("sums", "running")
    start = datetime.now(UTC) + timedelta(minutes=5)
    at = [f"--at={start:%a %H:%M}-{start + timedelta(hours=1):%H:%M}", "--timezone=UTC"]
    # The node has that for its eight cards, but not beside the job.
    each = [f"--cpu={(free - cores / 2) / 8:.3f}", "--memory=8Mi"]
    site.json("timetable", "add", "cores", "--tenant=east", *at, "--cards=L40S=16", *each)
    until(lambda: not live_pods(site, "west", "sums"), "the job has made way", 60)
    assert "of cpu, and could take what another class's lesson keeps" in await_reason(stranger, "sums", "booking")
    own = bare_pod(stranger, "own", *asked)
    assert "another class's lesson keeps" in stranger.kubectl("create", "--filename=-", item=own, expect=1)
    site.json("timetable", "remove", "cores", "--tenant=east")
    assert stranger.await_job("sums", "succeeded")["failures"] == 0
    clear(site, *ADMINS)


def test_a_workspace_in_the_way_is_warned_and_stays_until_the_lesson_begins(site, classes):
    _, (_, stranger) = classes
    stranger.kubectl("create", "--filename=-", item=bare_pod(stranger, "workspace-max", "--card=L40S"))
    start = (datetime.now(UTC) + timedelta(seconds=80)).replace(second=0, microsecond=0)
    at = f"--at={start:%a %H:%M}-{start + timedelta(hours=1):%H:%M}"
    site.json("timetable", "add", "exam", "--tenant=east", at, "--utc-offset=0", "--cards=L40S=16", *LITTLE)
    until(lambda: "has booked" in str(live_pods(site, "west", "workspace-max")), "it is warned", 15)
    until(lambda: not live_pods(site, "west", "workspace-max"), "it is stopped", 120)
    assert datetime.now(UTC) >= start
