"""What must hold of a tenant's queue under every scheduler."""

import time

from lab_site import until

GPU = "nvidia.com/gpu"
WAIT = "trap exit TERM; sleep 3600 & wait"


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


def scaling_keeps_the_running_pods(site, tenant, student):
    def running():
        pods = [pod for pod in live_pods(site, tenant, "elastic") if pod["status"]["phase"] == "Running"]
        return {pod["metadata"]["uid"]: pod["spec"]["nodeName"] for pod in pods}

    student.shell_job("elastic", WAIT, "--card=L40S", "--nodes=1", "--max-nodes=2")
    first = until(running, "it runs", 60)
    for size in (2, 1, 2):
        student.run("job", "scale", "elastic", str(size))
        until(lambda size=size: len(running()) == size == len(live_pods(site, tenant, "elastic")), f"it has {size}", 90)
        assert first.items() <= running().items()
        assert len(set(running().values())) == size
    assert student.job("elastic")["failures"] == 0
