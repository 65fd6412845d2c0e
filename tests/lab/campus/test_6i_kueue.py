"""The default scheduler, really running, on 16 NVIDIA cards in two nodes."""

import json
import time

import pytest

import lab_queues
import real_kueue
from aictl.site.load import load_site
from lab_browser import browser_page, log_in
from lab_queues import GPU, RESUMING, WAIT, await_reason, bare_pod, clear, live_pods
from lab_site import causes, needs_lab, until
from lab_stages import with_platform
from lab_students import Student
from upstream_charts import unknown_values

pytestmark = [needs_lab, pytest.mark.full, pytest.mark.usefixtures("share")]
PLATFORM = {"addons": ["workspaces"], "images": ["pytorch"], "workspaces": {"cpu": 1, "memory_gb": 2}}
PASSWORD = "correct horse"


@pytest.fixture(scope="module")
def kueue(site, tmp_path_factory):
    real_kueue.program()
    with with_platform(site, PLATFORM, tmp_path_factory.mktemp("kueue")):
        yield


@pytest.fixture(scope="module")
def people(site, kueue):
    for tenant, teacher in (("north", "ida"), ("south", "jon")):
        site.json("tenant", "create", tenant, "--cards=L40S=16", f"--admin={teacher}")
    yield Student(site, "ida"), Student(site, "jon")
    for tenant in ("north", "south"):
        site.do("tenant", "delete", tenant, "--evict-jobs", "--delete-data")
    assert site.kubectl("get", "clusterqueues", "--output=name", expect=None) == ""


@pytest.fixture
def teachers(site, people):
    yield people
    clear(site, "north", "south")


def states(student):
    return {job["name"]: job["state"] for job in student.json("job", "list")["jobs"]}


def test_it_is_the_default_and_a_second_apply_changes_nothing(site, teachers):
    assert unknown_values(real_kueue.upstream() / "charts/kueue", real_kueue.ADDON.chart.values) == []
    assert len(site.get("pods", "--namespace=kueue-system")["items"]) == 2
    assert site.apply()["changes"] == []
    assert site.json("doctor", expect=None)["findings"] == []


def test_a_fifth_job_waits_ten_minutes_and_then_runs(site, teachers):
    site.json("tenant", "edit", "north", "--cards=L40S=12")
    lab_queues.the_fifth_job_waits_and_then_runs(site, "north", teachers[0], 3, 600)
    site.json("tenant", "edit", "north", "--cards=L40S=16")


def test_two_tenants_that_each_want_all_the_cards_both_finish(teachers):
    for teacher in teachers:
        teacher.shell_job("all", "sleep 10", "--card=L40S", "--cards=8", "--nodes=2", "--restarts=0")
    for teacher in teachers:
        assert teacher.await_job("all", "succeeded")["failures"] == 0


def test_a_tenant_borrows_idle_cards_and_gives_them_back_by_checkpoint(teachers):
    ida, jon = teachers
    for name in ("older", "newer"):
        ida.shell_job(name, RESUMING, "--card=L40S", "--cards=8", "--restarts=0")
        ida.await_job(name, "running")
    jon.shell_job("share", WAIT, "--card=L40S", "--cards=8")
    jon.await_job("share", "running", seconds=60)
    assert await_reason(ida, "newer", "nodes") == (
        f"it had to stop, and will start again. Now it needs 8 of {GPU} on one node, "
        "and no node that suits it has so much free. In the tenant, ida holds 8."
    )
    # Each now has its half.
    jon.shell_job("more", "true", "--card=L40S")
    await_reason(jon, "more", "nodes")
    assert states(ida) == {"older": "running", "newer": "waiting"}
    jon.run("job", "cancel", "share", "--yes")
    assert ida.await_job("newer", "succeeded")["failures"] == 0
    assert "resumed" in ida.log("newer")


def test_weights_set_the_shares(site, teachers):
    ida, jon = teachers
    site.json("tenant", "edit", "south", "--weight=3")
    for teacher in teachers:
        for number in range(4):
            teacher.shell_job(f"n{number}", WAIT, "--card=L40S", "--cards=4")

    def running():
        return [list(states(teacher).values()).count("running") for teacher in (ida, jon)]

    until(lambda: running() == [1, 3], "they have 4 and 12 cards", 90)
    time.sleep(10)
    assert running() == [1, 3]
    site.json("tenant", "edit", "south", "--weight=1")


def test_a_job_holds_no_pod_while_the_free_cards_are_scattered(site, teachers):
    ida, _ = teachers
    ida.shell_job("five", WAIT, "--node=gpu01", "--cards=5")
    ida.await_job("five", "running")
    ida.shell_job("pair", "echo $AICTL_NODE", "--card=L40S", "--cards=4", "--nodes=2")
    assert await_reason(ida, "pair", "nodes") == (
        f"it needs 4 of {GPU} on each of 2 nodes, and not so many have that free. In the tenant, ida holds 5."
    )
    assert (live_pods(site, "north", "pair"), ida.job("pair")["place"]) == ([], 1)
    ida.run("job", "cancel", "five", "--yes")
    ida.await_job("pair", "succeeded")


def test_small_pods_of_one_job_get_a_node_each_and_jobs_share_those_nodes(teachers):
    ida, _ = teachers
    for number in range(4):
        ida.shell_job(f"n{number}", WAIT, "--card=L40S", "--nodes=2")
    for number in range(4):
        until(lambda name=f"n{number}": ida.job(name)["hosts"] == ["gpu01", "gpu02"], "it has both nodes", 60)


def test_scaling_keeps_the_running_pods(site, teachers):
    lab_queues.scaling_keeps_the_running_pods(site, "north", teachers[0], [2, 1, 2, 1])
    # The node that it has left is free again.
    teachers[0].shell_job("whole", "true", "--card=L40S", "--cards=8")
    teachers[0].await_job("whole", "succeeded", seconds=60)


def test_a_workspace_and_a_served_model_count_against_the_share_and_the_workspace_gives_way_last(site, teachers):
    ida, jon = teachers
    ida.shell_job("training", WAIT, "--node=gpu01", "--cards=8")
    ida.await_job("training", "running")
    ida.kubectl("create", "--filename=-", item=bare_pod(ida, "workspace-ida", "--node=gpu02", "--cards=4"))
    replica = bare_pod(ida, "served", "--node=gpu02", "--cards=4")
    template = {
        "metadata": {"labels": replica["metadata"]["labels"]},
        "spec": replica["spec"] | {"restartPolicy": "Always"},
    }
    spec = {"selector": {"matchLabels": template["metadata"]["labels"]}, "template": template}
    ida.kubectl("create", "--filename=-", item=replica | {"apiVersion": "apps/v1", "kind": "Deployment", "spec": spec})

    def phases(name):
        return [pod["status"]["phase"] for pod in live_pods(site, "north", name)]

    until(lambda: phases("workspace-ida") == phases("served") == ["Running"], "both run", 60)
    (flavor,) = site.get("clusterqueue", "north")["status"]["flavorsUsage"]
    assert {own["name"]: own["total"] for own in flavor["resources"]}[GPU] == "16"
    time.sleep(3)
    jon.shell_job("first", WAIT, "--node=gpu02", "--cards=4")
    jon.await_job("first", "running", seconds=60)
    until(lambda: phases("served") == ["Pending"], "the model waits", 60)
    assert (phases("workspace-ida"), states(ida)) == (["Running"], {"training": "running"})
    # The workspace's 8 cards would be the tenant's whole share.
    jon.kubectl("create", "--filename=-", item=bare_pod(jon, "workspace-jon", "--card=L40S", "--cards=8"))
    reason = until(lambda: jon.json("workspace", "list")["workspaces"][0]["reason"], "it says why it waits", 60)
    assert reason.startswith(f"it needs 8 of {GPU} on one node")


def test_a_real_workspace_waits_for_a_card_says_why_and_then_opens(site, teachers):
    ida, _ = teachers
    site.run("user", "passwd", "ida", stdin=f"{PASSWORD}\n")
    ida.shell_job("all", WAIT, "--card=L40S", "--cards=8", "--nodes=2")
    ida.await_job("all", "running")
    site.json("tenant", "edit", "north", "--cards=L40S=17")
    with browser_page(site, load_site(site.folder).platform.info["url"]) as page:
        log_in(page, "ida", PASSWORD)
        page.goto("/hub/spawn")
        page.select_option("select[name=card]", f"L40S {GPU}")
        page.click("form#spawn_form [type=submit]")
        page.wait_for_selector(f"text=is waiting: it needs 1 of {GPU} on one node")
        assert "In the tenant, ida holds 16." in page.inner_text("body")
        ida.run("job", "cancel", "all", "--yes")
        page.wait_for_url("**/user/ida/lab**", timeout=600_000)
    metadata = site.get("pod", "workspace-ida", "--namespace=north")["metadata"]
    assert metadata["annotations"]["aictl.cluster/idle-card-minutes"] == "60"
    (workload,) = site.get("workloads", "--namespace=north", f"--selector=kueue.x-k8s.io/job-uid={metadata['uid']}")[
        "items"
    ]
    assert workload["spec"]["priority"] == 50
    site.json("tenant", "edit", "north", "--cards=L40S=16")


def test_kueue_admits_no_job_for_which_workspaces_leave_no_quota(site, teachers):
    """Kueue counts requests, and the quota counts limits."""
    ida, _ = teachers
    workspace = bare_pod(ida, "workspace-ida")
    workspace["spec"]["containers"][0]["resources"]["limits"]["cpu"] = "15850m"
    ida.kubectl("create", "--filename=-", item=workspace)
    ida.shell_job("pair", "true", "--nodes=2")
    assert await_reason(ida, "pair", "quota").startswith("it needs 0.2 of cpu, and the tenant's quota has 0.15 of 16")
    assert site.get("job", "job-ida-pair", "--namespace=north")["spec"]["suspend"]
    ida.run("workspace", "stop", "--yes")
    ida.await_job("pair", "succeeded")


def test_an_urgent_job_displaces_a_low_one_which_resumes(teachers):
    ida, _ = teachers
    ida.shell_job("long", RESUMING, "--node=gpu01", "--cards=8", "--priority=low", "--restarts=0")
    ida.await_job("long", "running")
    ida.shell_job("exam", "true", "--node=gpu01", "--cards=8", "--priority=urgent")
    ida.await_job("exam", "succeeded")
    assert ida.await_job("long", "succeeded")["failures"] == 0


def test_a_lesson_gets_its_cards_and_the_displaced_job_resumes(site, teachers):
    lab_queues.a_lesson_gets_its_cards_and_the_displaced_job_resumes(
        site, *zip(("north", "south"), teachers, strict=True)
    )


def test_a_job_moves_when_its_node_is_drained(site, teachers):
    ida, _ = teachers
    ida.shell_job("mover", RESUMING, "--card=L40S", "--restarts=0")
    (host,) = ida.await_job("mover", "running")["hosts"]
    site.do("node", "drain", host, "--evict-jobs")
    try:
        ida.await_job("mover", "succeeded")
    finally:
        site.do("node", "resume", host)


def test_kubectl_has_no_way_round_the_queue(site, teachers):
    ida, _ = teachers
    ida.shell_job("full", WAIT, "--node=gpu01", "--cards=8")
    ida.await_job("full", "running")
    job = ida.shell_job("own", "true", "--node=gpu01", "--cards=1", "--dry-run")["objects"][0]
    job["metadata"]["labels"] |= {
        "kueue.x-k8s.io/queue-name": "none",
        "kueue.x-k8s.io/priority-class": "aictl-workspace",
    }
    ida.kubectl("create", "--filename=-", item=job)
    await_reason(ida, "own", "nodes")
    for change in (
        ["patch", "job", "job-ida-own", "--patch", json.dumps({"spec": {"suspend": False}})],
        ["label", "job", "job-ida-own", "kueue.x-k8s.io/queue-name-"],
        ["label", "job", "job-ida-own", "kueue.x-k8s.io/priority-class=aictl-workspace"],
    ):
        assert "denied the request" in ida.kubectl(*change, expect=1)
    assert states(ida) == {"full": "running", "own": "waiting"}


def test_accept_sees_limits_and_turns_and_displaces_nobody(site, teachers):
    ida, _ = teachers
    run = site.json("accept", "--only=T4d,T8b,T8d,T8e,T10,E5c")
    assert [clause["verdict"] for clause in run["clauses"]] == ["pass"] * 6
    ida.shell_job("all", WAIT, "--card=L40S", "--cards=8", "--nodes=2")
    ida.await_job("all", "running")
    before = [pod["metadata"]["uid"] for pod in live_pods(site, "north", "all")]
    assert [clause["verdict"] for clause in site.json("accept", "--only=T8a", expect=None)["clauses"]] == ["untested"]
    assert [pod["metadata"]["uid"] for pod in live_pods(site, "north", "all")] == before


def test_it_is_not_removed_while_it_has_work(site, teachers):
    ida, _ = teachers
    ida.shell_job("night", WAIT)
    ida.await_job("night", "running")
    with site.edited("platform: {", "platform: {scheduler: kubernetes, "):
        assert "kueue still has work of the tenant north" in causes(site.apply(expect=1))
    assert states(ida) == {"night": "running"}
