"""What a class sees of work that waits, with a real quota and a real scheduler, and what its teacher can stop."""

import pytest

from lab_site import needs_lab, until
from lab_students import Student

pytestmark = [needs_lab, pytest.mark.in_order, pytest.mark.usefixtures("share")]
GPU = "nvidia.com/gpu"


@pytest.fixture(scope="module")
def students(site):
    site.json("tenant", "create", "queue", "--cards=L40S=10", "--admin=gus")
    site.json("user", "add", "hal", "--tenant=queue")
    yield Student(site, "gus"), Student(site, "hal")
    site.do("tenant", "delete", "queue", "--evict-jobs", "--delete-data")


def await_reason(student, name, waits_for):
    return until(lambda: (job := student.job(name))["waits_for"] == waits_for and job["reason"], f"{name} waits", 60)


def test_a_job_says_what_is_short_and_who_holds_it_and_then_runs(students):
    gus, hal = students
    gus.shell_job("first", "trap exit TERM; sleep 600 & wait", "--node=gpu01", "--cards=7")
    gus.await_job("first", "running")
    hal.shell_job("near", "true", "--node=gpu01", "--cards=2")
    assert await_reason(hal, "near", "nodes") == (
        f"it needs 2 of {GPU} on one node, and no node that suits it has so much free. In the tenant, gus holds 7."
    )
    hal.shell_job("far", "true", "--node=gpu02", "--cards=2")
    assert await_reason(hal, "far", "quota") == (
        f"it needs 2 of {GPU}, and the tenant's quota has 1 of 10 left. In the tenant, gus holds 7, hal holds 2."
    )
    assert "forbidden" in hal.kubectl("get", "waits", "--namespace=kube-system", expect=1)
    gus.run("job", "cancel", "first", "--yes")
    for name in ("near", "far"):
        hal.await_job(name, "succeeded")


def test_a_teacher_sees_and_stops_workspaces_and_a_student_only_their_own(site, students):
    gus, hal = students
    for student in students:
        # As the hub labels them. The long tests of the web have real ones.
        pod = student.shell_job("model", "true", "--node=gpu01", "--cards=5", "--dry-run")["objects"][0]["spec"][
            "template"
        ]
        pod["metadata"]["name"] = f"workspace-{student.name}"
        pod["metadata"]["labels"]["aictl.cluster/kind"] = "workspace"
        pod["spec"]["containers"][0] |= {
            "command": ["sh", "-c", "trap exit TERM; sleep 600 & wait"],
            "volumeMounts": [],
        }
        pod["spec"]["volumes"] = []
        student.kubectl("create", "--filename=-", item={"apiVersion": "v1", "kind": "Pod", **pod})

    def seen(who, *options):
        return {own["user"]: own for own in who.json("workspace", "list", *options)["workspaces"]}

    until(lambda: seen(hal, "--all")["gus"]["state"] == "running", "the first runs", 60)
    assert (list(seen(hal)), seen(gus, "--all")["hal"]["cards"]) == (["hal"], {GPU: 5})
    assert seen(site)["hal"]["reason"].endswith("gus holds 5.")
    assert "it belongs to gus" in hal.refusal("workspace", "stop", "--all", "--yes")
    assert "no workspace of hall" in gus.refusal("workspace", "stop", "hal", "hall", "--yes", expect=2)
    site.do("workspace", "stop", expect=2)
    assert len(gus.json("workspace", "stop", "--all", "--dry-run")["changes"]) == 2
    assert [own["state"] for own in seen(gus, "--all").values()] == ["running", "waiting"]
    assert gus.json("workspace", "stop", "hal", "--yes")["changes"] == [{"host": "workspace hal", "what": "stop"}]
    until(lambda: list(seen(gus, "--all")) == ["gus"], "only the student's has gone", 60)
    gus.run("workspace", "stop", "--yes")
    until(lambda: not seen(gus, "--all"), "the teacher's own has gone", 60)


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
