"""A class's queue and each student's limit, with a real quota and scheduler, and what the teacher can stop."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import lab_queues
from lab_queues import GPU, WAIT, await_reason, bare_pod, clear, live_pods
from lab_site import IMAGE, needs_lab, until
from lab_students import SMALL, Student

pytestmark = [needs_lab, pytest.mark.usefixtures("share")]
ADMITTED = "aictl.cluster/admitted-pods"


@pytest.fixture(scope="module")
def people(site):
    site.json("tenant", "create", "queue", "--cards=L40S=12", "--user-cards=L40S=5", "--admin=gus")
    site.json("user", "add", "hal", "--tenant=queue")
    yield Student(site, "gus"), Student(site, "hal")
    site.do("tenant", "delete", "queue", "--evict-jobs", "--delete-data")


@pytest.fixture
def students(site, people):
    yield people
    clear(site, "queue")


@pytest.mark.parametrize("seconds", [0, pytest.param(600, marks=pytest.mark.full)])
def test_a_fifth_job_waits_for_the_quota_and_then_runs(site, students, seconds):
    lab_queues.the_fifth_job_waits_and_then_runs(site, "queue", students[0], 3, seconds)


def test_scaling_keeps_the_running_pods(site, students):
    lab_queues.scaling_keeps_the_running_pods(site, "queue", students[1], [2, 1])


def test_kubectl_gets_a_student_no_more_than_their_limit(site, students):
    _, hal = students
    pod = bare_pod(hal, "own", "--card=L40S", "--cards=2")

    def create(item, expect=None):
        return hal.kubectl("create", "--filename=-", item=item, expect=expect)

    with ThreadPoolExecutor(6) as pool:
        said = list(pool.map(create, [pod | {"metadata": pod["metadata"] | {"name": f"own-{n}"}} for n in range(6)]))
    assert len(live_pods(site, "queue", "own")) == 2, said
    assert sum(f"it needs 2 of {GPU}, and the limit of hal has 1 of 5 left" in text for text in said) == 4

    # One of its two pods would fit.
    job = hal.shell_job("pair", "true", "--card=L40S", "--nodes=2")["objects"][0]
    assert await_reason(hal, "pair", "limit") == f"it needs 2 of {GPU}, and the limit of hal has 1 of 5 left."
    assert "only the queue may" in hal.kubectl("annotate", "job", "job-hal-pair", f"{ADMITTED}=2", expect=1)
    job["metadata"] |= {"name": "forged", "annotations": {ADMITTED: "2"}}
    assert "only the queue may" in create(job, expect=1)
    assert live_pods(site, "queue", "pair") == []
    large = ["job", "submit", "large", "--framework=command", f"--image={IMAGE}", "--card=L40S", "--cards=6"]
    assert f"it can never fit: it needs 6 of {GPU}, and the limit of hal is 5" in hal.refusal(*large, *SMALL, "true")
    site.json("user", "add", "hal", "--tenant=queue", "--cards=L40S=6")
    hal.await_job("pair", "succeeded")
    site.json("user", "add", "hal", "--tenant=queue", "--cards=L40S=tenant")


@pytest.mark.full
def test_a_student_runs_only_so_many_jobs_and_gets_no_more_by_replacing_or_scaling(site, students):
    _, hal = students
    site.json("user", "add", "hal", "--tenant=queue", "--jobs=1")
    assert {user["name"]: user["limits"] for user in site.json("user", "list", "--tenant=queue")["users"]} == {
        "gus": {},
        "hal": {GPU: "5", "jobs": "1"},
    }
    job = hal.shell_job("deaf", "true", "--card=L40S", "--cards=3", "--dry-run")["objects"][0]
    spec = bare_pod(hal, "deaf", "--card=L40S", "--cards=3")["spec"] | {"terminationGracePeriodSeconds": 40}
    spec["containers"][0]["command"] = ["sleep", "600"]
    # With no failure policy, a pod is replaced as soon as it is told to end.
    job["spec"] = {"completions": 9, "template": {"metadata": job["spec"]["template"]["metadata"], "spec": spec}}
    hal.kubectl("create", "--filename=-", item=job)
    hal.await_job("deaf", "running")
    hal.shell_job("next", "true")
    assert await_reason(hal, "next", "limit") == "the limit of hal is 1 running job at once."
    grow = ["patch", "job", "job-hal-deaf", "--patch", json.dumps({"spec": {"parallelism": 2}})]
    assert "the limit of hal has 2 of 5 left" in hal.kubectl(*grow, expect=1)
    hal.kubectl("delete", "pods", "--selector=aictl.cluster/owner=hal,aictl.cluster/name=deaf", "--wait=false")
    (first,) = live_pods(site, "queue", "deaf")

    def replacements():
        return [pod for pod in live_pods(site, "queue", "deaf") if pod["metadata"]["uid"] != first["metadata"]["uid"]]

    (second,) = until(replacements, "it has a new pod", 150)
    assert second["metadata"]["creationTimestamp"] >= first["metadata"]["deletionTimestamp"]
    hal.run("job", "cancel", "deaf", "--yes")
    hal.await_job("next", "succeeded")
    site.json("user", "add", "hal", "--tenant=queue", "--jobs=tenant")


def test_a_teacher_sees_and_stops_workspaces_and_a_student_only_their_own(site, students):
    gus, hal = students
    for student in students:
        pod = bare_pod(student, f"workspace-{student.name}", "--node=gpu01", "--cards=5")
        student.kubectl("create", "--filename=-", item=pod)

    def seen(who, *options):
        return {own["user"]: own for own in who.json("workspace", "list", *options)["workspaces"]}

    until(lambda: seen(hal, "--all")["gus"]["state"] == "running", "the first runs", 60)
    assert seen(site)["hal"]["reason"] == (
        f"it needs 5 of {GPU} on one node, and no node that suits it has so much free. In the tenant, gus holds 5."
    )
    assert "it belongs to gus" in hal.refusal("workspace", "stop", "--all", "--yes")
    assert "no workspace of hall" in gus.refusal("workspace", "stop", "hal", "hall", "--yes", expect=2)
    assert len(gus.json("workspace", "stop", "--all", "--dry-run")["changes"]) == 2
    assert gus.json("workspace", "stop", "hal", "--yes")["changes"] == [{"host": "workspace hal", "what": "stop"}]
    until(lambda: list(seen(gus, "--all")) == ["gus"], "only the student's has gone", 60)
    assert "forbidden" in hal.kubectl("get", "waits", "--namespace=kube-system", expect=1)


@pytest.mark.full
def test_a_workspace_that_does_not_use_its_card_is_warned_and_then_stopped(site, students):
    gus, hal = students
    # Both have the card open, and the idle one also keeps a core busy in a process that has not.
    opening, spin = "exec 3<$(ls /dev/nvidia[0-9])", "while :; do :; done"
    scripts = {gus: f"{opening}; trap exit TERM; {spin}", hal: f"({spin}) & {opening}; {WAIT}"}
    for student, script in scripts.items():
        pod = bare_pod(student, f"workspace-{student.name}", "--card=L40S")
        pod["metadata"]["annotations"] = {"aictl.cluster/idle-card-minutes": "2"}
        pod["spec"]["containers"][0]["command"] = ["sh", "-c", script]
        student.kubectl("create", "--filename=-", item=pod)

    def notices():
        pods = site.get("pods", "--namespace=queue")["items"]
        return {pod["metadata"]["name"]: pod["metadata"]["annotations"].get("aictl.cluster/notice") for pod in pods}

    assert "has not used its card" in until(lambda: notices()["workspace-hal"], "it is warned", 120, 3)
    until(lambda: "workspace-hal" not in notices(), "it is stopped", 120, 3)
    assert notices() == {"workspace-gus": None}


@pytest.mark.full
def test_a_job_with_two_cards_goes_past_a_time_shared_node(site, students):
    _, hal = students
    site.do("gpu", "share", "gpu02", "--tasks=4")
    try:
        # It waits, where the scheduler alone would take the node that seems to have 32 cards.
        site.kubectl("cordon", "gpu01")
        hal.shell_job("two", "echo $AICTL_NODE; nvidia-smi -L", "--card=L40S", "--cards=2", "--restarts=0")
        assert await_reason(hal, "two", "nodes") == "no node that suits it can take it now."
        site.kubectl("uncordon", "gpu01")
        hal.await_job("two", "succeeded")
        assert hal.log("two").count("L40S") == 2
        pinned = ["job", "submit", "never", "--framework=command", "--image=x", "--node=gpu02", "--cards=2", "true"]
        assert "gpu02 shares its cards, and gives a pod only one" in hal.refusal(*pinned)
    finally:
        site.kubectl("uncordon", "gpu01")
        site.do("gpu", "share", "gpu02", "--off")
