"""Hands a tenant's work to Kueue, and supplies what Kueue does not do by itself."""

from __future__ import annotations

import json
import random
import time
from collections import Counter
from collections.abc import Iterator, Sequence

from ansible_collections.aictl.cluster.plugins.module_utils.kube.api import Api
from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import Item, pod_path
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy import usage
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.names import (
    COHORT,
    FLAVOR,
    KUEUE,
    KUEUE_API,
    KUEUE_GATE,
    LOCAL_QUEUE,
    QUEUE_NAME,
    SLICE,
    STARTING_WORKSPACE,
    WORKSPACE,
)

_PRIORITY = f"{KUEUE}priority-class"
# Kueue ignores anti-affinity. So each node has one of each of these made-up resources, and the Workload of a job whose
# pods must not share a node asks for one in each pod. The pods themselves do not. Only jobs with the same one compete.
SLOTS = [f"aictl-spread-{number}" for number in range(32)]
_SLOT = "aictl.cluster/spread-slot"


def _replacing(path: str, metadata: Item, labels: Item, annotations: Item) -> Iterator[Item]:
    """Whatever a user tells Kueue is dropped, since much of it is a way round the queue."""
    for kind, added in (("labels", labels), ("annotations", annotations)):
        kept = {key: value for key, value in metadata.get(kind, {}).items() if not key.startswith(KUEUE)}
        yield {"op": "add", "path": f"{path}/{kind}", "value": kept | added}


def _queue_label(spec: Item) -> Item:
    """Only HAMi's scheduler knows how much memory each card has left."""
    return {} if SLICE in usage.amounts(spec) else {QUEUE_NAME: LOCAL_QUEUE}


def _is_elastic(job: Item) -> bool:
    try:
        record = json.loads(job["metadata"]["annotations"]["aictl.cluster/record"])
        return bool(record["min_nodes"] < record["max_nodes"])
    except (LookupError, TypeError, ValueError):
        return False


def _job_patch(job: Item) -> Iterator[Item]:
    template = job["spec"]["template"]
    labels, of_job, of_pods = _queue_label(template["spec"]), {}, {}
    if labels:
        of_job[KUEUE_GATE] = "aictl.cluster/queue"
        if _is_elastic(job):
            of_job[f"{KUEUE}elastic-job"] = of_pods[f"{KUEUE}podset-unconstrained-topology"] = "true"
    yield from _replacing("/metadata", job["metadata"], labels, of_job)
    if "metadata" in template:
        yield from _replacing("/spec/template/metadata", template["metadata"], {}, of_pods)


def _pod_patch(pod: Item) -> Iterator[Item]:
    if not usage.job_of(pod):
        labels = _queue_label(pod["spec"])
        if labels and usage.is_workspace(pod):
            labels[_PRIORITY] = STARTING_WORKSPACE
        yield from _replacing("/metadata", pod["metadata"], labels, {})


def _avoids_its_own(spec: Item) -> bool:
    terms = (
        spec.get("affinity", {}).get("podAntiAffinity", {}).get("requiredDuringSchedulingIgnoredDuringExecution", [])
    )
    return any(term["topologyKey"] == "kubernetes.io/hostname" for term in terms)


def is_finished(workload: Item) -> bool:
    conditions = workload.get("status", {}).get("conditions", [])
    return any((own["type"], own["status"]) == ("Finished", "True") for own in conditions)


def slot_for(workload: Item, others: Sequence[Item]) -> str:
    """A job that grows gets a new Workload, which must keep away from the pods of the old one."""
    for other in others:
        if other["metadata"].get("ownerReferences") == workload["metadata"].get("ownerReferences"):
            return str(other["metadata"]["labels"][_SLOT])
    users = Counter(other["metadata"]["labels"][_SLOT] for other in others if not is_finished(other))
    fewest = min(users[slot] for slot in SLOTS)
    # By chance, as other API servers may be choosing at this moment.
    return random.choice([slot for slot in SLOTS if users[slot] == fewest])


def _workload_patch(api: Api, workload: Item) -> Iterator[Item]:
    spec = workload["spec"]["podSets"][0]["template"]["spec"]
    if _avoids_its_own(spec):
        slot = slot_for(workload, api.items(f"{KUEUE_API}/workloads?labelSelector={_SLOT}"))
        labels = workload["metadata"].get("labels", {}) | {_SLOT: slot}
        yield {"op": "add", "path": "/metadata/labels", "value": labels}
        overhead = spec.get("overhead", {}) | {slot: "1"}
        yield {"op": "add", "path": "/spec/podSets/0/template/spec/overhead", "value": overhead}


def patch_for(api: Api, request: Item) -> list[Item]:
    """For a new object, as a JSON patch. It is applied before Kueue's own webhook sees the object."""
    resource, item = request["resource"]["resource"], request["object"]
    if resource == "workloads":
        return list(_workload_patch(api, item))
    return list(_job_patch(item) if resource == "jobs" else _pod_patch(item))


def keep_slots(api: Api, nodes: Sequence[Item]) -> None:
    slots = dict.fromkeys(SLOTS, "1")
    for node in nodes:
        if not slots.items() <= node["status"].get("capacity", {}).items():
            path = f"/api/v1/nodes/{node['metadata']['name']}/status"
            api.patch(path, {"status": {"capacity": slots, "allocatable": slots}})


def cohort(nodes: Sequence[Item]) -> Item:
    """It lends all that the nodes have, so a tenant's share is measured against that."""
    sums = usage.offered(nodes)
    names = sorted(name for name, count in sums.items() if count and ("/" in name or name in ("cpu", "memory")))
    resources = [{"name": name, "nominalQuota": f"{int(sums[name] * 1000)}m"} for name in names]
    group = {"coveredResources": names, "flavors": [{"name": FLAVOR, "resources": resources}]}
    return {
        "apiVersion": KUEUE_API.removeprefix("/apis/"),
        "kind": "Cohort",
        "metadata": {"name": COHORT},
        "spec": {"resourceGroups": [group]},
    }


def _path(workload: Item) -> str:
    return "{}/namespaces/{namespace}/workloads/{name}".format(KUEUE_API, **workload["metadata"])


def follow_the_queue(api: Api, jobs: Sequence[Item], workloads: Sequence[Item]) -> None:
    """Kueue takes no gate off the Workload of an elastic Job. A Job that was sent back cannot be gated again."""
    by_uid = {job["metadata"]["uid"]: job for job in jobs}
    for workload in (workload for workload in workloads if not is_finished(workload)):
        metadata, is_active = workload["metadata"], workload["spec"].get("active", True)
        if not (job := by_uid.get(metadata.get("labels", {}).get(f"{KUEUE}job-uid"))) or usage.has_ended(job):
            continue
        if usage.admitted_pods(job) and (KUEUE_GATE in metadata.get("annotations", {}) or not is_active):
            api.patch(_path(workload), {"metadata": {"annotations": {KUEUE_GATE: None}}, "spec": {"active": True}})
        elif usage.was_sent_back(job) and is_active:
            api.patch(_path(workload), {"spec": {"active": False}})


def wake_for_new_pods(api: Api, pods: Sequence[Item], workloads: Sequence[Item]) -> None:
    """For a new pod of a Job that has grown, Kueue looks at the Job's first Workload. Touching the newest wakes it."""
    gated = [pod for pod in pods if pod["spec"].get("schedulingGates") == [{"name": f"{KUEUE}topology"}]]
    jobs = {job["uid"] for pod in gated if usage.is_live(pod) and (job := usage.job_of(pod))}
    for workload in workloads:
        metadata = workload["metadata"]
        has_grown = f"{KUEUE}workload-slice-replacement-for" in metadata.get("annotations", {})
        if has_grown and metadata["labels"].get(f"{KUEUE}job-uid") in jobs and not is_finished(workload):
            api.patch(_path(workload), {"metadata": {"annotations": {"aictl.cluster/woken": str(time.time())}}})


def protect_workspaces(api: Api, pods: Sequence[Item]) -> None:
    """A workspace displaces no more than a job would. Once it runs it gives way after jobs, which resume."""
    for pod in pods:
        if pod["metadata"].get("labels", {}).get(_PRIORITY) == STARTING_WORKSPACE and pod["spec"].get("nodeName"):
            api.patch(pod_path(pod), {"metadata": {"labels": {_PRIORITY: WORKSPACE}}})
