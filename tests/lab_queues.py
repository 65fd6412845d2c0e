"""What must hold of a tenant's queue under every scheduler."""

import json
import time
from contextlib import contextmanager
from datetime import datetime, timedelta, timezone

from lab_site import IMAGE, causes, until

GPU = "nvidia.com/gpu"
WAIT = "trap exit TERM; sleep 3600 & wait"
# For each booked card. The lab's nodes are too small for eight workspaces of a real site.
LITTLE = ["--cpu=0.01", "--memory=8Mi"]
# It counts its starts in its checkpoints, and ends at the second.
RESUMING = f'cd "$AICTL_CHECKPOINTS"; echo >>starts; [ $(wc -l <starts) = 2 ] || {{ {WAIT}; }}; echo resumed'


def await_reason(student, name, waits_for):
    return until(lambda: (job := student.job(name))["waits_for"] == waits_for and job["reason"], f"{name} waits", 60)


def live_pods(site, tenant, name):
    pods = site.get("pods", f"--namespace={tenant}", f"--selector=aictl.cluster/name={name}")["items"]
    return [pod for pod in pods if pod["status"]["phase"] in ("Pending", "Running")]


def bare_pod(student, name, *options):
    """With `workspace-USER` as its name, it is what the hub makes. The long tests of the web have real ones."""
    pod = student.shell_job("model", "true", *options, "--dry-run")["objects"][0]["spec"]["template"]
    kind = "workspace" if name.startswith("workspace-") else "pod"
    labels = {"aictl.cluster/owner": student.name, "aictl.cluster/kind": kind, "aictl.cluster/name": name}
    pod["spec"]["containers"][0] |= {"command": ["sh", "-c", WAIT], "volumeMounts": []}
    pod["spec"]["volumes"] = []
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "labels": labels}, "spec": pod["spec"]}


@contextmanager
def marked_as_shared(site, node):
    """As after `gpu share --memory 2`, which needs HAMi's images."""

    def offer(count):
        status = {"status": {"capacity": {"nvidia.com/vgpu": count}, "allocatable": {"nvidia.com/vgpu": count}}}
        site.kubectl("patch", "node", node, "--subresource=status", "--type=merge", "--patch", json.dumps(status))

    site.kubectl("label", "node", node, "aictl.cluster/smallest-slice-gb=2")
    offer("176")
    try:
        yield
    finally:
        offer(None)
        site.kubectl("label", "node", node, "aictl.cluster/smallest-slice-gb-")


def clear(site, *tenants):
    for tenant in tenants:
        site.kubectl("delete", "jobs,deployments,pods", "--all", f"--namespace={tenant}")


def the_fifth_job_waits_and_then_runs(site, tenant, student, cards, seconds):
    """The tenant's quota must be four times `cards`."""
    for number in range(1, 6):
        student.shell_job(
            f"n{number}", WAIT if number < 5 else "true", "--card=L40S", f"--cards={cards}", "--restarts=0"
        )
    for number in range(1, 5):
        student.await_job(f"n{number}", "running")
    assert await_reason(student, "n5", "quota") == (
        f"it needs {cards} of {GPU}, and the tenant's quota has 0 of {4 * cards} left. "
        f"In the tenant, {student.name} holds {4 * cards}."
    )
    time.sleep(seconds)
    job = student.job("n5")
    assert (job["state"], job["place"], job["failures"], live_pods(site, tenant, "n5")) == ("waiting", 1, 0, [])
    student.run("job", "cancel", "n1", "--yes")
    student.await_job("n5", "succeeded", seconds=60)


def scaling_keeps_the_running_pods(site, tenant, student, sizes):
    def running():
        pods = [pod for pod in live_pods(site, tenant, "elastic") if pod["status"]["phase"] == "Running"]
        return {pod["metadata"]["uid"]: pod["spec"]["nodeName"] for pod in pods}

    # Kueue deals ranks to nodes in the order of their names, so the first pod is put on the last.
    site.kubectl("cordon", "gpu01")
    try:
        student.shell_job("elastic", WAIT, "--card=L40S", "--cards=2", "--nodes=1", "--max-nodes=2")
        first = until(running, "it runs", 60)
    finally:
        site.kubectl("uncordon", "gpu01")
    for size in sizes:
        student.run("job", "scale", "elastic", str(size))
        until(lambda size=size: len(running()) == size == len(live_pods(site, tenant, "elastic")), f"it has {size}", 90)
        assert first.items() <= running().items()
        assert len(set(running().values())) == size
    assert student.job("elastic")["failures"] == 0


def a_lesson_gets_its_cards_and_the_displaced_job_resumes(site, booker, guest):
    """Both tenants must have a quota of all 16 cards. The arguments are pairs of a tenant and its admin."""
    (tenant, teacher), (other, stranger) = booker, guest
    stranger.shell_job("spared", WAIT, "--node=gpu01", "--cards=7")
    stranger.shell_job("thesis", RESUMING, "--node=gpu02", "--cards=8", "--priority=low", "--restarts=0")
    for name in ("spared", "thesis"):
        stranger.await_job(name, "running")
    start = datetime.now(timezone(timedelta(hours=8))) + timedelta(minutes=5)
    at = [f"--at={start:%a %H:%M}-{start + timedelta(hours=1):%H:%M}", "--timezone=Asia/Shanghai", *LITTLE]
    site.json("timetable", "add", "实验课", f"--tenant={tenant}", *at, "--cards=L40S=8", f"--image={IMAGE}")
    refused = site.json("timetable", "add", "rival", f"--tenant={other}", *at, "--cards=L40S=9", expect=3)
    assert f"the cluster has 16, of which {tenant} has booked 8 for 实验课" in causes(refused)
    (lesson,) = site.json("timetable", "list")["lessons"]
    assert lesson["next"] == start.replace(second=0, microsecond=0).isoformat()
    until(lambda: not live_pods(site, other, "thesis"), "the job has made way", 60)
    assert await_reason(stranger, "thesis", "booking") == (
        f"it needs 8 of {GPU}, and another class's lesson leaves 1 until it is over."
    )
    own = bare_pod(stranger, "own", "--card=L40S", "--cards=2")
    assert "another class's lesson leaves 1" in stranger.kubectl("create", "--filename=-", item=own, expect=1)
    teacher.shell_job("exercise", "true", "--card=L40S", "--cards=8")
    teacher.await_job("exercise", "succeeded", seconds=60)
    pulls = site.get("pods", f"--namespace={tenant}", "--selector=aictl.cluster/pulls-for-lesson")["items"]
    pulls = [pod for pod in pulls if pod["spec"]["containers"][0]["image"] == IMAGE]
    assert sorted((pod["spec"]["nodeName"], pod["status"]["phase"]) for pod in pulls) == [
        ("gpu01", "Succeeded"),
        ("gpu02", "Succeeded"),
    ]
    assert [stranger.job(name)["state"] for name in ("spared", "thesis")] == ["running", "waiting"]
    site.json("timetable", "remove", "实验课", f"--tenant={tenant}")
    assert stranger.await_job("thesis", "succeeded")["failures"] == 0
